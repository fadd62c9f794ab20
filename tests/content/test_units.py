"""Every kind of unit comes back as it was sealed, and no damage gets past its hash or its checks."""

import contextlib
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from wayfare.shared.content.manifest import Manifest, ModelRef, encode_manifest, open_manifest
from wayfare.shared.content.model import Clip, Geometry, Material, Model, Texture, TextureUse
from wayfare.shared.content.place import (
    Cell,
    CellRef,
    Colliders,
    CollisionMesh,
    Motion,
    Place,
    Platform,
    Scenery,
    Spawn,
)
from wayfare.shared.content.units import IntegrityError, UnitRef, digest_of, seal, unseal
from wayfare.shared.records import FormatError, pack, unpack
from wayfare.shared.settings import Environment, Movement, RoomSettings, View

REF = UnitRef("a" * 64, 10, 20)
CORNERS, TRIANGLES = np.eye(3, dtype="f4"), np.array([[0, 1, 2]], "u4")
MATRICES, ONE = np.eye(3, 4)[None], np.zeros(1, "u4")
GEOMETRY = Geometry(CORNERS, np.ones((3, 4), "i1"), TRIANGLES, Material(texture=TextureUse(REF.digest)), CORNERS[:, :2])
CLIP = Clip("idle", 1.0, np.zeros((2, 1, 3, 4), "f4"))
TEXTURE = Texture([np.ones((1, 2, 4), "u1"), np.ones((1, 1, 4), "u1")])
MODEL = Model(["root"], np.array([-1], "i4"), MATRICES.astype("f4"), [GEOMETRY], np.zeros((1, 2), "u4"), (CLIP,))
MESH = CollisionMesh(CORNERS, TRIANGLES)
LIFT = Platform(2, 0, 0, MATRICES[0], Motion(move=(0.0, 3.0, 0.0)))
CELL = Cell(
    [ModelRef(REF)], [REF], Scenery(ONE, MATRICES, np.ones((1, 4), "u1")), Colliders(ONE + 1, ONE, MATRICES), (LIFT,)
)
PLACE = Place([CellRef(REF, ((0.0,) * 3, (1.0,) * 3))], [Spawn((1.0, 2.0, 3.0), 90.0)], -9.0, Environment(ambient=2.0))
MANIFEST = Manifest(
    1, "Île ♥", "a", {"b": REF, "a": REF}, ModelRef(REF), Movement(gravity=9.0), View.OVERHEAD, RoomSettings()
)

each_kind = pytest.mark.parametrize("record", [TEXTURE, MODEL, MESH, CELL, PLACE], ids=lambda each: type(each).__name__)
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
