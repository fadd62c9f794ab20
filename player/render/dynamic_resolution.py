"""Trades resolution for frame rate: it falls while frames are slow, and creeps back while they are quick."""

import math

MIN_SCALE = 0.5
MIN_PIXELS = 400 * 225  # A smaller picture is not worth any speed.
WINDOW_S, WINDOW_FRAMES = 0.5, 5  # A decision needs both, and takes their median, so one hitch changes nothing.
MIN_STEP, MAX_STEP, RISE = 0.7, 0.9, 1.1
QUICK = 0.8  # Of the time allowed.
MIN_GAIN = 0.9  # Frames at the lowest resolution take at most this share of their time before, or pixels are not why.
FIRST_WAIT_S, MAX_WAIT_S = 2.0, 64.0  # Before a rise. It doubles with each one that had to be taken back.
FUTILE_WAIT_S = 60.0


class DynamicResolution:
    def __init__(self, frame_s: float) -> None:
        self.scale = 1.0  # Of each side.
        self._frame_s, self.floor = frame_s, MIN_SCALE
        self._intervals: list[float] = []
        self._last = self._window_start = self._changed_at = self._fall_after = -math.inf
        self._wait, self._rose = FIRST_WAIT_S, False
        self._before_fall: tuple[float, float] | None = None  # The scale, and a frame's time.

    def fit(self, pixels: int) -> None:
        """Names the size of the picture at a scale of 1."""
        self.floor = min(max(MIN_SCALE, math.sqrt(MIN_PIXELS / pixels)), 1.0)
        self.scale = max(self.scale, self.floor)

    def note_frame(self, now: float) -> bool:
        """Says whether the scale has changed."""
        intervals = self._intervals
        intervals.append(now - self._last)
        self._last = now
        if now - self._window_start < WINDOW_S or len(intervals) < WINDOW_FRAMES:
            return False
        self._intervals, self._window_start, old = [], now, self.scale
        self._decide(sorted(intervals)[len(intervals) // 2], now)
        if self.scale != old:
            self._changed_at, self._rose = now, self.scale > old
        return self.scale != old

    def _decide(self, interval: float, now: float) -> None:
        if interval <= self._frame_s:
            self._before_fall = None
            if interval < QUICK * self._frame_s and now - self._changed_at >= self._wait:
                self.scale = min(self.scale * RISE, 1.0)
        elif self.scale > self.floor and now >= self._fall_after:
            self._before_fall = self._before_fall or (self.scale, interval)
            if self._rose:
                self._wait = min(2 * self._wait, MAX_WAIT_S)
            step = min(max(math.sqrt(self._frame_s / interval), MIN_STEP), MAX_STEP)
            self.scale = max(self.scale * step, self.floor)
        elif self._before_fall:
            scale, before = self._before_fall
            self._before_fall = None
            if interval > MIN_GAIN * before:  # A slow processor, or a browser that saves its battery.
                self.scale, self._fall_after = scale, now + FUTILE_WAIT_S
