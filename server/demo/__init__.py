"""The demo: floating islands at golden hour, generated from a fixed seed."""

from .layout import make_demo

__all__ = ["make_demo"]
