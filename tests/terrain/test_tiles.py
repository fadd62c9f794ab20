"""Tiles meet, close, follow their edits, and come out of a record as they went in."""

import hashlib
import random
import struct
import tracemalloc
import zlib
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from wayfare.shared.content.terrain import Caves, Edit, Flat, Floating, Hills, Island, Mountains, Recipe, Shape
from wayfare.shared.records import FormatError, pack
from wayfare.shared.terrain import terrain as terrain_module
from wayfare.shared.terrain.cubes import CORNERS, SIDE, crossed_edges
from wayfare.shared.terrain.field import height_range, heights
from wayfare.shared.terrain.keys import CELLS, TileKey, keys_in
from wayfare.shared.terrain.octree import HORIZON, MAX_DETAIL, choose, levels_to, seams
from wayfare.shared.terrain.record import MAX_RECORD_BYTES, MAX_VERTICES, TileCodec
from wayfare.shared.terrain.samples import Samples, fill_of, generate
from wayfare.shared.terrain.terrain import Terrain
from wayfare.shared.terrain.tile import STEPS, Fill, Tile

WILDS = Recipe(3, sea=-12.0, mountains=Mountains(), caves=Caves(), floating=Floating(), flats=(Flat(),))
ROCK = Recipe(4, hills=Hills(6.0, 40.0), island=Island(36.0, 25.0), caves=Caves(5.0, 30.0, 12.0))
ATOLL = Recipe(5, voxel=0.5, sea=-4.0, island=Island(60.0), caves=Caves())
PLAIN = Recipe(hills=Hills(0.0))
KEY = TileKey(0, 1, -1, 1)
SEEDED = settings(derandomize=True, deadline=None, max_examples=12)


def dig(*centre, size=4.0, color=None):
    return Edit.of(Shape.SPHERE, centre, (size,) * 3, color)


def scattered_edits(count, spread=10.0):
    """Around the corner at which eight tiles meet."""
    draw = random.Random(count)
    for _ in range(count):
        centre = tuple(draw.uniform(-spread, spread) for _ in range(3))
        shape, color = draw.choice(list(Shape)), draw.choice([None, None, (200, 10, 30)])
        yield Edit.of(shape, centre, (draw.choice([0.5, 2, 4, 5.3]),) * 3, color)


def meshes(tile):
    return [mesh and pack(mesh) for mesh in (tile.mesh(), tile.mesh(0), tile.mesh(0b100110), tile.collision())]


def unpaired_edges(corners):
    """Of `[triangles, 3, 3]`: how many edges are not run along exactly once in each direction."""
    points = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)[1].reshape(-1, 3).astype("i8")
    starts, ends = points.reshape(-1), np.roll(points, 1, axis=1).reshape(-1)
    forth, counts = np.unique(starts << 32 | ends, return_counts=True)
    return int((counts > 1).sum() + (~np.isin(ends << 32 | starts, forth)).sum())


def random_tile(seed, share):
    draw = np.random.RandomState(seed)
    solid = draw.random_sample(CORNERS) < share
    count = len(crossed_edges(solid))
    along, normals, colors = (draw.randint(1, 256, shape).astype("u1") for shape in (count, (count, 3), (count, 3)))
    return Tile(KEY, 1.0, solid, along, normals.view("i1"), colors)


def placed(tile, mesh):
    return (mesh.positions.decode().astype("f8") + tile.origin)[mesh.indices]


def first_hits(corners, eye, directions):
    """For each ray, 1 if the first triangle that it meets faces the eye, -1 if it faces away, 0 if there is none."""
    a, b, c = (corners[:, corner] - eye for corner in range(3))
    sides, volumes = np.stack((np.cross(a, b), np.cross(b, c), np.cross(c, a))), (np.cross(a, b) * c).sum(axis=1)
    for direction in directions:
        shares = sides @ direction
        met = (shares * volumes > 0).all(axis=0)
        distances, away = volumes[met] / shares[:, met].sum(axis=0), volumes[met] > 0
        yield (-1 if away[(distances + 1e-6 * away).argmin()] else 1) if met.any() else 0


def test_a_dug_island_with_caves_is_one_closed_surface_across_all_its_tiles():
    terrain = Terrain(ROCK)
    for edit in scattered_edits(40):
        terrain.add(edit)
    tiles = [terrain.tile(key) for key in keys_in(1.0, (-63, -63, -63), (63, 31, 63))]
    solids = [(tile.origin, mesh) for tile in tiles if (mesh := tile.collision())]
    corners = np.concatenate([(mesh.vertices.astype("f8") + origin)[mesh.triangles] for origin, mesh in solids])
    assert len(solids) > 12
    assert unpaired_edges(corners) == 0
    assert np.linalg.det(corners).sum() / 6 > 10_000  # Its volume, so it is right side out.


