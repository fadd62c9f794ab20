"""Gives the simulation worker of a solo game its room, and has it bring the world to the device."""

import asyncio
from typing import Any

import wayfare_channel

from ...shared.presentation.port import PortLink
from ...shared.tasks import tended
from ...web.control_port import ControlPort
from ..simulation import Simulation
from .platform import SoloPlatform

IDLE_POLL_S = 1.0


async def attach(host: Any, simulation: Simulation) -> None:
    page = ControlPort(host.solo)
    link = PortLink(wayfare_channel.open(page.open_channel("line")))  # The page passes it on to the room.
    simulation.platform = platform = SoloPlatform(simulation.platform, simulation.content, link, host.fail)

    async def follow_rooms() -> None:
        while True:
            await page.heard.get()  # The room's worker was replaced.
            link.reroute(page.open_channel("line"))
            platform.lose_room()

    async def keep_offline() -> None:
        while not simulation.render_budget:
            await asyncio.sleep(IDLE_POLL_S)
        from .offline import keep_for_offline  # First play does without it.

        page.tell("offline", str(await keep_for_offline(simulation.content, simulation.render_budget)))

    tended(asyncio.create_task(follow_rooms()))
    tended(asyncio.create_task(keep_offline()))
