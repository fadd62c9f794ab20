"""The worker's entry."""

import msgspec
import wayfare_channel

from ..shared.admission import Admission
from ..shared.presentation.port import PortLink
from ..web.host import WorkerHost
from .browser import Browser
from .content import Content
from .content.browser import BrowserTransport
from .debugging import Debugging
from .simulation import Simulation
from .terrain_startup import terrain_starter


async def start(host: WorkerHost) -> None:
    scene, page = (PortLink(wayfare_channel.open(port)) for port in (host.scene, host.ui))
    admission = msgspec.json.decode(host.admission, type=Admission)
    simulation = Simulation(Browser(host), Content(BrowserTransport(host), admission), admission, scene, page)
    simulation.start_terrain = terrain_starter(host)
    Debugging(simulation)
    if admission.solo:
        from .solo.attach import attach  # Only a solo game has it.

        await attach(host, simulation)
    reason, detail = await simulation.run()
    host.fail(str(reason), detail)
