"""The whole worker in a place that streams."""

import asyncio
from collections import Counter

import numpy as np
import pytest
from msgspec.structs import replace
from pytest import approx

from wayfare.server.compiler import Collider, Doorway, Layout, Object, Primitive, World, compile_description
from wayfare.shared.content.place import Spawn
from wayfare.shared.conversation import Controls, Seated, Streamed, Waiting
from wayfare.shared.movement.body import Command
from wayfare.shared.presentation.messages import CELLS_PER_STAGE
from wayfare.shared.settings import Movement
from wayfare.shared.wire.social import Say
from wayfare.worker.streaming import cell_pieces
from wayfare.worker.travel import opening

from ..compiler.big_worlds import Cut
from ..compiler.test_packs import write_hill
from .content_host import run
from .road import LOAD, RULES, SLAB, UNLOAD, road, spoilt
from .visit import Visit, has_window, is_in, plays, stories

KEEP = Object(shape=Primitive.SPHERE, size=(5, 5, 5), position=(48, 0, 6), bundle="keep")
INN = Object(shape=Primitive.CONE, size=(5, 5, 5), position=(112, 0, 6), bundle="inn")


def release_of(places, source=None):
    world = World(places=places, movement=Movement(walk_speed=24, run_speed=24))
    return compile_description(world, source=source, sources={"rules.py": RULES})


PLAIN = release_of({"road": road(KEEP, INN)})


def streaming(report):
    return report["content"]["streaming"]


def is_settled(report):
    return streaming(report)["settled"]


def x_of(report):
    return report["player"]["position"][0]


def happenings(visit, what, kind="cell"):
    heard = (each for note in visit.heard(Streamed) for each in note.happenings)
    return [each.name for each in heard if (each.what, each.kind) == (what, kind)]


async def rows(visit, kind="cell", **wanted):
    cells = (await visit.command("stream.cells"))["cells"]
    return [row for row in cells if row["kind"] == kind and all(row[key] == value for key, value in wanted.items())]


async def slabs(visit, **wanted):
    """The numbers of those that are loaded."""
    loaded = await rows(visit, state="loaded", **wanted)
    return sorted(round(row["bounds"][0][0] / SLAB) for row in loaded if row["bounds"][0][1] < 0)


async def settle(visit):
    await visit.after(0.1)
    await visit.until(is_settled)
    return await visit.after(0.1)  # For the last message to be drawn.


async def go(visit, x):
    visit.page.say(Say(f"/go {x}"))
    await visit.until(lambda report: x_of(report) == approx(x))
    return await settle(visit)


def lowest(visit):
    return min(message.focus.position[1] for message in visit.screen.messages if message.focus)


story = stories(PLAIN, is_settled)


def test_play_begins_with_what_is_underfoot_and_the_rest_comes_after():
    async def tell():
        visit = Visit(PLAIN, round_trip_s=0.2)
        await visit.until(lambda _: visit.heard(Seated))
        assert await slabs(visit, shown=True) == [0]
        assert not await rows(visit, "skyline", state="loaded")
        await visit.until(is_settled)
        assert await slabs(visit, shown=True) == [0, 1]
        assert len(await rows(visit, "stand-in", shown=True)) > 6
        assert (visit.heard(Waiting), lowest(visit)) == ([], approx(0, abs=0.01))

    run(tell())


def test_first_play_fails_with_a_reason_if_the_ground_never_comes():
    async def tell():
        visit = Visit(PLAIN)
        visit.host.files |= spoilt(PLAIN, 16)
        assert ((await visit.running)[0], visit.heard(Seated)) == ("integrity", [])

    run(tell())


@story
async def test_every_slab_is_drawn_exactly_once_in_every_message_of_a_run(visit):
    def draws():
        """How often each slab is drawn, by itself or by a stand-in."""
        boxes = []
        for scenery in visit.simulation.scene.bridge._cells.values():
            for number, base, position in zip(scenery.models, scenery.bases, scenery.positions, strict=True):
                boxes.append([base @ corner + position for corner in bounds[names[number]]])
        low, high = np.transpose(boxes, (1, 2, 0))
        return [int(((low[0] < x) & (x < high[0]) & (low[1] < -0.5)).sum()) for x in range(16, 760, SLAB)]

    seen, gpu_assets = Counter(), visit.simulation.scene.gpu_assets
    visit.hold(1, yaw=90)
    while x_of(report := await visit.after(1 / 30)) < 300:
        bounds = {ref.unit.digest: ref.bounds for assets in gpu_assets.owners for ref in assets.refs}
        names = {number: digest for digest, number in gpu_assets.numbers.items()}
        seen.update(draws())
    assert list(seen) == [1]
    assert (report["net"]["corrections"], streaming(report)["waits"], streaming(report)["reloaded"]) == (0, 0, 0)
    assert max(len(each.cells or ()) + len(each.models or ()) for each in visit.screen.messages[-300:]) <= 4


