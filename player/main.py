"""The page's entry."""

import msgspec

from ..shared.admission import Admission
from ..web.host import PageHost
from . import scope
from .page import Page


async def start(host: PageHost) -> None:
    await open_page(host).run()


def open_page(host: PageHost) -> Page:
    page = Page(host, msgspec.json.decode(host.admission, type=Admission))
    host.setCommand(scope.lasting(page.channel.run_json))
    return page
