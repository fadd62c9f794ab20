"""The runtime image: pinned Pyodide, PyScript and packages, trimmed and precompiled. It depends on the recipe alone."""

import hashlib
import json
import re
import shutil
import tarfile
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from . import tools
from .cache import BuildError, cached, key_of
from .files import BEST_QUALITY, StaticFile, hashed_name
from .indirect_calls import share_indirect_calls

SPARE = "spare.zip"  # No player downloads it. Solo exports take modules from it.
PYSCRIPT_SCRIPTS = re.compile(r"package/dist/(core|core-\w+|error-\w+)\.js")  # It loads `error` even when told not to.
# PyScript opens two databases that we have no use for, and does not start where storage is denied, as in many frames.
# It also writes out its Python sources at every start, which the library has as bytecode.
PYSCRIPT_EDITS = {
    "no=new y(eo)": "no=new Map/* Changed for Wayfare */",
    "l=new h(`${c}@${t}`)": "l=Object.assign(new Map,{sync(){},close(){}})/* Changed for Wayfare */",
    'wo(".",{pyscript:': 'void/* Changed for Wayfare */(".",{pyscript:',
}


@dataclass(frozen=True, slots=True)
class Image:
    folder: Path
    names: dict[str, str]  # From a file's plain name to its hashed one in `folder`.
    present: frozenset[str]  # The modules that can be imported.
    trimmed: frozenset[str]  # Those that were left out.

    def path(self, name: str) -> Path:
        return self.folder / self.names[name]


def load_image() -> Image:
    """Returns the image, which takes about a minute to build if no wheel or earlier run has left it."""
    here = Path(__file__)
    recipe = [
        here,
        *map(here.with_name, ("files.py", "indirect_calls.py")),
        *filter(Path.is_file, tools.RECIPE.iterdir()),
    ]
    folder = cached("image", key_of({path.name: path.read_bytes() for path in recipe}), _build)
    index = json.loads((folder / "index.json").read_bytes())
    return Image(folder, index["names"], frozenset(index["present"]), frozenset(index["trimmed"]))


def load_pins() -> dict[str, Any]:
    return tomllib.loads((tools.RECIPE / "pins.toml").read_text("utf-8"))


def _build(folder: Path) -> None:
    pins = load_pins()
    downloads = cached("downloads", key_of({"pins": repr(pins).encode()}), partial(_download, pins))
    pyodide, pyscript = (_unpack(next(downloads.glob(f"{name}-*.tgz"))) for name in ("pyodide", "pyscript"))
    files = {
        "loader.mjs": _edit("pyodide.mjs", pyodide["package/pyodide.mjs"], pins["loader-edits"]),
        "glue.mjs": _edit("pyodide.asm.mjs", pyodide["package/pyodide.asm.mjs"], pins["glue-edits"]),
        "python.wasm": pyodide["package/pyodide.asm.wasm"],
    }
    with tempfile.TemporaryDirectory() as scratch:
        job = Path(scratch)
        _trim(job, downloads, files | {"standard.zip": pyodide["package/python_stdlib.zip"]}, pyscript)
        files["library.zip"] = (job / "library.zip").read_bytes()
        files |= {f"{path.name}.so": path.read_bytes() for path in (job / "extensions").iterdir()}
        files["licences.txt"] = _notices(job / "site", pyscript["package/LICENSE"])
        shutil.copy(job / SPARE, folder)
        modules = json.loads((job / "modules.json").read_bytes())

    files |= {name: share_indirect_calls(body) for name, body in files.items() if name.endswith((".wasm", ".so"))}
    names = {name: hashed_name(name, body) for name, body in files.items()}
    # PyScript's scripts name each other, so they keep their names and their folder takes the hash.
    scripts = {Path(name).name: body for name, body in pyscript.items() if PYSCRIPT_SCRIPTS.fullmatch(name)}
    core = next(name for name in scripts if name.startswith("core-"))
    scripts[core] = _edit(core, scripts[core], PYSCRIPT_EDITS)
    for name, body in scripts.items():
        files[f"pyscript/{name}"] = body
        names[f"pyscript/{name}"] = f"pyscript-{key_of(scripts)}/{name}"
    with ThreadPoolExecutor() as pool:
        for name, file in zip(files, pool.map(_compress, files.values()), strict=True):
            file.write(folder / names[name])
    (folder / "index.json").write_text(json.dumps({"names": names, **modules}, sort_keys=True))


def _download(pins: dict[str, Any], folder: Path) -> None:
    tools.npm("pack", "--ignore-scripts", "--pack-destination", folder, *pins["npm"])
    tools.download_wheels(pins, folder, "--no-deps", *pins["wheels"])
    found = {hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}
    for package, digest in (pins["npm"] | pins["wheels"]).items():
        if digest not in found:
            raise BuildError(f"{package} does not have the SHA-256 in pins.toml. Check the pin, and your registry.")


def _unpack(tarball: Path) -> dict[str, bytes]:
    with tarfile.open(tarball) as archive:
        return {member.name: file.read() for member in archive if (file := archive.extractfile(member))}


def _edit(name: str, script: bytes, edits: dict[str, str]) -> bytes:
    for old, new in edits.items():
        if script.count(old.encode()) != 1:
            raise BuildError(f"{name} does not hold {old!r} exactly once. Update that edit for the pinned version.")
        script = script.replace(old.encode(), new.encode())
    return script


def _trim(job: Path, downloads: Path, stock: dict[str, bytes], pyscript: dict[str, bytes]) -> None:
    shutil.copytree(downloads, job / "wheels")
    for name, body in stock.items():
        (job / name).write_bytes(body)
    (job / "site/pyscript").mkdir(parents=True)
    for name, body in pyscript.items():
        if name.startswith("package/src/stdlib/pyscript/"):
            (job / "site/pyscript" / Path(name).name).write_bytes(body)
    loader, glue, wasm, library = (job / name for name in ("loader.mjs", "glue.mjs", "python.wasm", "standard.zip"))
    for script in ("install", "trim"):
        tools.pyodide(script, job, loader=loader, glue=glue, wasm=wasm, library=library)


def _notices(site: Path, pyscript_licence: bytes) -> bytes:
    paths = filter(Path.is_file, site.glob("*.dist-info/licenses/**/*"))
    licences = {"PyScript": pyscript_licence} | {path.relative_to(site).as_posix(): path.read_bytes() for path in paths}
    sections = (f"\n\n===== {name} =====\n\n".encode() + licences[name] for name in sorted(licences))
    return (tools.RECIPE / "notices.txt").read_bytes() + b"".join(sections)


def _compress(body: bytes) -> StaticFile:
    """Most of a build's time is here, so a change to the recipe pays only for the files that it changes."""
    folder = cached(
        "compressed", key_of({"": body}), lambda draft: StaticFile.compress(body, BEST_QUALITY).write(draft / "file")
    )
    return StaticFile.read(folder / "file")
