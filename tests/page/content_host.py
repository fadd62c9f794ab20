"""A host, a line and a device for the worker's content client, on a clock that moves only when all are waiting."""

import asyncio
import selectors
from dataclasses import dataclass, field
from itertools import count

from wayfare.shared.admission import Admission
from wayfare.worker.content import Content
from wayfare.worker.content.transport import StorageError

BASE = "https://cdn.example/units/"


class ManualLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.now, loop = 0.0, self

        class Skipping(selectors.SelectSelector):
            def select(self, timeout=None):
                assert timeout is not None, "Everything waits for ever."
                loop.now += timeout
                return []

        super().__init__(Skipping())

    def time(self):
        return self.now


def run(story):
    """Runs a coroutine. An error in any callback or task fails it."""
    errors = []
    with asyncio.Runner(loop_factory=ManualLoop) as runner:
        runner.get_loop().set_exception_handler(lambda _, context: errors.append(context))
        result = runner.run(story)
    assert not errors, errors
    return result


def now():
    return asyncio.get_running_loop().time()


def flipped(data, at=None):
    damaged = bytearray(data)
    damaged[len(data) // 2 if at is None else at] ^= 16
    return bytes(damaged)


class Storage:
    """`state` may be set to "denied" or "hung"."""

    def __init__(self, quota=2**40):
        self.bytes, self.uses, self.quota, self.state, self._clock = {}, {}, quota, "ok", count()

    @property
    def size(self):
        return sum(map(len, self.bytes.values()))

    async def _answer(self):
        await asyncio.sleep(0.001 if self.state != "hung" else 1e6)
        if self.state == "denied":
            raise StorageError("SecurityError")

    async def read(self, spans):
        await self._answer()
        return [self.bytes[digest][start:end] if digest in self.bytes else None for digest, start, end in spans]

    async def write(self, added, used, removed):
        await self._answer()
        after = {digest: data for digest, data in self.bytes.items() if digest not in removed}
        after |= {digest: bytes(data) for digest, data in added.items()}
        if sum(map(len, after.values())) > self.quota:
            raise StorageError("QuotaExceededError")
        self.bytes = after
        self.uses |= dict.fromkeys([*added, *used], next(self._clock))

    async def entries(self):
        await self._answer()
        return [(digest, len(data), self.uses[digest]) for digest, data in self.bytes.items()]


@dataclass
class Exchange:
    """A request and its answer. A host's `tamper` may change the answer before it is sent."""

    file: str
    range: str
    at: float
    start: int = 0  # In the file, of the body.
    status: int = 200
    content_range: str = ""
    body: bytes = b""
    url: str = ""
    cut_after: int | None = None
    stall_after: int | None = None
    sent: int = 0
    aborted: bool = False


@dataclass
class Host:
    """It is the client's Transport. Requests share the line's bandwidth."""

    files: dict[str, bytes]
    storage: Storage = field(default_factory=Storage)
    ranges: bool = True
    round_trip_s: float = 0.02
    bytes_per_s: float = 6.25e6
    tamper: object = None
    page_url: str = "https://play.example"
    log: list[Exchange] = field(default_factory=list)
    open: int = 0
    most_open: int = 0

    def client(self, manifest, content=BASE, **admission):
        return Content(self, Admission("world", "A World", manifest, content, **admission))

    @property
    def sent(self):
        return sum(exchange.sent for exchange in self.log)

    def request(self, url, byte_range, reader, *, follow):
        exchange = self._answer(url, byte_range)
        if self.tamper:
            self.tamper(exchange)
        if exchange.url != url and not follow:
            exchange.status, exchange.body = 0, b""
        self.log.append(exchange)
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        task, is_open = asyncio.create_task(self._send(exchange, reader, lambda: close(aborted=False))), True

        def close(aborted=True):
            nonlocal is_open
            if is_open:
                is_open, exchange.aborted = False, aborted
                self.open -= 1
                task.cancel()

        task.add_done_callback(lambda done: done.cancelled() or done.result())
        return close

    def _answer(self, url, byte_range):
        exchange = Exchange(url.rpartition("/")[2], byte_range, now(), url=url)
        exchange.body = data = self.files.get(exchange.file, b"")
        if exchange.file not in self.files:
            exchange.status = 404
        elif byte_range and self.ranges:
            first, last = map(int, byte_range.removeprefix("bytes=").split("-"))
            exchange.start, exchange.body = first, data[first : last + 1]
            exchange.status = 206 if exchange.body else 416
            exchange.content_range = f"bytes {first}-{first + len(exchange.body) - 1}/{len(data)}"
        return exchange

    async def _send(self, exchange, reader, end):
        await asyncio.sleep(self.round_trip_s)
        reader.began(exchange.status, exchange.content_range, exchange.url)
        body = exchange.body[: exchange.cut_after][: exchange.stall_after]
        for start in range(0, len(body), 4096):
            chunk = body[start : start + 4096]
            await asyncio.sleep(len(chunk) * self.open / self.bytes_per_s)
            exchange.sent += len(chunk)
            reader.arrived(chunk)
        await asyncio.sleep(0 if exchange.stall_after is None else 1e6)
        end()
        reader.ended("TypeError: network error" if exchange.sent == exchange.cut_after else "")