def test_every_arrangement_of_corners_is_closed():
    solid = np.zeros((SIDE,) * 3, "?")
    solid[1:-1, 1:-1, 1:-1] = np.random.RandomState(1).random_sample((CELLS - 1,) * 3) < 0.5
    count = len(crossed_edges(solid.reshape(-1)))
    tile = Tile(KEY, 1.0, solid.reshape(-1), np.zeros(count, "u1"), *np.ones((2, count, 3), "u1"))
    assert unpaired_edges(tile.triangles[:, :, None].repeat(3, axis=2)) == 0


def test_neighbours_shade_their_common_vertices_alike_far_from_the_origin():
    x, z = 3000, -3001
    y = int(heights(WILDS, [32.0 * x], [32.0 * z + 16])[0] // 32)
    west, east = (generate(WILDS, TileKey(0, at, y, z)) for at in (x - 1, x))
    ours, theirs = west.steps[:, 0] == CELLS * STEPS, east.steps[:, 0] == 0
    assert ours.any()
    for name in ("along", "normals", "colors"):
        assert np.array_equal(getattr(west, name)[ours], getattr(east, name)[theirs])


@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
def test_skirts_close_a_tile(share):
    tile = random_tile(1, share)
    corners = placed(tile, tile.mesh())
    volume, seen_from_afar = (np.linalg.det(corners - eye).sum() / 6 for eye in (0, (900, -700, 500)))
    assert 0 < volume < CELLS**3
    assert seen_from_afar == pytest.approx(volume, rel=1e-6)


@pytest.mark.parametrize("eye", [(20, 25, 9), (40, -17, 40)], ids=["under floating islands", "in a tunnel"])
def test_no_ray_finds_a_crack_where_levels_meet(eye):
    terrain = Terrain(WILDS, levels=levels_to(1.0))
    for x in range(0, 300, 60):  # Too narrow for the coarser levels, so it ends in solid rock.
        terrain.add(Edit.of(Shape.BOX, (x + 40, -17, 41), (62, 1.5, 3)))
    keys = choose(terrain, eye, detail=0.25, horizon=500)
    shown = [(terrain.tile(key), faces) for key, faces in seams(keys).items() if key.distance(1.0, eye) < 150]
    draw = np.random.RandomState(2)
    directions = draw.normal(size=(120, 3)) * (1, 0.3, 1)
    directions[:10] = draw.normal(size=(10, 3)) * 0.004 + (1, 0, 0)
    # Also straight at the rims of tiles, where a crack would be.
    rims = np.concatenate(
        [t.steps[t.steps[:, 0] == 0] * (t.key.step(1.0) / STEPS) + t.origin for t, faces in shown if faces & 1]
    )
    directions[10:100] = rims[draw.randint(len(rims), size=90)] + draw.normal(size=(90, 3)) * 0.03 - eye

    def hits(skirted):
        drawn = [placed(tile, mesh) for tile, faces in shown if (mesh := tile.mesh(faces * skirted))]
        return Counter(first_hits(np.concatenate(drawn), eye, directions))

    bare, skirted = hits(skirted=False), hits(skirted=True)
    assert skirted[-1] == 0
    assert skirted[1] > bare[1]
    assert eye[1] > 0 or skirted[0] == 0  # No sky shows underground.


@pytest.mark.parametrize("recipe", [WILDS, ROCK, ATOLL])
def test_bounds_never_hide_a_surface_and_spare_most_empty_tiles(recipe):
    (low, high), told, empty = height_range(recipe), 0, 0
    for level, x, y, z in product((0, 2), (-1, 0, 9), range(-4, 4), (-2, 0)):
        key = TileKey(level, x, y, z)
        tile, fill = Samples(recipe, key).tile(), fill_of(recipe, key)
        assert fill == Fill.MIXED or (tile.solid == (fill == Fill.SOLID)).all()
        told, empty = told + (fill != Fill.MIXED), empty + (not len(tile.triangles))
        levels = tile.steps[:, 1] * (key.step(recipe.voxel) / STEPS) + tile.origin[1]
        assert level or ((low < levels) & (levels < high)).all()
    assert told > 0.9 * empty


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("sea", [None, -2000.0, 2000.0])
@pytest.mark.parametrize(("voxel", "rise", "width"), [(0.25, 2000.0, 8.0), (4.0, 0.0, 1000.0)])
def test_recipes_at_their_limits_give_sound_tiles(sea, voxel, rise, width):
    parts = Hills(rise, width), Mountains(rise, width, 0), Island(1e5, 4 + rise / 2), Caves(64, width, 4), Floating()
    recipe = Recipe(2**32 - 1, voxel, 0.0, sea, *parts, (Flat(radius=0.0, blend=1.0),))
    keys = choose(Terrain(recipe), (0, 0, 0), detail=0.25)
    tiles = [generate(recipe, key) for key in (*keys[:8], *keys[-2:], TileKey(0, int(1e5 / 32 / voxel), 0, 0))]
    assert any(tile.mesh() for tile in tiles)
    assert all(
        meshes(TileCodec(recipe).decode(tile.key, TileCodec(recipe).encode(tile))) == meshes(tile) for tile in tiles
    )


def test_a_flat_is_level_and_unbroken_and_the_void_has_no_ground():
    recipe = replace(ROCK, flats=(Flat((5.0, 2.5, 0.0), 14.0, 6.0),))
    x, z = np.random.RandomState(1).uniform(-9, 9, (2, 200))
    assert (heights(recipe, x + 5, z) == 2.5).all()
    assert Terrain(recipe).ground(5.3, -2.2) == 2.5
    assert Terrain(recipe).ground(500, 0) is None
    assert np.isnan(heights(recipe, [500.0], [0.0])).all()


def test_the_ground_follows_digging_and_building():
    terrain = Terrain(PLAIN)
    terrain.add(dig(32, 0, 0, size=6))
    terrain.add(Edit.of(Shape.BOX, (32, 200, 0), (4, 2, 4), (10, 20, 30)))
    assert terrain.ground(32, 0) == pytest.approx(201, abs=0.01)
    assert terrain.ground(32, 0, below=100) == pytest.approx(-3, abs=0.01)
    assert terrain.ground(40, 0) == 0
    assert set(map(tuple, terrain.tile(TileKey(0, 1, 6, 0)).colors.tolist())) == {(10, 20, 30)}
    hole = terrain.tile(TileKey(0, 1, -1, 0))
    red, green, _ = hole.colors.T
    assert (red > green)[hole.steps[:, 1] < 31 * STEPS].all()  # Earth.
    assert (red < green)[hole.steps[:, 0] > 5 * STEPS].all()  # Grass.


def test_edits_give_the_same_tiles_one_by_one_as_all_at_once_and_touch_no_other(monkeypatch):
    monkeypatch.setattr(terrain_module, "KEPT_SAMPLES", 5)
    present, late, edits = Terrain(WILDS, levels=3), Terrain(WILDS, levels=3), list(scattered_edits(12, spread=7))
    for edit in edits:
        late.add(edit)
        for key in present.add(edit)[::2]:
            present.tile(key)
    for key in (TileKey(level, *at) for level in range(3) for at in product((-1, 0), repeat=3)):
        told_of_all = Terrain(WILDS)
        told_of_all.edits[key] = edits
        assert pack(present.tile(key).mesh() or KEY) == pack(late.tile(key).mesh() or KEY)
        assert pack(late.tile(key).mesh() or KEY) == pack(told_of_all.tile(key).mesh() or KEY)


def test_one_more_edit_after_a_thousand_carves_once_and_never_asks_the_base(monkeypatch):
    terrain, key, carved = Terrain(PLAIN, base=None), TileKey(0, 0, -1, 0), []
    for step in range(1000):
        terrain.add(dig(6 + step % 20, -6 - step % 17, 6 + step % 19, size=2))
    terrain.tile(key)
    monkeypatch.setattr(terrain_module, "carve", lambda edit, *_: carved.append(edit))
    terrain.add(last := dig(9, -9, 9))
    terrain.tile(key)
    assert carved == [last]


@pytest.mark.parametrize(
    ("centre", "size", "color"),
    [((float("nan"), 0, 0), 1, None), ((0, 1e9, 0), 1, None), ((0, 0, 0), 65, None), ((0, 0, 0), 1, (256, 0, 0))],
)
def test_an_edit_out_of_range_is_refused(centre, size, color):
    with pytest.raises(FormatError, match="edit"):
        dig(*centre, size=size, color=color)


@SEEDED
@given(st.tuples(*[st.floats(-99_000, 99_000)] * 2), st.floats(-50, 300), st.floats(0, 9))
def test_the_chosen_tiles_fill_the_view_once_and_are_bounded(plan, height, detail):
    terrain, eye = Terrain(WILDS), (plan[0], height, plan[1])
    keys = choose(terrain, eye, choose(terrain, (eye[0] - 40, height, eye[2] + 70), detail=detail), detail)
    assert len(keys) <= 3000 * min(max(detail, 0.5), MAX_DETAIL) / MAX_DETAIL
    assert keys[0].level == 0
    for offset in np.random.RandomState(1).uniform(-1, 1, (40, 2)) ** 3 * HORIZON * 0.7:
        point = np.clip((eye[0] + offset[0], 5.0, eye[2] + offset[1]), -1e5, 1e5)
        assert sum(keys_in(1.0, point, point, level)[0] in keys for level in range(levels_to(1.0))) == 1


def test_pacing_to_and_fro_changes_no_tile():
    terrain = Terrain(WILDS)
    there = choose(terrain, (66, 5, 0), choose(terrain, (60, 5, 0)))
    assert set(choose(terrain, (60, 5, 0))) != set(choose(terrain, (66, 5, 0)))
    assert set(choose(terrain, (60, 5, 0), there)) == set(there)


@SEEDED
@given(st.integers(0, 2**32 - 1), st.sampled_from([0, 0.0002, 0.01, 0.5, 1]))
def test_any_tile_comes_out_of_its_record_as_it_went_in(seed, share):
    tile, records = random_tile(seed, share), TileCodec(WILDS)
    assert meshes(records.decode(KEY, records.encode(tile))) == meshes(tile)


def test_the_fullest_tile_fits_a_record():
    solid = np.arange(CORNERS) % 2 == 0
    noise = np.random.RandomState(1).randint(1, 256, (MAX_VERTICES, 7)).astype("u1")
    tile = Tile(KEY, 1.0, solid, noise[:, 0], noise[:, 1:4].view("i1"), noise[:, 4:])
    assert np.array_equal(TileCodec(WILDS).decode(KEY, TileCodec(WILDS).encode(tile)).colors, tile.colors)


@pytest.mark.parametrize("recipe", [WILDS, ROCK, ATOLL])
def test_records_take_under_a_sixth_of_raw_meshes_and_stray_under_a_256th_of_a_voxel(recipe):
    stored = raw = 0
    for key in choose(Terrain(recipe), (0, 5, 0), detail=0.25):
        if len((tile := generate(recipe, key)).triangles):
            data = TileCodec(recipe).encode(tile)
            stored, raw = stored + len(data), raw + 24 * len(tile.steps) + 12 * len(tile.triangles)
            points, density = TileCodec(recipe).decode(key, data).steps / STEPS, Samples(recipe, key).density
            first, second = (density[tuple(end(points).astype("i4").T[[1, 0, 2]] + 1)] for end in (np.floor, np.ceil))
            assert np.abs((points % 1).sum(axis=1) - first / (first - second)).max() < 1 / 256
    assert 0 < stored <= 0.16 * raw


def test_a_record_cut_short_or_with_any_byte_changed_is_refused():
    records = TileCodec(WILDS)
    data = records.encode(generate(WILDS, KEY))
    assert len(data) > 2000
    for at in range(len(data)):
        for damaged in (data[:at], data + data[: at + 1], data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]):
            with pytest.raises(FormatError):
                records.decode(KEY, damaged)


