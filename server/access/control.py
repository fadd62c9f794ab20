"""Every check on who may load a page, join a room or publish, with its rate limit. None of them does any I/O.

Invitations and keys are too long to guess, so a right one is never refused for another's wrong ones from the same
address. A room's code and the token might be guessed, so after too many wrong ones even a right one must wait.
"""

import logging
import time
from collections.abc import Callable

from aiohttp import web

from ...shared.room_codes import is_private
from ...shared.wire.messages import Hello, Reason
from ..publishing.records import Head
from . import invitations
from .limits import GUESSES, JOINS, LOOKUPS, ROOMS, SOCKETS, Limit
from .policy import Caller, Policy
from .token import VARIABLE, bears, is_secret, moderator_key

MAX_LOGGED_PAGES = 100
RETRY = {"Retry-After": "10"}

log = logging.getLogger("wayfare.access")


class AccessControl:
    def __init__(
        self,
        token: str,
        policy: Policy | None = None,
        *,
        developer_key: str = "",
        clock: Callable[[], float] = time.time,
    ) -> None:
        """With an empty token there is no operator, and no moderator's key."""
        self.policy, self._token, self._developer_key, self._clock = policy or Policy(), token, developer_key, clock
        self._joins, self._rooms, self._lookups = Limit(JOINS, clock), Limit(ROOMS, clock), Limit(LOOKUPS, clock)
        self._sockets, self._guesses, self._tokens = Limit(SOCKETS, clock), Limit(GUESSES, clock), Limit(GUESSES, clock)
        self._logged: set[str] = set()

    def moderator_key(self, world: str) -> str:
        return self._token and moderator_key(self._token, world)

    def require_allowed_page(self, request: web.BaseRequest) -> Caller:
        """Raises 429 for a flood, and 403 for another site's page: any that a player has open could reach the rooms."""
        if not self.policy.allows_page(request):
            origin = request.headers["Origin"][:200]
            if origin not in self._logged and len(self._logged) < MAX_LOGGED_PAGES:
                self._logged.add(origin)
                log.warning(
                    "A page at %r was refused. If it is yours, give its address with --allow-origin. "
                    "If it is this server's own, have the proxy pass on the Host header.",
                    origin,
                )
            raise web.HTTPForbidden(text="Only this server's own pages, and those of its --allow-origin, may do this.")
        if not self._sockets.take(_counted(caller := self.policy.caller(request))):
            raise web.HTTPTooManyRequests(text="There have been too many connections. Wait a minute.", headers=RETRY)
        return caller

    def admit(self, caller: Caller, world: str, head: Head, hello: Hello) -> Reason | None:
        """Counts a join. Returns why it goes no further, if it does not."""
        if not self._joins.take(_counted(caller)):
            return Reason.TOO_MANY
        if hello.room and is_private(hello.room) and self._guesses.is_blocked(caller.address):
            return Reason.TOO_MANY
        return self.check(caller, world, head, hello.invitation, hello.key)

    def check(self, caller: Caller, world: str, head: Head, invitation: str, key: str) -> Reason | None:
        """A key lets its holder into a world of any access."""
        if self._is_key(key, world):
            return None
        reason = invitations.refusal(head, invitation, self._clock())
        if key or (invitation and reason is Reason.NO_INVITATION):
            if self._guesses.is_blocked(caller.address):
                return Reason.TOO_MANY if reason else None
            self.wrong_guess(caller)
        return reason

    def reason_to_eject(self, world: str, head: Head, hello: Hello) -> Reason | None:
        """Why one who was admitted must leave now. An invitation that runs out lets its guest finish."""
        reason = invitations.refusal(head, hello.invitation, now=0.0)
        return None if reason is None or self._is_key(hello.key, world) else reason

    def wrong_guess(self, caller: Caller) -> None:
        self._guesses.charge(caller.address)

    def may_open_room(self, caller: Caller) -> bool:
        """Counts nothing: a join that finds a seat opens none."""
        return self._rooms.allows(_counted(caller))

    def opened_room(self, caller: Caller) -> None:
        self._rooms.charge(_counted(caller))

    def may_look_up(self, caller: Caller) -> bool:
        """Counts a question to the directory, on behalf of a page, about a room."""
        return self._lookups.take(_counted(caller))

    def require_operator(self, request: web.BaseRequest) -> None:
        """Raises 401 or 429 unless the request bears the operator's token."""
        address = self.policy.caller(request).address
        if self._tokens.is_blocked(address):
            raise web.HTTPTooManyRequests(text="There have been too many wrong tokens. Wait a minute.", headers=RETRY)
        if not bears(request.headers, self._token):
            self._tokens.charge(address)
            text = f"This needs the operator's token. Set {VARIABLE} to the server's."
            raise web.HTTPUnauthorized(text=text, headers={"WWW-Authenticate": "Bearer"})

    def _is_key(self, given: str, world: str) -> bool:
        return bool(given) and (is_secret(given, self.moderator_key(world)) or is_secret(given, self._developer_key))


def _counted(caller: Caller) -> str | None:
    """The address to charge. A trusted one counts only towards the totals."""
    return None if caller.is_trusted else caller.address
