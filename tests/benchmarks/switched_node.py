"""`wayfare`, with persistence that can be switched off. Each line of its input is `on` or `off`.

It answers each with the process's CPU seconds and ticks so far. While off, it takes no change set, makes no call to the
database, tells players nothing of saving and keeps no way to undo a handler.
"""

import sys
import threading
import time

from wayfare.server import cli
from wayfare.server.node import Node
from wayfare.server.rooms.saver import Saver
from wayfare.shared.room.lobby import Lobby
from wayfare.shared.room.room_ledger import RoomLedger
from wayfare.shared.rules.journal import Journal

is_on, ticks = True, 0


def replace_while_off(owner, name, idle=lambda: None):
    real = getattr(owner, name)
    setattr(owner, name, lambda *arguments, **named: real(*arguments, **named) if is_on else idle())


def count_tick(*arguments, tick=Lobby.tick):
    global ticks
    ticks += 1
    tick(*arguments)


async def nothing():
    pass


def listen():
    global is_on
    for line in sys.stdin:
        is_on = line.strip() == "on"
        print("used", time.process_time(), ticks, flush=True)


if __name__ == "__main__":
    Lobby.tick = count_tick
    for owner, name in ((Saver, "_save"), (RoomLedger, "tell"), (Journal, "begin")):
        replace_while_off(owner, name)
    replace_while_off(Node, "_renew", nothing)
    threading.Thread(target=listen, daemon=True).start()
    cli.main()
