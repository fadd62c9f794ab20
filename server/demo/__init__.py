"""The demo: floating islands at dusk, a desert temple and a cavern, generated from a fixed seed."""

from .world import make_demo

__all__ = ["make_demo"]
