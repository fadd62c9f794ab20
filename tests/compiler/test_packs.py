"""A release is few files, and what a player downloads depends on where they are and on what has changed."""

from cProfile import Profile
from functools import cache
from pstats import Stats

import numpy as np
import pytest
from msgspec.structs import replace

from wayfare.server.compiler import Collider, Doorway, Layout, Object, World, compile_description
from wayfare.server.compiler.context import BuildContext
from wayfare.server.compiler.output import packs
from wayfare.server.releases.references import references
from wayfare.shared.content.packs import MAX_PACK_BYTES
from wayfare.shared.content.place import Spawn
from wayfare.shared.content.texture import Encoding
from wayfare.shared.content.units import digest_of

from .gltf_files import encode_image, hill_file
from .releases import Opened, block

FLOOR = block((60, 1, 60), (0, -1, 0))
SPAWNS = (Spawn((0, 0, -5)),)


@cache
def picture(seed):
    return encode_image(np.random.default_rng(seed).integers(0, 256, (16, 1, 3)).repeat(8, axis=0).repeat(4, axis=1))


def write_hill(folder, number, seed=None, squares=32, image=None):
    """By default it has detail levels, and a texture of its own with mips in each encoding."""
    seed = number if seed is None else seed
    (folder / f"{number}.glb").write_bytes(hill_file(squares, picture(image or seed), seed=seed).glb())


