"""Brings the terrain's code and worker when a place first needs them. A world with no terrain never asks."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import wayfare_channel

from ..shared.presentation.port import PortLink
from ..shared.tasks import tended
from ..web.control_port import ControlPort
from ..web.launch import TERRAIN, mount

if TYPE_CHECKING:
    from .terrain.client import TerrainClient


def terrain_starter(host: Any) -> Callable[[], Awaitable["TerrainClient"]]:
    """Every call of it gives the same client, even after one that was cancelled."""
    opening = cache(lambda: asyncio.create_task(_start(host)))
    return lambda: asyncio.shield(opening())


async def _start(host: Any) -> "TerrainClient":
    page = ControlPort(host.terrain)
    page.tell("open")
    _, code = await page.heard.get()
    if not os.path.exists(TERRAIN):  # noqa: PTH110 - The world had none when this worker started.
        with open(TERRAIN, "wb") as file:  # noqa: PTH123
            code.to_file(file)
        mount(TERRAIN)
    from .terrain.client import TerrainClient

    _, port = await page.heard.get()
    link = PortLink(wayfare_channel.open(port))
    client = TerrainClient(link, lambda wait_s: page.tell("restart", wait_s), host.fail)

    async def follow() -> None:
        while True:
            match await page.heard.get():
                case "line", port:
                    link.reroute(port)
                    client.resume()
                case "ended", detail:
                    client.lose(detail)

    tended(asyncio.create_task(follow()))
    return client
