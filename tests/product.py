"""The `wayfare` command in a process of its own, and a small world for it to serve."""

import subprocess
import sys
from pathlib import Path
from shutil import which

from wayfare.server.cli import app
from wayfare.testing.server import Server as Server

WAYFARE = which("wayfare", path=Path(sys.executable).parent)

YARD = """
title = "The Yard"

[[places.yard.spawns]]
position = [0, 0, 0]

[[places.yard.objects]]
shape = "box"
size = [400, 1, 400]
position = [0, -1, 0]
color = "#30a030"

[[places.yard.objects]]
shape = "stairs"
size = [3, 1.5, 3]
steps = 5
position = [8, 0, 6]
"""


def write_world(folder, text=YARD):
    folder.mkdir(exist_ok=True)
    (folder / "world.toml").write_text(text)
    return folder


def wayfare(*arguments):
    return subprocess.run([WAYFARE, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=300)


def run_here(*arguments):
    """The command in this process, which is quicker. A mistake is raised as a UserError."""
    app([str(argument) for argument in arguments], result_action="return_value")
