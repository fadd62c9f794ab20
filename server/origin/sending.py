"""Sends answers within bounds, whatever their readers do.

A response holds one chunk that its reader has yet to take, and only a few chunks are written between two turns of the
event loop, so memory and the rooms' tick are safe. Nobody is refused: at the limit of responses, or of the bodies that
they keep in memory, a newcomer takes the place of the one that has gone longest without progress. That can be resumed.
"""

import asyncio
from collections import Counter, OrderedDict
from typing import Any, NamedTuple

from aiohttp import web

from .faults import DownloadFaults
from .responses import CROSS_ORIGIN, UNSTORED, Answer

MAX_RESPONSES = 4096  # Browsers open six connections each. The rest of the open files are left to the rooms.
MAX_HELD_BYTES = 2**30  # A body counts once, however many are reading it.
CHUNK_BYTES = 64 * 1024
CHUNKS_AT_ONCE = 8
STALL_S = 60.0  # For a reader to take one chunk.
LINGER_S = 0.1  # Before a cut on purpose. A browser drops what a page has not yet read when the connection fails.


class Body(NamedTuple):
    identity: int
    size: int


class Sender:
    def __init__(self, faults: DownloadFaults) -> None:
        self._faults = faults
        self._turns = asyncio.Semaphore(CHUNKS_AT_ONCE)
        self._in_flight: OrderedDict[asyncio.Transport, Body] = OrderedDict()  # The longest without progress first.
        self._readers, self._held_bytes = Counter[Body](), 0

    async def send(self, request: web.Request, answer: Answer, *, is_content: bool = False) -> web.StreamResponse:
        transport, faults = request.transport, self._faults
        if transport is None or transport.is_closing():
            return web.Response()  # The client has gone.
        transport.set_write_buffer_limits(high=0)
        self._begin(transport, memoryview(answer.body).obj)
        try:
            if faults.round_trip_s:
                await asyncio.sleep(faults.round_trip_s)
            if is_content and faults.is_offline(asyncio.get_running_loop().time()):
                raise ConnectionAbortedError
            if is_content and faults.fails():
                answer = Answer(503, CROSS_ORIGIN | UNSTORED)
            return await self._stream(request, transport, answer, is_content)
        except (ConnectionError, TimeoutError):
            transport.abort()
            return web.Response()  # It goes nowhere.
        finally:
            self._end(transport)

    def _begin(self, transport: asyncio.Transport, whole: Any) -> None:
        self._in_flight[transport] = body = Body(id(whole), len(whole))
        self._held_bytes += 0 if self._readers[body] else body.size
        self._readers[body] += 1
        while len(self._in_flight) > (MAX_RESPONSES if self._held_bytes <= MAX_HELD_BYTES else 1):
            stalest = next(iter(self._in_flight))
            self._end(stalest)
            stalest.abort()

    def _end(self, transport: asyncio.Transport) -> None:
        if body := self._in_flight.pop(transport, None):
            self._readers[body] -= 1
            if not self._readers[body]:
                del self._readers[body]
                self._held_bytes -= body.size

    async def _stream(
        self, request: web.Request, transport: asyncio.Transport, answer: Answer, is_content: bool
    ) -> web.StreamResponse:
        faults, clock = self._faults, asyncio.get_running_loop().time
        response = web.StreamResponse(status=answer.status, headers=answer.headers)
        response.content_length = len(answer.body)
        writer = await response.prepare(request)
        assert writer is not None
        body, step = answer.body if request.method == "GET" else b"", int(min(CHUNK_BYTES, faults.piece_bytes))
        for sent in range(0, len(body), step):
            chunk = body[sent : sent + step]
            if delay_s := faults.delay(len(chunk), clock()):
                await asyncio.sleep(delay_s)
            async with self._turns:
                await asyncio.sleep(0)
            carried = faults.carry(len(chunk), sent, clock()) if is_content else len(chunk)
            async with asyncio.timeout(STALL_S):
                await response.write(chunk[:carried])
                await writer.drain()
            if carried < len(chunk):
                await asyncio.sleep(LINGER_S)
                raise ConnectionAbortedError
            if transport in self._in_flight:
                self._in_flight.move_to_end(transport)
        return response
