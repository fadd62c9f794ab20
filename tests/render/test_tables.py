"""The tables that the culling pass reads."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.player.render import SceneError
from wayfare.player.render.catalog import MAX_MODELS, Catalog
from wayfare.player.render.draws import Draws, items_by_geometry, items_of
from wayfare.player.render.instances import arrange
from wayfare.player.render.vertices import indices_of, morphs_of, streams_of
from wayfare.shared.content.material import TextureUse
from wayfare.shared.content.mesh import Morphs
from wayfare.shared.content.model import Clip
from wayfare.shared.presentation.messages import NO_CLIP, NO_MODEL

from .scenes import at, card, cube, model, scenery, tile

WAVE = Clip("wave", 1.0, np.array([[at(frame, node) for node in range(2)] for frame in range(3)], "f4"))
MODELS = {7: model(cube()), 2: model(card(), tile(), nodes=[at(5), at(6)], clips=(WAVE,)), 4: model(tile(), cube())}
FIRST, FIRST_RIGS = Catalog().extended({7: MODELS[7]}, ())
CATALOG, RIGS = FIRST.extended({2: MODELS[2], 4: MODELS[4]}, ())
quick = settings(derandomize=True, deadline=None, max_examples=50)


def test_a_part_finds_its_node_at_rest_and_in_each_frame_of_a_clip():
    matrices = np.concatenate([rig.matrices for rig in (FIRST_RIGS | RIGS).values()])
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
    firsts = [batches.add_batch(geometry, 6, 0.0, is_sorted=False) for geometry in range(5)]
    draws, length = batches.emptied(items_by_geometry(items, CATALOG))
    for geometry in CATALOG.part_geometries[items[:, 1]]:
        for slot in (random.randrange(2), 2):  # The camera's, plain or mirrored, and the cascade's.
            draw = draws[firsts[geometry] + slot]
            places.append(draw["list_start"] + draw["list_step"] * int(draw["instances"]))
            draw["instances"] += 1
    assert sorted(places) == list(range(length))


@quick
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 8))))
def test_cells_never_overlap_and_reuse_the_room_that_others_left(changes):
    spans, sizes = {}, {}
    for cell, size in changes:
        spans, sizes[cell] = arrange(spans, {cell: scenery(7, [at()] * size) if size else None}, CATALOG), size
        props = [prop for span in spans.values() for prop in span.props]
        assert len(set(props)) == len(props) == sum(sizes.values())
        assert max(props, default=0) < 2 * 5 * 8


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
        CATALOG.extended({0: model(card(normal_map=TextureUse("c" * 64)))}, {"d" * 64})
    with pytest.raises(SceneError, match="model number 65536"):
        CATALOG.extended({MAX_MODELS: model(card())}, ())
