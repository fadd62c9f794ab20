"""The HTTP origin: each world's pages and admission, the player and units, in the layout of a static export."""

from .faults import DownloadFaults

__all__ = ["DownloadFaults"]
