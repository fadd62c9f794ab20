"""Turns jobs into requests: the most urgent first, a bounded number at once, resumed and retried until hopeless."""

import asyncio
from collections.abc import Iterable
from random import uniform
from typing import Any, Protocol

from ...shared.backoff import backoff_s
from ...shared.records import Bytes
from .jobs import Job, Phase, Queue
from .request import Host, MismatchError, Request, TransientError
from .types import Priority, StreamError

REQUESTS_AT_ONCE = 6  # What a browser allows a host over HTTP/1.1.
WINDOW_REQUESTS_AT_ONCE = 4  # A travel always finds room.
FIRST_RETRY_S, MAX_RETRY_S = 0.1, 3.2  # The wait doubles with each failure in a row that brought no new byte.
OUTAGE_S = 40.0  # With no new byte, before a unit is given up. A phone may need half of it to find another network.
IDLE_S = 0.5  # Without other requests, before a prefetch starts.
BANDWIDTH_HALF_LIFE_S = 3.0


class JobOwner(Protocol):
    """What downloads need of the store."""

    def deliver(self, job: Job, data: Bytes) -> None: ...

    def reject(self, job: Job, error: StreamError) -> None: ...

    def fail(self, job: Job, error: StreamError) -> None: ...

    def keep_pack(self, digest: str, data: Bytes) -> None: ...

    def jobs_in(self, file: str) -> Iterable[Job]:
        """Those that still lack their bytes."""

    def urgency(self) -> Priority:
        """Of the most urgent consumer that still waits for something, from the network or not."""


class Bandwidth:
    """Bytes over the time in which a request was open, so latency counts. Until it knows better, it says 1 Mbit/s."""

    def __init__(self) -> None:
        self._bytes, self._seconds = 2500.0, 0.02

    @property
    def bytes_per_s(self) -> float:
        return self._bytes / self._seconds

    def add(self, size: int, seconds: float) -> None:
        kept = 0.5 ** (seconds / BANDWIDTH_HALF_LIFE_S)
        self._bytes, self._seconds = self._bytes * kept + size, self._seconds * kept + seconds


class Downloads:
    def __init__(self, host: Host, owner: JobOwner) -> None:
        self.bandwidth = Bandwidth()
        self.fetched_bytes = 0
        self._host, self._owner, self._loop = host, owner, asyncio.get_running_loop()
        self._queue = Queue()
        self._requests: list[Request] = []
        self._due: asyncio.Handle | None = None
        self._quiet: asyncio.Handle | None = None
        self._measured_at, self._idle = 0.0, False
        self._counts = dict.fromkeys(("requests", "retries", "resumes", "aborts"), 0)

    def put(self, job: Job) -> None:
        self._queue.put(job)
        self.wake()

    def rank(self, job: Job) -> None:
        """To be called when a job's consumers or their priorities have changed."""
        if not job.consumers:
            self._queue.discard(job)
        elif job.phase is Phase.QUEUED:
            self._queue.put(job)
        self.wake()

    def wake(self) -> None:
        """Decides once the current step is over, so that what is asked for together can travel together."""
        self._due = self._due or self._loop.call_soon(self._schedule)

    def close(self) -> None:
        for request in list(self._requests):
            self._abort(request)

    def report(self) -> dict[str, Any]:
        return self._counts | {
            "waiting": len(self._queue),
            "in_flight": len(self._requests),
            "ranges": self._host.ranges,
            "mbit_per_s": round(self.bandwidth.bytes_per_s * 8e-6, 1),
        }

    def answered(self, request: Request) -> None:
        if request.pack is None:
            self._queue.unhold(request.file)
            self.wake()

    def received(self, size: int) -> None:
        now = self._loop.time()
        self.fetched_bytes += size
        self.bandwidth.add(size, now - self._measured_at)
        self._measured_at = now

    def deliver(self, job: Job, data: Bytes) -> None:
        self._owner.deliver(job, data)

    def finished(self, request: Request, error: StreamError | None) -> None:
        self._retire(request)
        if isinstance(error, MismatchError):
            for job in request.jobs:
                self._owner.reject(job, error)
        elif error:
            self._retry(request, error)
        elif request.pack is not None:
            self._owner.keep_pack(request.file, request.pack)
            for job in (*request.jobs, *self._queue.take_file(request.file)):
                self.deliver(job, request.pack[job.address.offset : job.address.end])

    def _schedule(self) -> None:
        self._due, urgency = None, self._owner.urgency()
        for request in [each for each in self._requests if self._must_stop(each, urgency)]:
            self._abort(request)
        while (job := self._queue.first()) and self._may_start(job.priority, urgency):
            self._start(self._queue.take_run(job))
        if urgency < Priority.PREFETCH:
            self._idle = False
            if self._quiet:
                self._quiet.cancel()
            self._quiet = None
        elif not self._idle:
            self._quiet = self._quiet or self._loop.call_later(IDLE_S, self._become_idle)

    def _become_idle(self) -> None:
        self._idle = True
        self.wake()

    def _must_stop(self, request: Request, urgency: Priority) -> bool:
        # What has come is kept. Where it cannot be resumed, only a travel is worth starting it again for.
        gives_way = urgency is Priority.TRAVEL or bool(self._host.ranges)

        def served(jobs: Iterable[Job]) -> bool:
            most = max(urgency, Priority.WINDOW) if gives_way else Priority.PREFETCH
            return any(job.consumers and job.priority <= most for job in jobs)

        if not request.jobs or served(request.jobs):
            return False
        return bool(self._host.ranges) or not served(self._owner.jobs_in(request.file))

    def _may_start(self, priority: Priority, urgency: Priority) -> bool:
        if priority < Priority.PRELOAD:
            return len(self._requests) < (WINDOW_REQUESTS_AT_ONCE if priority else REQUESTS_AT_ONCE)
        return priority <= urgency and not self._requests and (priority < Priority.PREFETCH or self._idle)

    def _start(self, run: list[Job]) -> None:
        if not self._requests:
            self._measured_at = self._loop.time()
        self._counts["requests"] += 1
        self._counts["resumes"] += bool(run[0].partial)
        self._requests.append(Request(self._host, run, self))
        if not self._host.ranges:  # The answer may be the whole pack, and then one request is enough.
            self._queue.hold(run[0].address.file)

    def _abort(self, request: Request) -> None:
        self._counts["aborts"] += 1
        request.abort()
        self._retire(request)
        self._requeue(request.jobs)

    def _retire(self, request: Request) -> None:
        self._requests.remove(request)
        self._queue.unhold(request.file)
        for job in request.jobs:
            job.phase = Phase.BACKING_OFF
        self.wake()

    def _retry(self, request: Request, error: StreamError) -> None:
        again = []
        for job in request.jobs:
            if request.progressed:
                job.failures, job.futile_s = 0, 0.0
            job.futile_s += request.silent_s
            if isinstance(error, TransientError) and job.futile_s < OUTAGE_S:
                again.append(job)
            else:
                self._owner.fail(job, error)
        if again:
            self._counts["retries"] += 1
            # Spread out, so that a room's players do not all return in the same instant.
            wait = backoff_s(1 + max(job.failures for job in again), FIRST_RETRY_S, MAX_RETRY_S) * uniform(0.75, 1.25)
            for job in again:
                job.failures, job.futile_s = job.failures + 1, job.futile_s + wait
            self._loop.call_later(wait, self._requeue, again)

    def _requeue(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            if len(job.partial) == job.address.size:  # It was stopped between its last byte and its end.
                self.deliver(job, job.partial)
            elif job.consumers:
                self.put(job)
