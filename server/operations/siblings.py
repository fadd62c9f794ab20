"""Hands a connection to another worker, as a file descriptor. That one serves it as if it had accepted it."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress

from aiohttp import web

MAX_HEAD_BYTES = 32 * 1024  # As much as nginx lets through.
QUEUE_BYTES = 2**20  # For a worker that is busy or restarting. The system may grant less.
ANSWER_S = 2.0


def open_mailbox() -> tuple[socket.socket, socket.socket]:
    """An inbox, and the outbox that leads to it."""
    inbox, outbox = socket.socketpair(type=socket.SOCK_DGRAM)
    inbox.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, QUEUE_BYTES)
    outbox.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, QUEUE_BYTES)
    inbox.setblocking(False)
    outbox.setblocking(False)
    return inbox, outbox


def hand_over(request: web.Request, outbox: socket.socket) -> web.Response:
    """For a request whose client sends nothing more until it is answered, such as a WebSocket's."""
    lines = (f"GET {request.raw_path} HTTP/1.1".encode(errors="replace"), *map(b": ".join, request.raw_headers))
    head = b"\r\n".join((*lines, b"", b""))
    if len(head) > MAX_HEAD_BYTES:
        raise web.HTTPRequestHeaderFieldsTooLarge
    if request.transport:
        try:
            socket.send_fds(outbox, [head], [request.transport.get_extra_info("socket").fileno()])
        except OSError:
            raise web.HTTPServiceUnavailable(text="That worker is not answering.") from None
        request.transport.close()
    return web.Response()  # It goes nowhere.


async def ask(outbox: socket.socket, path: str) -> bytes | None:
    """The body of a sibling's answer, or None if none comes in time."""
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours)
    try:
        with theirs:
            socket.send_fds(outbox, [f"GET {path} HTTP/1.0\r\n\r\n".encode()], [theirs.fileno()])
        async with asyncio.timeout(ANSWER_S):
            answer = await reader.read()
    except OSError:
        return None
    finally:
        writer.close()
    return answer.partition(b"\r\n\r\n")[2] or None


async def receive(inbox: socket.socket, serve: Callable[[], asyncio.Protocol]) -> None:
    """Serves what arrives in the inbox, until it is cancelled."""
    loop, arrived = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(inbox, arrived.set)
    try:
        while await arrived.wait():
            arrived.clear()
            with suppress(OSError):  # There was nothing after all, or its client has gone.
                head, descriptors, _, _ = socket.recv_fds(inbox, MAX_HEAD_BYTES, 1)
                for descriptor in descriptors:
                    transport, protocol = await loop.connect_accepted_socket(serve, socket.socket(fileno=descriptor))
                    if not transport.is_closing():  # Its client may have given up while it waited.
                        protocol.data_received(head)
    finally:
        loop.remove_reader(inbox)