@story
async def test_pacing_over_a_border_loads_nothing_twice_and_what_is_left_behind_is_freed(visit):
    def holdings(report):
        colliders = visit.simulation.scene.here.colliders
        counts = len(visit.screen.models), len(visit.screen.cells), len(colliders.pool.meshes)
        return streaming(report)["bytes"], report["content"]["reserved_bytes"], report["content"]["units"], *counts

    at_first = holdings(await settle(visit))
    for x in (2 * SLAB - LOAD + 3, 2 * SLAB - UNLOAD + 3) * 3:
        await visit.command("walk", x=x, z=16)
    assert (await slabs(visit), happenings(visit, "dropped")) == ([0, 1, 2], [])
    assert holdings(await go(visit, 592)) != at_first
    assert await slabs(visit) == [17, 18, 19]
    assert holdings(await go(visit, 16)) == at_first


@story
async def test_a_player_who_outruns_a_failing_cell_waits_at_its_edge_and_then_goes_on(visit):
    visit.host.files |= spoilt(PLAIN, 112)
    visit.hold(1, yaw=90)
    report = await visit.after(12)
    assert (x_of(report), streaming(report)["waiting"]) == (approx(96, abs=4), True)
    assert visit.heard(Waiting)[-1] == Waiting(True, "integrity")
    assert 4 <= len(happenings(visit, "failed")) <= 7
    assert "hash" in (await rows(visit, state="failed"))[0]["error"]
    visit.host.files |= PLAIN.files
    report = await visit.until(lambda report: x_of(report) > 140, seconds=8)
    assert (visit.heard(Waiting)[-1], streaming(report)["waits"], report["net"]["corrections"]) == (Waiting(), 1, 0)
    assert lowest(visit) == approx(0, abs=0.01)


@story
async def test_after_a_teleport_or_a_restart_on_a_slow_line_the_player_waits_and_never_falls(visit):
    visit.host.round_trip_s = 0.4
    report = await go(visit, 500)
    assert (visit.heard(Waiting), report["net"]["corrections"]) == ([Waiting(True), Waiting()], 0)
    assert lowest(visit) == approx(0, abs=0.01)
    visit.kill_worker()
    visit.host.storage.bytes.clear()
    visit.start_worker()
    report = await visit.until(lambda _: len(visit.heard(Seated)) == 2)
    assert (x_of(report), 15 in await slabs(visit, shown=True)) == (approx(500), True)
    assert ((await visit.after(1))["net"]["corrections"], lowest(visit)) == (0, approx(0, abs=0.01))


@stories(release_of({"road": road(posts=200)}), is_settled)
async def test_in_a_full_budget_near_cells_evict_far_ones_and_none_flaps(visit):
    await go(visit, 290)
    assert await slabs(visit) == [7, 8, 9, 10]
    budget = (await visit.command("stream.memory"))["bytes"] / 1e6 * 0.45
    await visit.command("stream.memory", budget_mb=budget)
    report = await visit.after(3)
    assert streaming(report)["full"] and streaming(report)["bytes"] <= budget * 1e6
    assert {8, 9} <= set(await slabs(visit)) < {7, 8, 9, 10}
    before = streaming(report)["evicted"]
    for x in (294, 284) * 3:
        await visit.command("walk", x=x, z=16)
    assert streaming(await visit.until(bool))["evicted"] == before
    visit.hold(1, yaw=90)
    while x_of(report := await visit.after(0.1)) < 420:
        assert streaming(report)["bytes"] <= budget * 1e6
    assert streaming(report)["evicted"] > before and report["net"]["corrections"] == 0
    assert any(each.what == "full" for note in visit.heard(Streamed) for each in note.happenings)


