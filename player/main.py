"""The page's entry."""

from typing import Any

import msgspec
import wayfare_channel

from ..shared.admission import Admission
from ..shared.presentation.port import PortLink
from . import browser
from .debug.channel import Channel
from .debug.panel import Panel
from .page import Page


async def start(host: Any) -> None:
    scene, worker = (PortLink(wayfare_channel.open(port)) for port in (host.scene, host.ui))
    page = Page(host, msgspec.json.decode(host.admission, type=Admission), scene, worker)
    channel = Channel(page)
    host.setCommand(browser.lasting(channel.run_json))
    Panel(channel)
    await page.run()
