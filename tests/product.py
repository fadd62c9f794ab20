"""The `wayfare` command in a process of its own, and a small world for it to serve."""

import subprocess
import sys
from pathlib import Path
from shutil import which
from urllib.parse import urljoin
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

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


def write_world(folder, text=YARD, rules=None):
    folder.mkdir(exist_ok=True)
    (folder / "world.toml").write_text(text)
    if rules is not None:
        (folder / "rules.py").write_text(rules)
    return folder


def wayfare(*arguments):
    return subprocess.run([WAYFARE, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=300)


def run_here(*arguments):
    """The command in this process, which is quicker. A mistake is raised as a UserError."""
    app([str(argument) for argument in arguments], result_action="return_value")


def metrics(link):
    """Those of the server at `link`, by their names without `wayfare_`."""
    with urlopen(urljoin(link, "/metrics")) as response:
        families = text_string_to_metric_families(response.read().decode())
    return {sample.name.removeprefix("wayfare_"): sample.value for family in families for sample in family.samples}
