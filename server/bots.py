"""Load from real protocol clients. Each is admitted, keeps its own clock and commands every tick, as a player does.

They do not predict or decode their peers, or one process could not outnumber what a server can hold.
"""

import asyncio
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


class Report(msgspec.Struct):
    joined: int  # And stayed to the end.
    tick_hz: float
    bytes_down_per_s: float  # For one client, with WebSocket framing.
    bytes_up_per_s: float
    rtt_ms: float
    rooms: int
    lost: dict[str, int]  # How many were refused or dropped, by reason.


class Bot(WSListener):
    def __init__(self, number: int, admission: Admission, room: int | None) -> None:
        self.session = Session(self._send)
        self.session.listeners.append(self._answer)
        self.lost: str | None = None
        self.settled = asyncio.Event()  # Seated, redirected or lost.
        self.bytes_down = self.bytes_up = 0
        self.route, self._wanderer = Route(admission.rooms, room), Wanderer(number)
        credential, release, invitation = secrets.token_bytes(CREDENTIAL_BYTES), admission.release, admission.invitation
        self._hello = Hello(PROTOCOL, admission.manifest, credential, release=release, invitation=invitation)
        self._transport: WSTransport | None = None

    def on_ws_connected(self, transport: WSTransport) -> None:
        self._transport = transport
        self.session.hello(self.route.addressed(self._hello), time.monotonic())

    def on_ws_frame(self, transport: WSTransport, frame: WSFrame) -> None:
        if transport is not self._transport:
            return
        if frame.msg_type == WSMsgType.BINARY:
            size, session = frame.payload_size, self.session
            self.bytes_down += size + (2 if size < 126 else 4)
            session.receive(frame.get_payload_as_bytes(), time.monotonic())
            if session.owner:
                self.settled.set()
        elif frame.msg_type == WSMsgType.CLOSE:
            self.give_up(frame.get_close_reason() or "closed")

    def on_ws_disconnected(self, transport: WSTransport) -> None:
        if transport is self._transport:
            self.give_up("disconnected")

    def update(self, now: float) -> None:
        if self._transport and not self.lost:
            for tick in self.session.due_ticks(now, early_s=TICK_S):  # Its next turn is a whole tick away.
                self.session.command(tick, self._wanderer.sample())

    def give_up(self, reason: str) -> None:
        self.lost = self.lost or reason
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
                self.give_up("redirected too often")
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
    await asyncio.sleep(SETTLE_S)
    start, before = time.monotonic(), [(bot.session.tick, bot.bytes_down, bot.bytes_up) for bot in bots]
    await asyncio.sleep(seconds if not all(bot.lost for bot in bots) else 0)
    elapsed = time.monotonic() - start
    driving.cancel()
    stayed = [(bot, counts) for bot, counts in zip(bots, before, strict=True) if not bot.lost]
    per_bot_s = 1 / (max(len(stayed), 1) * elapsed)
    report = Report(
        joined=len(stayed),
        tick_hz=round(sum(bot.session.tick - counts[0] for bot, counts in stayed) * per_bot_s, 2),
        bytes_down_per_s=round(sum(bot.bytes_down - counts[1] for bot, counts in stayed) * per_bot_s),
        bytes_up_per_s=round(sum(bot.bytes_up - counts[2] for bot, counts in stayed) * per_bot_s),
        rtt_ms=round(1000 * sum(bot.session.clock.round_trip_s for bot, _ in stayed) / max(len(stayed), 1), 1),
        rooms=len({bot.session.room for bot, _ in stayed}),
        lost=dict(Counter(bot.lost for bot in bots if bot.lost)),
    )
    for bot in bots:
        bot.give_up("finished")
    return report


async def _join(bot: Bot, gate: asyncio.Semaphore) -> None:
    async with gate:
        try:
            async with asyncio.timeout(JOIN_S):
                while not bot.lost and not bot.session.owner:
                    bot.settled.clear()
                    await ws_connect(lambda: bot, bot.route.url, max_redirects=0)
                    await bot.settled.wait()
        except (OSError, WSError):
            bot.give_up("unreachable")


async def _drive(bots: list[Bot]) -> None:
    deadline = time.monotonic()
    while True:
        for group in range(GROUPS):
            now = time.monotonic()
            for bot in bots[group::GROUPS]:
                bot.update(now)
            deadline = max(deadline + TICK_S / GROUPS, now)
            await asyncio.sleep(deadline - time.monotonic())
