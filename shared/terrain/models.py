"""Terrain as the renderer takes it: a model for each tile, and one for the sea."""

import numpy as np
from msgspec.structs import replace

from ..content.material import Alpha, Material
from ..content.mesh import Mesh, Quantized
from ..content.model import Model
from ..content.terrain import Recipe
from .keys import CELLS
from .tile import STEPS

GROUND = Material(roughness=0.95)
GRAIN = 0.05  # How much lighter or darker a vertex may be.
_SEA_CELLS = 16


def tile_model(mesh: Mesh) -> Model:
    """Mottled so that the eye can tell slope and speed. It repeats with the tiles, so borders match."""
    assert mesh.colors is not None
    x, y, z = ((mesh.positions.steps.astype("u4") + STEPS // 2) // STEPS % CELLS).T
    mixed = (x + CELLS * (y + CELLS * z)) * np.uint32(0x9E3779B1)
    mixed = (mixed ^ mixed >> 15) * np.uint32(0x85EBCA6B) >> 24
    colors = mesh.colors.copy()
    colors[:, :3] = np.minimum(colors[:, :3] * (1 + GRAIN * (mixed.astype("f4")[:, None] / 128 - 1)), 255)
    return Model.of(replace(mesh, colors=colors), GROUND)


def sea_model(recipe: Recipe, reach: float) -> Model:
    """A level sheet that ends `reach` from its origin, which belongs at the height of the sea, near the eye."""
    side = _SEA_CELLS + 1
    x, z = np.indices((side, side), "f8").reshape(2, -1) * (2 / _SEA_CELLS) - 1
    points = np.stack((x * np.abs(x), 0 * x, z * np.abs(z)), axis=1) * reach
    corners = np.arange(side * side, dtype="u2").reshape(side, side)[:-1, :-1].reshape(-1, 1)
    indices = (corners + np.array([0, 1, side, 1, side + 1, side], "u2")).reshape(-1, 3)
    mesh = Mesh(Quantized.of(points), np.tile(np.array([0, 127, 0, 0], "i1"), (len(x), 1)), indices)
    water = Material((*recipe.colors.water, 0.72), roughness=0.18, alpha=Alpha.BLEND, double_sided=True)
    return Model.of(mesh, water)
