"""Keys and pointer, as the controls that a command carries. Keys go by where they are, whatever letter is on them."""

from math import pi

from ..shared.movement.body import FACE_AIM, FULL_STICK, FULL_TURN, JUMP, RUN, Command

FORWARD, BACK = {"KeyW", "ArrowUp"}, {"KeyS", "ArrowDown"}
LEFT, RIGHT = {"KeyA", "ArrowLeft"}, {"KeyD", "ArrowRight"}
RUNNING, JUMPING = {"ShiftLeft", "ShiftRight"}, {"Space"}
KEYS = FORWARD | BACK | LEFT | RIGHT | RUNNING | JUMPING


class Keys:
    def __init__(self) -> None:
        self._down: set[str] = set()

    def press(self, code: str) -> bool:
        """Returns whether the key is one of ours."""
        if code in KEYS:
            self._down.add(code)
        return code in KEYS

    def release(self, code: str) -> None:
        self._down.discard(code)

    def release_all(self) -> None:
        """For when key-ups can no longer reach us: focus has gone to another window, or to a text field."""
        self._down.clear()

    def command(self, yaw: float, pitch: float, *, face_aim: bool) -> Command:
        """The angles are in radians."""
        return Command(
            right=FULL_STICK * (self._any(RIGHT) - self._any(LEFT)),
            forward=FULL_STICK * (self._any(FORWARD) - self._any(BACK)),
            yaw=round(yaw / (2 * pi) * FULL_TURN) % FULL_TURN,
            pitch=round(pitch / (2 * pi) * FULL_TURN),
            buttons=RUN * self._any(RUNNING) | JUMP * self._any(JUMPING) | FACE_AIM * face_aim,
        )

    def _any(self, codes: set[str]) -> bool:
        return not self._down.isdisjoint(codes)
