"""A travel is a transaction. These fail it at each step, and watch what is downloaded and what is kept."""

import asyncio
import random
from itertools import pairwise
from math import atan2, degrees

import pytest
from pytest import approx

from wayfare.server.compiler import Doorway, Layout, Object, Primitive, World, compile_description
from wayfare.shared.content.place import Portal, Spawn
from wayfare.shared.conversation import Arrived, Crossing
from wayfare.shared.presentation.messages import CELLS_PER_STAGE
from wayfare.worker.travel.portal_choice import approached

from .content_host import flipped
from .visit import is_in, stories


def place(shape, *portals, **more):
    """Each has a model of its own."""
    floor = Object(shape=Primitive.BOX, size=(400, 1, 400), position=(0, -1, 0))
    statue = Object(shape=Primitive(shape), position=(-20, 0, -20))
    return Layout(objects=(floor, statue), spawns=(Spawn((0, 0, 0)),), portals=portals, **more)


# From the hub's spawn, the cave is 6 m ahead and the tower 7 m to one side. The vault is beyond the cave.
RELEASE = compile_description(
    World(
        places={
            "hub": place(
                "sphere",
                Doorway(to="cave", position=(0, 0, 6), yaw=180),
                Doorway(to="tower", position=(7, 0, 0), yaw=270),
            ),
            "cave": place(
                "stairs",
                Doorway(to="hub", position=(50, 0, 0), yaw=90),
                Doorway(to="vault", position=(150, 0, 0), yaw=270),
                title="The Cave",
            ),
            "tower": place("cylinder"),
            "vault": place("ramp", prefetch=("tower",)),
        }
    )
)
story = stories(RELEASE)  # The first window has not begun to load.


def window_is(name, step="ready"):
    return lambda report: list((report["travel"]["window"] or {}).values())[:2] == [name, step]


def asked_for(visit):
    files = {exchange.file for exchange in visit.host.log}
    return {name for name, ref in RELEASE.manifest.places.items() if ref.digest in files}


def leased(report):
    return sorted(lease.partition(":")[0] for lease in report["content"]["leased"])


def mend(visit):
    visit.host.files |= RELEASE.files


@story
async def test_only_the_place_and_its_window_are_downloaded_and_crossing_asks_for_nothing(visit):
    assert asked_for(visit) == {"hub"}
    await visit.until(window_is("cave"))
    await visit.after(5)
    assert (asked_for(visit), visit.screen.outlook.window.doorway) == ({"hub", "cave"}, 0)
    requests, sent = len(visit.host.log), len(visit.screen.messages)
    visit.hold(1)
    await visit.until(is_in("cave"))
    report = await visit.after(1)
    assert (len(visit.host.log), report["net"]["corrections"]) == (requests, 0)
    assert not [message for message in visit.screen.messages[sent:] if message.models or message.cells]
    assert visit.heard(Arrived) == [Arrived("The Cave", approx(0.25))]
    x, _, z = report["player"]["position"]
    assert (x > 54, z) == (True, approx(0, abs=0.01))  # Straight on: no step was taken with the old aim.
    assert (visit.screen.outlook.stage, leased(report)) == (1, ["cave", "hub"])


