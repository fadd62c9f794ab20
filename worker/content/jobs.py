"""A job gets one unit's bytes, for all who want them. The queue hands out runs of them by urgency."""

from enum import Enum, auto
from heapq import heappop, heappush
from itertools import count
from typing import Protocol

from ...shared.records import Bytes
from .types import Address, Priority

MAX_RUN_BYTES = 4 * 2**20  # Of one request for several units.


class Consumer(Protocol):
    priority: Priority

    def advance(self, size: int) -> None:
        """This many more of the bytes that it waits for are here."""


class Phase(Enum):
    LOOKING_UP = auto()  # In the cache.
    QUEUED = auto()
    IN_FLIGHT = auto()
    BACKING_OFF = auto()  # Before another try.
    ARRIVED = auto()


class Job:
    def __init__(self, address: Address) -> None:
        self.address = address
        self.consumers: list[Consumer] = []
        self.phase = Phase.LOOKING_UP
        self.data: Bytes = b""  # All of it, once it is here.
        self.partial = bytearray()  # Until then: what a later request need not ask for.
        self.cached = self.verified = False
        self.failures = self.rejections = 0  # Of requests in a row, and of copies with a wrong hash.
        self.furthest = 0  # The most bytes that it has had.
        self.futile_s = 0.0  # Spent on silence and on waits since its last new byte.

    @property
    def priority(self) -> Priority:
        return min((consumer.priority for consumer in self.consumers), default=Priority.PREFETCH)

    @property
    def position(self) -> int:
        """Of the first byte that it lacks, in its file."""
        return self.address.offset + len(self.partial)

    def reach(self, size: int) -> None:
        """Tells its consumers of bytes that have never come before."""
        if size > self.furthest:
            for consumer in self.consumers:
                consumer.advance(size - self.furthest)
            self.furthest = size


class Queue:
    """Jobs of one priority leave in the order in which they came. A file can be held back while others go on."""

    def __init__(self) -> None:
        self._heap: list[tuple[Priority, int, Job]] = []  # It may hold entries that are out of date.
        self._numbers = count()
        self._priorities: dict[Job, Priority] = {}
        self._starts: dict[tuple[str, int], Job] = {}
        self._ends: dict[tuple[str, int], Job] = {}
        self._held: dict[str, list[tuple[Priority, int, Job]]] = {}

    def __len__(self) -> int:
        return len(self._priorities)

    def put(self, job: Job) -> None:
        """Also moves a job that is queued already to the place that its priority now gives it."""
        address, priority, job.phase = job.address, job.priority, Phase.QUEUED
        if self._priorities.get(job) != priority:
            self._priorities[job] = priority
            if address.packed:
                self._starts[address.file, job.position] = self._ends[address.file, address.end] = job
            heappush(self._heap, (priority, next(self._numbers), job))

    def discard(self, job: Job) -> None:
        if self._priorities.pop(job, None) is not None:
            self._starts.pop((job.address.file, job.position), None)
            self._ends.pop((job.address.file, job.address.end), None)

    def first(self) -> Job | None:
        while self._heap:
            priority, _, job = self._heap[0]
            if self._priorities.get(job) != priority:
                heappop(self._heap)
            elif job.address.file in self._held:
                self._held[job.address.file].append(heappop(self._heap))
            else:
                return job
        return None

    def take_run(self, job: Job) -> list[Job]:
        """Takes `job` and its neighbours of the same priority, in their file's order and with no byte between them."""
        file, priority, room = job.address.file, self._priorities[job], MAX_RUN_BYTES - job.address.size

        def take(neighbour: Job) -> bool:
            nonlocal room
            if self._priorities[neighbour] != priority or neighbour.address.size > room:
                return False
            room -= neighbour.address.size
            self.discard(neighbour)
            return True

        self.discard(job)
        run = [job]
        if not job.address.packed:
            return run
        while (other := self._ends.get((file, run[-1].position))) and take(other):
            run.append(other)
        run.reverse()
        while (other := self._starts.get((file, run[-1].address.end))) and take(other):
            run.append(other)
        return run

    def take_file(self, file: str) -> list[Job]:
        jobs = [job for job in self._priorities if job.address.file == file]
        for job in jobs:
            self.discard(job)
        return jobs

    def hold(self, file: str) -> None:
        self._held.setdefault(file, [])

    def unhold(self, file: str) -> None:
        for entry in self._held.pop(file, ()):
            heappush(self._heap, entry)
