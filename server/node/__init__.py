"""The node that `serve`, `host` and `dev` all are: a handshakes, lobbies, and the lease under which they hold rooms."""

from .node import Node

__all__ = ["Node"]