@story
async def test_walking_out_of_sight_of_the_way_back_frees_the_place_that_was_left(visit):
    before, models = await visit.until(bool), len(visit.screen.models)
    visit.hold(1)
    await visit.until(is_in("cave"))
    visit.hold(1, yaw=0)
    report = await visit.until(lambda report: leased(report) == ["cave"], seconds=60)
    await visit.after(0.2)
    assert (len(visit.screen.models), report["memory"]["entities"]) == (models, before["memory"]["entities"])
    assert {cell // CELLS_PER_STAGE for cell in visit.screen.cells} == {1}
    assert visit.screen.outlook.window is None


@story
async def test_heading_for_another_portal_preloads_it_and_turning_away_lets_it_go(visit):
    await visit.until(window_is("cave"))
    visit.hold(1, yaw=90)
    report = await visit.until(lambda report: report["travel"]["preload"]["ready"])
    assert (leased(report), window_is("cave")(report)) == (["cave", "hub", "tower"], True)
    visit.hold(1, yaw=270)
    await visit.until(lambda report: leased(report) == ["cave", "hub"])
    requests = len(visit.host.log)
    visit.hold(1, yaw=90)
    await visit.until(is_in("tower"))
    assert (len(visit.host.log), leased(await visit.after(0.2))) == (requests, ["tower"])


@story
async def test_a_preload_that_fails_is_silent_is_tried_seldom_and_is_kept_while_the_player_stands(visit):
    await visit.until(window_is("cave"))
    del visit.host.files[tower := RELEASE.manifest.places["tower"].digest]
    visit.hold(1, yaw=90)
    await visit.until(lambda report: report["travel"]["preload"]["failures"])
    visit.hold(0, yaw=0)
    await visit.after(10)
    mend(visit)
    await visit.until(lambda report: report["travel"]["preload"]["ready"])
    tries = [exchange.at for exchange in visit.host.log if exchange.file == tower]
    assert ([round(b - a) for a, b in pairwise(tries)], visit.heard(Crossing)) == ([2, 4, 8], [])


def test_walking_at_one_end_of_a_wide_portal_is_heading_for_it():
    gate = Portal("cave", "", Spawn((0, 0, 0), 90), (40, 3), Spawn((0, 0, 0)), Spawn((0, 0, 0)), (1, 1, 1))
    assert [approached([gate], (5, 0, z), (-4, 0, 0), 1.7, None) for z in (-18, 18, 27)] == [0, 0, None]


@pytest.mark.parametrize("fault", ["integrity", "http", "graphics", "silent graphics"])
@story
async def test_a_failure_leaves_the_player_at_the_portal_until_a_retry_works(visit, fault):
    models = len(visit.screen.models)
    if fault == "integrity":
        visit.spoil("cave")
    elif fault == "http":
        del visit.host.files[RELEASE.manifest.places["cave"].digest]
    else:
        visit.gpu_error = None if fault.startswith("silent") else "the device was lost"
    visit.hold(1)
    await visit.until(lambda report: report["travel"]["touching"] and window_is("cave", "failed")(report), seconds=90)
    report = await visit.after(0.3)
    assert visit.heard(Crossing)[-1].failure == fault.split()[-1]
    assert (report["player"]["place"], report["player"]["grounded"], leased(report)) == ("hub", True, ["hub"])
    assert (len(visit.screen.models), 5 < report["player"]["position"][2] < 6) == (models, True)
    mend(visit)
    visit.gpu_error = ""
    await visit.until(is_in("cave"), seconds=3)


@story
async def test_a_tests_walk_waits_at_a_slow_portal(visit):
    visit.host.bytes_per_s = 200
    walk = asyncio.ensure_future(visit.command("walk", x=0, z=9))
    await visit.until(lambda _: walk.done(), seconds=100)
    assert walk.result() == {"outcome": "moved"}


@story
async def test_stepping_away_from_a_slow_portal_cancels_the_travel(visit):
    visit.host.bytes_per_s = 200
    visit.hold(1)
    await visit.until(lambda report: report["travel"]["touching"])
    assert (await visit.after(0.2))["content"]["leased"][1] == "cave: loading, travel"
    visit.hold(-1)
    await visit.after(0.5)
    visit.hold(0)
    await visit.until(window_is("cave"), seconds=100)
    assert (is_in("hub")(await visit.after(1)), visit.heard(Crossing)[-1]) == (True, Crossing())


@story
async def test_a_player_whom_the_room_refuses_can_walk_and_try_again(visit):
    await visit.until(window_is("cave"))
    room = visit.lobby.rooms[1]
    accept, room.travel = room.travel, lambda slot, _, tick: accept(slot, 99, tick)
    visit.hold(1)
    await visit.after(3)
    visit.hold(-1)
    assert is_in("hub")(await visit.until(lambda report: report["player"]["position"][2] < 3))
    room.travel = accept
    visit.hold(1)
    await visit.until(is_in("cave"))


@pytest.mark.parametrize("lost", ["socket", "worker"])
@story
async def test_a_travel_whose_acceptance_is_lost_ends_beyond_the_portal_facing_on(visit, lost):
    before = await visit.until(window_is("cave"))
    visit.hold(1)
    await visit.until(lambda _: visit.simulation.travel.committed)
    visit.socket.deaf = True
    await asyncio.sleep(0.5)
    if lost == "worker":
        visit.kill_worker()
        visit.start_worker()
    await visit.until(is_in("cave"))
    report = await visit.after(1)
    assert (report["player"]["id"], report["travel"]["count"]) == (before["player"]["id"], 1)
    assert (visit.yaw, report["player"]["position"][0] > 54) == (approx(90), True)


@story
async def test_a_new_worker_goes_on_from_a_checkpoint_and_a_damaged_one_costs_only_the_counts(visit):
    visit.hold(1)
    before = await visit.until(is_in("cave"))
    visit.hold(0)
    await visit.command("ghost", on=True)
    for damaged in (False, True):
        await visit.after(1.1)
        visit.kill_worker()
        visit.checkpoint = flipped(visit.checkpoint) if damaged else visit.checkpoint
        visit.start_worker()
        report = await visit.after(2)
        assert (report["player"]["id"], report["player"]["place"]) == (before["player"]["id"], "cave")
        assert (report["recovery"]["checkpoints_refused"], report["travel"]["count"]) == (damaged, not damaged)
        assert report["memory"]["entities"] == (1 if damaged else 2)
    assert len(visit.heard(Arrived)) == 1


@story
async def test_a_plan_tells_what_a_travel_would_download_and_a_prefetch_brings_that_to_nothing(visit):
    await visit.after(3)
    plan, sent = await visit.command("plan", place="vault"), visit.host.sent
    await visit.command("prefetch", place="vault")
    assert "vault" not in leased(await visit.after(5))
    assert visit.host.sent - sent == plan["missing_bytes"] > 0
    assert await visit.command("plan", place="vault") == plan | {"missing_bytes": 0}


@story
async def test_a_place_prefetches_what_it_names(visit):
    visit.hold(1)
    await visit.until(is_in("cave"))
    await visit.until(is_in("vault"), seconds=60)
    assert "tower" not in asked_for(visit)
    assert leased(await visit.after(5)) == ["vault"]
    assert (await visit.command("plan", place="tower"))["missing_bytes"] == 0


@pytest.mark.parametrize("seed", range(4))
@story
async def test_wandering_through_faults_never_leaves_more_than_is_in_view(visit, seed):
    choose = random.Random(seed)
    faults = [
        lambda: visit.spoil("cave"),
        lambda: mend(visit),
        lambda: mend(visit),
        lambda: visit.simulation.rejoin(),
        lambda: (setattr(visit, "screen", type(visit.screen)()), visit.mailbox.restart()),
    ]
    for _ in range(60):
        report = await visit.until(bool)
        x, _, z = report["player"]["position"]
        to_x, _, to_z = report["travel"]["portals"][0]["position"]
        visit.hold(choose.choice([1, 1, 1, -1]), yaw=degrees(atan2(to_x - x, to_z - z)))
        await asyncio.sleep(choose.uniform(0, 1))
        if choose.random() < 0.4:
            choose.choice(faults)()
    mend(visit)
    visit.hold(0)
    report = await visit.after(70)
    assert report["travel"]["count"] > 4
    assert len(visit.screen.models) == 4  # The traveller, the floor and two statues.
    assert len({report["player"]["place"], report["travel"]["window"]["place"]} & set(leased(report))) == 2
