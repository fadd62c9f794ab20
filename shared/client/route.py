"""Where a client opens its next socket, how soon, and how long it waits for it.

A node that has failed is forgotten at once, redirects in a row are bounded, and retries stay close together for as
long as a takeover needs.
"""

from msgspec.structs import replace

from ..backoff import backoff_s
from ..wire.messages import MAX_HOPS, Event, Hello, Reason, Redirect, Spare, Welcome

CONNECT_S = 10.0
RECONNECT_S = 2.0  # A proxy may hand the socket to the very node that has fallen silent.
FIRST_RETRY_S = 0.25
PROMPT_RETRY_S, MAX_RETRY_S = 1.0, 4.0
PROMPT_RETRIES = 8  # After these, the trouble is no takeover, and the network may only be slow.
MAX_RETRIES = 36  # About a minute and a half.


class Route:
    def __init__(self, rooms: str, room: int | None = None) -> None:
        self.room = room  # The one that it has played in, or else the one that it wants.
        self.retries = 0
        self._rooms = rooms
        self._redirect: Redirect | None = None
        self._node = self._spare = ""
        self._hops, self._has_played = 0, False

    @property
    def url(self) -> str:
        return f"{self._rooms}{'&' if '?' in self._rooms else '?'}node={self._node}" if self._node else self._rooms

    @property
    def patience_s(self) -> float:
        """How long the socket may take to open."""
        return RECONNECT_S if self._has_played and self.retries <= PROMPT_RETRIES // 2 else CONNECT_S

    @property
    def is_hopeless(self) -> bool:
        return self.retries > MAX_RETRIES

    def addressed(self, hello: Hello) -> Hello:
        """`hello`, with the room that it should ask for."""
        redirect = self._redirect
        return replace(hello, room=redirect.room if redirect else self.room, hops=self._hops)

    def hear(self, event: Event) -> None:
        match event:
            case Spare(node):
                self._spare = node
            case Welcome(room):
                self.room, self._redirect, self._hops, self._has_played = room, None, 0, True

    def follow(self, redirect: Redirect) -> bool:
        """Returns False if there have been too many in a row, which is a failure."""
        self._redirect, self._node, self._hops = redirect, redirect.node, self._hops + 1
        return self._hops <= MAX_HOPS

    def fail(self, reason: str, *, was_steady: bool) -> float:
        """Returns the longest that the client should wait. One that had played steadily starts its count afresh."""
        self._node, self._spare, self._redirect, self._hops = self._spare, "", None, 0
        self.retries = 1 if was_steady else self.retries + 1
        if reason == Reason.MOVED and self.retries == 1:
            return 0.0
        longest = PROMPT_RETRY_S if self.retries <= PROMPT_RETRIES else MAX_RETRY_S
        return backoff_s(self.retries, FIRST_RETRY_S, longest)
