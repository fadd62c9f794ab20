"""A bad model gets one message that names the file and the cause, and never any other exception."""

import contextlib
import struct
import zlib

import DracoPy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.server.compiler import compile_world
from wayfare.server.errors import UserError

from .gltf_files import TRIANGLE, UVS, GltfFile, encode_image, encode_ktx2, load

PIXEL = encode_image(np.zeros((1, 1, 3)))


def refusal(folder, data):
    (folder / "model.glb").write_bytes(data)
    with pytest.raises(UserError) as caught:
        compile_world(folder / "model.glb")
    assert str(caught.value).startswith(f"{folder / 'model.glb'}: ")
    return str(caught.value)


def with_image(image):
    file = GltfFile()
    return file.show(attributes={"TEXCOORD_0": UVS}, material=file.textured(image))


def with_everything():
    file = GltfFile()
    skin = {"JOINTS_0": np.zeros((3, 4), "u1"), "WEIGHTS_0": np.full((3, 4), 0.25, "f4")}
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"\1"), "componentType": 5121},
        "values": {"bufferView": 1},
    }
    positions = file.accessor(TRIANGLE, sparse=sparse, byteOffset=0, normalized=False)
    transform = {"KHR_texture_transform": {"scale": [2, 2], "rotation": 1}}
    mesh = file.mesh(
        positions,
        {"NORMAL": TRIANGLE, "TEXCOORD_0": UVS, "COLOR_0": TRIANGLE, **skin},
        indices=file.accessor(np.arange(3, dtype="u2")),
        material=file.textured(PIXEL, {"texCoord": 0, "extensions": transform}, alphaMode="MASK", alphaCutoff=0.5),
        targets=[{"POSITION": positions}],
        mode=4,
    )
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": positions}}}
    file.add("nodes", mesh=mesh, skin=0, weights=[1], children=[1])
    file.add("nodes", mesh=mesh, rotation=[0, 0, 0, 1], scale=[1, 2, 3], extensions=instancing)
    file.add("skins", joints=[1], inverseBindMatrices=file.accessor(np.eye(4, dtype="f4")[None]))
    file.lamp(type="spot", intensity=5, range=3, color=[1, 1, 1], spot={"innerConeAngle": 0.1, "outerConeAngle": 1})
    file.animate(1, "rotation", [0, 1], [[0, 0, 0, 1]] * 6, "CUBICSPLINE").animate(0, "weights", [0, 1], [0, 1], "STEP")
    file.json["materials"][0] |= {"normalTexture": {"index": 0, "scale": 2}, "emissiveFactor": [1, 0, 0]}
    file.json |= {"scene": 0, "scenes": [{"nodes": [0, 2]}]}
    file.json["bufferViews"][1]["byteStride"] = 12
    return file


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (
            ["extensionsRequired"],
            ["EXT_texture_avif"],
            "requires EXT_texture_avif, which Wayfare cannot read. Export",
        ),
        (["asset", "version"], "1.0", "glTF version '1.0'"),
        (["asset", "minVersion"], "2.1", "needs a reader of glTF 2.1"),
        (["nodes", 0, "children"], [0], "cycle"),
        (["nodes", 0, "children"], [5], "node 5, but has only 1"),
        (["nodes", 0, "scale"], [1e6, 1, 1], "the limit is 100,000 m"),
        (["nodes", 0, "translation"], [float("nan"), 0, 0], "not valid glTF"),
        (["nodes"], [], "no triangles"),
        (["accessors", 0, "count"], 4, "accessor 0 does not fit"),
        (["accessors", 0], {"componentType": 5126, "type": "VEC3", "count": 2**40}, "expands to more than the limit"),
        (["accessors", 0, "type"], "VEC2", "VEC2 where VEC3 is needed"),
        (["bufferViews", 0, "byteLength"], 4000, "runs past the end of buffer 0"),
        (["buffers"], [{"byteLength": 4000}], "cut short"),
    ],
)
def test_a_file_that_lies_is_refused(tmp_path, path, value, cause):
    file = GltfFile().show()
    parent = file.json
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    assert cause in refusal(tmp_path, file.glb())