@story
async def test_the_budget_is_the_worlds_or_the_tiers_whichever_is_less(visit):
    own = streaming(await settle(visit))["budget_bytes"]
    for tier, expected in ((own // 2, own // 2), (2 * own, own)):
        visit.page.say(replace(visit.render_budget, content_budget=tier))
        assert streaming(await settle(visit))["budget_bytes"] == expected


@story
async def test_a_free_camera_streams_what_it_sees_and_the_ground_stays_under_the_player(visit):
    visit.page.say(Controls(Command(), 2.5, (400.0, 5.0, 16.0)))
    await settle(visit)
    assert await slabs(visit, shown=True) == [0, 1, 11, 12, 13]


@story
async def test_a_bundle_is_boxes_until_the_player_nears_or_it_is_asked_for(visit):
    async def whole():
        await settle(visit)
        return {row["name"] for row in await rows(visit, "bundle", shown=True)}

    assert await whole() == set()
    assert {"keep/boxes", "inn/boxes"} <= {row["name"] for row in await rows(visit, "stand-in", shown=True)}
    await go(visit, 100)
    assert await whole() == {"inn"}
    visit.simulation.scene.bundles = {"keep", "unknown"}
    assert (await whole(), happenings(visit, "loaded", "bundle")) == ({"inn", "keep"}, ["inn", "keep"])


@story
async def test_a_revision_swaps_only_once_the_ground_under_the_player_is_there(visit):
    waits = streaming(await go(visit, 400))["waits"]
    revised = release_of({"road": road(Object(shape=Primitive.BOX, size=(4, 4, 4), position=(400, 0, 6)))})
    visit.propose(revised)
    await visit.until(plays(revised))
    assert 12 in await slabs(visit, shown=True)
    report = await settle(visit)
    assert (streaming(report)["waits"], report["net"]["corrections"], x_of(report)) == (waits, 0, approx(400))
    assert {cell // CELLS_PER_STAGE for cell in visit.screen.cells} == {1}


def test_a_window_streams_around_the_far_side_of_its_portal():
    floor = Object(shape=Primitive.BOX, size=(60, 1, 60), position=(0, -1, 0))
    hall = Layout(objects=(floor,), spawns=(Spawn((0, 0, 0)),), portals=(Doorway(to="road", position=(0, 0, 5)),))
    release = release_of({"hall": hall, "road": road(portals=(Doorway(to="hall", position=(400, 0, 12)),))})

    async def tell():
        visit = Visit(release)
        await visit.until(has_window)
        await settle(visit)
        assert await slabs(visit, shown=True, here=False) == [11, 12, 13]
        visit.hold(1)
        await visit.until(is_in("road"))
        visit.hold(0)
        report = await visit.after(1)
        assert (streaming(report)["waits"], report["net"]["corrections"]) == (0, 0)
        assert 12 in await slabs(visit, here=True)

    run(tell())


def test_a_prefetch_brings_the_ground_at_a_big_places_entrances_so_that_it_opens_with_no_host():
    floor = Object(shape=Primitive.BOX, size=(900, 1, 900), position=(0, -1, 0))
    hall = Layout(objects=(floor,), spawns=(Spawn((0, 0, 0)),), portals=(Doorway(to="road", position=(0, 0, 99)),))
    release = release_of({"hall": hall, "road": road(portals=(Doorway(to="hall", position=(400, 0, 12)),))})

    async def tell():
        visit = Visit(release)
        await visit.after(3)
        await visit.command("prefetch", place="road")
        await visit.after(5)
        plan = await visit.command("plan", place="road")
        assert plan["missing_bytes"] == 0 < plan["total_bytes"] < sum(map(len, release.units.values())) / 2
        visit.host.files.clear()
        visit.hold(1)
        await visit.until(is_in("road"))
        visit.hold(0)
        assert streaming(await visit.after(1))["waits"] == 0
        assert 12 in await slabs(visit, shown=True, here=True)

    run(tell())


def test_a_model_that_cells_share_is_held_once_refined_and_freed_with_the_last_of_them(tmp_path):
    write_hill(tmp_path, 0)
    hills = (Object(model="0.glb", position=(x, 0, 14), scale=3, collider=Collider.NONE) for x in (20, 44))
    release = release_of({"road": road(*hills)}, tmp_path / "world.toml")
    assert sum(any(model.textures for model in cell.models) for cell in Cut(release).streamed) == 2

    async def tell():
        visit = Visit(release)
        await visit.until(is_settled)
        await asyncio.sleep(1)
        await visit.until(lambda report: report["content"]["settled"])
        (texture,) = {name for message in visit.screen.messages for name in message.mips or ()}
        assert sum(texture in (message.textures or ()) for message in visit.screen.messages) == 1
        assert any(message.details for message in visit.screen.messages)
        await go(visit, 600)
        assert texture not in visit.screen.textures

    run(tell())


@pytest.mark.parametrize(("broken", "step"), [(cell_pieces, "cell_chunk"), (opening, "make_solid")])
def test_a_fault_in_loading_is_a_crash_that_the_page_hears_of_and_not_an_endless_wait(monkeypatch, broken, step):
    def fail(*_):
        raise MemoryError

    async def tell():
        heard = []
        asyncio.get_running_loop().set_exception_handler(lambda _, context: heard.append(context["exception"]))
        monkeypatch.setattr(broken, step, fail)
        Visit(release_of({"road": road(portals=(Doorway(to="far", position=(8, 0, 3)),)), "far": road()}))
        await asyncio.sleep(5)
        return heard

    assert MemoryError in map(type, run(tell()))


@story
async def test_a_place_can_still_be_let_go_of_after_the_simulation_has_ended(visit):
    scene = visit.simulation.scene
    visit.kill_worker()
    await asyncio.sleep(0.1)
    scene.streaming.detach(scene.here)
    assert scene.streaming.streamer.budget.used == 0
