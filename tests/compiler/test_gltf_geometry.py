"""Triangles arrive where the specification puts them, however a file stores them."""

import tempfile
from pathlib import Path

import DracoPy
import meshopt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.server.compiler import describe
from wayfare.server.compiler.meshes.geometry import area_vectors

from .gltf_files import TRIANGLE, GltfFile, doorway, load
from .releases import corners_of, open_alone

QUARTER_TURN_ABOUT_Z = [0, 0, 0.5**0.5, 0.5**0.5]


def drawn(file, folder):
    return corners_of(file.load(folder))


def test_a_buffer_can_be_in_the_glb_in_a_data_uri_or_in_a_file_with_an_escaped_name(tmp_path):
    file = GltfFile().show()
    (tmp_path / "my ♥ mesh.bin").write_bytes(file.binary)
    for data in (file.glb(), file.text(), b"\xef\xbb\xbf" + file.text(), file.text("my%20%E2%99%A5 mesh.bin")):
        assert np.array_equal(corners_of(load(tmp_path, data)), [TRIANGLE])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from(["i1", "u1", "i2", "u2", "f4"]), st.booleans(), st.integers(0, 3), st.integers(0, 3), st.randoms()
)
def test_any_component_type_stride_and_offset_gives_the_same_numbers(dtype, normalized, before, after, random):
    normalized &= dtype != "f4"
    limits = np.iinfo("i2" if dtype == "f4" else dtype)
    values = np.array([random.randint(limits.min, limits.max) for _ in range(18)], dtype).reshape(6, 3)
    rows = np.pad(values.view("u1"), ((0, 0), (4 * before, 4 * after + -values[0].nbytes % 4)), constant_values=0xEE)
    file = GltfFile()
    view = file.view(rows.tobytes(), byteStride=rows.shape[1])
    file.show(file.accessor(values, bufferView=view, byteOffset=4 * before, normalized=normalized))
    with tempfile.TemporaryDirectory() as folder:
        expected = np.maximum(values / limits.max, -1) if normalized else values
        assert np.allclose(drawn(file, Path(folder)).reshape(6, 3), expected)


@pytest.mark.parametrize("over_zeros", [False, True])
def test_a_sparse_accessor_replaces_some_elements(tmp_path, over_zeros):
    file = GltfFile()
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\x02"), "componentType": 5121},
        "values": {"bufferView": file.view(np.array([7, 8, 9], "f4").tobytes())},
    }
    file.show(file.accessor(TRIANGLE, sparse=sparse, **{"bufferView": None} if over_zeros else {}))
    assert drawn(file, tmp_path).tolist() == [[[0, 0, 0], [0 if over_zeros else 1, 0, 0], [7, 8, 9]]]


@pytest.mark.parametrize(("mode", "order"), [(4, [0, 1, 2, 0, 2, 3]), (5, [0, 1, 3, 2]), (6, [0, 1, 2, 3])])
@pytest.mark.parametrize("index_type", ["u1", "u2", "u4", None])
def test_lists_strips_and_fans_make_a_square_that_faces_front_with_flat_normals(tmp_path, mode, order, index_type):
    square, file = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], "f4"), GltfFile()
    if index_type:
        file.show(square, mode=mode, indices=file.accessor(np.array(order, index_type)))
    else:
        file.show(square[order], mode=mode)
    model = file.load(tmp_path)
    assert area_vectors(corners_of(model)).tolist() == [[0, 0, 1]] * 2
    assert (model.surfaces[0].normals == (0, 0, 127, 0)).all()


@pytest.mark.parametrize(
    ("mode", "joined"), [(0, [[0], [1], [2]]), (1, [[0, 1]]), (2, [[0, 1], [1, 2], [2, 0]]), (3, [[0, 1], [1, 2]])]
)
def test_points_and_lines_are_drawn_but_are_not_triangles_and_not_solid(tmp_path, mode, joined):
    opened = open_alone(tmp_path, GltfFile().show().show(TRIANGLE + 5, mode=mode))
    surface, report = opened.model().surfaces[1], describe(opened.release)
    assert np.array_equal(surface.positions[surface.indices], (TRIANGLE + 5)[joined])
    assert (report.triangles, report.collision_triangles, report.bounds[1]) == (1, 1, [1, 1, 0])


