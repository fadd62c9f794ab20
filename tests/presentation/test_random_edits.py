"""Whatever is edited, refused, stalled or lost, the renderer ends with what a fresh baseline gives."""

import random
from collections import Counter

import numpy as np
import pytest

from wayfare.shared.content.place import Scenery
from wayfare.shared.entities import journal
from wayfare.shared.entities.handles import EntityError
from wayfare.shared.presentation.messages import Outlook
from wayfare.worker.presentation.bridge import Subject
from wayfare.worker.presentation.uploads import PublicationError

IDS = range(1, 25)
MODELS = 3


def scenery_of(model):
    return Scenery.of(np.array([model], "u4"), np.zeros((1, 3, 4)), np.zeros((1, 4), "u1"))


class Session:
    """Edits a stage at random, and keeps in plain dictionaries what the store should hold."""

    def __init__(self, stage, seed):
        self.stage, self.store = stage, stage.store
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.entities, self.cells, self.outcomes = {}, {}, Counter()
        self.subject = Subject(0, (0, 0, 0), 1.7, np.zeros((3, 3, 1)))
        self.store.create([0])
        for _ in range(MODELS):
            stage.add_model()

    def step(self):
        actions = {self.create: 6, self.commit: 16, self.remove: 3, self.stream: 1, self.travel: 1, self.fault: 1}
        actions |= {self.stage.tick: 6, self.stage.frame: 5}
        try:
            self.random.choices(list(actions), list(actions.values()))[0]()
        except (EntityError, PublicationError) as error:
            self.outcomes[type(error)] += 1

    def some(self, ids):
        return self.random.sample(list(ids), min(len(ids), self.random.randint(1, 3)))

    def components(self, count):
        every = {
            "transforms": self.numbers.uniform(-1, 1, (count, 3, 4)) * self.random.choice([1] * 20 + [np.nan]),
            "parents": self.random.choices([-1, -1, 99, *self.entities], k=count),
            "models": self.random.choices(range(-1, MODELS + 1), [10] * (MODELS + 1) + [1], k=count),
            "stages": self.random.choices([0, 1], k=count),
            "tints": self.numbers.integers(0, 256, (count, 4)).tolist(),
        }
        return {name: values for name, values in every.items() if self.random.random() < 0.6}

    def note(self, ids, components):
        for index, entity in enumerate(ids):
            new = {"transforms": np.eye(3, 4), "parents": -1, "models": -1, "stages": 0, "tints": [255] * 4}
            self.entities.setdefault(entity, new).update({name: values[index] for name, values in components.items()})

    def create(self):
        components = self.components(len(ids := self.some(IDS)))
        self.store.create(ids, **components)
        self.note(ids, components)

    def commit(self):
        components = self.components(len(ids := self.some(self.entities)))
        if ids:
            self.store.commit(self.store.find(ids), cut=self.random.random() < 0.1, **components)
            self.note(ids, components)

    def remove(self):
        self.store.remove(self.store.find(ids := self.some(self.entities)))
        for entity in ids:
            del self.entities[entity]

    def stream(self):
        if self.cells.pop(cell := self.random.randrange(3), None):
            self.stage.bridge.unload_cell(cell)
        else:
            self.cells[cell] = [self.random.randrange(MODELS)]
            self.stage.bridge.load_cell(cell, scenery_of(*self.cells[cell]))

    def travel(self):
        self.subject = Subject(0, tuple(self.numbers.uniform(-600, 600, 3)), 1.7, self.numbers.random((3, 3, 2)))
        self.stage.tick(self.subject)

    def fault(self):
        inbox = self.random.choice([self.stage.page_end, self.stage.worker_end]).waiting
        self.random.choice([inbox.clear, lambda: inbox.extend(list(inbox)), self.stage.replace_renderer])()

    def settle(self):
        """Repairs unknown models, and gives the channel time to notice what it lost."""
        broken = [entity for entity, components in self.entities.items() if components["models"] == MODELS]
        self.store.commit(self.store.find(broken), models=0)
        self.note(broken, {"models": [0] * len(broken)})
        for wait in (100, 200, 400, 800):
            self.stage.tick(self.subject, seconds=wait)
            self.stage.frame()

    def world_transform(self, entity):
        local = np.vstack([self.entities[entity]["transforms"], [0, 0, 0, 1]])
        parent = self.entities[entity]["parents"]
        return local if parent == -1 else self.world_transform(parent) @ local


@pytest.mark.parametrize("seed", range(3))
def test_thousands_of_random_edits_always_equal_a_fresh_baseline(make_stage, monkeypatch, seed):
    monkeypatch.setattr(journal, "MAX_JOURNAL_EDITS", 8)
    session = Session(make_stage(), seed)
    for _ in range(120):
        for _ in range(session.random.randrange(60)):
            session.step()
        session.settle()
        fresh = make_stage(session.store)
        for _ in range(MODELS):
            fresh.add_model()
        fresh.show(session.subject)

        screen = session.stage.screen
        shown = {session.store.row_of(id): id for id, entity in session.entities.items() if entity["models"] >= 0}
        assert screen.looks == fresh.screen.looks
        assert screen.looks.keys() == shown.keys()
        for row, entity in shown.items():
            assert screen.looks[row][:2] == (session.entities[entity]["models"], session.entities[entity]["tints"])
            assert np.abs(screen.poses[row] - fresh.screen.poses[row]).max() < 1e-4
            assert np.abs(screen.poses[row] - session.world_transform(entity)[:3]).max() < 1e-4
        assert screen.cells == session.cells
        assert screen.focus.position == session.subject.position
        assert np.abs(screen.obstacles - session.subject.obstacles).max() < 1e-4
        session.outcomes["baseline" if screen.messages[-1].baseline else "delta"] += 1
    assert min(session.outcomes[kind] for kind in (EntityError, PublicationError, "baseline", "delta")) >= 10


@pytest.mark.parametrize("seed", range(3))
def test_models_that_come_and_go_over_a_bad_channel_leave_the_renderer_with_just_those_wanted(make_stage, seed):
    session, sizes, highest = Session(make_stage(), seed), {}, 0
    stage, choose = session.stage, session.random

    def come_or_go():
        if len(sizes) > choose.randrange(4):
            del sizes[number := choose.choice(list(sizes))]
            stage.bridge.unload_cell(number)
            stage.bridge.drop([number])
        else:
            size = choose.randrange(1, 99)
            sizes[number := stage.add_model(triangles=size)] = size
            stage.bridge.load_cell(number, scenery_of(number))
        stage.bridge.set_outlook(Outlook(len(sizes) % 2))

    for _ in range(100):
        come_or_go()
        for action in choose.choices([come_or_go, stage.tick, stage.frame, session.fault], [4, 4, 4, 1], k=20):
            action()
        session.settle()
        held = {number: len(model.geometries[0].mesh.indices) for number, model in stage.screen.models.items()}
        assert held == dict.fromkeys(range(MODELS), 1) | sizes
        assert (stage.bridge.delivered, stage.screen.outlook) == (True, Outlook(len(sizes) % 2))
        highest = max(highest, *held)
    assert highest < 20