def test_a_position_that_is_not_finite_is_refused(tmp_path):
    assert "not finite" in refusal(tmp_path, GltfFile().show(TRIANGLE + np.inf).glb())


def test_a_position_at_the_end_of_what_a_float_holds_is_refused(tmp_path):
    assert "a vertex lies 3e+38 units" in refusal(tmp_path, GltfFile().show(np.sign(TRIANGLE) * 3.4e38).glb())


def test_an_index_past_the_last_vertex_is_refused(tmp_path):
    file = GltfFile()
    assert "uses vertex 3" in refusal(tmp_path, file.show(indices=file.accessor(np.array([0, 1, 3], "u1"))).glb())


def test_a_small_file_cannot_multiply_itself_into_billions_of_triangles(tmp_path):
    file = GltfFile()
    many = file.add("accessors", componentType=5126, type="VEC3", count=90_000)
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": many}}}
    file.add("nodes", mesh=file.mesh(many), extensions=instancing)
    assert "2,700,000,000 triangles at full detail, and a place's budget is" in refusal(tmp_path, file.glb())


@pytest.mark.parametrize("side", [9000, 60_000])
def test_a_small_png_that_claims_a_vast_size_is_not_expanded(tmp_path, side):
    header = b"IHDR" + struct.pack(">II", side, side) + PIXEL[24:29]
    png = PIXEL[:12] + header + struct.pack(">I", zlib.crc32(header)) + PIXEL[33:]
    assert "Shrink it" in refusal(tmp_path, with_image(png).glb())


@pytest.mark.parametrize("image", [b"not an image", PIXEL[:45], encode_image(np.zeros((1, 1, 3)), "BMP")])
def test_an_image_that_cannot_be_read_is_refused(tmp_path, image):
    assert "image 0 is not a whole PNG, JPEG, WebP or KTX2" in refusal(tmp_path, with_image(image).glb())


def test_a_missing_texture_is_named_with_the_nearest_file(tmp_path):
    (tmp_path / "colormap.png").write_bytes(PIXEL)
    message = refusal(tmp_path, with_image("colourmap.png").glb())
    assert "'colourmap.png' is missing" in message
    assert message.endswith("Did you mean 'colormap.png'?")


@pytest.mark.parametrize("uri", ["../secret.png", "%2e%2e/secret.png", "..\\secret.png", "link.png", "{outside}"])
def test_a_uri_cannot_leave_the_worlds_folder(tmp_path, uri):
    (tmp_path / "secret.png").write_bytes(PIXEL)
    (tmp_path / "world").mkdir()
    (tmp_path / "world" / "link.png").symlink_to(tmp_path / "secret.png")
    file = with_image(uri.format(outside=tmp_path / "secret.png"))
    assert "outside the world's folder" in refusal(tmp_path / "world", file.glb())


def test_a_uri_with_a_scheme_is_refused_and_not_fetched(tmp_path):
    (tmp_path / "a.png").write_bytes(PIXEL)
    assert "reads only the world's folder" in refusal(tmp_path, with_image((tmp_path / "a.png").as_uri()).glb())


def test_damaged_compressed_geometry_is_refused(tmp_path):
    file = GltfFile()
    draco = {"bufferView": file.view(b"DRACO\2\2\1\1" + bytes(20)), "attributes": {"POSITION": 0}}
    assert "Draco" in refusal(tmp_path, file.show(extensions={"KHR_draco_mesh_compression": draco}).glb())
    file = GltfFile().show()
    view = file.json["bufferViews"][0]
    view["extensions"] = {"EXT_meshopt_compression": view | {"mode": "ATTRIBUTES", "byteStride": 12, "count": 3}}
    assert "meshopt" in refusal(tmp_path, file.glb())


def test_draco_data_that_claims_a_billion_faces_is_not_decoded(tmp_path):
    file, honest = GltfFile(), DracoPy.encode(TRIANGLE, np.array([[0, 1, 2]]), preserve_order=True)
    draco = {
        "bufferView": file.view(honest[:11] + b"\x80\x80\x80\x80\x04" + honest[12:]),
        "attributes": {"POSITION": 0},
    }
    message = refusal(tmp_path, file.show(extensions={"KHR_draco_mesh_compression": draco}).glb())
    assert "claims 1,073,741,824 faces" in message


