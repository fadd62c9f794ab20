"""One HTTP request for a run of jobs. Whatever the host answers, it reads no more than the file should hold."""

import asyncio
import re
from collections import deque
from collections.abc import Sequence
from typing import Protocol

from ...shared.records import Bytes
from ...shared.urls import UrlError, check_url
from .jobs import Job, Phase
from .transport import Transport
from .types import Reason, StreamError

STALL_S = 15.0
TRANSIENT_STATUSES = (408, 425, 429, 500, 502, 503, 504)

_CONTENT_RANGE = re.compile(r"bytes (\d{1,15})-\d+/(\d{1,15}|\*)")


class TransientError(StreamError):
    """Another try may succeed."""


class MismatchError(StreamError):
    """The file cannot be the one that the release names, so nothing that came of it is worth keeping."""


class Host:
    """Where a release's files are, and what is known of it."""

    def __init__(self, transport: Transport, base_url: str, origins: Sequence[str]) -> None:
        self.transport, self.base_url = transport, base_url
        self.origins = (*origins, transport.page_url) if origins else ()
        self.ranges: bool | None = None  # Whether it honoured the last Range.

    def check(self, url: str) -> None:
        try:
            check_url(url, self.origins)
        except UrlError as error:
            raise StreamError(Reason.ORIGIN, str(error)) from error


class RequestListener(Protocol):
    def answered(self, request: "Request") -> None: ...

    def received(self, size: int) -> None: ...

    def deliver(self, job: Job, data: Bytes) -> None: ...

    def finished(self, request: "Request", error: StreamError | None) -> None:
        """With no error, what is left in `request.jobs` is to be cut from `request.pack`."""


class Request:
    def __init__(self, host: Host, run: list[Job], listener: RequestListener) -> None:
        self.jobs = deque(run)  # Those that are not delivered yet.
        self.pack: bytearray | None = None  # All of a pack, from a host that ignores Range.
        self._host, self._listener, self._address = host, listener, run[0].address
        self._url = host.base_url + self.file
        self._start, self._end = run[0].position, run[-1].address.end
        self._ranged = self._address.packed or self._start > 0
        self._position = self._start  # In the file, of the next byte to come.
        self._loop = asyncio.get_running_loop()
        self._heard = self._loop.time()
        for job in run:
            job.phase = Phase.IN_FLIGHT
        # A single closed range needs no preflight. A browser does not tell where a redirect leads until it has gone
        # there, so none is followed under an allow-list.
        byte_range = f"bytes={self._start}-{self._end - 1}" if self._ranged else ""
        self._abort = host.transport.request(self._url, byte_range, self, follow=not host.origins)
        self._watchdog = self._loop.call_later(STALL_S, self._watch)

    @property
    def file(self) -> str:
        return self._address.file

    @property
    def progressed(self) -> bool:
        """Whether it has brought a byte that another try need not bring again."""
        return self.pack is None and self._position > self._start

    @property
    def silent_s(self) -> float:
        return self._loop.time() - self._heard

    def abort(self) -> None:
        self._watchdog.cancel()
        self._abort()

    def began(self, status: int, content_range: str, url: str) -> None:
        self._heard = self._loop.time()
        try:
            self._accept(status, content_range, url)
        except StreamError as error:
            self._finish(error)
        else:
            self._listener.answered(self)

    def arrived(self, chunk: bytes) -> None:
        self._heard, start = self._loop.time(), self._position
        self._position += len(chunk)
        self._listener.received(len(chunk))
        if self._position > self._address.file_size:
            self._finish(self._too_long())
        elif self.pack is not None:
            self.pack += chunk
        else:
            self._share(memoryview(chunk), start)

    def ended(self, error: str) -> None:
        if error:
            return self._finish(TransientError(Reason.NETWORK, f"{self._url}: {error}"))
        if self._address.exact and self._position < self._end:
            return self._finish(TransientError(Reason.INTEGRITY, f"{self._url} is shorter than the release says"))
        if not self._address.packed:
            job = self.jobs.pop()
            self._listener.deliver(job, job.partial)
        return self._finish(None)

    def _accept(self, status: int, content_range: str, url: str) -> None:
        if status == 0:
            raise StreamError(Reason.ORIGIN, f"{self._url} redirects, which an allow-list forbids; name the final URL")
        if url != self._url:
            self._host.check(url)
        if status == 416:
            raise self._mismatch("is shorter than the release says")
        if status != 200 and not (status == 206 and self._ranged):
            kind = TransientError if status in TRANSIENT_STATUSES else StreamError
            raise kind(Reason.HTTP, f"{self._url}: the server answered {status}")
        if status == 200:
            self._position = 0
            if self._address.packed:
                self.pack, self._end = bytearray(), self._address.file_size
        elif content_range:  # Another origin shows it only if it chooses to. The hash has the last word.
            found = _CONTENT_RANGE.fullmatch(content_range)
            if not found or int(found[1]) != self._start:
                raise StreamError(Reason.HTTP, f"{self._url}: the server sent a range that was not asked for")
            if self._address.exact and found[2] not in ("*", str(self._address.file_size)):
                raise self._mismatch("is not as long as the release says")
        if self._ranged:
            self._host.ranges = status == 206

    def _share(self, chunk: memoryview, start: int) -> None:
        while self.jobs and (job := self.jobs[0]).position < self._position:
            job.partial += chunk[job.position - start : job.address.end - start]
            job.reach(len(job.partial))
            if job.position < job.address.end or not job.address.packed:
                return  # A file of its own is whole only if it ends here.
            self._listener.deliver(self.jobs.popleft(), job.partial)
        if self._position > self._end:
            self._finish(None)  # The rest was not asked for.

    def _too_long(self) -> StreamError:
        if self._address.exact:
            return self._mismatch("is longer than the release says")
        return StreamError(Reason.SIZE, f"{self._url} is over the limit of {self._address.size:,} bytes")

    def _mismatch(self, how: str) -> StreamError:
        return MismatchError(Reason.INTEGRITY, f"{self._url} {how}")

    def _watch(self) -> None:
        if (left := self._heard + STALL_S - self._loop.time()) > 0:
            self._watchdog = self._loop.call_later(left, self._watch)
        else:
            self._finish(TransientError(Reason.TIMEOUT, f"{self._url}: nothing came for {STALL_S:.0f} seconds"))

    def _finish(self, error: StreamError | None) -> None:
        self.abort()
        self._listener.finished(self, error)
