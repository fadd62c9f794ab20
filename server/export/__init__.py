"""The static export: a world and its player as files for any host, with rooms on a server elsewhere."""

from .folder import KEPT_EXPORTS, Written, write_site
from .world import Exported, admission_for, export_world, immutable_files, server_warning

__all__ = [
    "KEPT_EXPORTS",
    "Exported",
    "Written",
    "admission_for",
    "export_world",
    "immutable_files",
    "server_warning",
    "write_site",
]
