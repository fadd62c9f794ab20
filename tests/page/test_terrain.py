"""The whole worker on terrain, beside a real terrain worker and a real room."""

import asyncio
from functools import cache
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from msgspec.structs import replace
from pytest import approx

from wayfare.server.compiler import compile_world
from wayfare.shared.conversation import Hidden, Waiting
from wayfare.shared.presentation.messages import CELLS_PER_STAGE
from wayfare.shared.recovery import SIMULATION_WAITS_S
from wayfare.shared.wire.social import Say

from ..product import write_world
from ..terrain.worlds import DIGGING, hills
from .content_host import flipped
from .visit import Visit, is_in, plays, stories

YARD = """
[[places.yard.spawns]]
position = [0, 0, 0]

[[places.yard.objects]]
shape = "box"
size = [40, 1, 40]
position = [0, -1, 0]

[[places.yard.portals]]
to = "hills"
position = [0, 0, 5]
"""


@pytest.fixture(autouse=True)
def modest_tier(monkeypatch):
    monkeypatch.setattr(Visit, "render_budget", replace(Visit.render_budget, detail_budget=70 * 2**20))


@cache
def release_of(text):
    with TemporaryDirectory() as folder:
        (write_world(Path(folder), text) / "rules.py").write_text(DIGGING)
        return compile_world(Path(folder))


def is_whole(report):
    terrain = report["terrain"]
    return terrain and not terrain["waiting"] and terrain["detail"] > 0.5


story = stories(release_of(hills()), is_whole)


def pictures(visit, stage=0):
    """Each set of tiles that the renderer has had: the low corner and the model of each tile."""
    models = {}
    for message in visit.screen.messages:
        models |= message.models or {}
        if tiles := (message.cells or {}).get((stage + 1) * CELLS_PER_STAGE - 1):
            yield {
                (*position, 32 * 512 * models[number].geometries[0].mesh.positions.step): models[number]
                for number, position in zip(tiles.models.tolist(), tiles.positions.tolist(), strict=True)
            }


def heights_at(picture, x, z):
    """Of every triangle that faces up over a point."""
    found = []
    for (*corner, size), model in picture.items():
        if corner[0] <= x < corner[0] + size and corner[2] <= z < corner[2] + size:
            mesh = model.geometries[0].mesh
            a, b, c = (mesh.positions.decode()[mesh.indices] + corner - (x, 0, z)).transpose(1, 0, 2)
            shares = np.array([p[:, 2] * q[:, 0] - p[:, 0] * q[:, 2] for p, q in ((b, c), (c, a), (a, b))])
            over = (shares > 0).all(axis=0)
            found += ((shares * (a[:, 1], b[:, 1], c[:, 1])).sum(axis=0)[over] / shares.sum(axis=0)[over]).tolist()
    return found


def overlap(one, other):
    return all(a < b + other[3] and b < a + one[3] for a, b in zip(one[:3], other[:3], strict=True))


@story
async def test_a_run_over_many_tiles_needs_no_correction_and_never_shows_a_hole_or_a_double(visit):
    before, start = await visit.until(bool), len(list(pictures(visit))) - 1
    visit.hold(1, yaw=40)
    await asyncio.sleep(16)
    visit.hold(0)
    report = await visit.until(is_whole)
    assert min(report["player"]["position"][::2]) > 32
    assert (report["net"]["corrections"], report["content"]["streaming"]["waits"]) == (
        0,
        before["content"]["streaming"]["waits"],
    )
    seen = list(pictures(visit))[start:]
    assert len(seen) > 3
    for picture in seen:
        assert not any(overlap(*pair) for pair in combinations(picture, 2))
        assert all(heights_at(picture, at + 0.3, at + 0.6) for at in range(-100, 200, 24))
    assert report["terrain"]["solid"] <= 27
    camera_stops_at = visit.screen.obstacles.transpose(0, 2, 1).reshape(-1, 3)
    assert np.linalg.norm(camera_stops_at - report["player"]["position"], axis=1).min() < 1
    assert len(visit.screen.models) < sum(report["terrain"]["tiles"]) + 5


