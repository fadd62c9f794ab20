"""A big place is cut into cells that hold all of it, under an index that does not grow with it."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from wayfare.server.compiler import (
    Bundle,
    Doorway,
    Layout,
    Scatter,
    Streaming,
    World,
    compile_description,
    compile_world,
    describe,
)
from wayfare.server.compiler.meshes.geometry import boxes_of
from wayfare.server.compiler.places import budgets
from wayfare.server.compiler.report.measures import open_model
from wayfare.server.compiler.report.text import format_report
from wayfare.server.compiler.streaming import regions
from wayfare.server.compiler.textures.color import parse_hex
from wayfare.server.errors import UserError
from wayfare.server.releases.references import references
from wayfare.shared.content.regions import PackedCell, Skyline
from wayfare.shared.records import FormatError, pack, unpack

from .big_worlds import ROCK, TUFT, Cut, big_layout, big_release
from .releases import YARD, Opened, assert_safe, block, build, corners_of, write_world

SCATTER = '[[places.yard.scatter]]\nobjects = [{ shape = "box" }]\n'
AREA = "area = [[0, 0], [10, 10]]\n"
STREAMING = "[places.yard.streaming]\n"


def compiled(layout):
    return compile_description(World(places={"main": layout}))


@pytest.fixture(scope="module")
def plain():
    return Cut(big_release(1000))


def test_every_instance_is_in_one_cell_whose_reference_tells_the_truth(plain):
    assert sum(ref.instances for ref in plain.refs) == 62_500
    ids = np.concatenate([cell.colliders.ids for cell in plain.cells])
    assert len(set(ids.tolist())) == len(ids) == 1 + 1250 + 5625 + 6250
    for ref, cell in zip(plain.refs, plain.streamed, strict=True):
        boxes = boxes_of(np.array([each.bounds for each in cell.models])[cell.scenery.models], cell.scenery.transforms)
        assert (boxes >= ref.bounds[0]).all() and (boxes <= ref.bounds[1]).all()
        assert ref.solid == bool(len(cell.colliders.ids))
        assert ref.memory == ref.unit.size + ref.unit.expanded  # Other cells have its models and meshes too.
    assert sum(ref.unit.size for ref in plain.refs) < 16 * 62_500


def test_small_things_are_wanted_nearer_than_houses_and_the_ground_is_always_there(plain):
    layers = plain.place.streaming.layers
    assert [(each.name, each.load_radius) for each in layers] == [("large", 160), ("small", 80), ("tiny", 40)]
    counts = [sum(ref.instances for ref in plain.refs if ref.layer == number) for number in range(3)]
    assert counts == [1250 + 5625, 5625 + 6250, 43_750]
    [core] = plain.cells[: len(plain.place.cells)]
    assert core.colliders.transforms[:, 0, 0].tolist() == [1000]


def test_first_play_and_the_number_of_files_hardly_grow_with_the_place():
    small, large = big_release(1000, 6000), big_release(3000, 6000)
    assert describe(large).first_play_bytes <= 1.25 * describe(small).first_play_bytes
    assert large.manifest.places["main"].size < 3000
    assert len(large.units) > 2000 and len(large.files) < 120


def test_a_player_finds_every_unit_where_its_reference_says(plain):
    release, found = plain.release, {plain.release.digest}
    for each in references(release.manifest, lambda each: release.units[each.unit.digest]):
        name, offset = (each.spot[0].digest, each.spot[1]) if each.spot else (each.unit.digest, 0)
        assert release.files[name][offset : offset + each.unit.size] == release.units[each.unit.digest]
        found.add(each.unit.digest)
    assert found == set(release.units)


def test_a_new_object_rebuilds_one_region_and_changes_a_few_units(plain, monkeypatch):
    packed, original = [], regions._packed
    monkeypatch.setattr(regions, "_packed", lambda *given: packed.append(given) or original(*given))
    release = compiled(big_layout(1000, objects=[block((9, 30, 9), (300, 0, 300))]))
    assert len(packed) == 4 * 4 * 3
    # The cell, two stand-ins, the region, the skyline, the place and the manifest.
    assert len(set(release.units) - set(plain.release.units)) == 7


def test_stand_ins_keep_the_skyline_and_its_colours_in_one_draw():
    tower = block((6, 90, 6), (300, 0, 300), color="#c02080")
    cut = Cut(compiled(big_layout(1000, objects=[tower])))
    near = [ref.stand_in for ref in cut.refs if ref.stand_in]
    far = cut.load(cut.place.streaming.skyline, Skyline).stand_ins
    assert (len(near), len(far)) == (64, 4)
    for stand_ins in (near, far):
        tallest = max(stand_ins, key=lambda each: each.model.bounds[1][1])
        [surface] = open_model(cut.release, tallest.model).surfaces
        top = surface.positions[:, 1].argmax()
        assert np.abs(surface.positions[top] + tallest.position - (300, 90, 300)) == pytest.approx((3, 0, 3), abs=0.02)
        assert surface.colors[top, :3].tolist() == parse_hex("#c02080").tolist()


def test_a_floor_of_small_tiles_is_still_seen_from_afar():
    spots = np.mgrid[1:128:2, 1:128:2].reshape(2, -1).T
    tiles = Scatter(objects=(block((2, 0.2, 2), color="#336699"),), positions=spots)
    cut = Cut(compiled(Layout(scatter=(tiles,), streaming=Streaming())))
    [ref] = cut.refs
    model = open_model(cut.release, ref.stand_in.model)
    assert len(corners_of(model)) < 2000
    assert np.array(ref.stand_in.model.bounds) == pytest.approx(np.array([(0, 0, 0), (128, 0.2, 128)]), abs=0.01)
    assert (model.surfaces[0].colors[:, :3] == parse_hex("#336699")).all()


def test_spawns_and_arrivals_are_found_on_ground_that_streams():
    slabs = Scatter(
        objects=(block((50, 1, 50), (0, -1, 0)),), positions=np.mgrid[0:2000:50, 0:2000:50].reshape(2, -1).T
    )
    rocks = Scatter(objects=ROCK, area=((0, 0), (1900, 1900)), count=20_000)
    wide = Layout(scatter=(slabs, rocks), portals=(Doorway(to="yard", position=(1940, 0, 1940)),))
    yard = Layout(objects=(block((20, 1, 20), (0, -1, 0)),), portals=(Doorway(to="wide"),))
    release = compile_description(World(places={"wide": wide, "yard": yard}))
    cut = Cut(release)
    cut.cells = [cell for ref, cell in zip(cut.refs, cut.streamed, strict=True) if cut.is_near(ref, cut.feet[0], 90)]
    assert_safe(cut)
    assert not release.warnings and math.dist(cut.feet[0], (950, 0, 950)) < 100
    assert math.dist(Opened(release, "yard").place.portals[0].arrival.position, (1940, 0, 1940)) < 3


def test_the_budgets_count_only_what_can_be_loaded_at_once(monkeypatch):
    monkeypatch.setitem(budgets.BUDGETS, "draws", (20_000, *budgets.BUDGETS["draws"][1:]))
    compiled(big_layout(1000))
    with pytest.raises(UserError, match="62,501 draws"):
        compiled(big_layout(1000, streaming=Streaming(load_radius=4000)))


def test_a_thick_lawn_gets_smaller_cells_and_so_fits_the_budgets(monkeypatch):
    monkeypatch.setitem(budgets.BUDGETS, "draws", (40_000, *budgets.BUDGETS["draws"][1:]))
    lawn = Scatter(objects=TUFT, area=((0, 0), (255, 255)), count=60_000)
    cut = Cut(build(block((800, 1, 800), (0, -1, 0)), scatter=(lawn,), streaming=Streaming()))
    assert len(cut.refs) == 16 and max(ref.instances for ref in cut.refs) < 4096
    assert max(ref.bounds[1][0] - ref.bounds[0][0] for ref in cut.refs) <= 66


def test_layers_pins_and_bundles_are_kept_as_written(tmp_path):
    box = '[[places.yard.objects]]\nshape = "box"\n'
    text = f"""{YARD}pinned = true
{box}position = [5, 0, 5]\nlayer = "signs"
{box}position = [200, 0, 0]\nsize = [4, 9, 4]\nbundle = "keep"
{STREAMING}cell_size = 32\nload_radius = 100\nunload_radius = 150\nmemory_mb = 20\ncells_per_tick = 1
layers.signs = {{ load_radius = 300 }}\nbundles.keep = {{ radius = 0 }}"""
    cut = Cut(compile_world(write_world(tmp_path, text)))
    streaming, (sign, keep) = cut.place.streaming, cut.streamed
    assert (streaming.memory_budget, streaming.pacing.cells_per_tick, streaming.detail_radius) == (20_000_000, 1, 450)
    assert cut.cells[0].colliders.transforms[:, 0, 0].tolist() == [20]
    assert streaming.layers[cut.refs[0].layer].unload_radius == 450 and len(sign.models) == 1
    assert not keep.models and keep.colliders.transforms[:, 0, 3].tolist() == [200]
    bundle = streaming.bundles["keep"]
    drawn = cut.load(bundle.cell.unit, PackedCell).expand()
    assert (bundle.radius, len(drawn.colliders.ids), drawn.scenery.positions.tolist()) == (0, 0, [[200, 0, 0]])
    assert np.add(bundle.cell.stand_in.model.bounds[1], bundle.cell.stand_in.position).tolist() == [202, 9, 2]
    assert "yard: bundle keep  asked for" in format_report(describe(cut.release))


def test_an_edit_finds_a_streamed_object_by_its_collider():
    release = build(block((9, 1, 9)), block((1, 1, 1), (200, 0, 0)), streaming=Streaming())
    object_map = release.source_map.places["main"]
    keys = [object_map.each[object_map.rows[int(cell.colliders.ids[0])]].key[-1] for cell in Cut(release).streamed]
    assert keys == [1, 2]


def test_a_small_scatter_is_ordinary_scenery_within_its_area(tmp_path):
    text = f'{YARD}{SCATTER}{AREA}density = 2\nscale = [1, 2]\nheight = 3\ncolors = ["#ff0000", "#00ff00"]\n'
    opened = Opened(compile_world(write_world(tmp_path, text)))
    scenery = opened.cells[0].scenery
    assert opened.place.streaming is None and len(scenery.models) == 201
    assert scenery.positions[1:].min(axis=0) == pytest.approx((0, 3, 0), abs=0.5)
    assert scenery.positions[1:].max(axis=0) == pytest.approx((10, 3, 10), abs=0.5)
    assert (scenery.bases[1:, 1, 1].min(), scenery.bases[1:, 1, 1].max()) == (1, 2)
    assert np.unique(scenery.tints[1:, :2], axis=0).tolist() == [[0, 255], [255, 0]]
    assert compile_world(tmp_path).digest == opened.release.digest
    assert compile_world(write_world(tmp_path, text + "seed = 7")).digest != opened.release.digest


def test_a_generator_places_copies_from_arrays(tmp_path):
    (tmp_path / "posts.py").write_text(
        "import numpy as np\nfrom wayfare import Object, Scatter\n"
        "def build():\n"
        "    post = Object(shape='box', position=(0, 0, 1))\n"
        "    spots, tints = np.array([[0, 0, 0], [5, 1, 0]]), np.array([[1, 2, 3], [4, 5, 6]])\n"
        "    yield Scatter(objects=(post,), positions=spots, yaws=[0, 90], scales=np.array([1, 2]), tints=tints)\n"
    )
    opened = Opened(compile_world(write_world(tmp_path, '[places.yard]\ngenerate = "posts.py:build"\n' + YARD)))
    assert opened.cells[0].scenery.positions[1:].tolist() == [[0, 0, 1], [7, 1, 0]]
    assert opened.cells[0].scenery.tints[2].tolist() == [4, 5, 6, 255]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SCATTER + AREA, r":5: places.yard.scatter\[1\]: an area needs either a count or a density"),
        (SCATTER + "area = [[0, 0], [4000, 4000]]\ndensity = 60", "960,000,000 instances, and the limit is 8,000,000"),
        (SCATTER + "positions = [[1, 2], [3]]", r":7: .*positions: it is not an array of numbers"),
        (SCATTER + "positions = [[1, 2]]\nyaws = [1, 2]", r"yaws: it has the shape \[2\].*each of the 1 copies"),
        (SCATTER + "positions = [[1, nan]]", "positions: it holds a number that is not finite"),
        (SCATTER + "positions = [[1, 2]]\ntints = [[0.5, 0, 1]]", "tints: a tint is three whole numbers"),
        (SCATTER.replace(" }", ', name = "a" }') + AREA + "count = 1", "scattered objects are scenery"),
        (f'[[places.yard.scatter]]\nmodel = "oak.glb"\n{AREA}count = 1', r"scatter\[1\].*oak.glb"),
        ('layer = "smal"', r"objects\[1\].layer: there is no layer named 'smal'. Did you mean 'small'"),
        ('name = "a"\nbundle = "keep"', "bundle: an object that has a name .* is always loaded"),
        ('pinned = true\nlayer = "tiny"', "a pinned object is always loaded"),
        (STREAMING + "load_radius = 100\nunload_radius = 90", "unload_radius must be from 1.05 to 4 times"),
        (STREAMING + "detail_radius = 100", ":6: .*detail_radius: it is less than .*Make it at least 200"),
        (STREAMING + "bundles.keep.radius = 5", "bundles.keep: no object is in this bundle"),
        (
            SCATTER.replace(" }", ', collider = "none" }') + AREA + f"count = 30_000\n{STREAMING}memory_mb = 1",
            r"its cell at x = 5, z = 5 takes 1.\d MB, and its budget is 1 MB",
        ),
        (STREAMING + "cellsize = 5", "Did you mean 'cell_size'"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        compile_world(write_world(tmp_path, YARD + text))


def test_a_place_of_nothing_but_a_bundle_has_ground_to_stand_on():
    cut = Cut(build(block((20, 1, 20), bundle="all"), streaming=Streaming(bundles={"all": Bundle(radius=5)})))
    assert cut.feet[0][1] == pytest.approx(1, abs=0.01)


def test_a_damaged_cell_is_refused_or_still_expands(plain):
    cell = plain.load(plain.refs[0].unit, PackedCell)
    data = pack(replace(cell, looks=cell.looks[:, :4], matrices=cell.matrices[:, :, :4], tints=cell.tints[:, :4]))

    @settings(derandomize=True, deadline=None, max_examples=300)
    @given(st.integers(0, len(data) - 1), st.integers(1, 255))
    def damage(at, bits):
        try:
            damaged = unpack(data[:at] + bytes([data[at] ^ bits]) + data[at + 1 :], PackedCell)
        except FormatError:
            return
        assert len(damaged.expand().scenery.models) <= 4

    damage()
