"""Stand-ins for a browser's port, and for the renderer, which just remembers what it was told."""

from collections import deque

import numpy as np

from wayfare.shared.presentation.messages import NO_MODEL


class Pipe:
    """One end of a link. `waiting` is there for a test to stall, drop and repeat packets."""

    def __init__(self, other=None):
        self.inbox, self.outbox = bytearray(1024), bytearray(1024)
        self.waiting = deque()
        self.waking = None
        self.other = other or Pipe(self)

    def post(self):
        self.send(self.outbox[: int.from_bytes(self.outbox[:4], "little")])

    def send(self, *parts):
        self.other.waiting.append(b"".join(parts))
        callback, self.other.waking = self.other.waking, None
        if callback:
            callback()

    def receive(self):
        if not self.waiting:
            return None
        packet = self.waiting.popleft()
        if self.waiting or len(packet) > len(self.inbox):
            return bytearray(packet)
        self.inbox[: len(packet)] = packet
        return self.inbox

    def wake(self, callback):
        self.waking = callback


class Screen:
    """Holds a bridge to the contract of a Presentation, and keeps positions in the place."""

    def __init__(self):
        self.textures, self.models, self.cells, self.poses, self.looks = {}, {}, {}, {}, {}
        self.environment = self.outlook = self.focus = self.obstacles = None
        self.messages, self.sways = [], {}

    def apply(self, message):
        assert not self.messages or message.time >= self.messages[-1].time
        for have, new in ((self.textures, message.textures or {}), (self.models, message.models or {})):
            assert message.baseline or have.keys().isdisjoint(new)
            have.update(new | have)
        for model in (message.models or {}).values():
            assert all(use.id in self.textures for each in model.geometries for use in each.material.maps if use)
        if message.baseline:
            self.cells, self.poses, self.looks, self.obstacles = {}, {}, {}, None
        for number, scenery in (message.cells or {}).items():
            if scenery is None:
                del self.cells[number]
            else:
                self.cells[number] = scenery.models.tolist()
        if poses := message.poses:
            assert len(set(poses.rows.tolist())) == len(poses.rows)
            assert (poses.rows.dtype, poses.transforms.dtype) == (np.uint32, np.float32)
            transforms = poses.transforms.astype(np.float64)
            transforms[:, :, 3] += message.origin
            self.poses.update(zip(poses.rows.tolist(), transforms, strict=True))
        if looks := message.looks:
            sways = [[0.0] * 4] * len(looks.rows) if looks.sways is None else looks.sways.tolist()
            self.sways.update(zip(looks.rows.tolist(), sways, strict=True))
            columns = (looks.rows, looks.models, looks.tints, looks.clips, looks.clip_starts, looks.stages)
            for row, model, *rest in zip(*(column.tolist() for column in columns), strict=True):
                assert model == NO_MODEL or (model in self.models and row in self.poses)
                self.looks[row] = (model, *rest)
        self.looks = {row: look for row, look in self.looks.items() if look[0] != NO_MODEL}
        for have, dropped in ((self.textures, message.dropped_textures), (self.models, message.dropped_models)):
            for key in dropped or ():
                have.pop(key, None)
        if message.dropped_models:
            shown = {look[0] for look in self.looks.values()}.union(*self.cells.values())
            assert shown.isdisjoint(message.dropped_models)
        self.environment = message.environment or self.environment
        self.outlook = message.outlook or self.outlook
        if focus := message.focus:
            self.focus = focus
            if focus.obstacles is not None:
                self.obstacles = focus.obstacles + np.array(message.origin)[:, None]
        self.messages.append(message)