def test_a_cloud_of_points_alone_can_be_visited(tmp_path):
    assert len(open_alone(tmp_path, GltfFile().show(mode=0)).feet)


def test_nodes_keep_their_names_and_parents_and_share_a_mesh(tmp_path):
    model = doorway().load(tmp_path)
    assert model.names == ["frame", "door", "handle"]
    assert model.parents.tolist() == [-1, 0, 1]
    assert model.rest[:, 0, 3].tolist() == [0, 1, 3]
    assert model.parts.tolist() == [[0, 0], [1, 1], [2, 0]]


def test_a_child_is_scaled_turned_and_moved_and_then_follows_its_parents_matrix(tmp_path):
    file = GltfFile()
    file.add("nodes", mesh=file.mesh(), scale=[2, 3, 1], rotation=QUARTER_TURN_ABOUT_Z, translation=[0, 0, 5])
    file.add("nodes", children=[0], matrix=[1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 2, 0, 10, 0, 0, 1])
    assert np.allclose(drawn(file, tmp_path), [[[10, 0, 10], [10, 2, 10], [7, 0, 10]]], atol=1e-6)


def test_a_chain_of_thousands_of_nodes_needs_no_recursion(tmp_path):
    file = GltfFile().show()
    for child in range(3000):
        file.add("nodes", children=[child], translation=[1, 0, 0])
    assert drawn(file, tmp_path)[0, 0].tolist() == [3000, 0, 0]


def test_only_the_default_scene_is_shown(tmp_path):
    file = GltfFile().show().show(TRIANGLE + 5)
    file.json |= {"scene": 1, "scenes": [{"nodes": [0]}, {"nodes": [1]}]}
    assert np.array_equal(drawn(file, tmp_path), [TRIANGLE + 5])


def test_a_mirrored_copy_still_faces_outwards(tmp_path):
    file = GltfFile().show()
    file.add("nodes", mesh=0, scale=[-1, 1, 1])
    assert area_vectors(drawn(file, tmp_path)).tolist() == [[0, 0, 1]] * 2


def test_gpu_instances_are_placed_within_their_node(tmp_path):
    file = GltfFile()
    attributes = {"TRANSLATION": file.accessor(TRIANGLE), "SCALE": file.accessor(np.full((3, 3), 2, "f4"))}
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": attributes}}
    file.add("nodes", mesh=file.mesh(), scale=[10, 10, 10], extensions=instancing)
    assert np.array_equal(drawn(file, tmp_path), 10 * (2 * TRIANGLE + TRIANGLE[:, None]))


def test_a_nodes_morph_weights_override_its_meshs(tmp_path):
    file = GltfFile()
    file.show(targets=[{"POSITION": file.accessor(np.ones((3, 3), "f4"))}])
    file.json["meshes"][0]["weights"] = [0.5]
    file.add("nodes", mesh=0, weights=[2])
    assert np.array_equal(drawn(file, tmp_path), [TRIANGLE + 0.5, TRIANGLE + 2])


def test_a_skin_follows_its_joints_and_ignores_its_own_node(tmp_path):
    file = GltfFile()
    attributes = {
        "NORMAL": np.array([[1, 0, 0]] * 3, "f4"),
        "JOINTS_0": np.array([[0, 1, 0, 0]] * 3, "u1"),
        "WEIGHTS_0": np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0.5, 0.5, 0, 0]], "f4"),
    }
    file.add("nodes", mesh=file.mesh(attributes=attributes), skin=0, translation=[100, 0, 0])
    joints = [file.add("nodes", translation=[0, 0, 4]), file.add("nodes", rotation=QUARTER_TURN_ABOUT_Z)]
    binds = np.array([np.eye(4), np.eye(4)], "f4")
    binds[0, 3, 2] = -1
    file.add("skins", joints=joints, inverseBindMatrices=file.accessor(binds))
    model = file.load(tmp_path)
    assert np.allclose(corners_of(model), [[[0, 0, 3], [0, 1, 0], [-0.5, 0.5, 1.5]]], atol=1e-6)
    assert model.surfaces[0].weights[2].tolist() == [128, 128, 0, 0]


