"""Skins, morphs, stepped clips and lights, as the real renderer draws them."""

import numpy as np
import pytest
from msgspec.structs import replace

from wayfare.player.render.parts import pack_model
from wayfare.shared.content.mesh import Morphs
from wayfare.shared.content.model import Clip, Light, Skin

from .conftest import STUDIO
from .pictures import BLUE, FROM_ABOVE, GREEN, RED, hue, in_shadow, pixel, red_span
from .scenes import at, card, looks, model, poses, scenery, tile

NIGHT = replace(STUDIO, sun_intensity=0, ambient=0)


def stretchy(geometry, *clips):
    """Its left edge follows a joint that rests at x = -1, and its right edge one at x = 1. Its own node is far off."""
    geometry.mesh.joints = np.array([(0, 0, 0, 0), (0, 1, 0, 0), (1, 1, 0, 0), (0, 0, 0, 0)], "u2")
    geometry.mesh.weights = np.array([(255, 0, 0, 0), (0, 255, 0, 0), (100, 100, 0, 0), (255, 0, 0, 0)], "u1")
    skin = Skin(np.array([1, 2], "u4"), np.array([at(1), at(-1)], "f4"))
    return model(geometry, nodes=[at(y=50), at(-1), at(1)], skins=(skin,), node_skins={0: 0}, clips=clips)


def edges(name, *frames):
    return Clip(name, 2.0, np.array([[at(y=50), at(left), at(right)] for left, right in frames], "f4"))


def test_a_skin_follows_its_joints_at_rest_in_a_clip_and_through_a_cross_fade(screen):
    number = screen.add(stretchy(card(), edges("reach", (-1, 1), (-1, 3)), edges("lean", (-3, 1), (-3, 1))))
    screen.send(cells={0: scenery(number, [at(2, 3)], GREEN)})
    screen.send(
        poses=poses({0: at(), 1: at(y=-3, scale=(-1, 1, 1))}), looks=looks({0: number, 1: number}, [RED, BLUE], 0)
    )
    picture = screen.picture(1.0)
    assert red_span(picture) == (-1, 2)
    assert [hue(picture, *place) for place in ((2, 3), (3.5, 3), (-1.5, -3))] == ["green", "grey", "blue"]
    screen.send(1.0, looks=looks({0: number}, RED, clips=1))
    assert [red_span(screen.picture(time))[0] for time in (1.0, 1.09, 1.5)] == [-1, -2, -3]


def test_a_held_clip_plays_once_beside_a_looping_one_and_fades_when_played_again(screen):
    number = screen.add(stretchy(card(), edges("reach", (-1, 1), (-1, 3))))
    both = looks({0: number, 1: number}, [RED, BLUE], clips=0, clip_starts=1.0)
    screen.send(poses=poses({0: at(), 1: at(y=-3)}), looks=replace(both, clip_holds=np.array([1, 0], "u1")))
    assert [red_span(screen.picture(time))[1] for time in (0.5, 2.0, 3.0, 1000.0)] == [1, 2, 3, 3]
    assert [hue(screen.picture(time), 2.3, -3) for time in (2.9, 3.1)] == ["blue", "grey"]
    screen.send(9.0, looks=replace(looks({0: number}, RED, 0, clip_starts=9.0), clip_holds=np.ones(1, "u1")))
    assert [red_span(screen.picture(time))[1] for time in (9.0, 9.09, 9.25)] == [3, 2, 1.25]


def test_a_skinned_limb_far_outside_the_rest_pose_is_drawn_and_casts_its_shadow(screen):
    number = screen.add(stretchy(tile(), edges("fling", (499, 501), (499, 501))))
    screen.send(cells={0: scenery(screen.add(model(tile())), [at(scale=10)])})
    screen.send(poses=poses({0: at(-500, 3, 1.5)}), looks=looks({0: number}, RED, clips=0))
    picture = screen.picture(**FROM_ABOVE)
    assert hue(picture, 0, -2.4) == "red"
    assert in_shadow(picture, 0, 2.5)


