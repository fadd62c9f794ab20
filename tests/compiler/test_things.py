"""Objects with names, kinds or behaviours become things for players, and blueprints for rooms."""

import numpy as np
import pytest

from wayfare.server.compiler import (
    Layout,
    Object,
    Reaction,
    World,
    compile_description,
    compile_world,
    describe,
)
from wayfare.server.compiler.places import things
from wayfare.server.compiler.report.measures import open_model
from wayfare.server.errors import UserError
from wayfare.shared.content.place import Cell, CollisionMesh
from wayfare.shared.rules import script

from .gltf_files import GltfFile, doorway, hill_file, puppet
from .releases import YARD, Opened, block, corners_of, write_world

COIN = '[kinds.coin]\nshape = "sphere"\ncolor = "#ffcc00"\nposition = [0, 1, 0]\npickup = "gold"\nspin = 90\n'


class Game(Opened):
    def __init__(self, release):
        super().__init__(release)
        self.script = release.script
        self.blueprints = release.script.things.get(release.manifest.start, ())
        self.things = {thing.id: thing for cell in self.cells for thing in cell.things}
        self.looks = {name: look for cell in self.cells for name, look in cell.looks.items()}

    def __getitem__(self, name):
        [found] = [each for each in self.blueprints if each.name == name]
        return found

    def look(self, owner):
        assert self.things[owner.thing.id] == owner.thing
        return self.looks[owner.thing.look]

    def clips(self, name):
        return [clip.name for clip in self.look(self[name]).model.clips]


def position(blueprint):
    return [row[3] for row in blueprint.thing.transform]


@pytest.fixture
def build(tmp_path):
    def build(*objects, top="", rules="", **models):
        (tmp_path / "rules.py").write_text(rules)
        text = top + YARD + "".join(f"[[places.yard.objects]]\n{each}\n" for each in objects)
        return Game(compile_world(write_world(tmp_path, text, **models)))

    return build


def test_a_named_object_is_a_solid_thing_and_the_rest_stays_scenery(build):
    game = build('name = "crate"\nshape = "box"\ntags = ["loot"]\ndata.gold = 3\nlabel = "Crate"\nposition = [2, 0, 0]')
    [cell], crate = game.cells, game["crate"]
    assert len(cell.scenery.models) == 1
    assert (crate.tags, crate.data, crate.thing.label, position(crate)) == (("loot",), {"gold": 3}, "Crate", [2, 0, 0])
    assert game.look(crate).mesh in cell.meshes
    assert crate.thing.id not in cell.colliders.ids
    assert (describe(game.release).triangles, describe(game.release).collision_triangles) == (24, 24)


def test_a_trigger_is_a_box_and_a_marker_a_point_and_neither_is_seen_or_solid(build):
    game = build('name = "goal"\ntrigger = true\nsize = [4, 2, 6]', 'name = "post"\nposition = [1, 2, 3]')
    goal, post = game.look(game["goal"]), game.look(game["post"])
    assert (goal.model, goal.mesh, post.model, post.mesh) == (None,) * 4
    assert (np.array(game["goal"].thing.transform)[:, :3] @ goal.bounds[1]).tolist() == [2, 2, 3]
    assert (position(game["post"]), np.ptp(post.bounds)) == ([1, 2, 3], 0)


def test_no_spawn_is_found_in_a_trigger_or_on_a_hidden_floor(build):
    game = build(
        "trigger = true\nsize = [10, 2, 20]\nposition = [5, 0, 0]",
        'shape = "box"\nsize = [60, 1, 60]\nposition = [0, 9, 0]\nhidden = true',
    )
    assert (game.feet[:, 0] < 0).all()
    assert (game.feet[:, 1] < 1).all()


def test_a_parent_becomes_a_thing_only_when_the_rules_name_it(build):
    objects = 'name = "table"\nshape = "box"', 'parent = "table"\nshape = "cone"'
    assert not build(*objects).blueprints
    assert [each.name for each in build(*objects, rules="TABLE = 'table'").blueprints] == ["table"]


def test_a_pickup_gives_its_item_and_goes(build):
    [coin] = (game := build('kind = "coin"\nrespawn_after = 5\non_touch.give = "luck"', top=COIN)).blueprints
    assert coin.on_touch == script.Reaction(give={"gold": 1, "luck": 1}, remove=True, respawn_after=5)
    assert coin.tags == ("coin", "gold")
    assert game.look(coin).mesh is None


def test_a_reaction_takes_a_name_a_list_or_a_table(build):
    keys = 'has = "key", take = { gold = 5 }, when = ["lit", "open"], set = { level = 2 }, otherwise = "No"'
    [shop] = build(f'shape = "box"\non_interact = {{ {keys} }}').blueprints
    condition = script.Condition({"key": 1}, {"lit": True, "open": True}, "No")
    assert shop.on_interact == script.Reaction(condition, take={"gold": 5}, set={"level": 2})
    assert shop.thing.prompt == "Use"


def test_an_object_has_its_kinds_keys_under_its_own(build):
    tiles = '[[places.yard.maps]]\nrows = "c c"\nlegend.c.kind = "coin"\n'
    game = build('kind = "coin"\nspin = 0\ntags = ["rare"]\nshape = "cone"\n' + tiles, top=COIN)
    rare, *plain = game.blueprints
    assert (rare.thing.spin, rare.tags, rare.thing.tint) == (0, ("coin", "rare", "gold"), (255, 204, 0, 255))
    assert rare.thing.look != "coin"
    assert [(each.thing.look, each.thing.spin, position(each)) for each in plain] == [
        ("coin", 90, [0, 1, 0]),
        ("coin", 90, [2, 1, 0]),
    ]
    assert (game.script.kinds["coin"].thing.id, position(game.script.kinds["coin"])) == (1, [0, 0, 0])


