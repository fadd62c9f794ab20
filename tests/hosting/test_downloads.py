"""The origin under a crowd, slow readers and a line that is bad on purpose."""

import asyncio
import random
import socket
import tracemalloc
from contextlib import asynccontextmanager
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp.test_utils import TestClient, TestServer

from wayfare.server import loop
from wayfare.server.origin import DownloadFaults, sending
from wayfare.shared.admission import Admission
from wayfare.web.runtime.files import StaticFile

from ..origins import origin_of

FILES = {"small": random.Random(1).randbytes(200_000), "huge": bytes(64 * 2**20)}
BUNDLE = SimpleNamespace(files={}, pages=lambda *_: {"index.html": StaticFile.compress(b"the page")})


@asynccontextmanager
async def origin(line=None):
    app = origin_of(BUNDLE, Admission("yard", "The Yard", "0" * 64), FILES, line)
    async with asyncio.timeout(120), TestClient(TestServer(app), connector=aiohttp.TCPConnector(limit=0)) as client:
        yield client


async def fetch(client, path="/units/small", start=0):
    """Whatever arrives, be it all, a part or nothing."""
    body = b""
    try:
        async with client.get(path, headers={"Range": f"bytes={start}-"}) as response:
            async for piece in response.content.iter_any():
                body += piece
    except aiohttp.ClientError:
        pass
    return body


async def start_and_never_read(client):
    reader, events = socket.create_connection((client.host, client.port)), asyncio.get_running_loop()
    reader.setblocking(False)
    await events.sock_sendall(reader, b"GET /units/huge HTTP/1.1\r\nHost: here\r\n\r\n")
    assert await events.sock_recv(reader, 12) == b"HTTP/1.1 200"
    return reader


async def bytes_until_closed(reader):
    count = 0
    with reader:
        while piece := await asyncio.get_running_loop().sock_recv(reader, 2**20):
            count += len(piece)
    return count


def test_a_crowd_is_all_served_and_the_loop_gets_a_turn_after_every_few_chunks():
    class CountingFaults(DownloadFaults):
        chunks = 0

        def carry(self, size, sent, now):
            self.chunks += 1
            return size

    async def story():
        line, most = CountingFaults(), 0
        async with origin(line) as client:
            crowd = asyncio.gather(*(fetch(client) for _ in range(300)))
            while not crowd.done():
                line.chunks = 0
                await asyncio.sleep(0)
                most = max(most, line.chunks)
        assert crowd.result() == [FILES["small"]] * 300
        assert 0 < most <= sending.CHUNKS_AT_ONCE

    loop.run(story())


def test_readers_that_never_read_hold_little_memory_and_give_way_to_a_newcomer(monkeypatch):
    monkeypatch.setattr(sending, "MAX_RESPONSES", 4)

    async def story():
        async with origin() as client:
            tracemalloc.start()
            idlers = [await start_and_never_read(client) for _ in range(4)]
            assert await fetch(client) == FILES["small"]
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            for idler in idlers:
                idler.close()
            assert peak < len(FILES["huge"]) / 10

            monkeypatch.setattr(sending, "MAX_RESPONSES", 1)
            idler = await start_and_never_read(client)
            assert await fetch(client) == FILES["small"]
            assert await bytes_until_closed(idler) < len(FILES["huge"])

    asyncio.run(story())  # This loop copies what it cannot yet send, as on Windows.


def test_a_body_counts_once_towards_the_memory_that_responses_hold_and_past_that_the_stalest_gives_way(monkeypatch):
    monkeypatch.setattr(sending, "MAX_HELD_BYTES", len(FILES["huge"]) + 1000)

    async def story():
        async with origin() as client:
            first, second = [await start_and_never_read(client) for _ in range(2)]
            assert len(client.server.runner.server.connections) == 2
            assert await fetch(client) == FILES["small"]
            assert max(await bytes_until_closed(first), await bytes_until_closed(second)) < len(FILES["huge"])

    loop.run(story())


def test_a_reader_that_stalls_is_dropped(monkeypatch):
    monkeypatch.setattr(sending, "STALL_S", 0.05)

    async def story():
        async with origin() as client:
            idler = await start_and_never_read(client)
            while client.server.runner.server.connections:
                await asyncio.sleep(0.01)
            assert await bytes_until_closed(idler) < len(FILES["huge"])

    loop.run(story())


def test_a_cut_download_is_finished_by_resuming_until_the_line_goes_offline():
    async def story():
        async with origin(DownloadFaults(cut_after=70_000, offline_after=250_000)) as client:
            pieces = [await fetch(client, start=start) for start in (0, 70_000, 140_000)]
            assert b"".join(pieces) == FILES["small"]
            assert [len(await fetch(client)) for _ in range(2)] == [50_000, 0]
            assert await fetch(client, "/") == b"the page"

    loop.run(story())


def test_the_same_seed_fails_the_same_requests_and_only_those_for_content():
    async def statuses(seed, path="/units/small"):
        async with origin(DownloadFaults(failure_rate=0.5, seed=seed)) as client:
            return [(await client.head(path)).status for _ in range(20)]

    first = loop.run(statuses(1))
    assert set(first) == {200, 503}
    assert first == loop.run(statuses(1)) != loop.run(statuses(2))
    assert set(loop.run(statuses(1, "/"))) == {200}


def test_an_outage_can_end():
    line = DownloadFaults(offline_after=100, offline_s=5)
    assert [line.carry(60, 0, now) for now in (0, 1, 5.9, 6, 7)] == [60, 40, 0, 60, 60]


def test_responses_share_a_throttle():
    line = DownloadFaults(bytes_per_s=1000)
    assert [line.delay(500, now=10) for _ in range(3)] == pytest.approx([0.5, 1, 1.5], abs=0.03)
    assert line.delay(500, now=60) == pytest.approx(0.5, abs=0.03)
