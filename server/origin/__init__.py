"""The HTTP origin: the player, a world's admission and its units, in the layout of a static export."""

from .app import create_app
from .faults import Line

__all__ = ["Line", "create_app"]
