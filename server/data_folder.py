"""The folder that holds saves, keys and the local store."""

from pathlib import Path

from platformdirs import user_data_path


def data_folder(given: Path | None = None) -> Path:
    """`given` is a command's --data."""
    return given or user_data_path("wayfare")
