"""A real room and real clients in one process, on a manual clock. Its players have a browser's methods."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Self

from ..player.bindings import button_bits
from ..server.compiler import compile_world
from ..server.stepper import Stepper
from ..server.watchdog import watchdog
from ..shared.commands import Result
from ..shared.movement.body import FULL_TURN, Command
from ..shared.room.hosting import Hosting, check_rules
from ..shared.room.kernels import Kernels
from ..shared.rules.api.player import Player
from ..shared.rules.api.room import Room
from ..shared.rules.api.values import Vec3
from ..shared.rules.errors import known
from ..shared.settings import TICK_HZ
from ..shared.wire.cues import Play
from ..shared.wire.messages import Bundled, Bundles, Event, Message, Refused, Welcome
from ..shared.wire.social import AnyWidget, Bar, Board, Chat, Holdings, Press, Say, Toast, Widgets
from ..worker.autopilot import Autopilot, Walk
from .players import PATIENCE_S, Tester

ANSWER_TICKS = 8  # For a request to reach the room, and what comes of it to be back.
MODERATOR_KEY = "moderator"


class RulesFailed(AssertionError):
    pass


class HeadlessGame:
    def __init__(self, folder: Path) -> None:
        self._folder, self._faults = folder, list[str]()
        self._hosting = Hosting(watchdog(), self._faults.append, moderator_key=MODERATOR_KEY, revisable=True)
        # Interpreted, since compiling the kernels takes longer than most tests would gain.
        self.stepper = Stepper(compile_world(folder), Kernels(), self._hosting)
        self._players: list[HeadlessPlayer] = []
        if fault := check_rules(self.stepper.world, self._hosting.guard):
            raise RulesFailed(fault)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for player in self._players:
            player.seat.leave()
        self.check()

    @property
    def room(self) -> Room:
        """What the rules call `rules.room`. A test may read and change it as they do."""
        if not (hosted_rooms := self.stepper.lobby.hosted_rooms):
            raise AssertionError("A room is open only while somebody is in it. Call game.join() first.")
        return hosted_rooms[min(hosted_rooms)].game.view

    def join(self, name: str = "", *, moderator: bool = False) -> "HeadlessPlayer":
        self._players.append(player := HeadlessPlayer(self, name, MODERATOR_KEY if moderator else ""))
        return player

    def run(self, seconds: float) -> None:
        """Lets this much of the game's time pass."""
        self.tick(round(seconds * TICK_HZ))

    def tick(self, ticks: int = 1) -> None:
        for _ in range(ticks):
            self.stepper.run(1)
            for player in self._players:
                player.answer_bundle()
            self.check()

    def until(self, condition: Callable[[], object], *, timeout: float = PATIENCE_S) -> None:
        """Runs until `condition()` is true, for `timeout` seconds of the game's time at most."""
        if not self.comes_true(condition, timeout):
            raise AssertionError(f"It never came to that, after {timeout:g} s.")

    def comes_true(self, condition: Callable[[], object], timeout: float) -> bool:
        for _ in range(round(timeout * TICK_HZ)):
            if condition():
                break
            self.tick()
        return bool(condition())

    def restart(self) -> None:
        """Restarts the server from its saves and the folder's files as they are now. Everyone comes back."""
        playing = [player for player in self._players if player.is_playing]
        self.stepper.restart(compile_world(self._folder))
        for player in playing:
            player.reload()

    def revise(self) -> None:
        """Takes the folder's files as they are now, as `wayfare dev` does when one is saved."""
        self.stepper.propose(compile_world(self._folder))
        self.tick(2 * ANSWER_TICKS)

    def check(self) -> None:
        if self._faults:
            faults, self._faults[:] = list(self._faults), []
            raise RulesFailed("\n\n".join(["The rules met an error.", *faults]))


