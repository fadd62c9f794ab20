"""A 50 Mbit/s line with a 20 ms round trip, as a relay in front of a local server.

Unlike a page's DevTools throttling, it slows and counts what workers and sockets fetch too.
"""

import asyncio
import re
import time
from collections import Counter
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from background import background_loop

BYTES_PER_S = 50e6 / 8
ONE_WAY_S = 0.010
CHUNK_BYTES = 32_768


class SlowLine:
    def __init__(self, url):
        self.server = urlsplit(url)
        self.url = None  # The same URL, through the line.
        self.requests, self.bytes = Counter(), Counter()  # By path. The bytes are those sent down, headers included.
        self.log = []  # Each chunk sent down: when, for which path, and its size.
        self._free_at = {"up": 0.0, "down": 0.0}

    async def relay(self, client_reader, client_writer):
        server_reader, server_writer = await asyncio.open_connection(self.server.hostname, self.server.port)
        path = None

        def note_request(chunk):
            nonlocal path
            if request := re.match(rb"GET (\S+)", chunk):
                path = request[1].decode()
                self.requests[path] += 1

        def note_response(chunk):
            self.bytes[path] += len(chunk)
            self.log.append((time.time(), path, len(chunk)))

        with suppress(asyncio.CancelledError):
            await asyncio.gather(
                self._carry("up", client_reader, server_writer, note_request),
                self._carry("down", server_reader, client_writer, note_response),
            )

    async def _carry(self, direction, reader, writer, note):
        loop = asyncio.get_running_loop()
        with suppress(ConnectionError):
            while chunk := await reader.read(CHUNK_BYTES):
                note(chunk)
                sent = self._free_at[direction] = max(self._free_at[direction], loop.time()) + len(chunk) / BYTES_PER_S
                loop.call_at(sent + ONE_WAY_S, lambda chunk=chunk: writer.is_closing() or writer.write(chunk))
                # Waiting lets other connections share the line; waking early keeps it full.
                await asyncio.sleep(sent - loop.time() - ONE_WAY_S)
        await asyncio.sleep(3 * ONE_WAY_S)
        writer.close()


@contextmanager
def slow_line(url):
    line = SlowLine(url)
    with background_loop() as run:
        listener = run(asyncio.start_server(line.relay, "127.0.0.1", 0))
        line.url = line.server._replace(netloc=f"127.0.0.1:{listener.sockets[0].getsockname()[1]}").geturl()
        try:
            yield line
        finally:
            listener.get_loop().call_soon_threadsafe(listener.close)


def content_bytes_at_play(line, page):
    """What the line had carried of the world's content at the page's `playingAt`."""
    playing_at = page.evaluate("(performance.timeOrigin + playingAt) / 1000")
    return sum(size for at, path, size in line.log if at <= playing_at and path.startswith("/units/"))
