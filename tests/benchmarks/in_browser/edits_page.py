"""Times edits of the entity store, each with its publication. The link takes every message and answers at once."""

import json
import time

import numpy as np

from wayfare.shared.entities.store import EntityStore
from wayfare.shared.presentation.channel import Receiver
from wayfare.shared.presentation.port import BOX_BYTES
from wayfare.worker.presentation.bridge import Bridge

SAMPLES = 20
SAMPLE_S = 0.01  # The clock resolves only 0.1 ms, so a sample is the mean of as many calls as fill this.


class Loop:
    def __init__(self, other=None):
        self.inbox, self.outbox, self.packet = bytearray(BOX_BYTES), bytearray(BOX_BYTES), None
        self.other = other or Loop(self)

    def post(self):
        length = int.from_bytes(self.outbox[:4], "little")
        self.other.inbox[:length] = self.outbox[:length]
        self.other.packet = self.other.inbox

    def send(self, header, body):
        self.other.packet = bytearray(header) + body

    def receive(self):
        packet, self.packet = self.packet, None
        return packet


def measure(_name, arguments):
    """Half of the entities are children of the other half."""
    count = json.loads(arguments)["count"]
    store, link = EntityStore(), Loop()
    bridge, mailbox = Bridge(store, link), Receiver(link.other)
    ids = np.arange(count - 1, dtype="i4")
    parent = store.create(ids, parents=np.where(ids % 2, ids - 1, -1))[100]
    child, pose = store.find(201), np.eye(3, 4)

    def sample(edit):
        calls, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < SAMPLE_S:
            edit()
            bridge.publish(0.0)
            mailbox.deliver(id)
            calls += 1
        return 1000 * elapsed / calls

    edits = {
        "baseline": mailbox.restart,
        "move": lambda: store.commit(parent, transforms=pose),
        "tint": lambda: store.commit(parent, tints=(9, 9, 9, 255)),
        "reparent": lambda: store.commit(child, parents=100),
        "create and remove": lambda: store.remove(store.create(count)),
        "nothing": tuple,
    }
    return json.dumps({name: [sample(edit) for _ in range(SAMPLES)] for name, edit in edits.items()})


async def start(host):
    host.setCommand(measure)
    host.setState("playing")