def test_morphs_take_their_rest_weights_and_their_clips_even_far_out_of_bounds(screen):
    geometry, shifts = card(), np.zeros((14, 4, 3), "f4")
    shifts[0, :, 0], shifts[13, 1:3, 0] = 100, 2  # The first moves it all, and the last its right edge.
    geometry.mesh.morphs = Morphs(shifts)
    rest, weights = np.zeros(14, "f4"), np.zeros((2, 14), "f4")
    rest[13], weights[:, 0], weights[1, 13] = 0.5, 1, 1
    swell = Clip("swell", 2.0, np.array([[at()]] * 2, "f4"), weights={0: weights})
    number = screen.add(model(geometry, weights={0: rest}, clips=(swell,)))
    screen.send(cells={0: scenery(number, [at()], RED)})
    assert red_span(screen.picture()) == (-1, 2)
    screen.send(baseline=True, poses=poses({0: at(-100)}), looks=looks({0: number}, RED, clips=0))
    assert [red_span(screen.picture(time)) for time in (0.0, 1.5)] == [(-1, 1), (-1, 2.5)]


def test_a_stepped_node_waits_and_then_jumps(screen):
    frames, holds = np.array([[at(-2)], [at()], [at(2)]], "f4"), np.array([[1], [0], [0]], "u1")
    number = screen.add(model(card(), clips=(Clip("tick", 2.0, frames, holds),)))
    screen.send(poses=poses({0: at()}), looks=looks({0: number}, RED, clips=0))
    assert [red_span(screen.picture(time))[0] for time in (0.1, 0.9, 1.0, 1.5)] == [-3, -3, -1, 0]


def test_a_stepped_node_of_no_size_keeps_its_flag_on_a_gpu_that_flushes_subnormals():
    frames, holds = np.array([[at(scale=0)], [at()]], "f4"), np.array([[1], [0]], "u1")
    first = pack_model(model(card(), clips=(Clip("appear", 1.0, frames, holds),)), 0).matrices[1, 0, 0]
    assert first.view("u4") & 1
    assert np.finfo("f4").smallest_normal <= first < 1e-30


def test_a_lamp_is_as_bright_as_the_sun_at_one_metre_and_ends_at_its_range(screen):
    wall = screen.add(model(card(color=(0.5, 0.5, 0.5, 1))))
    screen.send(environment=replace(NIGHT, sun_color=(1, 1, 1), sun_direction=(0, 0, -1), sun_intensity=1))
    screen.send(cells={0: scenery(wall, [at(scale=4)])})
    sunlit = pixel(screen.picture(), 0, 0)
    far, near = (screen.add(model(nodes=[at(z=1)], lights=(Light(0, (1, 1, 1), 1, reach),))) for reach in (50, 2))
    screen.send(environment=NIGHT, cells={1: scenery(far, [at()])})
    picture = screen.picture()
    assert pixel(picture, 0, 0) == pytest.approx(sunlit, abs=5)
    assert pixel(picture, 0, 0)[0] > pixel(picture, 1, 0)[0] > pixel(picture, 1.9, 0)[0] > 2
    screen.send(cells={1: scenery(near, [at(scale=(-1, 1, 1))])})
    picture = screen.picture()
    assert pixel(picture, 0, 0)[0] > 60 > 1 >= pixel(picture, 1.9, 0)[0]


def test_a_spot_lights_its_cone_and_moves_with_its_entity(screen):
    torch = screen.add(model(nodes=[at(z=2)], lights=(Light(0, (1, 0, 0), 20, 30, (25, 26.6)),)))
    screen.send(environment=NIGHT, cells={0: scenery(screen.add(model(card())), [at(scale=4)])})
    screen.send(poses=poses({0: at(2)}), looks=looks({0: torch}))
    assert red_span(screen.picture()) == (1, 3)


def test_each_of_hundreds_of_lamps_lights_its_own_patch_among_thousands_out_of_sight(screen):
    red, blue = (screen.add(model(nodes=[at(z=0.15)], lights=(Light(0, c, 0.2, 0.3),))) for c in ((1, 0, 0), (0, 0, 1)))
    grid = [(i, j) for i in range(16) for j in range(16)]
    lamps = scenery([blue if (i + j) % 2 else red for i, j in grid], [at(i / 2 - 3.75, j / 2 - 3.75) for i, j in grid])
    wall = scenery(screen.add(model(card())), [at(scale=4)])
    screen.send(environment=NIGHT, cells={0: wall, 1: scenery(red, [at(z=20)] * 3000), 2: lamps})
    picture = screen.picture()
    assert all(hue(picture, i / 2 - 3.75, j / 2 - 3.75) == ("red", "blue")[(i + j) % 2] for i, j in grid)
