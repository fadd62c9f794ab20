"""Every kind of unit comes back as it was sealed, and no damage gets past its hash or its checks."""

import contextlib
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import asdict, replace

from wayfare.shared.content.manifest import Manifest, encode_manifest, open_manifest
from wayfare.shared.content.material import Material, TextureUse
from wayfare.shared.content.mesh import Mesh, Morphs, Quantized
from wayfare.shared.content.model import Clip, ClipRef, Detail, Geometry, Light, Model, ModelRef, Skin
from wayfare.shared.content.place import (
    Actor,
    Cell,
    CellRef,
    ColliderArrays,
    CollisionMesh,
    Place,
    Platform,
    Scenery,
    Spawn,
)
from wayfare.shared.content.space import Motion
from wayfare.shared.content.texture import Encoding, Mips, MipsRef, TexelFormat, Texture, TextureRef, Variant
from wayfare.shared.content.things import Stances
from wayfare.shared.content.units import IntegrityError, UnitRef, digest_of, seal, unseal
from wayfare.shared.records import FormatError, pack, unpack
from wayfare.shared.settings import Environment, Movement, RoomSettings, View

REF = UnitRef("a" * 64, 10, 20)
CORNERS, TRIANGLES = np.eye(3, dtype="f4"), np.array([[0, 1, 2]], "u4")
MATRICES, ONE = np.eye(3, 4)[None], np.zeros(1, "u4")
FOURS = np.ones((3, 4), "u1")
SKINNED = Mesh(Quantized.of(CORNERS), FOURS.astype("i1"), TRIANGLES, joints=np.zeros((3, 4), "u2"), weights=FOURS)
GEOMETRY = Geometry(replace(SKINNED, morphs=Morphs(CORNERS[None])), Material(normal_map=TextureUse(REF.digest)))
CLIP = Clip("idle", 1.0, np.zeros((2, 1, 3, 4), "f4"), np.ones((2, 1), "u1"), {0: np.ones((2, 1), "f4")})
MIPS = Mips(TexelFormat.BC7, 8, 4, [np.ones((1, 2, 16), "u1"), np.ones((1, 1, 16), "u1")])
DETAIL = Detail(1, [None, SKINNED])
MODEL_REF = ModelRef(REF, ((0.0,) * 3, (1.0,) * 3), 100, clips=(ClipRef("idle", 1.0),))
TEXTURE = Texture([np.ones((1, 2, 4), "u1"), np.ones((1, 1, 4), "u1")])
MODEL = Model(
    ["root"],
    np.array([-1], "i4"),
    MATRICES.astype("f4"),
    [GEOMETRY],
    np.zeros((1, 2), "u4"),
    (CLIP,),
    (Skin(ONE, MATRICES.astype("f4")),),
    {0: 0},
    {0: np.ones(1, "f4")},
    (Light(0, (1.0, 1.0, 1.0), 2.0, 3.0),),
)
MESH = CollisionMesh(CORNERS, TRIANGLES)
LIFT = Platform(2, 0, 0, MATRICES[0], Motion(move=(0.0, 3.0, 0.0)))
CELL = Cell(
    [MODEL_REF],
    [REF],
    Scenery.of(ONE, MATRICES, np.ones((1, 4), "u1")),
    ColliderArrays(ONE + 1, ONE, MATRICES),
    (LIFT,),
    (Actor(0, MATRICES[0], 0),),
)
PLACE = Place([CellRef(REF, ((0.0,) * 3, (1.0,) * 3))], [Spawn((1.0, 2.0, 3.0), 90.0)], -9.0, Environment(ambient=2.0))
MANIFEST = Manifest(
    1, "Île ♥", "a", {"b": REF, "a": REF}, MODEL_REF, Movement(gravity=9.0), View.OVERHEAD, RoomSettings()
)

each_kind = pytest.mark.parametrize(
    "record", [TEXTURE, MIPS, DETAIL, MODEL, MESH, CELL, PLACE], ids=lambda each: type(each).__name__
)
quick = settings(derandomize=True, deadline=None, max_examples=150)


def flipped(data, offset, bits):
    damaged = bytearray(data)
    damaged[offset % len(data)] ^= bits
    return bytes(damaged)


@each_kind
def test_a_unit_comes_back_as_it_was_sealed(record):
    assert pack(unseal(*seal(record), type(record))) == pack(record)


@each_kind
def test_every_truncation_and_flipped_byte_fails_the_hash(record):
    ref, data = seal(record)
    for offset in range(len(data)):
        for damaged in (data[:offset], flipped(data, offset, 1)):
            with pytest.raises(IntegrityError):
                unseal(ref, damaged, type(record))


