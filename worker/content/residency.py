"""What is in memory, and who owns it. Room is reserved before a byte is fetched, and what is owned is never evicted.

A unit costs its size as it travels plus its expanded size. One that loses its last owner cools for a while, in case
it is wanted again.
"""

import asyncio
from collections.abc import Iterable
from typing import Any, TypeAlias

from ...shared.content.units import UnitRef
from ...shared.records import Record
from .types import Reason, StreamError

BUDGET_BYTES = 1024 * 2**20
COOLING_BYTES = 16 * 2**20
COOLING_S = 5.0

Key: TypeAlias = tuple[UnitRef, type[Record]]


def cost_of(keys: Iterable[Key]) -> int:
    return sum(ref.size + ref.expanded for ref, _ in keys)


class Residency:
    def __init__(self) -> None:
        self.records: dict[Key, Record] = {}  # Of the owned and the cooling, once they are decoded.
        self._owners: dict[Key, int] = {}
        self._cooling: dict[Key, float] = {}  # When each expires, the soonest first.
        self._owned_bytes = self._cooling_bytes = self._reuses = 0
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.Handle | None = None

    def unowned(self, keys: Iterable[Key]) -> list[Key]:
        return [key for key in keys if key not in self._owners]

    def reserve(self, keys: set[Key]) -> None:
        """Adds an owner to all of them, or raises StreamError and changes nothing."""
        needed = self._owned_bytes + cost_of(self.unowned(keys))
        if needed > BUDGET_BYTES:
            raise StreamError(Reason.SIZE, f"it needs {needed:,} bytes of memory, and the budget is {BUDGET_BYTES:,}")
        self._owned_bytes = needed
        for key in keys:
            self._owners[key] = self._owners.get(key, 0) + 1
            self._reuses += key in self.records
            if self._cooling.pop(key, None) is not None:
                self._cooling_bytes -= cost_of([key])
        self._evict()

    def release(self, keys: Iterable[Key], *, cool: bool) -> None:
        for key in keys:
            self._owners[key] -= 1
            if not self._owners[key]:
                del self._owners[key]
                self._owned_bytes -= (cost := cost_of([key]))
                if cool and key in self.records and cost <= COOLING_BYTES:
                    self._cooling[key] = self._loop.time() + COOLING_S
                    self._cooling_bytes += cost
                else:
                    self.records.pop(key, None)
        self._evict()

    def report(self) -> dict[str, Any]:
        return {
            "units": len(self.records) - len(self._cooling),
            "reserved_bytes": self._owned_bytes,
            "budget_bytes": BUDGET_BYTES,
            "cooling_units": len(self._cooling),
            "cooling_bytes": self._cooling_bytes,
            "reuses": self._reuses,
        }

    def _evict(self) -> None:
        now, room = self._loop.time(), min(COOLING_BYTES, BUDGET_BYTES - self._owned_bytes)
        for key, expiry in list(self._cooling.items()):
            if expiry > now and self._cooling_bytes <= room:
                self._timer = self._timer or self._loop.call_at(expiry, self._expire)
                return
            del self._cooling[key], self.records[key]
            self._cooling_bytes -= cost_of([key])

    def _expire(self) -> None:
        self._timer = None
        self._evict()
