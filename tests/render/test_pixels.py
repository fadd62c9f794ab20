"""What the real renderer draws. Pictures are 64 pixels square, and show x and y from -4 to 4 m."""

import numpy as np
import pytest

from wayfare.shared.content.material import Alpha, TextureUse, Wrap
from wayfare.shared.content.model import Clip
from wayfare.shared.presentation.messages import NO_MODEL
from wayfare.shared.settings import Environment

from .pictures import BLUE, CLEAR, FROM_ABOVE, GREEN, RED, hue, in_shadow, pixel, red_span
from .scenes import at, card, cube, looks, model, poses, scenery, texture, tile


@pytest.fixture
def red_card(screen):
    return screen.add(model(card(color=(1, 0, 0, 1))))


def test_a_texture_is_upright_and_wraps_as_its_material_says(screen):
    textures = {"a" * 64: texture([[RED, GREEN], [BLUE, BLUE]])}
    uses = [
        TextureUse("a" * 64, wrap, nearest=True, transform=(2, 0, 0, 0, 1, 0)) for wrap in (Wrap.REPEAT, Wrap.CLAMP)
    ]
    cards = [card(color_map=use) for use in uses]
    both = screen.add(model(*cards, nodes=[at(x=-2, scale=2), at(x=2, scale=2)]), textures)
    screen.send(cells={0: scenery(both, [at()])})
    picture = screen.picture()
    assert [hue(picture, x - 3.5, 1) for x in range(8)] == ["red", "green"] * 2 + ["red"] + ["green"] * 3
    assert hue(picture, -2, -1) == "blue"


def test_emitted_light_reaches_the_screen_in_srgb(screen):
    screen.send(environment=Environment(sun_intensity=0, ambient=0))
    screen.send(cells={0: scenery(screen.add(model(card(emissive=(0.5, 0.2, 0.0)))), [at()])})
    assert pixel(screen.picture(), 0, 0) == pytest.approx((188, 124, 0), abs=1)


def test_vertex_colours_and_tints_colour_what_may_be_tinted(screen):
    painted = card()
    painted.mesh.colors = np.array([BLUE] * 4, "u1")
    pair = screen.add(model(card(), card(tinted=False), nodes=[at(x=-2), at()]))
    screen.send(cells={0: scenery([pair, screen.add(model(painted))], [at(y=2), at(x=2)], [GREEN, (255,) * 4])})
    screen.send(poses=poses({0: at(y=-2)}), looks=looks({0: pair}, RED))
    picture = screen.picture()
    assert [hue(picture, *place) for place in ((-2, 2), (0, 2), (-2, -2), (2, 0))] == ["green", "grey", "red", "blue"]


def test_mirror_images_are_right_side_out_and_lit_alike(screen):
    mirror = (-1, 1, 1)
    plain, on_mirrored_node = (screen.add(model(card(color=(1, 0, 0, 1)), nodes=[at(scale=s)])) for s in (1, mirror))
    transforms = [at(-3), at(-1, scale=mirror), at(1), at(3, scale=mirror), at(y=3, scale=(1, 1, -1))]
    screen.send(cells={0: scenery([plain, plain, on_mirrored_node, on_mirrored_node, plain], transforms)})
    picture = screen.picture()
    assert red_span(picture) == (-4, 4)
    assert np.ptp([pixel(picture, x, 0)[0] for x in (-3, -1, 1, 3)]) <= 3
    assert hue(picture, 0, 3) == "grey"  # Mirrored front to back, it faces away.


def test_only_a_double_sided_face_shows_its_back_and_that_is_lit_as_a_front(screen, red_card):
    double = screen.add(model(card(color=(1, 0, 0, 1), double_sided=True)))
    screen.send(cells={0: scenery([red_card, double, double], [at(-3, yaw=np.pi), at(-1, yaw=np.pi), at(1)])})
    picture = screen.picture()
    assert red_span(picture) == (-2, 2)
    assert pixel(picture, -1, 0) == pytest.approx(pixel(picture, 1, 0), abs=3)


