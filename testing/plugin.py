"""The pytest plugin. Installing Wayfare turns it on, and it loads nothing until a test asks for a fixture."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from .chromium import QUICK_START_FLAGS, NoBrowserError, launch_options, launched

if TYPE_CHECKING:
    from playwright.sync_api import Browser

    from .browser import BrowserGame
    from .headless import HeadlessGame

WORLD_FILES = ("world.toml", "world.py", "rules.py")


@pytest.fixture
def world_folder(request: pytest.FixtureRequest) -> Path:
    """The nearest world at or above the test's file. Define a fixture of this name to test another."""
    for folder in request.path.parents:
        if any((folder / name).is_file() for name in WORLD_FILES):
            return folder
    pytest.fail(f"There is no world.toml at or above {request.path}. Define a `world_folder` fixture.", pytrace=False)


@pytest.fixture
def game(world_folder: Path) -> Iterator["HeadlessGame"]:
    """The world in a real room, with no browser, on a clock that only the test moves. Any fault fails the test."""
    from ..server.errors import UserError
    from .headless import HeadlessGame

    try:
        running = HeadlessGame(world_folder)
    except UserError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    with running:
        yield running


@pytest.fixture
def wayfare_browser() -> Iterator["Browser"]:
    """A Chromium with WebGPU on the CPU."""
    with ExitStack() as stack:
        try:
            browser = stack.enter_context(launched(launch_options(*QUICK_START_FLAGS)))
        except NoBrowserError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        yield browser


@pytest.fixture
def browser_game(world_folder: Path, wayfare_browser: "Browser", tmp_path: Path) -> Iterator["BrowserGame"]:
    """The world, served with no saves. `join` opens it as a new player. Any fault fails the test."""
    from .browser import BrowserGame
    from .server import Server

    with Server(tmp_path, world_folder) as server, BrowserGame(server, wayfare_browser) as game:
        yield game
