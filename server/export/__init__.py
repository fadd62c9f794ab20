"""The static export: a world and its player as files for any host, with rooms elsewhere or in the browser."""

from .folder import Written, write_site
from .solo import prepare_solo
from .world import admission_for, export_world, immutable_files, server_warning

__all__ = [
    "Written",
    "admission_for",
    "export_world",
    "immutable_files",
    "prepare_solo",
    "server_warning",
    "write_site",
]