def test_a_meshopt_view_that_claims_gigabytes_is_not_decoded(tmp_path):
    file = GltfFile().show()
    view = file.json["bufferViews"][0]
    view["extensions"] = {"EXT_meshopt_compression": view | {"mode": "ATTRIBUTES", "byteStride": 12, "count": 2**30}}
    assert "expands to more than the limit" in refusal(tmp_path, file.glb())


@pytest.mark.parametrize(
    ("offset", "patch", "cause"),
    [
        (20, struct.pack("<II", 16384, 16384), "Shrink it"),
        (20, struct.pack("<II", 64, 64), "not a whole"),
        (36, struct.pack("<I", 6), "not a whole"),
        (96, struct.pack("<Q", 2**31), "not a whole"),
        (116, b"\1", "not a whole"),
    ],
)
def test_a_ktx2_image_that_lies_is_refused(tmp_path, offset, patch, cause):
    image = bytearray(encode_ktx2(np.zeros((1, 1, 4))))
    image[offset : offset + len(patch)] = patch
    assert cause in refusal(tmp_path, with_image(bytes(image)).glb())


def test_many_large_images_are_refused_before_any_is_decoded(tmp_path):
    file = GltfFile()
    for number in range(17):
        image = bytearray(encode_ktx2(np.full((1, 1, 4), number)))
        image[20:28] = struct.pack("<II", 8192, 8192)
        file.show(attributes={"TEXCOORD_0": UVS}, material=file.textured(bytes(image)))
    assert "its images have more than" in refusal(tmp_path, file.glb())


@pytest.mark.parametrize(
    ("times", "nodes", "cause"),
    [
        ([0, 1e9], 0, "lasts over 3,600 seconds"),
        ([0, 3000], 2000, "would take 2,161,272,096 bytes"),
        ([1, 0], 0, "do not increase"),
        ([0, np.inf], 0, "not finite"),
        ([0, 1, 2], 0, "does not have a value for each time"),
    ],
)
def test_a_clip_that_is_damaged_or_would_bake_to_gigabytes_is_refused(tmp_path, times, nodes, cause):
    file = GltfFile().show().animate(0, "translation", times, TRIANGLE[:2])
    file.json["nodes"] += [{}] * nodes
    assert cause in refusal(tmp_path, file.glb())


def test_a_git_lfs_pointer_is_recognized(tmp_path):
    assert "git lfs pull" in refusal(tmp_path, b"version https://git-lfs")


def test_every_truncation_is_refused(tmp_path):
    data = GltfFile().show().glb()
    for length in range(len(data)):
        refusal(tmp_path, data[:length])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damaged")
    assert len(with_everything().load(folder).parts) == 4
    return folder


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.integers(0, len(with_everything().glb()) - 1), st.integers(1, 255))
def test_a_flipped_byte_gives_a_model_or_a_message(folder, offset, bits):
    data = bytearray(with_everything().glb())
    data[offset] ^= bits
    with contextlib.suppress(UserError):
        assert len(load(folder, data).parts)


def slots(value):
    """Every (container, key) in a JSON value."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [slot for key in keys for slot in [(value, key), *slots(value[key])]]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(
    st.integers(0, len(slots(with_everything().json)) - 1),
    st.sampled_from([-1, 0, 1, 2, 5, 5121, 5126, 2**31, 2**70, 3e38, 1e-40, "", "MAT4", None, True, [], {}, ...]),
)
def test_any_wrong_or_missing_value_gives_a_release_or_a_message(folder, slot, value):
    file = with_everything()
    parent, key = slots(file.json)[slot]
    if value is ...:
        del parent[key]
    else:
        parent[key] = value
    (folder / "model.glb").write_bytes(file.glb())
    with contextlib.suppress(UserError):
        assert compile_world(folder / "model.glb").manifest.places
