"""Mip chains are filtered by what their texels mean, and travel in each encoding."""

import astc_encoder as astc
import numpy as np
import pytest
from PIL import Image

from wayfare.server.compiler import compile_world
from wayfare.server.compiler.textures.color import to_linear, to_srgb
from wayfare.server.compiler.textures.mips import make_mips
from wayfare.server.compiler.textures.pictures import Picture, Role
from wayfare.shared.content.texture import MAX_TEXTURE_SIDE, Encoding, Mips, TexelFormat, Texture

from .gltf_files import encode_image, hill_file
from .releases import YARD, Opened, open_alone, write_world

CHECKS = np.array([[[0, 0, 0, 255], [255] * 4], [[255] * 4, [0, 0, 0, 255]]], "u1")


def mips(pixels, *arguments):
    return make_mips(Picture.of(np.asarray(pixels, "u1"), *arguments))


def waves(height, width):
    y, x = np.mgrid[:height, :width]
    return np.dstack([128 + 100 * np.sin(x / 9), 128 + 100 * np.cos(y / 7), (x + y) / 4]).astype("u1")


def decode(unit):
    """The first level's red, green and blue."""
    size, data = (unit.width, unit.height), unit.levels[0].tobytes()
    if unit.format is TexelFormat.BC7:
        data = Image.frombytes("RGBA", size, data, "bcn", 7).tobytes()
    elif unit.format is TexelFormat.ASTC:
        context = astc.ASTCContext(astc.ASTCConfig(astc.ASTCProfile.LDR_SRGB, 4, 4))
        data = context.decompress(data, astc.ASTCImage(astc.ASTCType.U8, *size), astc.ASTCSwizzle()).data
    return np.frombuffer(data, "u1").reshape(unit.height, unit.width, 4)[..., :3]


def test_every_byte_survives_the_trip_through_linear_light():
    assert to_srgb(to_linear(np.arange(256))).tolist() == list(range(256))


@pytest.mark.parametrize(("role", "grey"), [(Role.COLOR, 188), (Role.TRANSLUCENT, 188), (Role.DATA, 128)])
def test_colours_average_as_light_and_data_as_numbers(role, grey):
    assert mips(CHECKS, role)[1].tolist() == [[[grey, grey, grey, 255]]]


def test_what_is_cut_away_lends_no_colour_to_a_smaller_level():
    red, green, _, alpha = mips([[[0, 255, 0, 255], [255, 0, 0, 0]]], Role.TRANSLUCENT)[1][0, 0]
    assert red < 8
    assert green == 255
    assert alpha in (127, 128)


def test_normals_that_lean_apart_average_to_one_of_full_length():
    x, y, z, _ = mips([[[218, 128, 218, 255], [37, 128, 218, 255]]], Role.NORMAL)[1][0, 0]
    assert (x, y, z) == pytest.approx((127.5, 128, 255), abs=1)


def test_sparse_foliage_does_not_thin_out_with_distance():
    leaves = np.full((256, 256, 4), 255)
    leaves[..., 3] *= np.random.default_rng(0).random((256, 256)) < 0.25
    coverage = [np.mean(level[..., 3] >= 0.5 * 255) for level in mips(leaves, Role.TRANSLUCENT, 0.5)[:6]]
    assert coverage == pytest.approx([0.25] * 6, abs=0.07)


@pytest.mark.parametrize(
    ("shape", "top"), [((16, 8192), (8, MAX_TEXTURE_SIDE)), ((300, 500), (256, 512)), ((1, 3), (1, 4))]
)
def test_sides_become_the_nearest_powers_of_two_within_the_limit(shape, top):
    levels = mips(np.full((*shape, 4), 77))
    assert (levels[0].shape[:2], levels[-1].tolist()) == (top, [[[77, 77, 77, 255]]])


def test_a_palette_that_is_drawn_without_smoothing_gains_no_colour_by_being_resized():
    palette = np.array([[[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]]], "u1")
    (row,) = make_mips(Picture("palette", lambda: palette, is_blocky=True))[0]
    assert np.array_equal(row[(np.array([1, 3, 5]) * len(row)) // 6], palette[0])
    assert len(np.unique(row, axis=0)) == 3


def test_each_encoding_shows_the_image_and_the_compressed_ones_take_under_a_third_of_the_memory(tmp_path):
    image = waves(256, 512)
    opened = open_alone(tmp_path, hill_file(1, encode_image(image)))
    (ref,) = opened.cells[0].models[0].textures
    assert opened.load(ref.preview, Texture).levels[0].shape == (32, 64, 4)
    memory = {}
    for encoding in Encoding:
        units = [opened.load(each.unit, Mips) for each in ref.mips(encoding)]
        assert [(unit.format.encoding, unit.side, len(unit.levels)) for unit in units] == [
            (encoding, 128, 8),
            (encoding, 256, 1),
            (encoding, 512, 1),
        ]
        error = np.abs(decode(units[-1]).astype(int) - image).mean()
        assert error == 0 if encoding is Encoding.RGBA else error < 3
        memory[encoding] = sum(each.gpu_bytes for each in ref.mips(encoding))
    assert max(memory[Encoding.BC], memory[Encoding.ASTC]) <= memory[Encoding.RGBA] / 3


def test_a_strip_too_thin_for_blocks_travels_plain(tmp_path):
    (ref,) = open_alone(tmp_path, hill_file(1, encode_image(waves(2, 256)))).cells[0].models[0].textures
    assert [variant.encoding for variant in ref.variants] == [Encoding.RGBA]


def test_models_share_an_image_whether_they_embed_it_or_name_it(tmp_path):
    (tmp_path / "atlas.png").write_bytes(image := encode_image(waves(128, 128)))
    text = YARD + "".join(f'[[places.yard.objects]]\nmodel = "{name}.glb"\n' for name in "ab")
    opened = Opened(compile_world(write_world(tmp_path, text, a=hill_file(1, image), b=hill_file(2, "atlas.png"))))
    _, one, other = opened.cells[0].models
    assert one.unit != other.unit
    assert one.textures == other.textures != ()
