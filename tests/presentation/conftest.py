"""A store, a bridge and a channel joined to a stand-in for the renderer."""

import numpy as np
import pytest

from wayfare.shared.content.material import Material, TextureUse
from wayfare.shared.content.mesh import Mesh, Quantized
from wayfare.shared.content.model import Clip, Geometry, Model
from wayfare.shared.entities.store import EntityStore
from wayfare.shared.presentation.channel import Receiver
from wayfare.worker.presentation.bridge import Bridge

from .stand_ins import Pipe, Screen


class Stage:
    def __init__(self, store=None):
        self.store = EntityStore() if store is None else store
        self.worker_end = Pipe()
        self.page_end = self.worker_end.other
        self.bridge = Bridge(self.store, self.worker_end)
        self.mailbox = Receiver(self.page_end)
        self.screen = Screen()
        self.time = 0.0

    def add_model(self, texture=None, triangles=1):
        """Adds a model that has one clip."""
        material = Material(color_map=texture and TextureUse(texture))
        indices = np.tile(np.arange(3, dtype="u4"), (triangles, 1))
        geometry = Geometry(Mesh(Quantized.of(np.eye(3)), np.ones((3, 4), "i1"), indices), material)
        rest = np.eye(3, 4, dtype="f4")[None]
        clips = (Clip("wave", 1.0, np.stack([rest, rest])),)
        return self.bridge.add_model(
            Model(["a"], np.array([-1], "i4"), rest, [geometry], np.zeros((1, 2), "u4"), clips)
        )

    def tick(self, subject=None, seconds=1 / 30):
        self.time += seconds
        self.bridge.publish(self.time, subject)

    def frame(self):
        """Returns the message that this frame took, if any."""
        return self.screen.messages[-1] if self.mailbox.deliver(self.screen.apply) else None

    def show(self, subject=None):
        self.tick(subject)
        return self.frame()

    def replace_renderer(self):
        self.screen = Screen()
        self.mailbox.restart()


@pytest.fixture
def stage():
    """Model 0 and an empty baseline have already arrived."""
    stage = Stage()
    stage.add_model()
    stage.show()
    return stage


@pytest.fixture(scope="session")
def make_stage():
    return Stage


@pytest.fixture(scope="session")
def at():
    """Returns the transform that moves to a position."""
    return lambda x, y=0.0, z=0.0: np.column_stack([np.eye(3), [x, y, z]])
