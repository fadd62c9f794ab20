"""A file's materials, images and lights become the release's."""

import io
import math

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from wayfare.server.compiler import compile_world
from wayfare.server.compiler.textures.mips import make_mips
from wayfare.server.compiler.textures.pictures import Role
from wayfare.shared.content.material import Alpha, Wrap

from .gltf_files import TRIANGLE, UVS, GltfFile, encode_image, encode_ktx2
from .releases import YARD, open_alone, write_world

ORANGE = np.full((4, 4, 3), (240, 120, 20))


def look(file, folder, material, **attributes):
    """The surface of a triangle with this material, and the largest level of its first picture."""
    asset = file.show(attributes={"TEXCOORD_0": UVS} | attributes, material=material).load(folder)
    return asset.surfaces[0], make_mips(asset.pictures[0])[0] if asset.pictures else None


def test_a_mesh_with_no_material_is_light_and_not_metal(tmp_path):
    material = GltfFile().show().load(tmp_path).surfaces[0].material
    assert material.metallic == 0
    assert min(material.color) > 0.3


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_each_image_format_becomes_a_texture(tmp_path, kind):
    file = GltfFile()
    texture = {"extensions": {"EXT_texture_webp": {"source": 0}}} if kind == "WEBP" else None
    _, texture = look(file, tmp_path, file.textured(encode_image(ORANGE, kind, quality=100), texture=texture))
    assert np.abs(texture - np.array([240, 120, 20, 255])).max() <= 3


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    file, png = GltfFile(), io.BytesIO()
    Image.fromarray(np.full((2, 2), 100 * 257, "u2")).save(png, "PNG")
    assert look(file, tmp_path, file.textured(png.getvalue()))[1][0, 0].tolist() == [100, 100, 100, 255]


def test_a_glb_can_take_its_texture_from_a_file_beside_it(tmp_path):
    (tmp_path / "Textures").mkdir()
    (tmp_path / "Textures" / "colormap.png").write_bytes(encode_image(ORANGE))
    file = GltfFile()
    assert look(file, tmp_path, file.textured("Textures/colormap.png"))[1][0, 0, 0] == 240


def test_the_sampler_is_kept(tmp_path):
    file = GltfFile()
    sampler = file.add("samplers", wrapS=33071, wrapT=33648, magFilter=9728)
    surface, _ = look(file, tmp_path, file.textured(encode_image(ORANGE), texture={"source": 0, "sampler": sampler}))
    use = surface.material.color_map
    assert (use.wrap_u, use.wrap_v, use.nearest) == (Wrap.CLAMP, Wrap.MIRROR, True)


def test_a_ktx2_image_is_decoded(tmp_path):
    file, colors = GltfFile(), np.array([[[240, 120, 20, 255], [1, 2, 3, 4]], [[9, 200, 9, 128], [0, 0, 255, 255]]])
    file.json["extensionsRequired"] = ["KHR_texture_basisu"]
    texture = {"extensions": {"KHR_texture_basisu": {"source": 0}}}
    _, pixels = look(file, tmp_path, file.textured(encode_ktx2(colors), texture=texture, alphaMode="BLEND"))
    assert np.array_equal(pixels, colors.repeat(4, axis=0).repeat(4, axis=1))


def test_a_texture_transform_scales_then_turns_then_moves_the_coordinates_that_it_names(tmp_path):
    file = GltfFile()
    transform = {"offset": [0, 1], "rotation": math.pi / 2, "scale": [0.5, 0.25], "texCoord": 1}
    material = file.textured(encode_image(ORANGE), info={"extensions": {"KHR_texture_transform": transform}})
    surface, _ = look(file, tmp_path, material, TEXCOORD_0=UVS * 9, TEXCOORD_1=UVS)
    matrix = np.reshape(surface.material.color_map.transform, (2, 3))
    assert np.allclose(surface.uvs @ matrix[:, :2].T + matrix[:, 2], [[0, 1], [0, 0.5], [0.25, 1]], atol=1e-6)
    assert surface.second_uvs is None


@pytest.mark.parametrize(("mode", "alpha"), [("OPAQUE", 255), ("MASK", 40), ("BLEND", 40)])
def test_alpha_counts_only_where_the_material_says_so(tmp_path, mode, alpha):
    file = GltfFile()
    material = file.textured(encode_image(np.full((2, 2, 4), 40)), alphaMode=mode, alphaCutoff=0.7)
    surface, pixels = look(file, tmp_path, material)
    assert (surface.material.alpha, surface.material.alpha_cutoff, pixels[0, 0, 3]) == (Alpha[mode], 0.7, alpha)


def test_a_cutoff_above_one_masks_everything(tmp_path):
    file = GltfFile()
    material = (
        file.show(material=file.add("materials", alphaMode="MASK", alphaCutoff=1.1)).load(tmp_path).surfaces[0].material
    )
    assert material.color[3] < material.alpha_cutoff


def test_linear_vertex_colours_are_stored_as_srgb(tmp_path):
    asset = GltfFile().show(attributes={"COLOR_0": np.array([[1, 0.5, 0]] * 3, "f4")}).load(tmp_path)
    assert asset.surfaces[0].colors[0].tolist() == [255, 188, 0, 255]


