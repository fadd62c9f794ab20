"""Portals join places, and every mistake in how they do is told at once."""

import math

import numpy as np
import pytest

from wayfare.server.compiler import Doorway, Layout, World, compile_description, compile_world, describe
from wayfare.server.compiler.places import budgets
from wayfare.server.compiler.report.text import format_report
from wayfare.server.errors import UserError
from wayfare.shared.content.place import Spawn

from .releases import YARD, Opened, block, surfaces_at, write_world

FLOOR = block((20, 1, 20), (0, -1, 0))
CAVE = YARD.replace("yard", "cave")


def join(*objects, exit=None, **layout):
    """A yard and a cave that lead to each other. The arguments furnish the cave."""
    yard = Layout(objects=(FLOOR,), portals=(Doorway(to="cave"),))
    cave = Layout(objects=objects, **{"portals": (exit or Doorway(to="yard"),)} | layout)
    return compile_description(World(places={"yard": yard, "cave": cave}))


def way_in(release):
    return Opened(release).place.portals[0]


def test_a_traveller_comes_out_in_front_of_the_portal_that_leads_back(tmp_path):
    text = f"""
    [places.yard]
    prefetch = ["cave"]
    {YARD}
    [[places.yard.portals]]
    to = "cave"
    position = [0, 0, 5]
    color = "#ff0000"
    [places.cave]
    title = "The Cave"
    {CAVE}
    [[places.cave.portals]]
    to = "yard"
    position = [-4, 0, 2]
    yaw = 90
    size = [1, 2]
    """
    release = compile_world(write_world(tmp_path, text))
    yard, cave = Opened(release).place, Opened(release, "cave").place
    assert (yard.title, yard.prefetch, cave.title, release.warnings) == ("yard", ("cave",), "The Cave", ())
    (there,), (back,) = yard.portals, cave.portals
    assert (there.to, there.color, there.exit, back.size) == ("cave", (1, 0, 0), back.base, (1, 2))
    assert there.size[0] > 1.4 and there.size[1] > 2.5
    assert there.arrival.position == pytest.approx((-4 + 1.7, 0, 2), abs=0.2) and there.arrival.yaw == 90
    assert back.arrival.position == pytest.approx((0, 0, 5 + 1.7), abs=0.2)
    assert "yard -> cave" in format_report(describe(release))


def test_a_portal_is_solid_and_found_spawns_keep_clear_of_it():
    opened = Opened(join(FLOOR, exit=Doorway(to="yard", size=(16, 3), yaw=90)), "cave")
    assert surfaces_at(opened.solid_corners(), 0.01, 7.3).max() == pytest.approx(3)
    assert surfaces_at(opened.solid_corners(), 0.1, 7.3).max() == pytest.approx(0)
    assert sum(len(cell.scenery.models) for cell in opened.cells) == 1
    assert len(opened.feet) > 30
    assert np.hypot(opened.feet[:, 0], np.maximum(np.abs(opened.feet[:, 2]) - 8, 0)).min() > 0.75


def test_with_no_way_back_a_traveller_arrives_at_the_first_spawn():
    portal = way_in(join(FLOOR, portals=(), spawns=(Spawn((3, 0, 3), 90), Spawn((0, 0, 0)))))
    assert (portal.arrival, portal.exit) == (Spawn((3, 0, 3), 90), Spawn((2.65, 0, 3), 90))


@pytest.mark.parametrize(
    "objects",
    [
        (block((20, 1, 10), (0, -1, -4.7)),),
        (FLOOR, block((20, 4, 0.01), (0, 0, 0.2))),
        (FLOOR, block((20, 9, 8), (0, -0.5, 4.2))),
        (FLOOR, block((20, 0.2, 8), (0, 1.2, 4.2)), block((20, 0.2, 8), (0, 2.6, 4.2))),
    ],
    ids=["a cliff", "a thin wall", "solid rock", "shelves"],
)
def test_the_back_of_an_exit_is_used_when_its_front_has_no_room(objects):
    portal = way_in(join(*objects))
    assert portal.arrival.position == pytest.approx((0, 0, -1.7), abs=0.2)
    assert portal.exit.yaw == portal.arrival.yaw == -180


def test_an_arrival_is_on_the_slope_and_beside_what_stands_in_the_way():
    slope = block((20, 1, 20), (0, -1 / math.cos(math.radians(20)), 0), rotation=(-20, 0, 0))
    _, y, z = way_in(join(slope)).arrival.position
    assert 0 <= y - z * math.tan(math.radians(20)) < 0.1 < z
    x, y, z = way_in(join(FLOOR, block((0.2, 3, 0.2), (0, 0, 1.7)))).arrival.position
    assert y == 0 and z > 0.75 and math.hypot(x, z - 1.7) > 0.5


