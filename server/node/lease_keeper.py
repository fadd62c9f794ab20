"""Holds the node's lease. Calls on it run on the saver's thread, and their results reach the event loop in order."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from ...shared.room.saves import ChangeSet
from ..errors import UserError
from ..rooms.saver import Saver
from ..storage import Database, Fenced, Lease, NodeInfo, Unavailable

T = TypeVar("T")

SAME_NAME_LEASES = 1.5  # So long it waits for a run of its name that may be draining, or may just have been killed.
ASK_AGAIN_S = 0.1


class LeaseKeeper:
    def __init__(self, database: Database, info: NodeInfo, fenced: Callable[[], None]) -> None:
        """`fenced` is called once for each lease that is lost, before any caller hears of it."""
        self._database, self._info, self._fenced = database, info, fenced
        self._lease: Lease | None = None
        self.saver = Saver(self._lose_lease)

    @property
    def has_lease(self) -> bool:
        return self._lease is not None

    async def take_lease(self) -> None:
        """Fences an earlier run of its name only once that has fallen silent. Raises UserError if it does not."""
        database, name, now = self._database, self._info.name, asyncio.get_running_loop().time
        deadline = now() + SAME_NAME_LEASES * database.lease_s
        while await self.saver.call(database.is_renewing, name):
            if now() > deadline:
                raise UserError(f"Another node named {name!r} is running on this database. Give each its own --node.")
            await asyncio.sleep(ASK_AGAIN_S)
        self._lease = await self.saver.call(self._database.lease, self._info)

    async def call(self, ask: Callable[[Lease], T], hear: Callable[[T], object] | None = None) -> T:
        """Submits it and waits. Raises Unavailable or Fenced. An answer after its lease was lost is Fenced too."""
        lease, asked = self._lease, self.submit(ask, hear)
        await asyncio.wait((asked,))
        if lease is not self._lease:
            raise Fenced(f"Node {self._info.name} has lost its lease.")
        return asked.result()

    def submit(self, ask: Callable[[Lease], T], hear: Callable[[T], object] | None = None) -> asyncio.Future[T]:
        """`hear` gets the answer before any later one is given, whether or not anyone waits. Raises Unavailable."""
        if (lease := self._lease) is None:
            raise Unavailable("This node has no lease.")

        def answered(future: asyncio.Future[T]) -> None:
            error = Unavailable() if future.cancelled() else future.exception()
            if lease is self._lease and isinstance(error, Fenced):
                self._lose_lease()
            elif lease is self._lease and hear and not error:
                hear(future.result())

        asked = self.saver.call(ask, lease)
        asked.add_done_callback(answered)
        return asked

    def commit(self, world: str, changes: ChangeSet) -> set[int]:
        """For the saver's thread. A change set of a lost lease is always ahead of the taking of the next."""
        if (lease := self._lease) is None:
            raise Fenced(f"Node {self._info.name} has lost its lease.")
        return lease.commit(world, changes)

    def close(self) -> None:
        self._lease = None
        self.saver.close()

    def _lose_lease(self) -> None:
        self._lease = None
        self.saver.discard()
        self._fenced()
