"""Maps, blending, glass, exposure and bloom, as the real renderer draws them."""

import itertools

import numpy as np
import pytest
from msgspec.structs import replace

from wayfare.player.render.draws import MAX_SORTED
from wayfare.shared.content.material import Alpha, TextureUse
from wayfare.shared.content.mesh import Quantized
from wayfare.shared.settings import Environment

from .conftest import PLAIN, STUDIO
from .pictures import BLUE, FROM_ABOVE, GREEN, RED, hue, in_shadow, pixel, red_span
from .scenes import WHITE, at, card, model, scenery, texture, tile

BLACK = (0, 0, 0, 255)
DARK = Environment(sun_intensity=0, ambient=0, zenith=(0, 0, 0), horizon=(0, 0, 0), ground=(0, 0, 0))
_serials = itertools.count()


def halves(screen, left, right, srgb=False, **use):
    """Sends a texture of two colours."""
    key = f"{next(_serials):064x}"
    screen.send(textures={key: texture([[left, right]] * 2, srgb)})
    return TextureUse(key, nearest=True, **use)


def show(screen, *geometries, transforms=None, **view):
    numbers = [screen.add(model(geometry)) for geometry in geometries]
    screen.send(cells={0: scenery(numbers, transforms or [at(scale=2)])})
    return screen.picture(**view)


def test_a_map_of_metal_and_roughness_shades_as_the_same_factors_do(screen):
    gold = (1, 0.6, 0.2, 1)
    use = halves(screen, (0, 128, 255, 255), (0, 255, 0, 255))
    mapped = show(screen, card(color=gold, metallic=1, metallic_roughness_map=use))
    metal, matte = show(screen, card(color=gold, metallic=1, roughness=0.5)), show(screen, card(color=gold))
    assert pixel(mapped, -1, 0) == pytest.approx(pixel(metal, -1, 0), abs=2)
    assert pixel(mapped, 1, 0) == pytest.approx(pixel(matte, 1, 0), abs=2)
    assert np.abs(pixel(metal, -1, 0) - pixel(matte, -1, 0)).max() > 10


def test_a_smooth_metal_mirrors_the_sky_and_the_ground(screen):
    screen.send(environment=replace(DARK, zenith=(0, 0, 1), horizon=(0, 0, 1), ground=(1, 0, 0), ambient=1))
    picture = show(screen, card(metallic=1, roughness=0))
    assert (hue(picture, 0, 1.5), hue(picture, 0, -1.5)) == ("blue", "red")


@pytest.mark.parametrize("tangents", [False, True])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_normal_map_tilts_toward_the_right_and_the_top_of_its_image(screen, tangents, mirror):
    geometry = card(color=(0.5, 0.5, 0.5, 1), normal_map=halves(screen, (218, 128, 218, 255), (128, 218, 218, 255)))
    if tangents:
        geometry.mesh.tangents = np.array([(127, 0, 0, 127)] * 4, "i1")

    def lit_from(x, y):
        screen.send(environment=replace(DARK, sun_intensity=3, sun_direction=(-x, -y, -0.6)))
        picture = show(screen, geometry, transforms=[at(scale=(2 * mirror, 2, 2))])
        return np.array([pixel(picture, x * mirror, 0)[0] for x in (-1, 1)])

    assert (lit_from(mirror, 0) - lit_from(-mirror, 0) > 60).tolist() == [True, False]
    assert (lit_from(0, 1) - lit_from(0, -1) > 60).tolist() == [False, True]


def test_an_occlusion_map_on_the_second_uv_set_darkens_the_shade(screen):
    screen.send(environment=replace(STUDIO, sun_intensity=0))
    geometry = card(occlusion_map=halves(screen, BLACK, WHITE, uv_set=1))
    geometry.mesh.second_uvs = Quantized.of(1 - geometry.mesh.uvs.decode())
    picture = show(screen, geometry)
    assert pixel(picture, 1, 0).max() < 5 < 100 < pixel(picture, -1, 0).min()


def test_an_emissive_map_is_srgb_and_its_strength_and_the_exposure_multiply_it(screen):
    use = halves(screen, (64, 0, 0, 255), BLACK, srgb=True)
    screen.send(environment=DARK)
    picture = show(screen, card(emissive=(1, 1, 1), emissive_map=use))
    assert [pixel(picture, x, 0)[0] for x in (-1, 1)] == pytest.approx([64, 0], abs=1)
    screen.send(environment=replace(DARK, exposure=2))
    picture = show(screen, card(emissive=(1, 1, 1), emissive_strength=2, emissive_map=use))
    assert pixel(picture, -1, 0)[0] == pytest.approx(125, abs=1)


def test_a_places_ambient_colour_tints_the_shade(screen):
    screen.send(environment=replace(STUDIO, sun_intensity=0, ambient_color=(0, 1, 0)))
    picture = show(screen, card())
    assert (hue(picture, 0, 0), hue(picture, 3, 3)) == ("green", "grey")