def test_the_four_strongest_joints_of_several_sets_are_kept_and_each_node_has_its_own_skin(tmp_path):
    file = GltfFile()
    attributes = {
        "JOINTS_0": np.array([[0, 1, 2, 3]] * 3, "u1"),
        "WEIGHTS_0": np.array([[0.01, 0.2, 0.02, 0.2]] * 3, "f4"),
        "JOINTS_1": np.array([[4, 5, 0, 0]] * 3, "u2"),
        "WEIGHTS_1": np.array([[0.2, 0.2, 0, 0]] * 3, "f4"),
    }
    mesh = file.mesh(attributes=attributes)
    file.add("scenes", nodes=[file.add("nodes", mesh=mesh, skin=skin) for skin in (0, 1)])
    for z in (1, 2):  # The joints are not in the scene.
        file.add("skins", joints=[file.add("nodes", translation=[x, 0, z]) for x in range(6)])
    model = open_alone(tmp_path, file).model()
    assert model.surfaces[0].joints[0].tolist() == [1, 3, 4, 5]
    assert corners_of(model)[:, 0].tolist() == [[3.25, 0, 1], [3.25, 0, 2]]


def test_a_morph_target_turns_the_flat_normals_that_the_file_left_out(tmp_path):
    file = GltfFile()
    file.show(targets=[{"POSITION": file.accessor(np.array([[0, 0, 0], [0, 0, 0], [0, -1, -1]], "f4"))}])
    assert file.load(tmp_path).surfaces[0].morphed(np.ones(1, "f4")).normals[0].tolist() == [0, 127, 0, 0]


@pytest.mark.parametrize("options", [{"preserve_order": True}, {}, {"create_metadata": True}])
def test_draco_geometry_is_decoded(tmp_path, options):
    file = GltfFile()
    data = DracoPy.encode(TRIANGLE, np.array([[0, 1, 2]]), **options)
    draco = {"KHR_draco_mesh_compression": {"bufferView": file.view(data), "attributes": {"POSITION": 0}}}
    file.show(file.accessor(TRIANGLE, bufferView=None), extensions=draco)
    assert np.allclose(area_vectors(drawn(file, tmp_path)), [[0, 0, 1]], atol=1e-3)


@pytest.mark.parametrize("flagged", [0, 1])
def test_draco_keeps_signed_integers_normalized_whatever_its_own_flag_says(tmp_path, flagged):
    stored = (TRIANGLE * -32767).astype("i2")
    data = DracoPy.encode(
        TRIANGLE, np.array([[0, 1, 2]]), preserve_order=True, generic_attributes={5: stored.view("u2")}
    )
    # DracoPy writes only unsigned types. An attribute is described by its kind, type, width, flag and id.
    data = data.replace(bytes([4, 4, 3, 0, 5]), bytes([4, 3, 3, flagged, 5]))
    file = GltfFile()
    draco = {"KHR_draco_mesh_compression": {"bufferView": file.view(data), "attributes": {"POSITION": 5}}}
    file.show(file.accessor(stored, bufferView=None, normalized=True), extensions=draco)
    assert np.allclose(drawn(file, tmp_path), [-TRIANGLE])


def test_a_whole_number_may_be_written_with_a_point(tmp_path):
    file = GltfFile().show(mode=4.0)
    file.json["accessors"][0] |= {"componentType": 5126.0, "count": 3.0}
    file.add("samplers", wrapS=33071.0)
    assert np.array_equal(drawn(file, tmp_path), [TRIANGLE])


def test_meshopt_views_are_decoded_and_their_fallback_buffer_is_never_read(tmp_path):
    file = GltfFile()

    def compressed(values, mode, stride):
        file.view(meshopt.encode_gltf_buffer(values, mode))
        view = file.json["bufferViews"][-1]
        extensions = {"EXT_meshopt_compression": view | {"mode": mode, "byteStride": stride, "count": 3}}
        plain = file.add("bufferViews", buffer=1, byteLength=values.nbytes, extensions=extensions)
        return file.accessor(values, bufferView=plain)

    file.show(compressed(TRIANGLE, "ATTRIBUTES", 12), indices=compressed(np.arange(3, dtype="u2"), "TRIANGLES", 2))
    assert np.array_equal(drawn(file, tmp_path), [TRIANGLE])
