"""Real nodes in this process, on one database and real sockets, with worlds that a test publishes and withdraws."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import cache

from aiohttp import web
from msgspec.structs import replace
from picows import ws_connect

from wayfare.server.access.control import AccessControl
from wayfare.server.bots import Bot
from wayfare.server.compiler import Layout, Object, Primitive, World, compile_description
from wayfare.server.node import Node
from wayfare.server.publishing.records import Head, ReleaseRecord
from wayfare.server.storage import Database, NodeInfo
from wayfare.server.worlds import warm_world
from wayfare.shared.admission import Admission
from wayfare.shared.content.place import Spawn
from wayfare.shared.settings import RoomSettings
from wayfare.shared.wire.social import Chat, Say

ENGINE = "1.0"
PATIENCE_S = 60
RULES = """
import os
from concurrent.futures import ThreadPoolExecutor
from wayfare import Rules

rules = Rules()
while "TEST_RULES_ARE_LOADING" in os.environ:
    with ThreadPoolExecutor(4) as pool:  # As a look at the terrain does.
        pool.map(abs, range(100))

@rules.on_command("count")
def count(player, _):
    player.inventory.add("mark")
    rules.room.state["marks"] = rules.room.state.get("marks", 0) + 1
    player.chat(f"{player.inventory['mark']} of {rules.room.state['marks']}")
"""


@cache
def release():
    floor = Object(shape=Primitive.BOX, size=(400, 1, 400), position=(0, -1, 0))
    layout = Layout(objects=(floor,), spawns=(Spawn((0, 0, 0)),))
    return compile_description(
        World(places={"yard": layout}, room=RoomSettings(max_players=2)), sources={"rules.py": RULES}
    )


async def until(condition):
    async with asyncio.timeout(PATIENCE_S):
        while not (found := condition()):
            await asyncio.sleep(0.005)
    return found


class Shelf:
    """As much of `Worlds` as a node reads. A release opens once `fetched` is set."""

    def __init__(self):
        self.heads, self.records, self.opened, self.held = {}, {}, [], Counter()
        self.fetched = asyncio.Event()
        self.fetched.set()

    def publish(self, world, engine=ENGINE):
        record = ReleaseRecord(world, f"{len(self.records):016x}", world, engine, release().digest)
        self.records[world, record.id] = record
        self.heads[world] = replace(self.heads.get(world, Head()), release=record.id)
        return record.id

    async def head(self, world):
        return self.heads.get(world)

    async def release(self, world, release_id):
        return self.records.get((world, release_id))

    async def open(self, record):
        self.opened.append(record.id)
        await self.fetched.wait()
        self.held[record.id] += 1
        return warm_world(release())

    def let_go(self, record):
        self.held -= Counter([record.id])


class Guest(Bot):
    """A bot that stands still, and whose sockets a test opens."""

    def __init__(self, site, world, room, **hello):
        super().__init__(0, Admission(world, world, release().digest), room)
        self._hello, self._site = replace(self._hello, **hello), site
        self.credential, self.heard, self.visited = self._hello.credential, [], []
        self.session.listeners.append(self.heard.append)

    async def arrive(self, node):
        """Asks `node`, and follows its redirects as a proxy would route them."""
        while not self.lost and not self.session.owner:
            path, _, named = self.route.url.partition("?node=")
            self.visited.append(named or node)
            self.settled.clear()
            await ws_connect(lambda: self, f"ws://127.0.0.1:{self._site.ports[named or node]}/{path}")
            await until(self.settled.is_set)
        return self

    async def say(self, text):
        self.heard.clear()
        self.session.ask(Say(text))
        return await until(lambda: next((event.text for event in self.heard if isinstance(event, Chat)), None))


class Site:
    def __init__(self, database):
        self.database, self.worlds, self.access = database, Shelf(), AccessControl("t" * 24)
        self.nodes, self.ports, self.guests, self._stacks = {}, {}, [], {}

    def info(self, name, engine=ENGINE):
        return NodeInfo(name, engine, directed=True, resumes=True)

    async def start(self, name, engine=ENGINE):
        self.nodes[name] = node = Node(self.worlds, self.database, self.info(name, engine), self.access)
        self._stacks[name], app = (stack := AsyncExitStack()), web.Application()
        app.router.add_get("/rooms/{world}", node.open_socket)
        await (runner := web.AppRunner(app)).setup()
        stack.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        await stack.enter_async_context(node.running())
        self.ports[name] = runner.addresses[0][1]
        return node

    async def stop(self, name):
        del self.nodes[name]
        await self._stacks.pop(name).aclose()

    async def join(self, node, world="yard", room=None, **hello):
        self.guests.append(guest := Guest(self, world, room, **hello))
        return await guest.arrive(node)


@asynccontextmanager
async def site_in(folder):
    """No lease of it runs out, however slow the machine."""
    with closing(Database(folder, lease_s=10 * PATIENCE_S)) as database:
        site = Site(database)
        try:
            yield site
        finally:
            for name in list(site.nodes):
                await site.stop(name)
            for guest in site.guests:
                guest.give_up("finished")
            await asyncio.sleep(0)