@story
async def test_a_dig_under_the_feet_changes_four_tiles_in_one_frame_and_corrects_once_at_most(visit):
    start = len(list(pictures(visit)))
    visit.page.say(Say("/dig 0 0 0 4"))
    await visit.until(lambda report: report["terrain"]["edits"])
    await asyncio.sleep(0.15)
    spots = [(x, z) for x in (-0.3, 0.3) for z in (-0.4, 0.4)]
    dug = [sum(max(heights_at(picture, *spot)) < -3.5 for spot in spots) for picture in list(pictures(visit))[start:]]
    assert (set(dug) <= {0, 4}, dug[-1]) == (True, 4)
    report = await visit.after(2)
    assert (report["player"]["position"][1], report["player"]["grounded"]) == (approx(-4, abs=0.2), True)
    assert report["net"]["corrections"] <= 1
    assert (visit.heard(Waiting), report["terrain"]["edited"] >= 4) == ([], True)

    visit.page.say(Say("/fill"))
    report = await visit.after(2)
    assert (report["terrain"]["edited"], report["player"]["position"][1]) == (0, approx(0, abs=0.1))
    assert max(heights_at(list(pictures(visit))[-1], 0.3, 0.4)) == approx(0, abs=0.01)


@story
async def test_a_new_simulation_finds_the_hole_and_generates_only_the_tile_that_was_damaged(visit):
    await asyncio.sleep(1)
    unedited = dict(visit.tiles.bytes)
    visit.page.say(Say("/dig 0 0 0 4"))
    await visit.after(3)
    assert visit.tiles.bytes.items() >= unedited.items()
    name = next(name for name in unedited if name.endswith("_0_1_0_0"))
    visit.tiles.bytes[name] = flipped(unedited[name])
    visit.kill_worker()
    visit.start_worker()
    report = await visit.until(is_whole)
    assert (report["terrain"]["generated"], report["terrain"]["damaged"]) == (1, 1)
    assert report["player"]["position"][1] == approx(-4, abs=0.2)
    assert max(heights_at(list(pictures(visit))[-1], 0.3, 0.4)) < -3.5
    await asyncio.sleep(1)
    assert visit.tiles.bytes[name] == unedited[name]


@pytest.mark.parametrize(("harm", "storage"), [("kill", "denied"), ("hang", "hung")])
@story
async def test_the_ground_stays_while_a_terrain_worker_is_replaced_and_needs_no_storage(visit, harm, storage):
    start, visit.tiles.state = len(list(pictures(visit))) - 1, storage
    getattr(visit.terrain_worker, harm)()
    visit.page.say(Say("/dig 6 0 0 2"))
    await visit.until(lambda report: report["terrain"]["edited"] and is_whole(report))
    visit.hold(1)
    report = await visit.until(lambda report: report["player"]["position"][2] > 50)
    assert (report["terrain"]["restarts"], report["net"]["corrections"]) == (1, 0)
    assert all(heights_at(picture, 0.3, 0.4) for picture in list(pictures(visit))[start:])


@story
async def test_a_terrain_worker_that_keeps_dying_is_given_up(visit):
    visit.terrain_worker.doomed = True
    visit.terrain_worker.kill()
    await asyncio.sleep(sum(SIMULATION_WAITS_S) + 0.1)
    assert [reason for reason, _ in visit.terrain_worker.failures] == ["crash"]


@story
async def test_a_small_budget_coarsens_the_terrain(visit):
    visit.page.say(replace(visit.render_budget, detail_budget=2**30))
    before = (await visit.until(lambda report: is_whole(report) and report["terrain"]["detail"] > 1))["terrain"]
    assert (await visit.after(1))["content"]["streaming"]["bytes"] == approx(before["bytes"], rel=0.1)
    await visit.command("stream.memory", budget_mb=1.5 * before["bytes"] / 1e6)
    report = await visit.until(lambda report: report["terrain"]["bytes"] < 0.75 * before["bytes"], seconds=10)
    assert report["terrain"]["detail"] < before["detail"]


@pytest.mark.parametrize("hidden", [False, True])
@story
async def test_a_revision_of_the_recipe_swaps_all_the_ground_at_once(visit, hidden):
    release = release_of(hills(seed=8))
    visit.drawing = not hidden
    visit.page.say(Hidden(hidden))
    visit.propose(release)
    report = await visit.until(plays(release))
    assert (report["terrain"]["waiting"], report["player"]["grounded"]) == (0, True)
    visit.drawing = True
    report = await visit.after(1)
    assert len(visit.screen.models) < sum(report["terrain"]["tiles"]) + 5


@stories(release_of('start = "yard"\n' + hills() + YARD), lambda report: report["travel"]["window"])
async def test_terrain_is_seen_through_a_window_and_stood_on_after_the_travel(visit):
    report = await visit.until(lambda report: report["travel"]["window"]["step"] == "ready")
    assert report["terrain"] is None
    assert heights_at(list(pictures(visit, stage=1))[-1], 150.3, 0.4)
    visit.hold(1)
    await visit.until(is_in("hills"))
    report = await visit.after(3)
    assert (report["net"]["corrections"], report["player"]["grounded"], visit.heard(Waiting)) == (0, True, [])