def test_a_sheared_face_is_lit_as_one_that_was_turned_the_same_way(screen, red_card):
    sheared = [[1, 0, 0, -2], [0, 1, 0, 0], [0, 1, 3, 0]]
    turned = [[1, 0, 0, 2], [0, 0.707, -0.707, 0], [0, 0.707, 0.707, 0]]
    screen.send(cells={0: scenery(red_card, [sheared, turned, at(y=3, z=-2)])})
    picture = screen.picture()
    assert pixel(picture, -2, 0) == pytest.approx(pixel(picture, 2, 0), abs=3)
    assert pixel(picture, -2, 0)[0] < pixel(picture, 0, 2.4)[0] - 40


def test_things_out_of_sight_and_hidden_entities_cast_shadows_and_lit_ground_has_no_acne(screen):
    floor, red_tile = screen.add(model(tile())), screen.add(model(tile(color=(1, 0, 0, 1))))
    # The light falls 3 m for every 4 m that it travels toward -z, so both shadows are centred on z = -2.
    screen.send(cells={0: scenery([floor, red_tile], [at(scale=10), at(-2, 30, 38)])})
    screen.send(poses=poses({5: at(2, 3, 2)}), looks=looks({5: red_tile}))
    assert red_span(screen.picture(**FROM_ABOVE)) is not None
    picture = screen.picture(hidden_row=5, **FROM_ABOVE)
    assert red_span(picture) is None
    assert [in_shadow(picture, x, 2) for x in (-2, 0, 2)] == [True, False, True]
    assert np.abs(np.diff(picture[32:], axis=1)).max() <= 2


def test_the_holes_of_a_cutout_let_sight_and_sun_through(screen):
    use = TextureUse("b" * 64, nearest=True)
    leaf = screen.add(model(tile(color_map=use, alpha=Alpha.MASK)), {use.id: texture([[RED, CLEAR]] * 2)})
    screen.send(cells={0: scenery([screen.add(model(tile())), leaf], [at(scale=10), at(0, 3, 1.5)])})
    picture = screen.picture(**FROM_ABOVE)
    assert [hue(picture, x, -2.4) for x in (-0.8, 0.8)] == ["red", "grey"]
    assert [in_shadow(picture, x, 2.5) for x in (-0.5, 0.5)] == [True, False]


def test_the_faces_of_one_colour_differ_in_full_shade(screen):
    screen.send(environment=Environment(sun_intensity=0))
    screen.send(cells={0: scenery(screen.add(model(cube(color=(0.6, 0.6, 0.6, 1)))), [at(scale=2)])})
    for x, z in ((1, 1), (-1, 1), (1, -1), (-1, -1)):
        picture = screen.picture(eye=(6.0 * x, 6.0, 6.0 * z), forward=(-x, -1.0, -z))
        faces = sorted(pixel(picture, *place).mean() for place in ((0, 1.5), (-1, -0.7), (1, -0.7)))
        assert faces[0] > 60
        assert np.diff(faces).min() >= 4


def test_the_sun_is_a_disc_and_fog_hides_what_is_far(screen, red_card):
    screen.send(environment=Environment(sun_direction=(0.0, -1.0, 1.0), fog_distance=100))
    screen.send(cells={0: scenery(red_card, [at(-2), at(30, z=-112, scale=15)])})
    assert red_span(screen.picture()) == (-3, -1)
    sky = screen.picture(forward=(0.0, 1.0, -1.0))
    assert pixel(sky, 0, 0).min() > 240 > pixel(sky, 1, 0).min()


def test_an_entity_blends_between_its_last_two_poses_and_then_rests(screen, red_card):
    screen.send(poses=poses({0: at(3)}), looks=looks({0: red_card}))
    assert red_span(screen.picture(blend=0.0)) == (2, 4)  # It has just appeared.
    screen.send(poses=poses({0: at(-2)}))  # Never drawn.
    screen.send(poses=poses({0: at(-98)}), origin=(100.0, 0.0, 0.0))
    assert [red_span(screen.picture(blend=blend)) for blend in (-0.25, 0.5, 1.25)] == [(-4, -2), (-1, 1), (2, 4)]
    screen.send()
    assert red_span(screen.picture(blend=0.0)) == (1, 3)
    screen.send(poses=poses({0: at(-2)}), cuts=np.array([0], "u4"))
    assert red_span(screen.picture(blend=0.0)) == (-3, -1)