class HeadlessPlayer(Tester):
    """What it reads is what its client was told, and what it does goes to the room as anyone's."""

    def __init__(self, game: HeadlessGame, name: str, key: str) -> None:
        self.inventory: Counter[str] = Counter()
        self.sounds: list[str] = []
        self.refusal = ""  # What the last locked portal said.
        self._game, self._name, self._key = game, name, key
        self._widgets: dict[str, AnyWidget] = {}
        self._chat, self._toasts = list[str](), list[str]()
        self._bundles: list[str] = []  # Those that the room has asked for and that it has yet to confirm.
        self._held = Command()
        self._pilot: Autopilot | None = None
        self._connect(None)

    @property
    def player(self) -> Player:
        """What the rules are given for this player. A test may use it to set a scene."""
        connection = self.seat.connection
        if not connection.hosted:
            raise AssertionError(f"{self._name or 'This player'} is not in the room ({self.seat.closed or 'left'}).")
        return connection.hosted.game.seats.by_slot[connection.slot].player

    @property
    def is_playing(self) -> bool:
        return self.seat.connection.hosted is not None

    @property
    def position(self) -> Vec3:
        return Vec3(*self.seat.position, self.seat.character.member.place)

    @property
    def chat(self) -> list[str]:
        return self._chat

    @property
    def toasts(self) -> list[str]:
        return self._toasts

    @property
    def name(self) -> str:
        return self.player.name

    @property
    def hud(self) -> dict[str, str]:
        return {name: widget.text for name, widget in self._widgets.items()}

    @property
    def prompt(self) -> str:
        thing = self.seat.client.offer()
        return thing.prompt if thing else ""

    def bar(self, name: str) -> float:
        if not isinstance(widget := self._widgets.get(name), Bar):
            raise AssertionError(f"There is no bar {name!r} among {self.hud}")
        return widget.fraction

    def board(self, name: str) -> list[tuple[str, str]]:
        if not isinstance(widget := self._widgets.get(name), Board):
            raise AssertionError(f"There is no leaderboard {name!r} among {self.hud}")
        return list(widget.rows)

    def act(self, action: str, *, seconds: float = 0.0) -> None:
        """Presses one of the world's actions, holds it for `seconds`, and releases it."""
        bits = button_bits(self._game.stepper.world.manifest.interface.actions)
        self.seat.set_controls(self._held._replace(buttons=bits[known("action named", action, bits)]))
        self._game.run(seconds)
        self.seat.set_controls(self._held)
        self._game.tick(ANSWER_TICKS)

    def say(self, text: str) -> None:
        """Types a line of chat, or after a slash a command."""
        self.ask(Say(text))

    def ask(self, request: Message) -> None:
        self.seat.client.session.ask(request)
        self._game.tick(ANSWER_TICKS)

    def reload(self) -> None:
        """Comes back as the same player."""
        self.seat.leave()
        self._connect(self.seat.credential)

    def leave(self) -> None:
        self.seat.leave()
        self._game.tick(ANSWER_TICKS)

    def answer_bundle(self) -> None:
        """One at a time, as a browser does."""
        if self._bundles and self.is_playing:
            self.seat.client.session.ask(Bundled(self._bundles.pop(), True))

    def _connect(self, credential: bytes | None) -> None:
        self.seat = self._game.stepper.join(credential=credential, name=self._name, key=self._key, hear=self._hear)
        self.seat.travels, sample = True, self.seat.sample
        self.seat.sample = lambda: self._pilot.steer(sample(), self.seat.client) if self._pilot else sample()
        self._game.tick(ANSWER_TICKS)

    @property
    def _height(self) -> float:
        return self.seat.character.member.movement.height

    def _look(self, yaw: float, pitch: float) -> None:
        self._held = Command(yaw=round(yaw / 360 * FULL_TURN) % FULL_TURN, pitch=round(pitch / 360 * FULL_TURN))
        self.seat.set_controls(self._held)

    def _press(self, button: str) -> None:
        self.ask(Press(button))

    def _comes_true(self, condition: Callable[[], object], timeout: float) -> bool:
        return self._game.comes_true(condition, timeout)

    def _go(self, walk: Walk) -> None:
        outcomes: list[Result] = []
        self.look_at((walk.x, self.player.eyes.y, walk.z))
        self._pilot = Autopilot(walk, outcomes.append)
        while not outcomes and self.is_playing:
            self._game.tick()
        self._pilot = None
        if outcomes and "error" in outcomes[0]:
            raise AssertionError(f"{outcomes[0]['error']} {self.refusal}".rstrip())

    def _hear(self, event: Event) -> None:
        match event:
            case Welcome():
                self._widgets, self.inventory = {}, Counter()
            case Widgets(changed):
                self._widgets = {name: widget for name, widget in {**self._widgets, **changed}.items() if widget}
            case Holdings(counts):
                self.inventory = Counter(counts)
            case Chat(text, _, name):
                self._chat.append(f"{name}: {text}" if name else text)
            case Toast(text):
                self._toasts.append(text)
            case Play(sound):
                self.sounds.append(sound)
            case Bundles(names):  # It draws nothing, so none can fail.
                self._bundles = list(names)
            case Refused(why):
                self.refusal = why
