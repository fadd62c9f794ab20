"""The content client's only module that touches JavaScript: web/transport.js and web/cache.js."""

from collections.abc import Awaitable, Callable, Sequence
from itertools import count
from typing import Any

import js
import msgspec
from pyodide.ffi import JsException, create_proxy, to_js

from ...shared.records import Bytes
from .transport import Entry, Reader, Span, StorageError


class BrowserTransport:
    """It lives as long as its worker, and so do its three proxies."""

    def __init__(self, host: Any) -> None:
        self.page_url: str = js.origin
        self.storage = BrowserStorage(host.cache)
        self._readers: dict[int, Reader] = {}
        self._numbers = count()
        self._request = host.transport.requester(*map(create_proxy, (self._began, self._arrived, self._ended)))

    def request(self, url: str, byte_range: str, reader: Reader, *, follow: bool) -> Callable[[], None]:
        number = next(self._numbers)
        self._readers[number] = reader
        stop = self._request(number, url, byte_range, follow)

        def abort() -> None:
            if self._readers.pop(number, None):
                stop()

        return abort

    def _began(self, number: int, status: int, content_range: str, url: str) -> None:
        self._readers[number].began(status, content_range, url)

    def _arrived(self, number: int, chunk: Any) -> None:
        self._readers[number].arrived(chunk.to_bytes())

    def _ended(self, number: int, error: str) -> None:
        self._readers.pop(number).ended(error)


class BrowserStorage:
    """Each call crosses into JavaScript once, however many entries it is about."""

    def __init__(self, cache: Any) -> None:
        self._cache = cache

    async def read(self, spans: Sequence[Span]) -> Sequence[Bytes | None]:
        return [data or None for data in (await _answer(self._cache.read(to_js(spans)))).to_py()]

    async def write(self, added: dict[str, Bytes], used: Sequence[str], removed: Sequence[str]) -> None:
        await _answer(self._cache.write(*to_js([list(added.items()), used, removed])))

    async def entries(self) -> Sequence[Entry]:
        rows = msgspec.json.decode(await _answer(self._cache.ledger()))
        return [tuple(row) for row in rows if isinstance(row, list) and list(map(type, row)) == [str, int, int]]


async def _answer(promise: Awaitable[Any]) -> Any:
    try:
        return await promise
    except JsException as error:
        raise StorageError(error.name) from error
