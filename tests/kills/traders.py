"""Protocol clients that run about, press the market's buttons and change rooms. Each notes what it is told is saved.

A socket that falls silent is left open while its player goes elsewhere, so a node that wakes still has somebody to
mislead.
"""

import asyncio
import time
from contextlib import suppress

import aiohttp

from wayfare.server.wanderer import Wanderer
from wayfare.shared.client.session import Session
from wayfare.shared.content.units import digest_of
from wayfare.shared.wire.messages import CREDENTIAL_BYTES, PROTOCOL, Destination, Hello, Redirect, Welcome
from wayfare.shared.wire.social import Durability, Holdings, Press, Saving, Widgets

ROOMS = 5
STEP_S = 0.1
PRESS_CHANCE = 0.4  # At each step.
STAY_S = 8.0  # In one room, on average.
SILENT_S = 0.6
UNANSWERED_S = 3.0


class Visit:
    """One socket."""

    def __init__(self, trader, node):
        self.node, self.redirect, self.is_over = node, None, False
        self.session, self.heard_at = Session(lambda data: self._unsent.append(data)), time.monotonic()
        self.session.listeners.append(self._hear)
        self._trader, self._unsent, self._buttons = trader, [], []
        self._is_saved, self._deed = False, None

    @property
    def is_playing(self):
        return bool(self._buttons) and not self.is_lost

    @property
    def is_lost(self):
        return self.is_over or time.monotonic() - self.heard_at > (SILENT_S if self._buttons else UNANSWERED_S)

    async def run(self, http, hello):
        try:
            with suppress(aiohttp.ClientError, OSError):
                async with http.ws_connect(f"http://{self.node.address}/rooms/market") as socket:
                    self.session.hello(hello, time.monotonic())
                    acting = asyncio.create_task(self._act(socket))
                    try:
                        async for message in socket:
                            if message.type is aiohttp.WSMsgType.BINARY:
                                self.heard_at = time.monotonic()
                                self.session.receive(message.data, self.heard_at)
                            if self.redirect:
                                break
                    finally:
                        acting.cancel()
        finally:
            self.is_over = True

    async def _act(self, socket):
        session, random = self.session, self._trader.random
        with suppress(aiohttp.ClientError, OSError):
            while True:
                for tick in session.due_ticks(time.monotonic(), early_s=STEP_S):
                    session.command(tick, self._trader.wanderer.sample())
                if self._buttons and random.random() < PRESS_CHANCE:
                    session.ask(Press(random.choice(self._buttons)))
                while self._unsent:
                    await socket.send_bytes(self._unsent.pop(0))
                await asyncio.sleep(STEP_S)

    def _hear(self, event):
        match event:
            case Redirect():
                self.redirect = event
            case Destination():
                self.session.enter()
            case Welcome():
                self._trader.visits += 1
            case Widgets(changed):
                self._buttons = sorted(changed)
            case Holdings(counts) if "deeds" in counts:
                self._trader.shown.add(deed := (counts["deeds"], counts.get("mark", 0)))
                self._deed = deed
            case Saving(state):
                self._is_saved = state is Durability.SAVED
        if self._is_saved and self._deed:
            self._trader.promised.add(self._deed)


class Trader:
    def __init__(self, random, nodes, admission):
        self.random, self.wanderer = random, Wanderer(random.getrandbits(32))
        self._credential = random.randbytes(CREDENTIAL_BYTES)
        self._nodes, self._admission = nodes, admission
        self.key, self.visit, self.visits = digest_of(self._credential), None, 0
        self.shown, self.promised = set(), set()  # Deeds, by number and mark.

    async def play(self, http, tasks):
        random, room, redirect = self.random, self.random.randint(1, ROOMS), None
        while True:
            node = self._nodes.by_name.get(redirect.node) if redirect else None
            if not (node or self._nodes.answering):
                await asyncio.sleep(STEP_S)
                continue
            self.visit = visit = Visit(self, node or random.choice(self._nodes.answering))
            wanted = {"release": self._admission.release, "room": room, "hops": int(node is not None)}
            hello = Hello(PROTOCOL, self._admission.manifest, self._credential, **wanted)
            running = tasks.create_task(visit.run(http, hello))
            while not visit.is_lost and not (visit.is_playing and random.random() < STEP_S / STAY_S):
                await asyncio.wait((running,), timeout=STEP_S)
            redirect = visit.redirect
            if visit.is_playing:  # Half of them leave, and half open a second tab.
                room = random.randint(1, ROOMS)
                if random.random() < 0.5:
                    running.cancel()
            elif not visit.session.owner:  # It would only get in the way of the next.
                running.cancel()
            if not redirect:
                await asyncio.sleep(random.uniform(0, STEP_S))
