"""The entry of the terrain's worker."""

from typing import Any

import wayfare_channel

from ...shared.presentation.port import PortLink
from ..content.browser import BrowserStorage
from .service import TerrainService


async def start(host: Any) -> None:
    await TerrainService(PortLink(wayfare_channel.open(host.ui)), BrowserStorage(host.cache), host.source).run()
