"""The pytest fixtures for playing a world in a real browser, against the real server."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from .chromium import UNOPTIMIZED_FLAG, NoBrowserError, launch_options, launched

if TYPE_CHECKING:
    from playwright.sync_api import Browser

    from .visitors import BrowserGame


@pytest.fixture
def wayfare_browser() -> Iterator["Browser"]:
    """A Chromium with WebGPU on the CPU."""
    with ExitStack() as stack:
        try:
            browser = stack.enter_context(launched(launch_options(UNOPTIMIZED_FLAG)))
        except NoBrowserError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        yield browser


@pytest.fixture
def browser_game(world_folder: Path, wayfare_browser: "Browser", tmp_path: Path) -> Iterator["BrowserGame"]:
    """The world, served with no saves. `join` opens it as a new player. Any fault fails the test."""
    from .serving import Server
    from .visitors import BrowserGame

    with Server(tmp_path, world_folder) as server, BrowserGame(server, wayfare_browser) as game:
        yield game
