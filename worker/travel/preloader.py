"""Holds one place that the player is heading for, decoded, so that a travel there asks the network for nothing."""

import asyncio
from itertools import count

from ...shared.commands import Result
from ...shared.tasks import tended
from ..content import Content, Lease, Priority, StreamError
from ..content.leases import retry_after_s


class Preloader:
    """A failure here is only counted: a travel asks again, and tells the player."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._place: str | None = None
        self._lease: Lease | None = None
        self._task: asyncio.Task[None] | None = None
        self._ready = False
        self._failures = self._cancellations = 0

    def want(self, place: str | None) -> None:
        if place == self._place:
            return
        if self._task:
            self._cancellations += not self._ready
            self._task.cancel()
        if self._lease:
            self._lease.release()
        self._place, self._lease, self._ready = place, None, False
        self._task = tended(asyncio.create_task(self._load(place))) if place else None

    def report(self) -> Result:
        counts = {"failures": self._failures, "cancellations": self._cancellations}
        return {"place": self._place, "ready": self._ready, **counts}

    async def _load(self, place: str) -> None:
        for failures in count(1):
            self._lease = lease = self._content.lease(place, Priority.PRELOAD)
            try:
                await lease.ready()
            except StreamError:
                self._failures += 1
                lease.release()
                await asyncio.sleep(retry_after_s(failures))
            else:
                self._ready = True
                return
