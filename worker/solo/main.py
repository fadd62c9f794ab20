"""The entry of a solo room's worker."""

import asyncio
import io
import signal
import sys
import zipfile
from contextlib import suppress
from time import monotonic
from typing import Any

import msgspec
import wayfare_channel

from ...shared.admission import Admission
from ...shared.presentation.port import PortLink
from ...shared.records import unpack
from ...shared.room.hosting import Hosting
from ...shared.room.saves import ChangeSet
from ...shared.rules.script import Script
from ...shared.urls import is_loopback
from ...web.control_port import ControlPort
from ...web.launch import mount
from ..browser import Browser, log_error
from .guard import RING_S, Guard
from .host import Game, SoloHost

MODULES = "/lib/modules"
BEAT_S = 0.5


async def start(host: Any) -> None:
    admission, page = msgspec.json.decode(host.admission, type=Admission), ControlPort(host.ui)
    packed, *archives = (file.to_bytes() for file in host.files)
    script = unpack(packed, Script)
    _install(archives)
    guard = Guard(monotonic, page.tell, list(host.stopped))
    if script.sources:
        signal.signal(signal.SIGINT, guard.ring)
        host.interruptEvery(RING_S)
    # Whoever plays an export from their own machine is its creator, and sees tracebacks in the page.
    hosting = Hosting(guard, log_error, developer_key="creator" if is_loopback(host.hostname) else "")
    game = Game(admission.manifest, script, hosting, lambda saved: page.tell("save", msgspec.msgpack.encode(saved)))
    await asyncio.gather(_beat(guard), _serve(host, page, game))


def _install(archives: list[bytes]) -> None:
    for archive in archives:
        zipfile.ZipFile(io.BytesIO(archive)).extractall(MODULES)
    if archives:
        sys.path.append(MODULES)
        mount(MODULES)  # For the parts of packages that the image has in part.


async def _beat(guard: Guard) -> None:
    while True:
        guard.beat()
        await asyncio.sleep(BEAT_S)


async def _serve(host: Any, page: ControlPort, game: Game) -> None:
    first: dict[str, Any] = {}
    while first.keys() < {"line", "saved", "hidden"}:
        first.update([await page.heard.get()])
    link = PortLink(wayfare_channel.open(first["line"]))
    room = SoloHost(Browser(host), link, game, _read_save(first["saved"], page))
    room.set_hidden(first["hidden"])
    while True:
        match await page.heard.get():
            case "hidden", hidden:
                room.set_hidden(hidden)
            case "stored", is_stored:
                room.hear_stored(is_stored)
            case "line", port:
                link.reroute(port)
                room.lose_client()


def _read_save(stored: Any, page: ControlPort) -> ChangeSet:
    data = stored.to_bytes() if stored else b""
    with suppress(msgspec.DecodeError):
        return msgspec.msgpack.decode(data, type=ChangeSet) if data else ChangeSet()
    from ...shared.room.upgrading import renew_solo

    try:
        return msgspec.msgpack.decode(renew_solo(data), type=ChangeSet)
    except (ValueError, msgspec.DecodeError):
        page.tell("unreadable", data)  # It is set aside, not lost.
        return ChangeSet()
