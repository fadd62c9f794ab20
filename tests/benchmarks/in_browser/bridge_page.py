"""Times publications of flat grids of shown entities, one at a time. The link answers at once."""

import json
import time
from contextlib import suppress

import numpy as np
from edits_page import Loop
from peers_scene import model_of, polygons_of

from wayfare.shared.content.material import Material
from wayfare.shared.content.place import Scenery
from wayfare.shared.entities.store import EntityStore
from wayfare.shared.presentation.channel import Receiver
from wayfare.worker.presentation.bridge import Bridge, Subject

WARM_UPS, SAMPLES = 5, 30
MODELS = 4


def grid(count):
    transforms = np.tile(np.eye(3, 4), (count, 1, 1))
    transforms[:, 0, 3], transforms[:, 2, 3] = np.divmod(np.arange(count), 64)
    return transforms, (np.arange(count) % MODELS).astype("u4")


def measure(_name, arguments):
    entities, scenery = json.loads(arguments)["counts"]
    store, link = EntityStore(), Loop()
    bridge, mailbox = Bridge(store, link), Receiver(link.other)
    for mesh in range(MODELS):
        bridge.add_model(model_of(polygons_of(mesh), Material()))
    transforms, models = grid(scenery)
    bridge.load_cell(0, Scenery.of(models, transforms, np.full((scenery, 4), 255, "u1")))
    transforms, models = grid(entities)
    one = store.create(np.arange(entities), transforms=transforms, models=models)[0]
    subject, messages = Subject(0, (0.0, 0.0, 0.0), 1.7), []

    def publish():
        bridge.publish(0.0, subject)
        size = len(link.other.packet or b"")
        mailbox.deliver(messages.append)
        return size

    def fail(_):
        raise ValueError

    def lose_the_scene():
        move()
        bridge.publish(0.0, subject)
        with suppress(ValueError):
            mailbox.deliver(fail)

    def move():
        store.commit(one, transforms=transforms[0])

    def samples(work, prepare):
        times = []
        for _ in range(WARM_UPS + SAMPLES):
            prepare()
            messages.clear()
            start = time.perf_counter()
            work()
            times.append(1000 * (time.perf_counter() - start))
        return times[WARM_UPS:]

    publish()
    times = {"baseline": samples(publish, lose_the_scene)}
    assert messages[0].baseline and len(messages[0].looks.rows) == entities
    times["one edit"] = samples(publish, move)
    assert len(messages[0].poses.rows) == 1
    times["unchanged"] = samples(publish, tuple)
    assert not messages
    times["commit"] = samples(move, publish)
    publish()
    lose_the_scene()
    return json.dumps({"ms": times, "baseline_bytes": publish()})


async def start(host):
    host.setCommand(measure)
    host.setState("playing")
