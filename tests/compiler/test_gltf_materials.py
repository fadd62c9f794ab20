"""Colours, textures and their mip chains."""

import io
import math

import numpy as np
import pytest
from PIL import Image

from wayfare.server.compiler.color import to_linear, to_srgb
from wayfare.server.compiler.textures import make_texture
from wayfare.shared.content.model import MAX_TEXTURE_SIDE, Texture, Wrap
from wayfare.shared.content.units import unseal

from .gltf_files import UVS, GltfFile, encode_image

ORANGE = np.full((4, 4, 3), (240, 120, 20))


def look(file, folder, material, **attributes):
    """The geometry of a triangle with this material, and its texture."""
    asset = file.show(attributes={"TEXCOORD_0": UVS} | attributes, material=material).load(folder)
    geometry = asset.model.geometries[0]
    use = geometry.material.texture
    return geometry, use and unseal(*asset.textures[use.digest], Texture)


def test_a_mesh_with_no_material_is_light_and_not_metal(tmp_path):
    material = GltfFile().show().load(tmp_path).model.geometries[0].material
    assert material.metallic == 0
    assert min(material.color) > 0.3


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_each_image_format_becomes_a_texture(tmp_path, kind):
    file = GltfFile()
    texture = {"extensions": {"EXT_texture_webp": {"source": 0}}} if kind == "WEBP" else None
    _, texture = look(file, tmp_path, file.textured(encode_image(ORANGE, kind, quality=100), texture=texture))
    assert np.abs(texture.levels[0] - np.array([240, 120, 20, 255])).max() <= 3


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    file, png = GltfFile(), io.BytesIO()
    Image.fromarray(np.full((2, 2), 100 * 257, "u2")).save(png, "PNG")
    assert look(file, tmp_path, file.textured(png.getvalue()))[1].levels[0][0, 0].tolist() == [100, 100, 100, 255]


def test_a_glb_can_take_its_texture_from_a_file_beside_it(tmp_path):
    (tmp_path / "Textures").mkdir()
    (tmp_path / "Textures" / "colormap.png").write_bytes(encode_image(ORANGE))
    file = GltfFile()
    assert look(file, tmp_path, file.textured("Textures/colormap.png"))[1].levels[0][0, 0, 0] == 240


def test_the_sampler_is_kept(tmp_path):
    file = GltfFile()
    sampler = file.add("samplers", wrapS=33071, wrapT=33648, magFilter=9728)
    geometry, _ = look(file, tmp_path, file.textured(encode_image(ORANGE), texture={"source": 0, "sampler": sampler}))
    use = geometry.material.texture
    assert (use.wrap_u, use.wrap_v, use.nearest) == (Wrap.CLAMP, Wrap.MIRROR, True)


def test_a_texture_transform_is_baked_into_the_coordinates_that_it_names(tmp_path):
    file = GltfFile()
    transform = {"offset": [0, 1], "rotation": math.pi / 2, "scale": [0.5, 0.25], "texCoord": 1}
    material = file.textured(encode_image(ORANGE), info={"extensions": {"KHR_texture_transform": transform}})
    geometry, _ = look(file, tmp_path, material, TEXCOORD_0=UVS * 9, TEXCOORD_1=UVS)
    assert np.allclose(geometry.uvs, [[0, 1], [0, 0.5], [0.25, 1]], atol=1e-6)


@pytest.mark.parametrize(("mode", "cutoff", "alpha"), [("OPAQUE", 0, 255), ("MASK", 0.7, 40), ("BLEND", 0.25, 40)])
def test_alpha_counts_only_where_the_material_says_so(tmp_path, mode, cutoff, alpha):
    file = GltfFile()
    material = file.textured(encode_image(np.full((2, 2, 4), 40)), alphaMode=mode, alphaCutoff=0.7)
    geometry, texture = look(file, tmp_path, material)
    assert (geometry.material.alpha_cutoff, texture.levels[0][0, 0, 3]) == (cutoff, alpha)


def test_linear_vertex_colours_are_stored_as_srgb(tmp_path):
    asset = GltfFile().show(attributes={"COLOR_0": np.array([[1, 0.5, 0]] * 3, "f4")}).load(tmp_path)
    assert asset.model.geometries[0].colors[0].tolist() == [255, 188, 0, 255]


def test_a_factor_whose_map_is_not_read_does_not_make_everything_glow_or_metal(tmp_path):
    file = GltfFile()
    pbr = {"metallicRoughnessTexture": {"index": 0}}
    material = file.add("materials", pbrMetallicRoughness=pbr, emissiveFactor=[1, 1, 1], emissiveTexture={"index": 0})
    material = look(file, tmp_path, material)[0].material
    assert (material.metallic, material.emissive) == (0, (0, 0, 0))


def test_every_byte_survives_the_trip_through_linear_light():
    assert to_srgb(to_linear(np.arange(256))).tolist() == list(range(256))


def test_black_and_white_average_to_half_the_light_and_not_half_the_number():
    checks = np.array([[[0, 0, 0, 255], [255] * 4], [[255] * 4, [0, 0, 0, 255]]], "u1")
    assert make_texture(checks).levels[1].tolist() == [[[188, 188, 188, 255]]]


def test_what_is_cut_away_lends_no_colour_to_a_smaller_level():
    red, green, _, alpha = make_texture(np.array([[[0, 255, 0, 255], [255, 0, 0, 0]]], "u1")).levels[1][0, 0]
    assert red < 8
    assert green == 255
    assert alpha in (127, 128)


def test_a_large_image_is_shrunk_to_the_limit_and_keeps_its_proportions():
    levels = make_texture(np.zeros((10, 2 * MAX_TEXTURE_SIDE, 4), "u1")).levels
    assert (levels[0].shape, levels[-1].shape) == ((5, MAX_TEXTURE_SIDE, 4), (1, 1, 4))
