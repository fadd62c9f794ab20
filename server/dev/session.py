"""One run of `wayfare dev`: waits for a first good revision, hosts it, and proposes each later one to the rooms."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

from aiohttp import web

from ..access.control import AccessControl
from ..access.policy import Policy
from ..errors import UserError
from ..keys import keep_key
from ..operations.endpoint import Address, Endpoint, bind, link_to, reachable
from ..publishing.compiled_worlds import CompiledWorlds
from ..releases.opening import deployment_of, open_player
from ..serve import NodeServer, Setup, open_database
from ..storage.database import FILE_NAME
from .building import Builder
from .editing.editor import Editor
from .editing.route import EditRoute
from .recent_files import RecentFiles
from .revisions import Revision, Revisions
from .terminal import Terminal
from .watching import Watcher

DEV_FOLDER = "dev"  # In the data folder. It has the key, the certificate, and a folder of saves for each world.


async def develop(
    path: Path, builder: Builder, setup: Setup, address: Address, *, https_host: str | None, fresh: bool
) -> None:
    """Runs until it is cancelled. With `https_host`, it listens for HTTPS there too, on the next port."""
    # A lone model may lie among anything, so only its own folder is watched.
    root = path if path.is_dir() else path.resolve().parent
    watcher = Watcher(root, deep=path.is_dir() or path.suffix.lower() in (".toml", ".py"))
    hosting = _host(Revisions(watcher, builder), path, setup, address, https_host, fresh)
    tasks = asyncio.create_task(watcher.run()), asyncio.create_task(hosting)
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        await ended.pop()
    finally:
        watcher.close()
        tasks[1].cancel()
        await asyncio.wait(tasks)


async def _host(
    revisions: Revisions, path: Path, setup: Setup, address: Address, https_host: str | None, fresh: bool
) -> None:
    def troubled(text: str) -> None:
        opened.lobby.show_trouble(text)
        terminal.trouble(text)

    def publish(revision: Revision) -> None:
        recent.add(revision.release.digest, revision.release.files, opened.lobby.world.digest)
        opened.lobby.propose(revision.world)
        worlds.revise(revision.release)
        terminal.revised(revision.release, revision.seconds)

    async def edit(request: web.Request) -> web.StreamResponse:
        access.require_allowed_page(request)
        return await editing.handle(request)

    folder, deployment, terminal, recent = setup.data / DEV_FOLDER, deployment_of(path), Terminal(path), RecentFiles()
    key = keep_key(folder / "developer.key")
    # Any page that the developer has open could otherwise join the room.
    access = AccessControl("", Policy(local_pages=False), developer_key=key)
    bundle, (release, world, _) = await asyncio.gather(asyncio.to_thread(open_player), revisions.next(terminal.wait))
    if fresh:
        _erase_saves(folder / deployment)
    recent.add(release.digest, release.files, release.digest)
    worlds = CompiledWorlds(bundle, deployment, release, files=recent.files, world=world)
    editing, endpoint = EditRoute(key, Editor(revisions, publish)), Endpoint(bind(address))
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(open_database(Setup(folder / deployment)))
        server = NodeServer(worlds, database, access, setup, endpoint, developer_key=key)
        server.app.router.add_post("/edit", edit)
        opened = await stack.enter_async_context(server.node.releases.using(worlds.record))
        await stack.enter_async_context(server.open())
        plain, secure = (reachable(address[0]), endpoint.address[1]), []
        if https_host is not None:
            from .https import serving_https

            beside = https_host, address[1] and plain[1] + 1
            addresses = await stack.enter_async_context(serving_https(beside, folder / "certificate.pem", plain))
            secure = [link_to(each, deployment, "https") for each in addresses]
        terminal.announce(f"{link_to(plain, deployment)}#key={key}", secure, release)
        while True:
            publish(await revisions.next(troubled))


def _erase_saves(folder: Path) -> None:
    for path in folder.glob(f"{FILE_NAME}*"):  # With its journal.
        try:
            path.unlink()
        except OSError as error:
            raise UserError(f"{path}: it cannot be erased ({error.strerror}). Stop whatever has it open.") from error
