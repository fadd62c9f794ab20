"""Objects that play clips keep the room's time."""

import numpy as np
from pytest import approx

from wayfare.shared.content.model import ClipRef, ModelRef
from wayfare.shared.content.place import Actor, Cell, ColliderArrays, Scenery
from wayfare.shared.content.units import UnitRef
from wayfare.shared.entities.store import EntityStore
from wayfare.shared.settings import TICK_S
from wayfare.worker.scene.props import Props


def test_every_player_is_at_the_same_moment_of_a_clip_without_its_model():
    mill = ModelRef(UnitRef("0" * 64, 1, 1), ((0, 0, 0), (1, 1, 1)), 0, clips=(ClipRef("rest", 1), ClipRef("turn", 7)))
    none, matrices = np.zeros(0, "u4"), np.zeros((0, 3, 4))
    scenery, actors = Scenery.of(none, matrices, np.zeros((0, 4), "u1")), (Actor(0, np.eye(3, 4), clip=1, phase=2.5),)
    cell = Cell([mill], [], scenery, ColliderArrays(none, none, matrices), actors=actors)
    for joined_at_tick in (0, 1234, 90_000_000):
        store = EntityStore()
        props = Props(store, [cell], {mill.unit.digest: 0})
        for later, pace in ((0, 1), (3000, 1), (9000, 1.03)):  # The client's clock eases.
            tick, time = joined_at_tick + later, 5 + later * TICK_S * pace
            props.show(None, tick, time, cut=False)
            assert (time - store.clip_starts[0]) % 7 == approx((tick * TICK_S + 2.5) % 7, abs=1e-3)
