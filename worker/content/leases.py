"""A lease owns the units of a place, or of a kind, from when it is taken until it is released or fails."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Generic, TypeAlias, TypeVar

from ...shared.backoff import backoff_s
from .holding import Holding
from .types import Priority, Reason, StreamError

if TYPE_CHECKING:
    from .places import LoadedPlace

FIRST_RETRY_S, MAX_RETRY_S = 2.0, 60.0

Loaded = TypeVar("Loaded")


def retry_after_s(failures: int) -> float:
    """How long to wait before taking a lease again, when play goes on without it."""
    return backoff_s(failures, FIRST_RETRY_S, MAX_RETRY_S)


class LeaseOf(Generic[Loaded]):
    def __init__(self, name: str, holding: Holding, load: Callable[[], Awaitable[Loaded]]) -> None:
        self.name, self.holding = name, holding
        self._loading: asyncio.Task[Loaded | StreamError] | None = asyncio.create_task(self._load(load))

    def __str__(self) -> str:
        priority = f", {self.holding.claim.priority.name.lower()}" if self.state == "loading" else ""
        return f"{self.name}: {self.state}{priority}"

    @property
    def state(self) -> str:
        if not self._loading:
            return "released"
        if not self._loading.done():
            return "capped" if self.holding.capped else "loading"
        return "failed" if isinstance(self._loading.result(), StreamError) else "ready"

    async def ready(self) -> Loaded:
        """Raises StreamError if the lease has failed or is released. Cancelling a wait leaves the lease as it is."""
        if loading := self._loading:
            await asyncio.wait([loading])
        if not self._loading:
            raise StreamError(Reason.ABORTED, f"the lease of {self.name!r} was released")
        if isinstance(outcome := self._loading.result(), StreamError):
            raise outcome
        return outcome

    def promote(self, priority: Priority) -> None:
        """A lease never becomes less urgent."""
        self.holding.promote(priority)

    def release(self) -> None:
        if self._loading:
            self._loading.cancel()
            self._loading = None
            self.holding.close()

    async def _load(self, load: Callable[[], Awaitable[Loaded]]) -> Loaded | StreamError:
        try:
            return await load()
        except StreamError as error:
            self.holding.close()
            return StreamError(error.reason, str(error))  # Without the frames, which hold what was loaded.


Lease: TypeAlias = LeaseOf["LoadedPlace"]
