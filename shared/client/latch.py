"""Input arrives when it likes and is sampled once a tick. Nothing that was pressed between two samples is lost."""

from ..movement.body import INTERACT, JUMP, Command

MAX_WAITING_PRESSES = 4  # Of one button. More would go on acting long after the hand had stopped.

_COUNTED = -INTERACT  # It and the actions, which a room hears on their rising edge.


class Latch:
    def __init__(self) -> None:
        self._held = Command()
        self._pressed = 0
        self._tapped = (0, 0)
        self._waiting: list[int] = []  # The buttons that have at least one press to come, at least two, and so on.
        self._down = 0  # Those of them that the last sample had.

    def set(self, held: Command) -> None:
        """Takes the controls as they are now, with JUMP set for as long as its key is down."""
        pressed = held.buttons & ~self._held.buttons
        self._pressed |= pressed & ~_COUNTED
        pressed &= _COUNTED
        for index, waiting in enumerate(self._waiting):
            self._waiting[index], pressed = waiting | pressed, waiting & pressed
        if pressed and len(self._waiting) < MAX_WAITING_PRESSES:
            self._waiting.append(pressed)
        self._tapped = (
            held.right if held.right and not self._held.right else self._tapped[0],
            held.forward if held.forward and not self._held.forward else self._tapped[1],
        )
        self._held = held

    def drop_presses(self) -> None:
        """For when play begins or resumes: what is held still counts, and what was tapped meanwhile does not."""
        self._pressed, self._tapped, self._waiting, self._down = 0, (0, 0), [], self._held.buttons & _COUNTED

    def sample(self) -> Command:
        held = self._held
        right, forward = held.right or self._tapped[0], held.forward or self._tapped[1]
        # A button that has a press to come goes up for a tick first, if it is down.
        waiting = self._waiting[0] if self._waiting else 0
        rising = waiting & ~self._down
        if rising:
            pairs = zip(self._waiting, (*self._waiting[1:], 0), strict=True)
            self._waiting = [left for buttons, more in pairs if (left := buttons & ~rising | more & rising)]
        self._down = rising | held.buttons & self._down & ~waiting
        buttons = held.buttons & ~JUMP & ~_COUNTED | self._pressed | self._down
        self._pressed, self._tapped = 0, (0, 0)
        return Command(right, forward, held.yaw, held.pitch, buttons)
