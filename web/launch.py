"""The first Python that each interpreter in the browser runs. It starts an entry module and lets no error go unseen."""

import asyncio
import gc
import importlib
import os
import pkgutil
import random
import sys
import traceback
from importlib.machinery import ExtensionFileLoader, ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from typing import Any

EXTENSIONS = "/lib/extensions"  # Compiled modules cannot load from a zip, so interpreter.js puts them here.
SOLO, TERRAIN = "/lib/solo.zip", "/lib/terrain.zip"
# These, and all that they import, must take nothing from JavaScript while they are imported.
IN_SNAPSHOT = (
    "wayfare.worker.simulation",
    "wayfare.worker.debugging",
    "wayfare.worker.content.browser",
    "wayfare.player.render",
    "wayfare.player.camera",
    "wayfare.player.timeline",
    "wayfare.player.calls",
    "wayfare.player.identity",
    "wayfare.player.input_state",
    "wayfare.player.preferences",
    "wayfare.player.render.head_start",
    "wayfare.shared.recovery",
    "wayfare.shared.presentation.port",
    "wayfare.web.control_port",
    "wayfare.web.host",
    "html",  # For PyScript.
)
# What is decoded before first play. msgspec studies each record once, and the snapshot keeps what it found.
FIRST_RECORDS = (
    "wayfare.shared.content.manifest:Manifest",
    "wayfare.shared.content.place:Cell",
    "wayfare.shared.content.place:Place",
    "wayfare.shared.conversation:ToPage",
    "wayfare.shared.conversation:ToWorker",
    "wayfare.shared.presentation.messages:Presentation",
    "wayfare.shared.wire.messages:Event",
)


class ExtensionFinder:
    def __init__(self) -> None:
        self._files = frozenset(os.listdir(EXTENSIONS))  # noqa: PTH208

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if f"{name}.so" not in self._files:
            return None
        path = f"{EXTENSIONS}/{name}.so"
        return spec_from_file_location(name, path, loader=ExtensionFileLoader(name, path))


class Overlay:
    """Finds in a zip or folder the modules that are nowhere else, though their packages may be."""

    def __init__(self, root: str) -> None:
        self._root = root

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return PathFinder.find_spec(name, ["/".join((self._root, *name.split(".")[:-1]))])


def mount(root: str) -> None:
    sys.meta_path.append(Overlay(root))


def prepare() -> None:
    """Does what is the same for every interpreter. The others start from a snapshot of the one that has run this."""
    sys.meta_path.insert(0, ExtensionFinder())
    # Importing makes many objects and no garbage; frozen, they also cost later collections nothing.
    gc.disable()
    # numpy does without ctypes, whose import adds to wasm's table of functions, which is no part of a snapshot.
    sys.modules["ctypes"] = None  # type: ignore[assignment]
    for name in IN_SNAPSHOT:
        importlib.import_module(name)
    del sys.modules["ctypes"]
    import msgspec  # Only now can its extension be found.

    for name in FIRST_RECORDS:
        msgspec.msgpack.Decoder(pkgutil.resolve_name(name))


async def launch(entry: str, host: Any) -> None:
    """Awaits `start(host)` of the module `entry`. What that, or any task or callback, leaves uncaught is a crash."""

    def crash(_: object, context: dict[str, Any]) -> None:
        error = context.get("exception")
        host.fail("crash", "".join(traceback.format_exception(error)) if error else context["message"])

    asyncio.get_running_loop().set_exception_handler(crash)
    random.seed()  # Or it would repeat the snapshot's numbers.
    for archive in filter(os.path.exists, (SOLO, TERRAIN)):
        mount(archive)
    try:
        module = importlib.import_module(entry)
        gc.freeze()
        gc.enable()
        await module.start(host)
    except Exception as error:
        crash(None, {"exception": error})
