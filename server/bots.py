"""Load from real protocol clients. Each is admitted, keeps its own clock and commands every tick, as a player does.

A bot whose node goes comes back as a player's page would, and the report counts that. They do not predict or decode
their peers, or one process could not outnumber what a server can hold.
"""

import asyncio
import random
import secrets
import time
from collections import Counter

import msgspec
from picows import WSCloseCode, WSError, WSFrame, WSListener, WSMsgType, WSTransport, ws_connect

from ..shared.admission import Admission
from ..shared.client.route import Route
from ..shared.client.session import Session
from ..shared.settings import TICK_S
from ..shared.wire.messages import (
    CREDENTIAL_BYTES,
    PROTOCOL,
    Destination,
    Event,
    Hello,
    Proposal,
    Ready,
    Reason,
    Redirect,
    Summons,
)
from .links import PlayLink
from .wanderer import Wanderer

CONNECTING_AT_ONCE = 32
ADMISSION_S = 30.0
JOIN_S = 120.0  # A server that is still compiling its kernels keeps a crowd waiting.
SETTLE_S = 0.5  # For everyone to have come into everyone's view, before counting starts.
GROUPS = 4  # They take turns within a tick, as players on their own clocks would.
DISCONNECTED, UNREACHABLE, UNANSWERED, MISDIRECTED = "disconnected", "unreachable", "no answer", "redirected too often"
# After one of these, a bot that has played tries again. Any other reason was meant for it.
PASSING = (DISCONNECTED, UNREACHABLE, UNANSWERED, MISDIRECTED, Reason.MOVED, Reason.UNAVAILABLE, Reason.NO_NODE)


class Report(msgspec.Struct):
    joined: int  # And were playing at the end.
    tick_hz: float
    bytes_down_per_s: float  # For one client, with WebSocket framing.
    bytes_up_per_s: float
    rtt_ms: float
    rooms: int
    reconnections: int
    longest_outage_s: float  # From the last message on one socket to playing on the next.
    lost: dict[str, int]  # How many were refused, or dropped and not back by the end, by reason.


class Bot(WSListener):
    def __init__(self, number: int, admission: Admission, room: int | None) -> None:
        self.lost: str | None = None
        self.settled = asyncio.Event()  # Seated, redirected or lost.
        self.dropped = asyncio.Event()
        self.ticks = self.bytes_down = self.bytes_up = 0
        self.heard_at = 0.0
        self.outages_s: list[float] = []
        self.route, self._wanderer = Route(admission.rooms, room), Wanderer(number)
        credential, release, invitation = secrets.token_bytes(CREDENTIAL_BYTES), admission.release, admission.invitation
        self._hello = Hello(PROTOCOL, admission.manifest, credential, release=release, invitation=invitation)
        self._transport: WSTransport | None = None
        self.reset()

    @property
    def is_playing(self) -> bool:
        return self.session.owner is not None and not self.lost

    def reset(self) -> None:
        """Readies it for a new socket, as the same player."""
        self.session, self.lost = Session(self._send), None
        self.session.listeners += self.route.hear, self._answer
        self.dropped.clear()

    def on_ws_connected(self, transport: WSTransport) -> None:
        self._transport = transport
        self.session.hello(self.route.addressed(self._hello), time.monotonic())

    def on_ws_frame(self, transport: WSTransport, frame: WSFrame) -> None:
        if transport is not self._transport:
            return
        if frame.msg_type == WSMsgType.BINARY:
            size, session = frame.payload_size, self.session
            self.bytes_down += size + (2 if size < 126 else 4)
            last_tick, self.heard_at = session.tick, time.monotonic()
            session.receive(frame.get_payload_as_bytes(), self.heard_at)
            self.ticks += last_tick and session.tick - last_tick
            if session.owner:
                self.settled.set()
        elif frame.msg_type == WSMsgType.CLOSE:
            self.give_up(frame.get_close_reason() or "closed")

    def on_ws_disconnected(self, transport: WSTransport) -> None:
        if transport is self._transport:
            self.give_up(DISCONNECTED)

    def update(self, now: float) -> None:
        if self._transport and not self.lost:
            for tick in self.session.due_ticks(now, early_s=TICK_S):  # Its next turn is a whole tick away.
                self.session.command(tick, self._wanderer.sample())
            if self.session.owner and self.session.dead:
                self.give_up(UNANSWERED)

    def give_up(self, reason: str) -> None:
        self.lost = self.lost or reason
        self.dropped.set()
        self._hang_up()

    def _hang_up(self) -> None:
        transport, self._transport = self._transport, None
        self.settled.set()
        if transport:
            transport.send_close(WSCloseCode.OK)
            transport.disconnect()

    def _answer(self, event: Event) -> None:
        """It loads nothing, so it is always ready."""
        match event:
            case Redirect() if self.route.follow(event):
                self._hang_up()
            case Redirect():
                self.give_up(MISDIRECTED)
            case Destination():
                self.session.enter()
            case Proposal(manifest, place):
                self.session.ask(Ready(manifest, place))
            case Summons(place):
                self.session.travel(place)

    def _send(self, data: bytes) -> None:
        assert self._transport is not None
        self.bytes_up += len(data) + 6
        self._transport.send(WSMsgType.BINARY, data)


