"""Installs the pinned JavaScript engines of peers/ in the user's cache, once, and runs or serves them."""

import functools
import json
import shutil
import subprocess
from pathlib import Path

import playwright

from wayfare.web.runtime import tools
from wayfare.web.runtime.cache import cached, key_of
from wayfare.web.runtime.files import BEST_QUALITY, StaticFile

SOURCES = Path(__file__).parent / "peers"
HARNESS = SOURCES / "web/harness.js"
RENDERERS = ("three", "babylon", "playcanvas")
NODE = shutil.which("node", path=Path(playwright.__file__).parent / "driver")
PAGE = """<!doctype html><link rel="icon" href="data:,"><body style="margin:0">
<canvas width="160" height="90" style="display:block"></canvas><script type="module" src="{}.js"></script>"""


@functools.cache
def folder():
    """Returns a copy of peers/ with its packages installed and its pages bundled."""

    def install(draft):
        shutil.copytree(SOURCES, draft, dirs_exist_ok=True)
        tools.npm("install", "--prefix", draft, "--ignore-scripts", "--no-audit", "--no-package-lock")
        subprocess.run([NODE, "build.js"], cwd=draft, check=True)
        for name in RENDERERS:
            StaticFile.compress((draft / f"dist/{name}.js").read_bytes(), BEST_QUALITY).write(draft / f"dist/{name}.js")

    sources = {str(path.relative_to(SOURCES)): path.read_bytes() for path in SOURCES.rglob("*.js*") if path != HARNESS}
    return cached("peers", key_of(sources), install)


def run_script(script, *arguments, env=None):
    """Runs a script of peers/, and returns the JSON lines that it prints: `run_script("room.js", "tuned", 256, 8)`."""
    command = [NODE, script, *map(str, arguments)]
    output = subprocess.run(command, cwd=folder(), env=env, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def pages():
    """Returns the files of the renderers' pages, by path. Open `three.html?arm=tuned&n=1500`."""
    files = {f"{name}.html": StaticFile.compress(PAGE.format(name).encode()) for name in RENDERERS}
    return files | {f"{name}.js": StaticFile.read(folder() / f"dist/{name}.js") for name in RENDERERS}
