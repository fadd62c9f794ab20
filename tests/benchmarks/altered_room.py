"""`wayfare serve`, altered so that `room` can measure what the product is not. It takes a design, then the command.

floor:   from SIGUSR1 on, the sockets carry a second's snapshots again and again, and commands are dropped.
paired:  each client gets two ticks' snapshots in one message. Only bots, which read no peers, can play it.
"""

import signal
import sys

import numpy as np

from wayfare.server.cli import main
from wayfare.shared.room.hosted_room import HostedRoom
from wayfare.shared.room.lobby import Lobby
from wayfare.shared.room.simulation.room import Room
from wayfare.shared.settings import TICK_HZ
from wayfare.shared.wire.messages import Kind
from wayfare.shared.wire.snapshots import HEADER, OWNER

COMMAND = int(Kind.COMMAND)


class Recorded:
    """One tick's snapshots, which can be sent again as another's."""

    def __init__(self, hosted):
        self.sends, parts, ticks_at, at = [], [], [], 0
        for slot, snapshot in hosted.room.snapshots():
            self.sends.append((hosted.seated[slot].outlet.send, at, at + len(snapshot)))
            ticks_at += [at + HEADER.size - 4, at + HEADER.size][: 2 if snapshot[1] & OWNER else 1]
            parts.append(snapshot)
            at += len(snapshot)
        self.data = np.frombuffer(bytearray().join(parts), "u1")
        self.ticks_at = np.add.outer(ticks_at, range(4))

    def send(self, tick):
        self.data[self.ticks_at] = list(tick.to_bytes(4, "little"))
        data = self.data.tobytes()
        for send, start, end in self.sends:
            send(data[start:end])


def floor():
    real_tick, real_receive, tape = HostedRoom.tick, Lobby.receive, []

    def tick(hosted, most_peers):
        if len(tape) < TICK_HZ:
            real_tick(hosted, most_peers)
            tape.append(Recorded(hosted))
        else:
            Lobby.receive = receive
            hosted.room.tick += 1
            tape[hosted.room.tick % TICK_HZ].send(hosted.room.tick)
        return []

    def receive(lobby, connection, data):
        if data[0] == COMMAND:
            connection.credit -= 1  # Or it would be taken for a frozen tab.
        else:
            real_receive(lobby, connection, data)

    signal.signal(signal.SIGUSR1, lambda *_: setattr(HostedRoom, "tick", tick))


def paired():
    real_snapshots, waiting = Room.snapshots, {}

    def snapshots(room):
        for slot, snapshot in real_snapshots(room):
            if (room.tick + slot) % 2:
                waiting[slot] = snapshot
            else:
                yield slot, snapshot + waiting.pop(slot, b"")

    Room.snapshots = snapshots
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)


if __name__ == "__main__":
    {"floor": floor, "paired": paired}[sys.argv.pop(1)]()
    main()