def test_an_entity_keeps_its_size_as_it_turns(screen, red_card):
    screen.send(poses=poses({0: at(yaw=-1.2)}), looks=looks({0: red_card}))
    screen.send(poses=poses({0: at(yaw=1.2)}))
    assert red_span(screen.picture(blend=0.5)) == (-1, 1)


def test_an_entity_spins_and_bobs_with_no_further_message_also_after_a_day(screen, red_card):
    screen.send(poses=poses({0: at(0, -2)}), looks=looks({0: red_card}, sways=(1 / 7.2, 0, 0, 0)))
    assert [red_span(screen.picture(time=time)) for time in (0.0, 86_400.0, 3.6)] == [(-1, 1), (-1, 1), None]
    left, right = red_span(screen.picture(time=1.2))  # By a sixth of a turn, which brings its left edge nearer.
    assert -left >= right and right - left < 1.3
    screen.send(looks=looks({0: red_card}, sways=(0, 0, 4, 0.75)))
    heights = [[hue(screen.picture(time=time), 0, y) for y in (-2, 2)] for time in (0.0, 1.2)]
    assert heights == [["red", "grey"], ["grey", "red"]]


def test_a_clip_loops_far_from_the_rest_pose_and_fades_into_the_next(screen):
    sweep = Clip("sweep", 2.0, np.array([[at(98)], [at(100)], [at(102)]], "f4"))
    hold = Clip("hold", 1.0, np.array([[at(102)]] * 2, "f4"))
    limb = screen.add(model(card(color=(1, 0, 0, 1)), clips=(sweep, hold)))
    screen.send(10.0, poses=poses({0: at(-100)}), looks=looks({0: limb}, clips=0, clip_starts=10.0))
    assert [red_span(screen.picture(time)) for time in (10.0, 11.5, 86_410.5)] == [(-3, -1), (0, 2), (-2, 0)]
    screen.send(12.0, looks=looks({0: limb}, clips=1, clip_starts=12.0))
    start, middle, end = (red_span(screen.picture(time))[0] for time in (12.0, 12.09, 12.5))
    assert -3 == start < middle < end == 1


def test_a_scene_looks_the_same_far_from_the_origin(screen, red_card):
    def picture_at(far):
        screen.send(cells={0: scenery(red_card, [at(far + 0.0013, far, far, 0.004)])})
        screen.send(origin=(far, far, far), poses=poses({0: at(-0.0093, scale=0.003)}), looks=looks({0: red_card}))
        return screen.picture(eye=(far + 0.0004, far, far + 0.03), near=0.001)

    near = picture_at(0.0)
    assert red_span(near) is not None
    assert np.abs(picture_at(90_000.0) - near).max() <= 1


def test_cells_and_entities_come_and_go_and_a_baseline_forgets_them_all(screen, red_card):
    screen.send(cells={1: scenery(red_card, [at(-3)]), 2: scenery(red_card, [at(-1)])})
    screen.send(poses=poses({0: at(1), 65_535: at(3)}), looks=looks({0: red_card, 65_535: red_card}))
    assert red_span(screen.picture()) == (-4, 4)
    screen.send(cells={1: None}, looks=looks({65_535: NO_MODEL}))
    assert red_span(screen.picture()) == (-2, 2)
    screen.send(baseline=True, poses=poses({7: at(3)}), looks=looks({7: red_card}))
    assert red_span(screen.picture()) == (2, 4)


def test_a_refused_message_changes_nothing(screen, red_card):
    screen.send(poses=poses({0: at()}), looks=looks({0: red_card}))
    assert "row 65,536" in screen.send(baseline=True, poses=poses({0: at(2), 65_536: at()}))
    assert "model 999" in screen.send(baseline=True, poses=poses({0: at(2)}), looks=looks({0: 999}))
    crowd = screen.add(model(*[card()] * 2100))
    assert "2,100,001 parts" in screen.send(cells={0: scenery(crowd, [at()] * 1000)})
    assert red_span(screen.picture()) == (-1, 1)
