"""A world moves a model's parts, attaches things to them and lights its places, with no file edited."""

import numpy as np
import pytest

from wayfare.server.compiler import Lamp, Object, compile_world, describe
from wayfare.server.compiler.meshes.shapes import box
from wayfare.server.compiler.models.asset import rigid_asset
from wayfare.server.errors import UserError
from wayfare.shared.settings import Environment

from .gltf_files import GltfFile, encode_image, hill_file, puppet, skinned
from .releases import YARD, Opened, block, build, corners_of, write_world

PUPPET = YARD + '[[places.yard.objects]]\nmodel = "puppet.glb"\nclip = "Turn"\n'


def opened(folder, text, **models):
    return Opened(compile_world(write_world(folder, text, puppet=puppet("Turn"), **models)))


def path_of(model, name):
    """Where a node is at rest, and at the end of the quarter turn."""
    node = model.names.index(name)
    return np.array([model.rest[node, :, 3], model.animations[0].bake().frames[-1, node, :, 3]])


def test_a_moved_part_stays_moved_on_its_parent_while_a_clip_plays(tmp_path):
    model = opened(tmp_path, PUPPET + "move.hat = { position = [2, 0, 0], scale = 3 }").model()
    assert np.allclose(path_of(model, "hat"), [[2, 1, 0], [0, 1, -2]], atol=1e-5)
    assert corners_of(model)[:, :, 1].max() == 4


def test_an_attachment_follows_its_bone_and_brings_its_texture_light_and_collision(tmp_path):
    torch = hill_file(1, encode_image(np.zeros((2, 2, 3)))).lamp({"name": "flame"})
    world = opened(
        tmp_path, PUPPET + 'attach = [{ to = "hand", model = "torch.glb", position = [0, 0, 1] }]', torch=torch
    )
    model = world.model()
    assert np.allclose(path_of(model, "hill"), [[1, 0, 1], [1, 0, -1]], atol=1e-5)
    assert [model.names[light.node] for light in model.lights] == ["flame"]
    assert len(world.cells[0].models[1].textures) == 1
    assert len(world.solid_corners()) == 12 + 2 + 2


def test_a_hidden_part_can_be_replaced_by_an_attachment(tmp_path):
    text = PUPPET + 'hide = ["hat"]\nattach = [{ to = "hat", model = "crown.glb" }]'
    model = opened(tmp_path, text, crown=hill_file(1)).model()
    assert [model.names[node] for node in model.parts[:, 0]] == ["body", "hill"]


def test_an_avatar_is_as_tall_as_its_body_whatever_it_holds_and_takes_colours_where_the_world_says(tmp_path):
    text = f"""movement.height = 4
        [avatar]
        model = "puppet.glb"
        color = "#00ffff"
        tint = ["hat"]
        attach = [{{ to = "hand", model = "pike.glb", scale = 10 }}]
        {YARD}"""
    avatar = opened(tmp_path, text, pike=GltfFile().show()).avatar
    assert corners_of(avatar)[:, :, 1].max(axis=1).tolist() == [2, 4, 20]
    assert [surface.material.tinted for surface in avatar.surfaces] == [False, True, False]
    assert {surface.material.color[0] for surface in avatar.surfaces} == {0}


def test_a_place_has_points_and_spots_that_are_neither_solid_nor_counted_in_its_bounds(tmp_path):
    text = f"""[[places.yard.lights]]
        position = [0, 30, 0]
        color = "#ff0000"
        [[places.yard.lights]]
        cone = 40
        direction = [3, -4, 0]
        range = 9
        {YARD}"""
    world = opened(tmp_path, text)
    model, report = world.model(), describe(world.release)
    point, spot = model.lights
    assert (point.color, point.cone, model.rest[point.node, :, 3].tolist()) == ((1, 0, 0), None, [0, 30, 0])
    assert (spot.cone[1], spot.range) == (40, 9)
    assert -model.rest[spot.node, :, 2] == pytest.approx([0.6, -0.8, 0], abs=1e-6)
    assert (report.bounds[1][1], report.collision_triangles, report.places[0].lights) == (0, 12, 2)


def test_objects_that_carry_the_same_light_share_a_model():
    torches = [block((0.1, 1, 0.1), (x, 0, 0), lights=(Lamp(position=(0, 1, 0)),)) for x in range(3)]
    release = build(block((20, 1, 20), (0, -1, 0)), *torches)
    assert len(Opened(release).cells[0].models) == 2
    assert describe(release).places[0].lights == 3


