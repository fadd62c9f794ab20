"""Our own browser code as precompiled zips: what every player needs, and what only a solo game or terrain does.

They are apart from the image, so that an edit rebuilds only them, and of them compiles only the files that changed.
"""

import json
import tempfile
import zipfile
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from . import tools
from .cache import cached, key_of, newest
from .files import StaticFile
from .image import Image
from .imports import Reference, check_imports, references
from .recipe.precompile import write_zip

PACKAGE = Path(__file__).parents[2]
BROWSER_FILES = ("__init__.py", "web/__init__.py", "web/control_port.py", "web/host.py", "web/launch.py")
BROWSER_FOLDERS = ("shared", "player", "worker")
BROWSER_SUFFIXES = (".py", ".wgsl", ".html", ".css")
SOLO_FOLDERS = ("wayfare/shared/room/", "wayfare/shared/rules/", "wayfare/worker/solo/", "wayfare/player/solo/")
TERRAIN_FOLDERS = ("wayfare/shared/terrain/", "wayfare/worker/terrain/")
ARCHIVES = CODE, SOLO, TERRAIN = "code.zip", "solo.zip", "terrain.zip"
INDEX = "index.json"  # What each module imports, by a key of its image, name and source.


def load_archives(image: Image, extra_sources: Mapping[str, bytes]) -> Path:
    """Returns the folder of the zips and their compressed forms. `extra_sources` keep their text and assertions."""
    paths = [PACKAGE / name for name in BROWSER_FILES]
    for name in BROWSER_FOLDERS:
        paths += (path for path in (PACKAGE / name).rglob("[!.]*") if path.suffix in BROWSER_SUFFIXES)
    sources = {f"wayfare/{path.relative_to(PACKAGE).as_posix()}": path.read_bytes() for path in sorted(paths)}
    sources |= extra_sources
    key = key_of({"": image.folder.name.encode(), **sources})
    return cached("archive", key, partial(_build, image, sources))


def _build(image: Image, sources: Mapping[str, bytes], folder: Path) -> None:
    python = {name: source for name, source in sources.items() if name.endswith(".py")}
    keys = {name: key_of({"": image.folder.name.encode(), name: source}) for name, source in python.items()}
    compiled, imports = _unchanged(keys)
    changed = {name: source for name, source in python.items() if name not in imports}
    imports |= {name: references(name, source) for name, source in changed.items()}
    check_imports(imports, image)
    if changed:
        compiled |= _compile(image, changed)
    members = compiled | {name: data for name, data in sources.items() if name not in python or not _is_ours(name)}
    for archive in ARCHIVES:
        chosen = {name: data for name, data in members.items() if _archive_of(name) == archive}
        write_zip(folder / archive, chosen)
        StaticFile.compress((folder / archive).read_bytes()).write(folder / archive)
    (folder / INDEX).write_text(json.dumps({keys[name]: imports[name] for name in python}))


def _unchanged(keys: Mapping[str, str]) -> tuple[dict[str, bytes], dict[str, list[Reference]]]:
    """The bytecode and the imports of the modules that the last build had as they are now."""
    with suppress(FileNotFoundError):  # It may be evicted meanwhile.
        if last := newest("archive"):
            index = json.loads((last / INDEX).read_bytes())
            imports = {name: [Reference(*each) for each in index[key]] for name, key in keys.items() if key in index}
            with ExitStack() as stack:
                zips = {name: stack.enter_context(zipfile.ZipFile(last / name)) for name in ARCHIVES}
                return {f"{name}c": zips[_archive_of(name)].read(f"{name}c") for name in imports}, imports
    return {}, {}


def _compile(image: Image, sources: Mapping[str, bytes]) -> dict[str, bytes]:
    loader, glue, wasm, library = map(image.path, ("loader.mjs", "glue.mjs", "python.wasm", "library.zip"))
    with tempfile.TemporaryDirectory() as scratch:
        job = Path(scratch)
        write_zip(job / "sources.zip", sources)
        tools.pyodide("precompile", job, loader=loader, glue=glue, wasm=wasm, library=library)
        with zipfile.ZipFile(job / "compiled.zip") as compiled:
            return {name: compiled.read(name) for name in compiled.namelist()}


def _is_ours(name: str) -> bool:
    return name.startswith("wayfare/")


def _archive_of(name: str) -> str:
    return SOLO if name.startswith(SOLO_FOLDERS) else TERRAIN if name.startswith(TERRAIN_FOLDERS) else CODE
