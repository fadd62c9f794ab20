"""The one way to bytes: from the cache if it has them, else from the host, and never before length and hash agree."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeAlias, cast

from ...shared.content.units import IntegrityError, verify
from ...shared.records import Bytes
from .cache import Cache
from .downloads import Downloads
from .jobs import Job, Phase
from .request import Host
from .time_slice import TimeSlice
from .types import Address, Priority, Reason, StreamError

MAX_REJECTIONS = 3  # Copies of one unit with a wrong length or hash, before it is given up.

Take: TypeAlias = Callable[[Address, Bytes], Awaitable[None]]


class Claim:
    """One consumer's outstanding jobs. It fetches one batch at a time, until it is closed."""

    def __init__(self, store: "Store", priority: Priority) -> None:
        self.priority = priority
        self.jobs: set[Job] = set()
        self.advanced: Callable[[int], None] | None = None
        self._store = store
        self._arrivals: deque[Job] = deque()
        self._error: StreamError | None = None
        self._news = asyncio.Event()

    async def fetch(self, addresses: Iterable[Address], take: Take | None = None) -> None:
        """Caches each one's verified bytes, and hands them to `take`. Raises StreamError at the first failure."""
        self.check()
        self._store.join(self, addresses)
        while self.jobs:
            if not self._arrivals:
                self._news.clear()
                await self._news.wait()
            elif (job := self._arrivals.popleft()) in self.jobs and await self._store.verify(job):
                self.check()
                if take:
                    await take(job.address, job.data)
                self._store.leave(self, job)
        self.check()

    def promote(self, priority: Priority) -> None:
        if priority < self.priority:
            self.priority = priority
            for job in self.jobs:
                self._store.downloads.rank(job)

    def check(self) -> None:
        if self._error:
            raise self._error

    def close(self, error: StreamError | None = None) -> None:
        """What only this wanted is never sent, or is aborted."""
        self._error = self._error or error or StreamError(Reason.ABORTED, "it is no longer wanted")
        for job in list(self.jobs):
            self._store.leave(self, job)
        self._arrivals.clear()
        self._news.set()

    def advance(self, size: int) -> None:
        if self.advanced:
            self.advanced(size)

    def arrive(self, job: Job) -> None:
        self._arrivals.append(job)
        self._news.set()


class Store:
    def __init__(self, host: Host, cache: Cache, time_slice: TimeSlice) -> None:
        self.downloads = Downloads(host, self)
        self.rejections = 0
        self._host, self._cache, self._time_slice = host, cache, time_slice
        self._jobs: dict[tuple[str, int], Job] = {}
        self._claims: set[Claim] = set()  # Those that have jobs.
        self._lookups: set[asyncio.Task[None]] = set()

    def close(self) -> None:
        for claim in list(self._claims):
            claim.close()
        for lookup in self._lookups:
            lookup.cancel()
        self.downloads.close()

    def join(self, claim: Claim, addresses: Iterable[Address]) -> None:
        self._host.check(self._host.base_url)
        new = []
        for address in addresses:
            if not (job := self._jobs.get((address.digest, address.size))):
                new.append(job := self._jobs.setdefault((address.digest, address.size), Job(address)))
            if job not in claim.jobs:
                claim.jobs.add(job)
                job.consumers.append(claim)
                claim.advance(job.furthest)
                self._claims.add(claim)
                self.downloads.rank(job)
                if job.phase is Phase.ARRIVED:
                    claim.arrive(job)
        if new:
            self._lookups.add(lookup := asyncio.create_task(self._look_up(new)))
            lookup.add_done_callback(self._lookups.discard)

    def leave(self, claim: Claim, job: Job) -> None:
        if job in claim.jobs:
            claim.jobs.remove(job)
            job.consumers.remove(claim)
            if not job.consumers:
                del self._jobs[job.address.digest, job.address.size]
            if not claim.jobs:
                self._claims.remove(claim)
            if job.phase is not Phase.ARRIVED or not claim.jobs:
                self.downloads.rank(job)

    async def verify(self, job: Job) -> bool:
        """Whether the job's bytes are the right ones. If they are not, it arrives again or fails."""
        address, data, rejections = job.address, job.data, job.rejections
        if job.phase is not Phase.ARRIVED or job.verified:
            return job.verified
        try:
            for _ in verify(address.digest, address.size if address.exact else len(data), data):
                await self._time_slice.yield_if_due()
        except IntegrityError as error:
            if rejections == job.rejections:  # Else another consumer has found out first.
                self._cache.remove(address)
                self.reject(job, StreamError(Reason.INTEGRITY, str(error)))
            return False
        if not job.verified and not job.cached:
            self._cache.put(address.digest, data)
        job.verified = True
        return True

    def deliver(self, job: Job, data: Bytes) -> None:
        job.phase, job.data, job.partial = Phase.ARRIVED, data, bytearray()
        job.reach(job.address.size)
        for claim in self._claims_of(job):
            claim.arrive(job)

    def reject(self, job: Job, error: StreamError) -> None:
        self.rejections += 1
        job.phase, job.data, job.partial, job.cached = Phase.BACKING_OFF, b"", bytearray(), False
        job.rejections += 1
        if job.rejections == MAX_REJECTIONS:
            self.fail(job, error)
        elif job.consumers:
            self.downloads.put(job)

    def fail(self, job: Job, error: StreamError) -> None:
        for claim in self._claims_of(job):
            claim.close(error)

    def keep_pack(self, digest: str, data: Bytes) -> None:
        self._cache.put(digest, data)

    def jobs_in(self, file: str) -> Iterable[Job]:
        return (job for job in self._jobs.values() if job.address.file == file and job.phase is not Phase.ARRIVED)

    def urgency(self) -> Priority:
        return min((claim.priority for claim in self._claims), default=Priority.PREFETCH)

    def _claims_of(self, job: Job) -> list[Claim]:
        return cast(list[Claim], job.consumers.copy())

    async def _look_up(self, jobs: list[Job]) -> None:
        for job, data in zip(jobs, await self._cache.read([job.address for job in jobs]), strict=True):
            if data is not None:
                job.cached = True
                self.deliver(job, data)
            elif job.consumers:
                self.downloads.put(job)
