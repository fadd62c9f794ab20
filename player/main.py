"""The page's entry."""

from typing import Any

import msgspec

from ..shared.admission import Admission
from . import scope
from .debug.channel import Channel
from .debug.panel import Panel
from .page import Page


async def start(host: Any) -> None:
    page = Page(host, msgspec.json.decode(host.admission, type=Admission))
    channel = Channel(page)
    host.setCommand(scope.lasting(channel.run_json))
    Panel(channel)
    await page.run()