def place(numbers, *to):
    hills = (Object(model=f"{n}.glb", position=(n % 25 * 2, 0, n // 25 * 2), collider=Collider.BOX) for n in numbers)
    portals = tuple(Doorway(to=name, position=(-10 - 4 * index, 0, 0)) for index, name in enumerate(to))
    return Layout(objects=(FLOOR, *hills), spawns=SPAWNS, portals=portals)


def compiled(folder, **places):
    return compile_description(World(places=places), source=folder / "world.toml")


def wanted_in(release, name):
    """Every reference that a player in this place may follow."""
    manifest = replace(release.manifest, start=name, places={name: release.manifest.places[name]})
    return list(references(manifest, lambda each: release.units[each.unit.digest]))


def first_play(release, name):
    return {each.unit: each for each in wanted_in(release, name) if not each.is_refinement}.values()


def file_of(reference):
    return reference.spot[0].digest if reference.spot else reference.unit.digest


def new_bytes(before, after):
    return sum(len(data) for digest, data in after.units.items() if digest not in before.units)


def size_of(release, name):
    (ref,) = (each.ref for each in release.listings if each.name == name)
    return sum(need.unit.size for need in packs.needs_of(name, ref))


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    for number in range(500):
        write_hill(folder, number)
    return folder


@pytest.fixture(scope="module")
def crowded(kit):
    return compiled(kit, main=place(range(500)))


def test_five_hundred_models_are_few_files_which_hold_every_unit_once(crowded):
    assert len(crowded.units) > 3500
    assert len(crowded.files) < 200
    assert all(digest_of(data) == digest for digest, data in crowded.files.items())
    assert sum(map(len, crowded.files.values())) == sum(map(len, crowded.units.values()))
    for each in wanted_in(crowded, "main"):
        offset = each.spot[1] if each.spot else 0
        assert crowded.files[file_of(each)][offset : offset + each.unit.size] == crowded.units[each.unit.digest]


def test_dividing_a_place_into_cells_keeps_every_collider_and_its_id(crowded):
    cells = Opened(crowded).cells
    positions = {
        int(id): tuple(transform[:, 3])
        for cell in cells
        for id, transform in zip(cell.colliders.ids, cell.colliders.transforms, strict=True)
    }
    assert len(cells) > 8
    assert positions == {id: item.position for id, item in enumerate(place(range(500)).objects, 1)}


def test_changing_one_model_of_five_hundred_costs_little_more_than_that_model(kit, crowded):
    write_hill(kit, 123, seed=9000)
    changed = compiled(kit, main=place(range(500)))
    write_hill(kit, 123)
    assert new_bytes(crowded, changed) < 2 * size_of(changed, "123.glb")
    assert len(changed.files.keys() - crowded.files.keys()) <= 8
    assert compiled(kit, main=place(range(500))).files == crowded.files


def test_changing_a_model_leaves_alone_the_cells_that_share_its_texture(tmp_path):
    for number in range(100):
        write_hill(tmp_path, number, squares=2, image=1 + number % 3)
    before = Opened(compiled(tmp_path, main=place(range(100))))
    write_hill(tmp_path, 0, seed=500, squares=3)
    after = Opened(compiled(tmp_path, main=place(range(100))))
    assert len(before.cells) == 8
    assert len(set(after.place.cells) - set(before.place.cells)) == 1


def test_a_host_that_sends_whole_packs_sends_nothing_that_first_play_does_not_need(kit):
    random = np.random.default_rng(1)
    places = {f"p{n}": place([*range(40 * n, 40 * n + 40), *random.integers(0, 500, 30).tolist()]) for n in range(12)}
    release = compiled(kit, **places)
    assert len(release.files) < 750
    for name in places:
        wanted = first_play(release, name)
        sent = sum(len(release.files[digest]) for digest in set(map(file_of, wanted)))
        assert sent == sum(each.unit.size for each in wanted)


def test_a_pack_holds_one_encoding_with_its_coarser_mips_first(kit):
    (kit / "big.glb").write_bytes(hill_file(2, encode_image(np.arange(512 * 16 * 3).reshape(512, 16, 3) % 251)).glb())
    layout = place(range(5))
    release = compiled(kit, main=replace(layout, objects=(*layout.objects, Object(model="big.glb"))))
    spots = {each.unit: each.spot for each in wanted_in(release, "main")}
    textures = [texture for model in Opened(release).cells[0].models for texture in model.textures]
    packs = set()
    for encoding in Encoding:
        mips = sorted((each for texture in textures for each in texture.mips(encoding)), key=lambda m: spots[m.unit][1])
        assert [each.side for each in mips] == [128] * 6 + [256, 512]
        packs |= {(spots[each.unit][0].digest, encoding) for each in mips}
    assert len(packs) == len(dict(packs)) == len(Encoding)


def test_packs_are_bounded_and_a_large_unit_is_a_file_of_its_own():
    sizes = [packs.MAX_PACKED_UNIT_BYTES + 1] + [packs.MAX_PACKED_UNIT_BYTES] * 10
    units = {digest_of(data): data for number, size in enumerate(sizes) for data in [bytes([number]) * size]}
    hold = packs.Packer(units)
    hold.pack_cells({"main": [packs.UnitRef(digest, len(data), 1) for digest, data in units.items()]})
    assert sorted(map(len, hold.files().values())) == [sizes[0], 2 * sizes[1], MAX_PACK_BYTES, MAX_PACK_BYTES]


def chain(count):
    """Places in a row, each with two models of its own and one that all share."""
    names = [f"place-{number}" for number in range(count)]
    return {
        name: place([2 * n, 2 * n + 1, 499], *names[max(n - 1, 0) : n], *names[n + 1 : n + 2])
        for n, name in enumerate(names)
    }


def test_two_hundred_places_are_few_files_and_first_play_hardly_grows(kit):
    def cost(release):
        return len(release.units[release.digest]) + sum(each.unit.size for each in first_play(release, "place-0"))

    two, many = compiled(kit, **chain(2)), compiled(kit, **chain(200))
    assert cost(many) <= 1.1 * cost(two) + 200 * 200
    assert len(many.files) < 750


def test_ten_times_the_places_are_ten_times_the_work(kit, monkeypatch):
    # A profile sees one thread, and which jobs the others would take is chance.
    monkeypatch.setattr(BuildContext, "map", lambda _, job, items: list(map(job, items)))

    def calls(count):
        world = chain(count)
        compiled(kit, **world)
        with Profile() as profile:
            compiled(kit, **world)
        return Stats(profile).total_calls

    assert calls(200) < 11 * calls(20)
