"""Heavy work on content stops every few milliseconds, so that ticks keep time."""

import asyncio
from time import perf_counter

WORK_S = 0.004


class TimeSlice:
    def __init__(self) -> None:
        self.strict = False  # Yields at every chance, for a caller that measures the time itself.
        self._until = 0.0

    async def yield_if_due(self) -> None:
        if self.strict or perf_counter() > self._until:
            await asyncio.sleep(0)
            self._until = perf_counter() + WORK_S
