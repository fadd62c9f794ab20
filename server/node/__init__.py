"""The node that `serve`, `host` and `dev` all are: a doorway, lobbies, and the lease under which they hold rooms."""

from .node import Node

__all__ = ["Node"]