def hall(has_roof, **layout):
    walls = [box(20, 5, 0.2).at(z=z) for z in (-10, 10)] + [box(0.2, 5, 20).at(x=x) for x in (-10, 10)]
    slabs = [box(20, 0.2, 20).at(y=y) for y in ((-0.2, 5) if has_roof else (-0.2,))]
    assets = {"hall": rigid_asset("hall", *(shape.geometry() for shape in walls + slabs))}
    return Opened(build(Object(model="hall"), assets=assets, **layout)).place.environment


def test_an_interior_gets_more_light_by_itself_unless_it_has_lamps_or_settings_of_its_own():
    assert hall(has_roof=False) == Environment()
    unlit, lit = hall(has_roof=True), hall(has_roof=True, lights=(Lamp(),))
    assert unlit.exposure * unlit.ambient > 1 > lit.ambient
    assert hall(has_roof=True, environment=Environment(exposure=2)) == Environment(exposure=2)


def test_what_a_world_sets_wins_even_where_it_is_the_default(tmp_path):
    walls = [("[20, 1, 20]", "[0, 4, 0]"), *(("[1, 4, 20]", f"[{x}, 0, 0]") for x in (-10, 10))]
    walls += [("[20, 4, 1]", f"[0, 0, {z}]") for z in (-10, 10)]
    text = YARD + "".join(f'[[places.yard.objects]]\nshape = "box"\nsize = {s}\nposition = {p}\n' for s, p in walls)
    text += '[[places.yard.objects]]\nmodel = "sun.glb"\n[places.yard.environment]\n'
    sun = GltfFile().show().lamp({"rotation": [-(0.5**0.5), 0, 0, 0.5**0.5]}, type="directional", color=[1, 0, 0])
    fitted = opened(tmp_path, text + "bloom = 2", sun=sun).place.environment
    assert (fitted.ambient, fitted.sun_color, fitted.bloom) == (1.5, (1, 0, 0), 2)
    assert opened(tmp_path, text + "ambient = 1\nsun_color = [1, 0.93, 0.8]").place.environment == Environment()


def test_a_hidden_directional_light_leaves_the_sun_to_the_next_strongest(tmp_path):
    file, down = GltfFile().show(), [-(0.5**0.5), 0, 0, 0.5**0.5]
    file.lamp({"name": "moon", "rotation": down}, type="directional", color=[0, 0, 1], intensity=1)
    file.lamp({"name": "noon", "rotation": down}, type="directional", color=[1, 0, 0], intensity=3)
    text = YARD + '[[places.yard.objects]]\nmodel = "sky.glb"\nhide = '
    hidden = ("[]", '["noon"]', '["?oon"]')
    colors = [opened(tmp_path, text + each, sky=file).place.environment.sun_color for each in hidden]
    assert colors == [(1, 0, 0), (0, 0, 1), Environment().sun_color]


def test_attachments_go_on_the_body_and_not_on_each_other(tmp_path):
    model = opened(tmp_path, PUPPET + "attach = [" + '{ to = "hand", model = "puppet.glb" },' * 3 + "]").model()
    assert model.names.count("body") == 1 + 3


def test_a_skinned_mesh_is_moved_by_its_joints_and_not_by_its_node(tmp_path):
    text = YARD + '[[places.yard.objects]]\nmodel = "statue.glb"\n'
    with pytest.raises(UserError, match=r"'skin' is a skinned mesh.*Move a joint instead: bone0, bone1"):
        opened(tmp_path, text + "swing.skin = 90", statue=skinned(2))
    assert np.allclose(corners_of(opened(tmp_path, text + "move.bone0.position = [0, 5, 0]").model())[0, 0], [0, 5, 0])


def test_a_part_swings_under_a_parent_that_has_no_size_until_a_clip_plays(tmp_path):
    file = puppet().animate(0, "scale", [0, 1], [[0, 0, 0], [2, 2, 2]], name="Turn")
    file.json["nodes"][0]["scale"] = [0, 0, 0]
    model = Opened(compile_world(write_world(tmp_path, PUPPET + "swing.hat = 90", puppet=file))).model()
    halfway = model.animations[0].bake().frames[15, model.names.index("hat")]
    assert np.allclose(halfway, [[0, 0, 1, 0], [0, 1, 0, 1], [-1, 0, 0, 0]], atol=1e-5)


def test_an_avatars_light_is_placed_in_metres_from_its_feet(tmp_path):
    text = 'avatar = { model = "puppet.glb", yaw = 90, lights = [{ position = [0, 2, 1] }] }\n' + YARD
    avatar = opened(tmp_path, text).avatar
    assert avatar.rest[avatar.lights[0].node, :, 3].tolist() == [0, 2, 1]
