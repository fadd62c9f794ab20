"""Input arrives when it likes and is sampled once a tick. Nothing that was pressed between two samples is lost."""

from ..movement.body import JUMP, Command


class Latch:
    def __init__(self) -> None:
        self._held = Command()
        self._pressed = 0
        self._tapped = (0, 0)

    def set(self, held: Command) -> None:
        """Takes the controls as they are now, with JUMP set for as long as its key is down."""
        self._pressed |= held.buttons & ~self._held.buttons
        self._tapped = (
            held.right if held.right and not self._held.right else self._tapped[0],
            held.forward if held.forward and not self._held.forward else self._tapped[1],
        )
        self._held = held

    def sample(self) -> Command:
        held = self._held
        right, forward = held.right or self._tapped[0], held.forward or self._tapped[1]
        buttons = held.buttons & ~JUMP | self._pressed
        self._pressed, self._tapped = 0, (0, 0)
        return Command(right, forward, held.yaw, held.pitch, buttons)
