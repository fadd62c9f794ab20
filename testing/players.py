"""What a test can ask of a player, headless or in a browser alike."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from math import atan2, degrees, hypot

from ..shared.rules.api.presence import Presence, Where
from ..shared.rules.api.values import Vec3
from ..shared.settings import EYE
from ..worker.autopilot import Walk

PATIENCE_S = 30.0
CLEARANCE = 0.25  # In metres.


class Tester(ABC):
    @property
    @abstractmethod
    def position(self) -> Vec3: ...

    @property
    @abstractmethod
    def hud(self) -> dict[str, str]:
        """The text of each widget, by its name."""

    @property
    @abstractmethod
    def prompt(self) -> str:
        """What interacting would do now."""

    @property
    @abstractmethod
    def chat(self) -> list[str]:
        """The lines, oldest first, such as "Ada: hello"."""

    @property
    @abstractmethod
    def toasts(self) -> list[str]:
        """Every one so far."""

    @abstractmethod
    def act(self, action: str) -> None:
        """Presses and releases one of the world's actions."""

    @property
    def place(self) -> str:
        return self.position.place

    def walk_to(self, point: Where, *, within: float = 0.0, run: bool = False) -> None:
        """Goes in a straight line to over or under `point`. A portal or a teleport on the way ends the walk."""
        self._go(Walk(*_ground_of(point), within, run))

    def jump_to(self, point: Where, *, run: bool = True) -> None:
        """Runs toward `point`, jumps once, steers for it in the air, and returns on the ground."""
        self._go(Walk(*_ground_of(point), run=run, jump=True))

    def look_at(self, point: Where) -> None:
        """Aims the next action. An entity or a player is aimed at a little above its base, to clear the ground."""
        point = point.position + Vec3(0, CLEARANCE, 0) if isinstance(point, Presence) else point
        x, y, z = point - self.position
        self._look(degrees(atan2(x, z)), degrees(atan2(y - EYE * self._height, hypot(x, z))))

    def jump(self) -> None:
        self.act("jump")

    def interact(self) -> None:
        """Waits until something is in reach, and uses it."""
        self._wait(lambda: self.prompt, lambda: f"Nothing is in reach at {self.position}", PATIENCE_S)
        self.act("interact")

    def press(self, button: str) -> None:
        """Waits for the HUD's button of this name, and presses it."""
        self._wait(lambda: button in self.hud, lambda: f"There is no button {button!r} among {self.hud}", PATIENCE_S)
        self._press(button)

    def until(self, condition: Callable[[], object], *, timeout: float = PATIENCE_S) -> None:
        """Waits for `condition()` to be true, for `timeout` seconds at most."""
        self._wait(condition, lambda: f"It never came to that. At {self.position} the HUD is {self.hud}", timeout)

    def expect_hud(self, name: str, text: str | re.Pattern[str] | None, *, timeout: float = PATIENCE_S) -> None:
        """Waits for a widget to have just this text, to match this pattern, or with None to be gone."""

        def matches() -> object:
            shown = self.hud.get(name)
            return shown is not None and text.search(shown) if isinstance(text, re.Pattern) else shown == text

        self._wait(matches, lambda: f"{name!r} never showed {text!r}. The HUD is {self.hud}", timeout)

    def expect_chat(self, text: str, *, timeout: float = PATIENCE_S) -> None:
        """Waits for a line that has this in it."""
        self._expect_among(text, lambda: self.chat, timeout)

    def expect_toast(self, text: str, *, timeout: float = PATIENCE_S) -> None:
        self._expect_among(text, lambda: self.toasts, timeout)

    def _expect_among(self, text: str, lines: Callable[[], list[str]], timeout: float) -> None:
        self._wait(lambda: any(text in line for line in lines()), lambda: f"{text!r} is not in {lines()}", timeout)

    def _wait(self, condition: Callable[[], object], complaint: Callable[[], str], timeout: float) -> None:
        if not self._comes_true(condition, timeout):
            raise AssertionError(f"{complaint()}, after {timeout:g} s.")

    @property
    @abstractmethod
    def _height(self) -> float: ...

    @abstractmethod
    def _go(self, walk: Walk) -> None: ...

    @abstractmethod
    def _look(self, yaw: float, pitch: float) -> None:
        """In degrees."""

    @abstractmethod
    def _press(self, button: str) -> None: ...

    @abstractmethod
    def _comes_true(self, condition: Callable[[], object], timeout: float) -> bool: ...


def _ground_of(point: Where) -> tuple[float, float]:
    numbers = point.position if isinstance(point, Presence) else point
    return numbers[0], numbers[-1]
