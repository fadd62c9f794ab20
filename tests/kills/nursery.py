"""Starts nodes in a tenth of a second: it imports and warms everything once, and forks a real `wayfare` for each line.

A line is JSON: the path of a log, and the command's arguments. The answer is the process's id. Every period of the
nodes is shortened alike, so that a takeover takes a second.
"""

import asyncio
import gc
import json
import os
import signal
import sys
from pathlib import Path

import psutil
from sqlalchemy import literal, select

from wayfare.server import cli, serve  # noqa: F401
from wayfare.server.compiler import compile_world
from wayfare.server.engine import engine_version
from wayfare.server.kernels import switch_to_compiled
from wayfare.server.node import matchmaker, node
from wayfare.server.publishing import stored_worlds  # noqa: F401
from wayfare.server.rooms import saver
from wayfare.server.storage import Database, lease, postgres  # noqa: F401
from wayfare.server.worlds import warm_world

HASTE = 4


def prepare(break_fencing):
    Database.__init__.__kwdefaults__["lease_s"] /= HASTE
    node.RENEW_S /= HASTE
    saver.SAVE_S /= HASTE
    matchmaker.ASK_AGAIN_S /= HASTE
    if break_fencing:  # A transaction goes on, whether or not it has found its lease.
        lease._TOUCH = select(literal(1)).add_cte(lease._TOUCH.cte())
    asyncio.run(switch_to_compiled())
    warm_world(compile_world(Path(__file__).parent / "market"))
    engine_version()
    gc.freeze()


def become_node(log, arguments):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    file = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(file, 1)
    os.dup2(file, 2)
    sys.argv = ["wayfare", *arguments]
    cli.main()


def main():
    prepare("--break-fencing" in sys.argv)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        if not (child := os.fork()):
            return become_node(*json.loads(line))
        print(child, flush=True)
    for orphan in psutil.Process().children():
        orphan.kill()
    return None


if __name__ == "__main__":
    main()
