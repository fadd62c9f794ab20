"""Puts one of `[materials]` on every surface of a shape or model."""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from ....shared.content.material import Alpha, TextureUse
from ....shared.content.material import Material as Shading
from ....shared.records import Array
from ..description.tables import Material
from ..meshes.affine import stretch
from ..meshes.geometry import area_vectors
from ..meshes.surface import Surface
from ..textures.color import parse_hex, to_linear
from ..textures.pictures import Picture, Role, texel_cutoff
from .asset import Asset

# For a face that looks along x, y or z: the ways that u and v run, seen from that axis's positive side.
PROJECTIONS = np.array([[(0, 0, -1), (0, -1, 0)], [(1, 0, 0), (0, 0, 1)], [(1, 0, 0), (0, -1, 0)]])


def with_material(asset: Asset, material: Material, picture: Picture | None, size: Array) -> Asset:
    """`size` is a shape's. A texture is laid by a model's own UVs, or else as tiles along the axes."""
    changes: dict[str, Any] = {key: getattr(material, key) for key in ("metallic", "roughness", "unlit")}
    changes["emissive_strength"] = material.glow
    if glow := material.emissive or (material.color or "#ffffff" if material.glow else None):
        changes["emissive"] = tuple(to_linear(parse_hex(glow)).tolist())
    changes = {key: value for key, value in changes.items() if value is not None}
    enlargements = np.ones(len(asset.surfaces))
    enlargements[asset.parts[:, 1]] = stretch(asset.rest)[asset.parts[:, 0]]
    surfaces, pictures = [], list(asset.pictures)
    for surface, enlargement in zip(asset.surfaces, enlargements, strict=True):
        *color, opacity = surface.material.color
        if material.color or picture:
            color = to_linear(parse_hex(material.color or "#ffffff")).tolist()
        alpha = surface.material.alpha
        if material.opacity is not None:
            opacity, alpha = material.opacity, Alpha.BLEND if material.opacity < 1 else alpha
        if picture and surface.uvs is None and surface.triangle_count:
            surface = _projected(surface, size * enlargement / material.tile)
        shading = structs.replace(surface.material, color=(*color, opacity), alpha=alpha, **changes)
        if picture:
            pictures.append(own := _for_alpha(picture, shading))
            # It lies as the map that it replaces did, whose transform may undo the quantization of the UVs.
            use = structs.replace(shading.color_map or TextureUse(own.id), id=own.id, nearest=material.pixelated)
            shading = structs.replace(shading, color_map=use)
        surfaces.append(replace(surface, material=shading))
    return replace(asset, surfaces=surfaces, pictures=tuple(pictures))


def _for_alpha(picture: Picture, shading: Shading) -> Picture:
    """It keeps its alpha only if the surface blends or masks."""
    if shading.alpha is Alpha.OPAQUE:
        return picture
    return replace(
        picture, role=Role.TRANSLUCENT, cutoff=texel_cutoff(shading.alpha, shading.alpha_cutoff, shading.color[3])
    )


def _projected(surface: Surface, tiles: Array) -> Surface:
    """`tiles` is how many there are in one of the mesh's units, along each axis."""
    loose = surface.take(surface.indices.ravel(), np.arange(surface.indices.size).reshape(-1, 3))
    corners = loose.positions.reshape(-1, 3, 3) * tiles
    normals = area_vectors(corners)
    axes = np.abs(normals).argmax(axis=1)
    uvs = np.einsum("tuc,tvc->tvu", PROJECTIONS[axes], corners)
    uvs[normals[np.arange(len(axes)), axes] < 0, :, 0] *= -1
    return replace(loose, uvs=uvs.reshape(-1, 2).astype(np.float32))