def test_a_record_serves_only_its_own_recipe_source_and_key():
    data = TileCodec(WILDS, "a").encode(generate(WILDS, KEY))
    others = [(TileCodec(replace(WILDS, seed=9), "a"), KEY), (TileCodec(WILDS, "b"), KEY)]
    for records, key in (*others, (TileCodec(WILDS, "a"), KEY._replace(level=1)), (TileCodec(WILDS, "a"), KEY.parent)):
        assert records.name(key) != TileCodec(WILDS, "a").name(KEY)
        with pytest.raises(FormatError):
            records.decode(key, data)


@pytest.mark.parametrize(
    ("vertices", "body"),
    [(2**32 - 1, b""), (5, 20_000_000), (5, 100), (5, b"\0" * 4493 + b"\1" * 35), (3, b"\x80" + b"\0" * 4513)],
    ids=["too many vertices", "expands too far", "too short", "vertices without edges", "no normals"],
)
def test_a_record_that_lies_under_a_good_digest_is_refused_within_a_bounded_size(vertices, body):
    records, header, body = TileCodec(WILDS), struct.pack("<3sBI", b"WFT", 1, vertices), bytes(body)
    body = zlib.compress(body, 1, wbits=-15)
    data = header + hashlib.sha256(records.name(KEY).encode() + b"\0" + header + body).digest()[:16] + body
    tracemalloc.start()
    try:
        with pytest.raises(FormatError) as refusal:
            records.decode(KEY, data)
        assert tracemalloc.get_traced_memory()[1] < MAX_RECORD_BYTES
    finally:
        tracemalloc.stop()
    assert "damaged" not in str(refusal.value)
