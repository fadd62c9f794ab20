"""The `wayfare` command in a process of its own, and a small world for it to serve."""

import re
import subprocess
import sys
from pathlib import Path
from shutil import which
from urllib.parse import urlsplit

from wayfare.server.cli import app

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


class Server:
    """`wayfare serve`. It can be stopped and started again on the same port, with the same saves."""

    def __init__(self, folder, *arguments):
        self.data, self._log = folder / "data", folder / "serve.log"
        self._arguments, self.port = arguments, 0
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        assert "Traceback" not in self.log, self.log

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        command = [WAYFARE, "serve", *map(str, self._arguments), f"--port={self.port}", f"--data={self.data}"]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        found = re.search(r"http://\S+", self.process.stdout.readline())
        assert found, self.log
        self.link, self.port = found[0], urlsplit(found[0]).port

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=60)
