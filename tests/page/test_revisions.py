"""The whole worker through revisions: good, corrupt, slow, overtaken and missed. A swap may cost the player nothing."""

import asyncio
import gc
import random
from functools import cache
from itertools import pairwise
from math import dist

import pytest
from pytest import approx

from wayfare.server.compiler import Avatar, Doorway, Layout, Object, Primitive, World, compile_description
from wayfare.server.dev.recent_files import MAX_REVISIONS
from wayfare.shared.content.manifest import Manifest
from wayfare.shared.content.place import Spawn
from wayfare.shared.conversation import Arrived, Hidden, Reconnecting, Revising, Seated, Setting
from wayfare.shared.movement.colliders import Colliders
from wayfare.shared.presentation.messages import CELLS_PER_STAGE
from wayfare.shared.settings import Movement, View
from wayfare.shared.wire.social import Holdings

from .visit import has_window, is_in, plays, stories

RULES = """
from wayfare import Rules

rules = Rules()

@rules.on_join
def greet(player):
    player.inventory.add("{gift}")
"""
FLOOR = Object(shape=Primitive.BOX, size=(4000, 1, 4000), position=(0, -1, 0))
CAVE = Layout(objects=(FLOOR,), spawns=(Spawn((50, 0, 0)),))


@cache
def revision(number):
    return edited(number)


def edited(number, *objects, yard="yard", gift="coin", **settings):
    """Each number has stairs of a model of its own. Behind the spawn there is a portal."""
    stairs = Object(shape=Primitive.STAIRS, steps=2 + number % 50, position=(-20, 0, number))
    portal = Doorway(to="cave", position=(0, 0, -6))
    layout = Layout(objects=(FLOOR, stairs, *objects), spawns=(Spawn((0, 0, 0)),), portals=(portal,))
    world = World(places={yard: layout, "cave": CAVE}, **settings)
    return compile_description(world, sources={"rules.py": RULES.format(gift=gift)})


story = stories(revision(0), has_window)


def steps(visit):
    return [note.step for note in visit.heard(Revising)]


@story
async def test_a_running_player_goes_through_a_revision_without_a_stumble_or_a_blank_frame(visit):
    visit.hold(1)
    before = await visit.after(1)
    sent, asked = len(visit.screen.messages), len(visit.host.log)
    visit.propose(revision(1))
    await visit.until(plays(revision(1)), seconds=1)
    report = await visit.after(1)
    feet = [message.focus.position for message in visit.screen.messages[sent:]]
    strides = {round(dist(*pair), 3) for pair in pairwise(feet)}
    assert strides <= {0, round(before["player"]["velocity"][2] / 30, 3)}
    assert not any(message.baseline or message.cuts is not None for message in visit.screen.messages[sent:])
    assert (report["net"]["corrections"], report["player"]["id"]) == (0, before["player"]["id"])
    assert (len(visit.heard(Seated)), visit.heard(Reconnecting), visit.heard(Arrived)) == (1, [], [])
    assert (steps(visit), visit.heard(Holdings)[-1].counts) == (["preparing", "done"], {"coin": 1})
    fetched = sum(exchange.sent for exchange in visit.host.log[asked:])
    assert fetched <= sum(len(data) for name, data in revision(1).units.items() if name not in revision(0).units)


