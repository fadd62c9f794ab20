"""The tables that the culling pass reads."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.player.render import SceneError
from wayfare.player.render.allocator import Allocator
from wayfare.player.render.draws import STAND_INS, Draws
from wayfare.player.render.model_index import MAX_MODELS, ModelIndex
from wayfare.player.render.stages import GAP, SCENERY_BIT, CellProps, Stage, items_of
from wayfare.player.render.vertices import indices_of, morphs_of, streams_of
from wayfare.shared.content.material import TextureUse
from wayfare.shared.content.mesh import Morphs
from wayfare.shared.content.model import Clip
from wayfare.shared.presentation.messages import NO_CLIP, NO_MODEL

from .scenes import at, card, cube, model, tile

WAVE = Clip("wave", 1.0, np.array([[at(frame, node) for node in range(2)] for frame in range(3)], "f4"))
MODELS = {7: model(cube()), 2: model(card(), tile(), nodes=[at(5), at(6)], clips=(WAVE,)), 4: model(tile(), cube())}
CATALOG = ModelIndex()
RIGS = {number: CATALOG.add(number, each, ()) for number, each in MODELS.items()}
quick = settings(derandomize=True, deadline=None, max_examples=50)


def test_a_part_finds_its_node_at_rest_and_in_each_frame_of_a_clip():
    matrices = np.concatenate([rig.matrices for rig in RIGS.values()])
    part = RIGS[2].parts[1]
    rest, wave = CATALOG.tracks(np.array([2, 2], "i4"), np.array([NO_CLIP, 0], "i4"))
    assert part["half"].tolist() == [1, 0, 1]
    assert matrices[part["rest"], 0, 3] == matrices[rest["first"] + part["node"], 0, 3] == 6
    first = wave["first"] + part["node"] * wave["frames"]
    assert np.array_equal(matrices[first : first + 3], WAVE.frames[:, 1])


def test_a_mesh_takes_the_memory_that_its_reference_promised():
    mesh, shifts = cube().mesh, np.zeros((3, 24, 3), "f4")
    shifts[1, :5] = 1
    mesh.indices, mesh.tangents, mesh.morphs = mesh.indices.astype("u4"), mesh.normals, Morphs(shifts)
    arrays = (*streams_of(mesh, extras=True, first_morph=0), indices_of(mesh), morphs_of(mesh))
    assert sum(array.nbytes for array in arrays) == mesh.gpu_bytes


@quick
@given(st.lists(st.sampled_from([NO_MODEL, *MODELS])), st.randoms())
def test_every_part_of_every_instance_has_a_place_of_its_own_in_each_list(models, random):
    items = items_of(np.arange(len(models), dtype="u4"), np.array(models, "i4"), CATALOG)
    parts = {NO_MODEL: [], 7: [0], 2: [1, 2], 4: [3, 4]}
    assert items.tolist() == [[row, part] for row, number in enumerate(models) for part in parts[number]]

    batches, places = Draws(cascades=1, layers=0), []
    firsts = [batches.add_batch(geometry, 6, 0.0, is_sorted=False).start for geometry in range(5)]
    draws, length = batches.emptied(CATALOG.items_by_geometry(CATALOG.tally(np.array(models, "i4")), STAND_INS))
    for geometry in items[:, 1]:  # Each part has a geometry of its own.
        for slot in (random.randrange(2), 2):  # The camera's, plain or mirrored, and the cascade's.
            draw = draws[firsts[geometry] + slot]
            places.append(draw["list_start"] + draw["list_step"] * int(draw["instances"]))
            draw["instances"] += 1
    assert sorted(places) == list(range(length))


@quick
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 8))))
def test_runs_never_overlap_and_reuse_the_room_that_others_left(changes):
    runs, taken = Allocator(), {}
    for owner, size in changes:
        runs.free(taken.pop(owner, range(0)))
        taken[owner] = runs.allocate(size)
        rows = [row for run in taken.values() for row in run]
        assert len(taken[owner]) == size
        assert len(set(rows)) == len(rows)
        assert max(rows, default=-1) + 1 == runs.end < 2 * 5 * 8


class Items:
    """Stands for a table on the GPU."""

    def __init__(self):
        self.rows, self.written = np.zeros((100_000, 2), "u4"), 0

    def write(self, offset, items):
        self.rows[offset // 8 :][: len(items)] = items
        self.written += len(items)


@quick
@given(st.lists(st.tuples(st.integers(0, 4), st.lists(st.sampled_from(list(MODELS)), max_size=8))))
def test_a_stage_lists_exactly_its_cells_and_entities_however_they_came_and_went(changes):
    table, cells = Items(), {}
    stage = Stage(table, CATALOG)
    for cell, models in changes:
        if cells.pop(cell, None):
            stage.unload(cell)
        if models:
            cells[cell] = models
            stage.load(cell, CellProps(range(8 * cell, 8 * cell + len(models)), np.array(models, "i4")))
        instances = stage.list_entities(np.array([3], "u4"), np.array([7], "i4"))
        shown = [(3, 7)] + [(SCENERY_BIT + 8 * c + i, number) for c in cells for i, number in enumerate(cells[c])]
        expected = [[instance, part] for instance, number in shown for part in CATALOG.entries[number].parts]
        assert sorted(row for row in table.rows[: stage.item_count].tolist() if row[0] != GAP) == sorted(expected)
        assert instances.sum() == len(shown)
        assert stage.item_count <= min(2 * len(expected), stage.threads)


def test_a_cell_that_comes_or_goes_uploads_its_own_items_and_no_others():
    table, none = Items(), np.zeros(0, "i4")
    stage = Stage(table, CATALOG)
    for cell in range(50):
        stage.load(cell, CellProps(range(1000 * cell, 1000 * cell + 1000), np.full(1000, 7, "i4")))
    table.written = 0
    stage.unload(20)
    stage.load(50, CellProps(range(10), np.full(10, 7, "i4")))
    stage.list_entities(none, none)
    assert table.written == 1000 + 10


def test_a_model_takes_the_numbers_that_a_removed_one_left():
    index = ModelIndex()
    for number, each in MODELS.items():
        index.add(number, each, ())
    entry = index.entries[2]
    index.remove(2)
    with pytest.raises(SceneError, match="model 2 is used"):
        index.require(np.array([2], "i4"))
    index.add(9, MODELS[2], ())
    assert index.entries[9] == entry


@pytest.mark.parametrize("number", [0, 3, 8, 2**31 - 1, -2])
def test_a_model_that_was_never_sent_is_refused_by_number(number):
    with pytest.raises(SceneError, match=f"model {number} is used but was never sent"):
        CATALOG.tracks(np.array([7, number], "i4"), np.array([NO_CLIP, NO_CLIP], "i4"))


@pytest.mark.parametrize("clip", [1, -2])
def test_a_clip_that_the_model_lacks_is_refused(clip):
    with pytest.raises(SceneError, match=f"model 2 has no clip {clip}"):
        CATALOG.tracks(np.array([2], "i4"), np.array([clip], "i4"))


def test_a_model_needs_its_textures_and_a_number_in_range():
    with pytest.raises(SceneError, match="texture cccccccccccc, which was never sent"):
        CATALOG.add(0, model(card(normal_map=TextureUse("c" * 64))), {"d" * 64})
    with pytest.raises(SceneError, match="model number 65536"):
        CATALOG.add(MAX_MODELS, model(card()), ())