async def run_bots(url: str, count: int, seconds: float) -> Report:
    link = PlayLink.parse(url)
    admission = await link.admission(ADMISSION_S)
    bots = [Bot(number, admission, link.room) for number in range(count)]
    driving = asyncio.create_task(_drive(bots))
    gate = asyncio.Semaphore(CONNECTING_AT_ONCE)
    await asyncio.gather(*(_join(bot, gate) for bot in bots))
    returning = [asyncio.create_task(_keep_returning(bot, gate)) for bot in bots]
    await asyncio.sleep(SETTLE_S)
    for bot in bots:
        bot.ticks = bot.bytes_down = bot.bytes_up = 0
    start = time.monotonic()
    await asyncio.wait(returning, timeout=seconds)
    report = _report(bots, time.monotonic() - start)
    for task in (driving, *returning):
        task.cancel()
    for bot in bots:
        bot.give_up("finished")
    return report


def _report(bots: list[Bot], elapsed_s: float) -> Report:
    playing, outages_s = [bot for bot in bots if bot.is_playing], [each for bot in bots for each in bot.outages_s]
    share = 1 / max(len(playing), 1)
    return Report(
        joined=len(playing),
        tick_hz=round(share * sum(bot.ticks for bot in playing) / elapsed_s, 2),
        bytes_down_per_s=round(share * sum(bot.bytes_down for bot in playing) / elapsed_s),
        bytes_up_per_s=round(share * sum(bot.bytes_up for bot in playing) / elapsed_s),
        rtt_ms=round(share * sum(bot.session.clock.round_trip_s for bot in playing) * 1000, 1),
        rooms=len({bot.session.room for bot in playing}),
        reconnections=len(outages_s),
        longest_outage_s=round(max(outages_s, default=0.0), 2),
        lost=dict(Counter(bot.lost or DISCONNECTED for bot in bots if not bot.is_playing)),
    )


async def _keep_returning(bot: Bot, gate: asyncio.Semaphore) -> None:
    """Ends when the bot is lost for good."""
    while bot.session.owner and await bot.dropped.wait():
        began, was_playing = bot.heard_at, True
        while bot.lost:
            wait_s = bot.route.fail(bot.lost, was_steady=was_playing)
            if bot.lost not in PASSING or bot.route.is_hopeless:
                return
            await asyncio.sleep(wait_s * random.uniform(0.5, 1))
            bot.reset()
            await _join(bot, gate)
            was_playing = False
        bot.outages_s.append(time.monotonic() - began)


async def _join(bot: Bot, gate: asyncio.Semaphore) -> None:
    async with gate:
        try:
            async with asyncio.timeout(JOIN_S):
                while not bot.lost and not bot.session.owner:
                    bot.settled.clear()
                    await ws_connect(
                        lambda: bot, bot.route.url, websocket_handshake_timeout=bot.route.patience_s, max_redirects=0
                    )
                    await bot.settled.wait()
        except (OSError, WSError):
            bot.give_up(UNREACHABLE)


async def _drive(bots: list[Bot]) -> None:
    deadline = time.monotonic()
    while True:
        for group in range(GROUPS):
            now = time.monotonic()
            for bot in bots[group::GROUPS]:
                bot.update(now)
            deadline = max(deadline + TICK_S / GROUPS, now)
            await asyncio.sleep(deadline - time.monotonic())
