"""One release's content, as the rest of the worker sees it. Its revisions share every unit that they have in common."""

from collections.abc import Callable
from contextlib import closing
from copy import copy
from typing import TYPE_CHECKING, Any, NamedTuple

from ...shared.admission import Admission
from ...shared.content.manifest import MAX_MANIFEST_BYTES, Manifest, open_manifest
from ...shared.content.units import R, UnitRef
from ...shared.records import Bytes, FormatError
from .cache import Cache
from .holding import Holding, PackDirectory, UnitPool
from .leases import Lease
from .places import LoadedPlace, PlaceIndex, load_index, load_place
from .request import Host
from .store import Store
from .time_slice import TimeSlice
from .transport import Transport
from .types import Address, Priority, Reason, StreamError

if TYPE_CHECKING:
    from .prefetch import Prefetcher


class Plan(NamedTuple):
    """Of a place's units as they travel, without the finer ones that stream during play."""

    total_bytes: int
    missing_bytes: int  # Neither in memory nor in the cache.


class Revision(NamedTuple):
    digest: str
    manifest: Manifest
    pool: UnitPool  # Its directory is its own, because a host keeps the packs of only the last few.


def manifest_address(digest: str) -> Address:
    return Address(digest, MAX_MANIFEST_BYTES, digest, MAX_MANIFEST_BYTES, exact=False)


class Content:
    """Whatever fails raises StreamError, leaves nothing reserved, and can be asked for again."""

    def __init__(self, transport: Transport, admission: Admission) -> None:
        self.digest, self._closed = admission.manifest, False
        self._manifest: Manifest | None = None
        self.cache, time_slice = Cache(transport.storage), TimeSlice()
        self._store = Store(Host(transport, admission.content, admission.origins), self.cache, time_slice)
        self._pool = UnitPool(self._store, time_slice)
        self._leases: list[Lease] = []
        self._prefetcher: Prefetcher | None = None

    async def manifest(self) -> Manifest:
        self._manifest = self._manifest or await self._fetch_manifest(self.digest)
        return self._manifest

    async def revision(self, digest: str) -> Revision:
        """Its places can be leased at once. Nothing else changes until it is adopted."""
        if digest == self.digest:
            return Revision(digest, await self.manifest(), self._pool)
        pool = copy(self._pool)
        pool.directory = PackDirectory()
        return Revision(digest, await self._fetch_manifest(digest), pool)

    def adopt(self, revision: Revision) -> None:
        """All that is asked for from now on is of this revision. Leases of another last until they are released."""
        self.forget_hints()
        self.digest, self._manifest, self._pool = revision

    def lease(
        self,
        place: str,
        priority: Priority,
        progress: Callable[[float], None] | None = None,
        revision: Revision | None = None,
    ) -> Lease:
        """Starts to load at once. `progress` hears a rising fraction of the bytes, if there are any to wait for."""
        holding = self.hold(priority, revision)
        manifest = revision.manifest if revision else self._manifest

        async def load() -> LoadedPlace:
            return await load_place(holding, manifest or await self.manifest(), place, progress)

        self._leases = [*self._live_leases(), Lease(place, holding, load)]
        return self._leases[-1]

    async def unit(self, ref: UnitRef, kind: type[R], priority: Priority) -> R:
        """Returns a unit that a loaded place refers to. It is the caller's from then on, and is not kept here."""
        holding = self.hold(priority)
        try:
            return await holding.read(ref, kind)
        finally:
            holding.close(cool=False)

    async def plan(self, place: str) -> Plan:
        """It downloads the place's indexes to find out, and nothing else."""
        with closing(self.hold(Priority.WINDOW)) as holding:
            index = await self._travel_index(holding, place)
            units = index.indexes | {ref for ref, _ in index.units()}
            return Plan(sum(ref.size for ref in units), sum(each.size for each in await self._lacking(index)))

    def hint(self, place: str, in_s: float | None = None) -> None:
        """Asks for a place to be in the cache: when there is nothing else to do, or just in time for `in_s`."""
        from .prefetch import Prefetcher  # First play does without it.

        async def lacking(holding: Holding, name: str) -> list[Address]:
            return await self._lacking(await self._travel_index(holding, name))

        if not self._closed:
            self._prefetcher = self._prefetcher or Prefetcher(self._pool, self.cache, lacking)
            self._prefetcher.hint(place, in_s)

    def forget_hints(self) -> None:
        if self._prefetcher:
            self._prefetcher.close()
            self._prefetcher = None

    def report(self) -> dict[str, Any]:
        leases = self._live_leases()
        return {
            "manifest": self.digest,
            "fetched_bytes": self._store.downloads.fetched_bytes,
            "leases": len(leases),
            "leased": [str(lease) for lease in leases],
            **self._pool.residency.report(),
            "rejected": self._store.rejections,
            "cache": self.cache.report(),
            "queue": self._store.downloads.report(),
            "prefetch": self._prefetcher.report() if self._prefetcher else {},
        }

    def close(self) -> None:
        """Aborts all work and releases every lease."""
        self._closed = True
        self.forget_hints()
        for holding in list(self._pool.holdings):
            holding.close(cool=False)
        for lease in self._leases:
            lease.release()
        self._store.close()
        self.cache.close()

    def hold(self, priority: Priority, revision: Revision | None = None) -> Holding:
        holding = Holding(revision.pool if revision else self._pool, priority)
        if self._closed:
            holding.close()
        return holding

    async def _fetch_manifest(self, digest: str) -> Manifest:
        opened: list[Manifest] = []

        async def take(_: Address, data: Bytes) -> None:
            try:
                opened.append(open_manifest(digest, data))
            except FormatError as error:
                raise StreamError(Reason.BUILD, str(error)) from error

        with closing(self.hold(Priority.TRAVEL)) as holding:
            await holding.claim.fetch([manifest_address(digest)], take)
        return opened[0]

    def _live_leases(self) -> list[Lease]:
        return [lease for lease in self._leases if lease.holding in self._pool.holdings]

    async def _travel_index(self, holding: Holding, name: str) -> PlaceIndex:
        """Of all that a travel waits for, which in a big place is more than a lease holds."""
        manifest = await self.manifest()
        index = await load_index(holding, manifest, name)
        if index.layout.streaming:
            from .entry_cells import load_entry_cells  # A small place does without it.

            cells, units = await load_entry_cells(holding, index.layout)
            index = PlaceIndex(manifest, name, index.layout, index.cells + cells)
            index.indexes |= units
        return index

    async def _lacking(self, index: PlaceIndex) -> list[Address]:
        refs = dict.fromkeys(key[0] for key in index.units() if key not in self._pool.residency.records)
        return await self.cache.lacking([self._pool.directory.address(ref) for ref in refs])
