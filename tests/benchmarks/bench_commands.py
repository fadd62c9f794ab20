"""Each command as a user runs it, in seconds by the clock, beside `python -c "import numpy"`.

The worlds are those of `actions`. Python's bytecode and the browser runtime are cached. A figure is the median of three
runs, or one run where a cache is cold.

check, cold    With the compiler's cache empty. It is full for the others.
serve, dev     Until the link is printed.
first join     From starting `serve` with no compiled kernels until a bot stands in a room.
compiled       From the same start until rooms use the compiled kernels. Players play meanwhile.
export         With `--solo`, into a new folder.
"""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import median

from platformdirs import user_cache_path
from product import WAYFARE, metrics
from report import judge, show
from sized_worlds import SIZES, write_sized_world

from wayfare.server.bots import SETTLE_S, run_bots

RUNS = 3


class Machine:
    """A user's, with a cache of its own."""

    def __init__(self, folder, bytecode):
        self.cache, self._folder, self._numbers = folder / "cache", folder, count()
        self.cache.mkdir()
        runtime = Path(os.environ.get("WAYFARE_CACHE") or user_cache_path("wayfare"), "web").resolve()
        runtime.mkdir(parents=True, exist_ok=True)
        (self.cache / "web").symlink_to(runtime)
        self._environment = os.environ | {"WAYFARE_CACHE": str(self.cache), "PYTHONPYCACHEPREFIX": str(bytecode)}
        for name in ("PYTHONDONTWRITEBYTECODE", "WAYFARE_AWAIT_KERNELS"):
            self._environment.pop(name, None)

    def new_path(self):
        return self._folder / f"new-{next(self._numbers)}"

    def forget(self, part):
        shutil.rmtree(self.cache / part, ignore_errors=True)

    def run(self, *command):
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=self._environment)
        return time.perf_counter() - start

    @contextmanager
    def hosting(self, *arguments):
        """Gives the link, and a function for the seconds since the command was started."""
        command, start = [WAYFARE, *arguments, "--port=0", "--data", self.new_path()], time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=self._environment) as process:
            try:
                links = (found[0] for line in process.stdout if (found := re.search(r"http://[^\s#]+", line)))
                yield next(links), lambda: time.perf_counter() - start
            finally:
                process.terminate()

    def to_link(self, *arguments):
        with self.hosting(*arguments) as (_, elapsed):
            return elapsed()


def run(options):
    with tempfile.TemporaryDirectory() as scratch:
        machine = Machine(Path(scratch), options.out / "bytecode")
        worlds = {name: write_sized_world(Path(scratch, f"size-{size}"), size) for name, size in SIZES.items()}
        machine.run(WAYFARE, "export", worlds["small"], machine.new_path(), "--solo")  # These fill the caches.
        machine.to_link("dev", worlds["small"])
        figures = {name: cold_figures(machine, world, name == "ten times") for name, world in worlds.items()}
        for name, world in worlds.items():
            figures[name] |= warm_figures(machine, world)
        machine.forget("worlds")
        demo = {
            "check, cold": machine.run(WAYFARE, "check", "demo"),
            "serve": typical(machine.to_link, "serve", "demo"),
        }
        alone = {
            "import numpy": typical(machine.run, sys.executable, "-c", "import numpy"),
            "--help": typical(machine.run, WAYFARE, "--help"),
            "new": typical(lambda: machine.run(WAYFARE, "new", machine.new_path())),
        }
    for name, row in {"no world": alone, **figures, "the demo": demo}.items():
        show(f"{name}, s", row)
    small, large = figures.values()
    judge("--help / import numpy", alone["--help"], alone["import numpy"], at_most=3)
    judge("serve / import numpy", small["serve"], alone["import numpy"], at_most=10)
    judge("First join with numba cold / serve with it warm", small["first join"], small["serve"], at_most=2)
    worst = max(small, key=lambda name: large[name] / small[name])
    judge(f"Ten times the world / small, at the worst ({worst})", large[worst], small[worst], at_most=10)


def typical(measure, *arguments):
    return median(measure(*arguments) for _ in range(RUNS))


def cold_figures(machine, world, to_the_end):
    machine.forget("worlds")
    figures = {"check, cold": machine.run(WAYFARE, "check", world)}
    with machine.hosting("serve", world) as (link, elapsed):
        assert asyncio.run(run_bots(link, 1, 0)).joined
        figures["first join"] = elapsed() - SETTLE_S
        assert not is_compiled(link)
        if to_the_end:
            while not is_compiled(link):
                time.sleep(0.25)
            figures["compiled"] = elapsed()
    return figures


def warm_figures(machine, world):
    return {
        "check": typical(machine.run, WAYFARE, "check", world),
        "serve": typical(machine.to_link, "serve", world),
        "dev": typical(machine.to_link, "dev", world),
        "export": typical(lambda: machine.run(WAYFARE, "export", world, machine.new_path(), "--solo")),
    }


def is_compiled(link):
    return metrics(link)["compiled"]
