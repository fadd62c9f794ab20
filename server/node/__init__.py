"""The node that `serve`, `host` and `dev` all are: it admits players, and runs their rooms under a lease."""

from .node import Node

__all__ = ["Node"]