def test_a_kind_that_no_place_shows_costs_first_play_nothing(build):
    plain = describe(build().release)
    game = build(top='[kinds.hill]\nmodel = "hill.glb"\n', hill=hill_file(40))
    report, cell = describe(game.release), game.load(game.release.manifest.kinds["hill"].unit, Cell)
    assert report.first_play_bytes == plain.first_play_bytes
    assert report.download_bytes > plain.download_bytes + 10_000
    assert len(corners_of(open_model(game.release, cell.looks["hill"].model))) == 3200
    assert not cell.things
    assert {game.release.manifest.kinds["hill"].unit.digest, *(p.digest for p in cell.packs)} <= set(game.release.files)


def test_a_key_outlasts_edits_to_other_objects_and_a_named_ones_its_own_move(build):
    def keys(*objects):
        return [each.key for each in build(*objects, top=COIN).blueprints]

    coin, moved = 'kind = "coin"', 'kind = "coin"\nposition = [3, 1, 0]'
    first, second, named = keys(coin, coin, 'name = "flag"')
    assert first != second
    assert keys(moved, 'name = "flag"\nposition = [1, 1, 1]', coin, coin)[1:] == [named, first, second]


@pytest.mark.parametrize(
    ("keys", "rules"),
    [("", "def f(gate):\n    gate.swing('d*r', 90)"), ("on_interact.swing.door = 90", ""), ('parts = ["door"]', "")],
)
def test_a_part_that_swings_is_cut_out_with_its_collider(build, keys, rules):
    game = build(f'name = "gate"\nmodel = "doorway.glb"\n{keys}', rules=rules, doorway=doorway())
    [(name, door)] = game["gate"].parts.items()
    assert (name, door.pivot, door.thing.transform) == ("door", (1, 0, 0), game["gate"].thing.transform)
    for owner, triangles in ((game["gate"], 1), (door, 2)):
        assert len(corners_of(open_model(game.release, game.look(owner).model))) == triangles
        assert len(game.load(game.look(owner).mesh, CollisionMesh).triangles) == triangles
    assert game.look(game["gate"]).bounds[1][0] == 4  # It is reached for with its door.


@pytest.mark.parametrize(
    ("far", "axis"), [((1, 0.2, 1), (-1, 0, 0)), ((1, 0.2, -1), (1, 0, 0)), ((1, 2, 0.2), (0, 1, 0))]
)
def test_a_lid_lifts_about_its_edge_and_a_door_turns_about_the_vertical(build, far, axis):
    chest = GltfFile().show()
    chest.add("nodes", name="lid", mesh=chest.mesh(np.array([(-1, 0, 0), (1, 0, 0), far], "f4")))
    game = build('name = "chest"\nmodel = "chest.glb"\nparts = ["lid"]', chest=chest)
    assert game["chest"].parts["lid"].axis == axis


def test_only_the_clips_that_are_named_are_compiled(build):
    game = build(
        'name = "a"\nmodel = "puppet.glb"\nclips = ["Bow*"]\non_touch.play = "Nod"',
        top='[avatar]\nmodel = "puppet.glb"\n',
        rules="def f(player):\n    player.play('Wave')",
        puppet=puppet("Idle", "Wave", "Bow1", "Bow2", "Nod", "Sleep"),
    )
    assert game.clips("a") == ["Wave", "Bow1", "Bow2", "Nod"]
    assert [clip.name for clip in game.release.manifest.avatar.clips] == ["Idle", "Wave"]


def test_a_character_stands_at_its_own_height_and_otherwise_moves_as_players_do(build):
    game = build(
        'name = "imp"\nmodel = "puppet.glb"\ncharacter = true\nscale = 0.5\n'
        "rotation = [0, 90, 0]\nmovement.walk_speed = 1",
        'name = "friend"\ncharacter = true',
        top="[movement]\nheight = 3\nrun_speed = 9\n",
        puppet=puppet("Sleep", "Walk", "Idle"),
    )
    imp, look = game["imp"], game.look(game["imp"])
    assert (imp.movement.height, imp.movement.walk_speed, imp.movement.run_speed) == (1.5, 1, 9)
    assert [low_or_high[1] for low_or_high in look.bounds] == pytest.approx([0, 1.5])
    assert np.array(imp.thing.transform)[:, 2].tolist() == [1, 0, 0]
    assert (game.clips("imp")[look.stances.walk], look.mesh, imp.thing.character) == ("Walk", None, True)
    assert "run" in game.clips("friend")


def test_a_thing_may_move_without_being_solid(build):
    [ghost] = build('shape = "box"\ncollider = "none"\ntags = ["ghost"]\nmotion.move = [0, 2, 0]').blueprints
    assert ghost.thing.motion.move == (0, 2, 0)


def test_python_describes_the_same_game():
    kinds = {"pad": block((2, 1, 2), on_touch=Reaction(launch=(0, 9, 0)), color="#ff0000")}
    world = World(places={"a": Layout(objects=(block((9, 1, 9)), Object(kind="pad", bob=1)))}, kinds=kinds)
    game = Game(compile_description(world, sources={"rules.py": "x = 1"}))
    [pad] = game.blueprints
    assert (pad.on_touch.launch, pad.thing.bob, pad.thing.tint) == ((0, 9, 0), 1, (255, 0, 0, 255))
    assert game.script.sources == {"rules.py": "x = 1"}


def test_a_place_with_too_many_things_is_refused_once(build, monkeypatch):
    monkeypatch.setattr(things, "MAX_THINGS", 2)
    with pytest.raises(UserError, match=r"\A.*:9: .*over 2 things.*\Z"):
        build(*['tags = ["a"]'] * 5)