def test_what_is_unlit_keeps_its_colour_in_the_dark_as_lines_and_points_do(screen):
    screen.send(environment=DARK)
    wire, dots = card(color=(0, 0, 1, 1)), card(color=(0, 1, 0, 1))
    wire.mesh.indices, dots.mesh.indices = np.array([[0, 2]], "u2"), np.arange(4, dtype="u4")[:, None]
    picture = show(
        screen, card(color=(0.5, 0.2, 0, 1), unlit=True), wire, dots, transforms=[at(-2), at(), at(2.55, 0.05)]
    )
    assert pixel(picture, -2, 0) == pytest.approx((188, 124, 0), abs=1)
    assert np.count_nonzero(picture[:, :, 2] > 200) == pytest.approx(16, abs=1)
    assert np.count_nonzero(picture[:, :, 1] > 200) == 4


def test_blended_parts_cover_each_other_from_far_to_near_whatever_their_materials(screen):
    screen.send(environment=DARK)
    veil = {"alpha": Alpha.BLEND, "unlit": True, "double_sided": True}
    tintable, green = (screen.add(model(card(color=color, **veil))) for color in ((0.5,) * 4, (0, 0.5, 0, 0.5)))
    screen.send(cells={0: scenery([tintable, green, tintable], [at(z=1), at(), at(z=-1)], [RED, GREEN, BLUE])})
    assert pixel(screen.picture(), 0, 0) == pytest.approx((94, 47, 23), abs=2)
    from_behind = screen.picture(eye=(0.0, 0.0, -8.0), forward=(0.0, 0.0, 1.0))
    assert pixel(from_behind, 0, 0) == pytest.approx((23, 47, 94), abs=2)


def test_the_nearest_of_hundreds_of_blended_parts_is_on_top_and_mirror_images_show(screen):
    veil = screen.add(model(card(color=(1, 1, 1, 0.9), alpha=Alpha.BLEND, unlit=True)))
    depths = np.random.default_rng(1).permutation(300)
    stack = [at(z=-depth / 100, scale=0.2) for depth in depths]
    others = [at(3, scale=(-1, 1, 1)), at(-3, yaw=np.pi)]
    screen.send(cells={0: scenery(veil, stack + others, [BLUE if depth else RED for depth in depths] + [GREEN] * 2)})
    picture = screen.picture()
    assert [hue(picture, x, 0) for x in (0, 3, -3)] == ["red", "green", "grey"]


def test_blended_parts_past_the_most_that_are_sorted_are_still_drawn(screen):
    veil = screen.add(model(card(color=(1, 0, 0, 0.9), alpha=Alpha.BLEND, unlit=True)))
    screen.send(cells={0: scenery(veil, [at(-3), *[at(scale=0.2)] * (MAX_SORTED + 500), at(3)])})
    assert red_span(screen.picture()) == (-4, 4)


def test_glass_colours_what_is_behind_it_and_lets_the_sun_through(screen):
    panes = tile(color=(1, 0.1, 0.1, 1), transmission=1, roughness=0.1), tile(transmission=1, roughness=0.1)
    places = [at(scale=10), at(-1.2, 3, 1.5), at(1.2, 3, 1.5)]
    picture = show(screen, tile(color=(0.1, 0.1, 0.5, 1)), *panes, transforms=places, **FROM_ABOVE)
    assert pixel(picture, 2, -2.4) == pytest.approx(pixel(picture, 2, 0), abs=20)
    assert pixel(picture, -2, -2.4)[2] < pixel(picture, -2, 0)[2] / 2
    assert not any(in_shadow(picture, x, 2.5) for x in (-1.2, 1.2))


def test_frosted_glass_hides_more_of_what_is_behind_and_glows_with_its_light(screen):
    screen.send(environment=replace(DARK, sun_intensity=8, sun_direction=(0, 2, 1)))
    panes = (card(transmission=1, roughness=roughness) for roughness in (0, 0.8))
    places = [at(y=-2, z=-0.1, scale=(4, 1, 1)), at(-2, scale=(1, 3, 1)), at(2, scale=(1, 3, 1))]
    picture = show(screen, card(color=(0, 0, 1, 1), unlit=True), *panes, transforms=places)
    assert pixel(picture, -2, 2).max() < 10 < 80 < pixel(picture, 2, 2).min()
    assert pixel(picture, -2, -2)[2] > pixel(picture, 2, -2)[2] + 60


def test_a_transmission_map_leaves_a_frame_that_hides_what_is_behind(screen):
    window = card(color=(1, 1, 1, 1), transmission=1, roughness=0, transmission_map=halves(screen, BLACK, WHITE))
    picture = show(screen, card(color=(1, 0, 0, 1)), window, transforms=[at(scale=2), at(z=0.1, scale=2)])
    assert red_span(picture) == (0, 2)


def test_only_what_is_brighter_than_white_blooms(screen):
    screen.reset(PLAIN._replace(bloom=True))

    def beside(strength, **environment):
        screen.send(environment=replace(DARK, **environment))
        picture = show(screen, card(emissive=(1, 0, 0), emissive_strength=strength), transforms=[at()])
        return pixel(picture, 0, 0)[0], pixel(picture, 1.5, 0)[0]

    assert beside(0.5) == pytest.approx((188, 0), abs=1)
    assert beside(10)[1] > 40 > 1 >= beside(10, bloom=0)[1]
