"""Where a node listens: its port, the workers that share that port, and the link that leads there."""

import socket
import sys
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from ..errors import UserError

Address: TypeAlias = tuple[str, int]  # A host and a port.


class Endpoint(NamedTuple):
    listeners: tuple[socket.socket, ...]  # Bound, but refusing connections until a node listens.
    opened: Callable[[], None] = lambda: None  # Called once it does.
    worker: int = 0  # From 1 among several, and 0 when alone.
    inbox: socket.socket | None = None
    outboxes: tuple[socket.socket, ...] = ()  # To each worker's inbox, in order.

    @property
    def address(self) -> Address:
        host, port, *_ = self.listeners[0].getsockname()
        return host, port

    def name_in(self, group: str, worker: int | None = None) -> str:
        """This node's name, or a sibling's, when the command's own is `group`."""
        return f"{group}.{worker or self.worker}" if self.worker else group


def bind(address: Address) -> tuple[socket.socket, ...]:
    """A socket for each address that the host has, all on one port. Port 0 is any that is free."""
    host, port = address
    listeners: list[socket.socket] = []
    try:
        found = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
        for family, kind, _, _, (ip, _, *rest) in sorted(set(found)):
            listeners.append(listener := socket.socket(family, kind))
            if sys.platform != "win32":  # There it would let two programs have one port.
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
            if family == socket.AF_INET6:
                listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, True)
            listener.bind((ip, port, *rest))
            port = listener.getsockname()[1]
    except OSError as error:
        for listener in listeners:
            listener.close()
        raise cannot_listen(address, error) from error
    return tuple(listeners)


def cannot_listen(address: Address, error: OSError) -> UserError:
    where = f"{address[0]} port {address[1]}"
    return UserError(f"Cannot listen on {where}: {error.strerror}. Choose another --port or --host.")


def reachable(host: str) -> str:
    """Browsers give WebGPU to plain HTTP only on the loopback, so that is the address to offer for "any"."""
    return {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}.get(host, host)


def link_to(address: Address, deployment: str = "", scheme: str = "http") -> str:
    host, port = address
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/{f'?world={deployment}' if deployment else ''}"
