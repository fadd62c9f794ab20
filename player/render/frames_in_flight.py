"""Bounds the frames that the GPU has yet to finish, so that a slow one adds no lag.

Asking when a frame is done costs a promise and a task. So only some are watched, unless the GPU has lately been behind.
"""

MAX_IN_FLIGHT = 2  # From the oldest watched frame that is not done.
WATCH_EVERY = 4
CLOSE_WATCH_FRAMES = 120


class FramesInFlight:
    """Frames are numbered from 1."""

    def __init__(self) -> None:
        self.finished = 0  # The last watched frame that is known to be done.
        self._launched = 0
        self._closely_until = CLOSE_WATCH_FRAMES

    def launch(self) -> int:
        """Counts a frame. Returns its number if it is to be watched, and otherwise 0."""
        self._launched = number = self._launched + 1
        return number if number <= self._closely_until or number % WATCH_EVERY == 0 else 0

    def has_room(self) -> bool:
        done = self.finished
        if done >= self._closely_until:
            done += WATCH_EVERY - 1 - done % WATCH_EVERY
        return self._launched - done < MAX_IN_FLIGHT

    def watch_closely(self) -> None:
        self._closely_until = self._launched + CLOSE_WATCH_FRAMES