@story
async def test_the_other_stage_is_complete_before_the_one_message_that_swaps_to_it(visit):
    visit.propose(revision(1))
    sent, stage = len(visit.screen.messages), visit.screen.outlook.stage
    await visit.until(plays(revision(1)))
    await visit.after(0.1)
    swap = next(each for each in visit.screen.messages[sent:] if each.outlook and each.outlook.stage != stage)
    assert {cell // CELLS_PER_STAGE: scenery for cell, scenery in swap.cells.items()} == {stage: None}
    assert (swap.models, set(swap.looks.stages.tolist())) == (None, {stage ^ 1})
    await visit.until(has_window)


@story
async def test_a_new_wall_is_solid_at_once_for_room_and_player_alike(visit):
    visit.hold(1)
    walled = edited(1, Object(shape=Primitive.BOX, size=(20, 5, 2), position=(0, 0, 9)))
    visit.propose(walled)
    report = await visit.after(4)
    assert (report["player"]["position"][2], report["net"]["corrections"]) == (approx(7.65, abs=0.05), 0)


@story
async def test_avatar_movement_view_and_title_change_in_play(visit):
    pace = Movement(height=3, walk_speed=9)
    other = edited(0, title="Giants", view=View.OVERHEAD, movement=pace, avatar=Avatar(color="#ff0000"))
    visit.hold(1)
    visit.propose(other)
    report = await visit.after(2)
    setting = visit.heard(Setting)[-1]
    assert (setting.title, setting.view, visit.screen.focus.height) == ("Giants", View.OVERHEAD, 3)
    assert (report["player"]["velocity"][2], report["net"]["corrections"]) == (approx(9), 0)


@story
async def test_a_player_whose_place_is_gone_arrives_at_the_start(visit):
    visit.propose(edited(1, yard="court"))
    await visit.until(is_in("court"), seconds=1)
    assert ((await visit.after(1))["player"]["grounded"], len(visit.heard(Arrived))) == (True, 1)
    assert not visit.heard(Reconnecting)


@story
async def test_new_rules_alone_download_nothing_and_leave_the_window_open(visit):
    visit.hold(1)
    asked = len(visit.host.log)
    visit.propose(edited(0, gift="gem"))
    report = await visit.after(1)
    assert (len(visit.host.log), steps(visit), report["net"]["corrections"]) == (asked, [], 0)
    assert (has_window(report), visit.lobby.rooms[1].watched(0)) == (True, "cave")
    assert visit.lobby.world.script == edited(0, gift="gem").script


@pytest.mark.parametrize("fault", ["corrupt", "graphics"])
@story
async def test_a_player_who_cannot_prepare_is_told_keeps_the_old_world_and_catches_up(visit, fault):
    visit.hold(1)
    visit.propose(revision(1))
    if fault == "corrupt":
        visit.spoil("yard", revision(1))
    else:
        visit.gpu_error = "the device was lost"
    await visit.until(lambda _: "held" in steps(visit), seconds=3)
    held = await visit.after(3)
    later = await visit.after(30)
    assert (plays(revision(0))(later), later["player"]["position"]) == (True, held["player"]["position"])
    assert visit.heard(Revising)[-1].step == "failed" and visit.heard(Revising)[-1].detail
    visit.host.files |= revision(1).files
    visit.gpu_error = ""
    report = await visit.until(plays(revision(1)), seconds=6)
    assert dist(report["player"]["position"], held["player"]["position"]) < 1
    report = await visit.after(1)
    assert (report["player"]["velocity"][2], report["net"]["corrections"]) == (approx(4), 0)
    assert not visit.heard(Reconnecting)


@pytest.mark.parametrize("after_s", [0.5, 4])
@story
async def test_undoing_an_edit_frees_a_player_who_is_preparing_it_or_is_held(visit, after_s):
    models, visit.gpu_error = len(visit.screen.models), None
    visit.hold(1)
    visit.propose(revision(1))
    await asyncio.sleep(after_s)
    visit.propose(revision(0))
    visit.gpu_error = ""
    await visit.until(has_window, seconds=2)
    report = await visit.after(0.5)
    assert (plays(revision(0))(report), steps(visit)[-1], len(visit.screen.models)) == (True, "done", models)
    assert (report["player"]["velocity"][2], visit.heard(Reconnecting)) == (approx(4), [])


@story
async def test_a_hidden_page_is_ready_without_its_gpu(visit):
    visit.gpu_error, visit.drawing = None, False
    visit.page.say(Hidden(True))
    for number in (1, 2):
        visit.propose(revision(number))
        await visit.until(plays(revision(number)), seconds=1)
    visit.drawing = True
    await visit.after(1)
    assert "held" not in steps(visit)
    assert visit.screen.outlook.stage in {cell // CELLS_PER_STAGE for cell in visit.screen.cells}


@story
async def test_a_portal_can_be_crossed_while_a_revision_downloads(visit):
    visit.hold(1, yaw=180)
    await visit.after(0.8)
    visit.host.bytes_per_s = 500
    visit.propose(revision(1))
    report = await visit.until(is_in("cave"))
    assert plays(revision(0))(report)
    visit.host.bytes_per_s = 1e6
    assert (await visit.until(plays(revision(1))))["player"]["place"] == "cave"
    assert not visit.heard(Reconnecting)


@pytest.mark.parametrize("lost", ["socket", "worker", "worker and cache"])
@story
async def test_a_player_who_misses_many_revisions_catches_up_where_they_stood(visit, lost):
    visit.hold(1)
    visit.propose(revision(1))
    await visit.until(plays(revision(1)))
    visit.hold(0)
    before = await visit.after(1)
    visit.socket.deaf = True
    if lost != "socket":
        visit.kill_worker()
    for number in range(2, MAX_REVISIONS + 4):
        visit.propose(head := revision(number))
        await asyncio.sleep(2.1)
    assert revision(1).digest not in visit.host.files
    if lost == "worker and cache":
        visit.host.storage.bytes.clear()
    if lost != "socket":
        visit.start_worker()
    await visit.until(plays(head))
    report = await visit.after(1)
    assert (report["player"]["id"], report["player"]["position"]) == (
        before["player"]["id"],
        approx(before["player"]["position"]),
    )
    assert report["recovery"]["checkpoints_refused"] == 0


@story
async def test_a_new_worker_starts_from_the_revision_that_its_checkpoint_pins(visit):
    visit.propose(revision(1))
    await visit.until(plays(revision(1)))
    await visit.after(0.1)
    visit.kill_worker()
    visit.host.storage.bytes.clear()
    asked = len(visit.host.log)
    visit.start_worker()
    assert plays(revision(1))(await visit.until(bool))
    assert revision(0).manifest.places["yard"].digest not in {exchange.file for exchange in visit.host.log[asked:]}


@pytest.mark.parametrize("seed", range(2))
@story
async def test_saves_in_bursts_and_faults_at_any_step_end_in_the_head_with_nothing_left_over(visit, seed):
    choose, before = random.Random(seed), await visit.after(6)
    models = len(visit.screen.models)

    def lose_worker():
        visit.kill_worker()
        visit.start_worker()

    for _ in range(30):
        visit.propose(revision(choose.randrange(12)))
        await asyncio.sleep(choose.uniform(0, 0.5))
        choose.choice([tuple, tuple, tuple, lambda: visit.simulation.rejoin(), lose_worker])()
        await asyncio.sleep(choose.uniform(0, 0.3))
    visit.propose(revision(0))
    report = await visit.after(10)
    assert (plays(revision(0))(report), report["player"]) == (True, before["player"])
    assert (len(visit.screen.models), report["content"]["leased"]) == (models, before["content"]["leased"])
    assert report["content"]["reserved_bytes"] == before["content"]["reserved_bytes"]


@story
async def test_memory_is_flat_over_two_hundred_revisions(visit):
    async def census():
        report = await visit.after(6)
        visit.screen.messages.clear()
        gc.collect()
        kinds = [type(each) for each in gc.get_objects()]
        worker = report["content"]["units"], report["memory"]["entities"], kinds.count(Colliders), kinds.count(Manifest)
        return *worker, len(visit.screen.models), len(visit.screen.cells), max(visit.screen.models) < 8

    releases, counts = [revision(number) for number in range(1, 21)], []
    for _ in range(2):
        for release in releases * 5:
            visit.propose(release)
            await visit.until(plays(release))
        counts.append(await census())
    assert counts[0] == counts[1]


def lone_place(color):
    return compile_description(
        World(places={"yard": Layout(objects=(FLOOR, Object(shape=Primitive.BOX, color=color)))})
    )


@stories(first := lone_place("#ff0000"))
async def test_a_world_of_one_place_is_caught_up_with_when_only_its_old_manifest_can_be_had(visit):
    visit.kill_worker()
    visit.propose(head := lone_place("#0000ff"))
    await asyncio.sleep(2.1)
    visit.host.storage.bytes.clear()
    visit.host.files = head.files | {first.digest: first.files[first.digest]}
    visit.start_worker()
    await visit.until(plays(head))
    assert 404 in {exchange.status for exchange in visit.host.log}