def test_an_arrival_touches_no_other_portal():
    portals = Doorway(to="yard", name="in"), Doorway(to="yard", position=(0, 0, 1.8))
    yard = Layout(objects=(FLOOR,), portals=(Doorway(to="cave", exit="in"),))
    release = compile_description(World(places={"yard": yard, "cave": Layout(objects=(FLOOR,), portals=portals)}))
    assert 0.75 < way_in(release).arrival.position[2] < 1.8 - 0.75


def test_a_portal_that_lies_over_another_is_refused_but_two_may_stand_back_to_back():
    front = Doorway(to="yard", name="front")
    with pytest.raises(UserError, match=r"cave.portals\[2\]: it lies over portals\[1\]"):
        join(FLOOR, portals=(front, Doorway(to="yard", yaw=180, size=(9, 9))))
    with pytest.raises(UserError, match="any could be its exit") as refusal:
        join(FLOOR, portals=(front, Doorway(to="yard", yaw=180, position=(0, 0, -0.1))))
    assert "lies over" not in str(refusal.value)


def test_two_pairs_of_portals_need_to_name_each_other_only_once():
    yard = Doorway(to="cave", name="north"), Doorway(to="cave", name="south", position=(6, 0, 0))
    cave = Doorway(to="yard", exit="south", position=(-5, 0, 0)), Doorway(to="yard", exit="north")
    places = {name: Layout(objects=(FLOOR,), portals=portals) for name, portals in (("yard", yard), ("cave", cave))}
    exits = [portal.exit.position for portal in Opened(compile_description(World(places=places))).place.portals]
    assert exits == [(0, 0, 0), (-5, 0, 0)]


def test_every_mistake_of_a_layout_is_in_one_message():
    def place(*portals, **layout):
        return Layout(objects=(FLOOR,), portals=portals, **layout)

    places = {
        "yard": place(
            Doorway(to="cav"),
            Doorway(to="yard"),
            Doorway(to="cave", exit="gaet", size=(0.5, 3)),
            Doorway(to="cave"),
            Doorway(to="tower", position=(5, 0, 5)),
            prefetch=("towr",),
        ),
        "cave": place(
            Doorway(to="yard", name="gate", exit="any"), Doorway(to="yard", name="gate"), spawns=(Spawn((0, 0, 0.4)),)
        ),
        "tower": place(Doorway(to="yard", position=(0, 30, 0))),
        "x" * 65: place(fall_limit=5),
    }
    with pytest.raises(UserError) as refusal:
        compile_description(World(places=places, start="yrd"))
    for expected in (
        "start: there is no place named 'yrd'. Did you mean 'yard'?",
        "places.yard.prefetch[1]: there is no place named 'towr'. Did you mean 'tower'?",
        "places.yard.portals[1].to: there is no place named 'cav'. Did you mean 'cave'?",
        "places.yard.portals[2].to: a portal cannot lead to its own place",
        "places.yard.portals[3].size: at 0.5 by 3 m it is too small to enter. Make its size at least [0.7, 1.7]",
        "places.yard.portals[3].exit: 'cave' has no portal named 'gaet'. Did you mean 'gate'?",
        "places.yard.portals[4]: 2 portals of 'cave' lead back here (gate, gate)",
        "places.cave.portals[1].exit: 'yard' has no portal named 'any'. Give one of its portals that name",
        "places.cave.portals[2].name: portals[1] is named 'gate' too",
        "places.cave.spawns[1]: a player there would touch portals[1]",
        "places.tower.portals[1]: a traveller who comes out of it has nowhere to stand",
        "a place's name needs 1 to 64 characters, and this has 65",
        "fall_limit: it is not below the spawn",
    ):
        assert expected in str(refusal.value)


def test_two_places_that_each_fit_are_refused_if_they_do_not_fit_together(monkeypatch):
    monkeypatch.setitem(budgets.BUDGETS, "models", (4, "different models", "Share"))
    join(FLOOR, block((1, 1, 1), (5, 0, 5), shape="cone"))
    places = {
        name: Layout(objects=(FLOOR, block((1, 1, 1), (5, 0, 5), shape=shape)), portals=(Doorway(to=to),))
        for name, to, shape in (("yard", "cave", "cone"), ("cave", "yard", "sphere"))
    }
    with pytest.raises(UserError, match=r"\A[^\n]*its place and its destination have 5 different models[^\n]*\Z"):
        compile_description(World(places=places))


def test_a_place_that_nothing_reaches_gives_a_warning():
    places = {"yard": Layout(objects=(FLOOR,)), "cave": Layout(objects=(FLOOR,), portals=(Doorway(to="yard"),))}
    (warning,) = compile_description(World(places=places)).warnings
    assert "places.cave: no portals lead to it from 'yard'" in warning