def test_every_map_has_its_own_role_and_set_of_coordinates(tmp_path):
    file = GltfFile()
    material = file.textured(
        encode_image(ORANGE),
        normalTexture={"index": 0, "scale": 2},
        occlusionTexture={"index": 0, "texCoord": 3, "strength": 0.5},
        emissiveTexture={"index": 0},
        emissiveFactor=[1, 0.5, 0],
        extensions={
            "KHR_materials_emissive_strength": {"emissiveStrength": 8},
            "KHR_materials_transmission": {"transmissionFactor": 0.9, "transmissionTexture": {"index": 0}},
        },
    )
    file.json["materials"][0]["pbrMetallicRoughness"]["metallicRoughnessTexture"] = {"index": 0}
    attributes = {
        "TEXCOORD_0": UVS,
        "TEXCOORD_3": UVS / 2,
        "NORMAL": TRIANGLE,
        "TANGENT": np.tile(np.float32([1, 0, 0, -1]), (3, 1)),
    }
    asset = file.show(attributes=attributes, material=material).load(tmp_path)
    (surface,), roles = asset.surfaces, {picture.id: picture.role for picture in asset.pictures}
    material = surface.material
    assert [roles[use.id] for use in material.maps] == [
        Role.COLOR,
        Role.DATA,
        Role.NORMAL,
        Role.DATA,
        Role.COLOR,
        Role.DATA,
    ]
    assert [use.uv_set for use in material.maps] == [0, 0, 0, 1, 0, 0]
    assert np.array_equal(surface.second_uvs, UVS / 2)
    assert surface.tangents[0].tolist() == [127, 0, 0, -127]
    assert (material.normal_scale, material.occlusion_strength) == (2, 0.5)
    assert (material.emissive, material.emissive_strength, material.transmission) == ((1, 0.5, 0), 8, 0.9)


def test_an_unlit_material_keeps_only_its_colour(tmp_path):
    file = GltfFile()
    material = file.textured(encode_image(ORANGE), normalTexture={"index": 0}, extensions={"KHR_materials_unlit": {}})
    material = look(file, tmp_path, material)[0].material
    assert material.unlit
    assert [bool(use) for use in material.maps] == [True] + [False] * 5


def test_optional_extensions_that_we_lack_give_one_warning_for_a_whole_kit_and_the_closest_look(tmp_path):
    file = GltfFile()
    older = {"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [1, 0, 0, 1], "glossinessFactor": 0.25}}
    material = look(file, tmp_path, file.add("materials", extensions=older))[0].material
    assert (material.color, material.metallic, material.roughness) == ((1, 0, 0, 1), 0, 0.75)
    file.json["extensionsUsed"] = [*older, "KHR_materials_sheen", "KHR_texture_transform"]
    text = YARD + "".join(f'[[places.yard.objects]]\nmodel = "{name}.glb"\n' for name in "abc")
    (warning,) = compile_world(write_world(tmp_path, text, a=file, b=file, c=file)).warnings
    assert "a.glb (and 2 more): Wayfare lacks KHR_materials_pbrSpecularGlossiness, KHR_materials_sheen," in warning


def test_blenders_default_lamp_is_about_as_bright_as_the_sun_where_its_cube_is(tmp_path):
    file = GltfFile().show().lamp({"translation": [4.1, 5.9, -1]}, intensity=54351.4)
    (light,) = file.load(tmp_path).lights
    assert 1 < light.intensity / 7.3**2 < 3
    assert light.range > 7.3 * 2


def test_a_spot_keeps_its_cone_range_and_colour(tmp_path):
    spot = {"innerConeAngle": math.pi / 6, "outerConeAngle": math.pi / 3}
    file = GltfFile().show().lamp(type="spot", intensity=5, range=4, color=[1, 0.5, 0], spot=spot)
    (light,) = open_alone(tmp_path, file).model().lights
    assert (light.node, light.intensity, light.range, light.color) == (1, 5, 4, (1, 0.5, 0))
    assert light.cone == pytest.approx((30, 60))


def test_a_directional_light_becomes_the_sun(tmp_path):
    straight_down = {"rotation": [-(0.5**0.5), 0, 0, 0.5**0.5]}
    opened = open_alone(
        tmp_path, GltfFile().show().lamp(straight_down, type="directional", intensity=683, color=[1, 0, 0])
    )
    environment = opened.place.environment
    assert environment.sun_direction == pytest.approx((0, -1, 0), abs=1e-6)
    assert (environment.sun_color, environment.sun_intensity, opened.model().lights) == ((1, 0, 0), 3, ())


def test_neither_a_stray_uv_nor_a_pngs_long_history_spoils_a_textured_mesh(tmp_path):
    history = PngInfo()
    history.add_itxt("XML:com.adobe.xmp", "<rdf:li>x</rdf:li>" * 100_000, zip=True)
    file, uvs = GltfFile(), np.array([[0.1, 0.2], [0.3, 0.4], [1e9, 0]], "f4")
    material = file.textured(encode_image(np.zeros((8, 8, 3)), pnginfo=history))
    (surface,) = open_alone(tmp_path, file.show(TRIANGLE, {"TEXCOORD_0": uvs}, material=material)).model().surfaces
    assert surface.material.color_map
    assert np.allclose(np.sort(surface.uvs[:, 0])[:2], [0.1, 0.3], atol=1e-4)