@each_kind
def test_every_truncation_under_a_matching_hash_is_still_refused(record):
    ref, data = seal(record)
    packed = pack(record)
    for length in range(1, len(data)):
        with pytest.raises(FormatError):
            unseal(replace(ref, digest=digest_of(data[:length]), size=length), data[:length], type(record))
    for length in range(len(packed)):
        with pytest.raises(FormatError):
            unpack(packed[:length], type(record))


@each_kind
@quick
@given(st.integers(0, 10_000), st.integers(1, 255))
def test_a_byte_flipped_before_sealing_gives_a_valid_record_or_a_format_error(record, offset, bits):
    with contextlib.suppress(FormatError):
        assert isinstance(unpack(flipped(pack(record), offset, bits), type(record)), type(record))


def test_a_unit_expands_no_further_than_it_declared():
    bomb = zlib.compress(bytes(10**7))
    with pytest.raises(FormatError, match="declared size"):
        unseal(UnitRef(digest_of(bomb), len(bomb), 100), bomb, Model)


@pytest.mark.parametrize(
    ("record", "field", "value"),
    [
        (MESH, "triangles", TRIANGLES + 1),
        (MESH, "vertices", CORNERS + np.nan),
        (MESH, "vertices", CORNERS.astype("f8")),
        (TEXTURE, "levels", TEXTURE.levels[:1]),
        (MODEL, "parents", np.zeros(1, "i4")),
        (MODEL, "geometries", []),
        (TEXTURE, "levels", [np.ones((1, 3, 4), "u1"), np.ones((1, 1, 4), "u1")]),
        (MIPS, "format", TexelFormat.RGBA8),
        (MIPS, "height", 2),
        (SKINNED, "weights", None),
        (SKINNED, "indices", TRIANGLES + 1),
        (SKINNED, "uvs", SKINNED.positions),
        (DETAIL, "meshes", [GEOMETRY.mesh]),
        (MODEL, "geometries", [replace(GEOMETRY, mesh=replace(SKINNED, joints=np.ones((3, 4), "u2")))]),
        (MODEL, "weights", {0: np.ones(2, "f4")}),
        (MODEL, "skins", ()),
        (MODEL, "lights", (Light(1, (1.0, 1.0, 1.0), 2.0, 3.0),)),
        (CELL, "actors", (Actor(0, MATRICES[0], 1),)),
        (CELL, "meshes", []),
        (PLACE, "spawns", []),
        (PLACE, "fall_limit", float("nan")),
    ],
)
def test_a_record_that_is_whole_but_means_nothing_is_refused(record, field, value):
    wrong = replace(record)
    setattr(wrong, field, value)
    with pytest.raises(FormatError):
        unseal(*seal(wrong), type(record))


@quick
@given(st.lists(st.tuples(*[st.floats(-(2**16), 2**16, width=32)] * 3), min_size=1), st.sampled_from([1e9, 0.05]))
def test_quantized_points_stay_within_half_a_step_that_is_no_longer_than_asked(points, max_step):
    grid = unpack(pack(Quantized.of(np.array(points), max_step)), Quantized)
    assert grid.step <= max_step
    assert np.abs(grid.steps * grid.step + grid.origin - points).max() <= grid.step / 2


def test_round_numbers_are_quantized_exactly_in_sixteen_bits():
    points = np.array([[-2, 0.25, 4], [2, 3.5, -1]])
    grid = Quantized.of(points)
    assert (grid.steps.itemsize, grid.decode().tolist()) == (2, points.tolist())


def test_an_adapter_gets_its_own_variant_of_a_texture_or_else_the_plain_one():
    plain, blocks = (MipsRef(REF, 128, 1000),), (MipsRef(REF, 128, 250),)
    ref = TextureRef(REF.digest, 128, 128, REF, (Variant(Encoding.RGBA, plain), Variant(Encoding.BC, blocks)))
    assert (ref.mips(Encoding.BC), ref.mips(Encoding.ASTC)) == (blocks, plain)


def test_a_stance_needs_a_clip_that_the_avatar_has():
    with pytest.raises(FormatError, match="stance"):
        Manifest(**asdict(MANIFEST) | {"stances": Stances(run=1)})


def test_a_manifest_is_canonical_and_opens_only_under_its_own_digest():
    data = encode_manifest(MANIFEST)
    assert data == encode_manifest(replace(MANIFEST, places={"a": REF, "b": REF}))
    assert open_manifest(digest_of(data), data) == MANIFEST
    with pytest.raises(IntegrityError):
        open_manifest(REF.digest, data)


@quick
@given(st.integers(0, 10_000), st.integers(1, 255))
def test_a_damaged_manifest_under_a_matching_digest_gives_a_manifest_or_a_format_error(offset, bits):
    data = flipped(encode_manifest(MANIFEST), offset, bits)
    with contextlib.suppress(FormatError):
        assert open_manifest(digest_of(data), data).format == 1
