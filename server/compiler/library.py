"""The models that a world's objects show. Each is imported, stored and given collision once, however often used."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ...shared.content.manifest import ModelRef
from ...shared.content.place import CollisionMesh
from ...shared.content.units import UnitRef
from ...shared.records import Array
from .asset import Asset, select_parts, swing_parts
from .collision import TOLERANCE, make_collision
from .folder import Folder
from .geometry import bounds_of, flatten
from .gltf import TextureCache, import_gltf
from .mistakes import Mistake, suggest
from .primitives import Primitive, primitive_model
from .release import Store
from .shapes import box
from .world import MAX_STEPS, Collider, Object

USUAL_RISER = 0.2


@dataclass(frozen=True, slots=True)
class Solid:
    ref: UnitRef
    mesh: CollisionMesh


@dataclass(slots=True)
class Piece:
    """A model as some objects show it."""

    ref: ModelRef
    vertices: Array
    triangles: Array
    bounds: Array
    solids: dict[tuple[Collider, float], Solid | None] = field(default_factory=dict)


class Library:
    def __init__(self, store: Store, folder: Folder | None, assets: Mapping[str, Asset]) -> None:
        self.warnings: list[str] = []
        self._store = store
        self._folder = folder
        self._assets = dict(assets)
        self._textures: TextureCache = {}
        self._pieces: dict[tuple[object, ...], Piece] = {}

    def asset(self, name: str) -> Asset:
        if name not in self._assets:
            if self._folder is None:
                raise Mistake(f"there is no model named {name!r}", suggest(name, self._assets))
            self._assets[name] = import_gltf(self._folder, name, self._textures)
            self.warnings += [f"{self._folder.root / name}: {warning}." for warning in self._assets[name].warnings]
        return self._assets[name]

    def piece(self, item: Object) -> Piece:
        steps = 0
        if item.shape == Primitive.STAIRS:
            steps = item.steps or min(math.ceil((item.size[1] if item.size else 1) / USUAL_RISER - 1e-9), MAX_STEPS)
        key = (item.model, item.shape, steps, tuple(item.hide), tuple(item.only), *item.swing.items())
        if key not in self._pieces:
            asset = Asset(primitive_model(Primitive(item.shape), steps)) if item.shape else self.asset(item.model or "")
            model = swing_parts(select_parts(asset.model, item.hide, item.only), item.swing.items())
            vertices, triangles = flatten(model)
            ref = self._store.add_model(replace(asset, model=model))
            self._pieces[key] = Piece(ref, vertices, triangles, bounds_of(vertices))
        return self._pieces[key]

    def solid(self, piece: Piece, collider: Collider, scale: float) -> Solid | None:
        """The piece's collision, true to within the tolerance when it is enlarged by up to `scale`."""
        if collider == Collider.NONE:
            return None
        if (collider, scale) not in piece.solids:
            vertices, triangles = piece.vertices, piece.triangles
            if collider == Collider.BOX:
                low, high = piece.bounds
                vertices = box(*(high - low)).at((low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2).corners
                vertices = vertices.reshape(-1, 3)
                triangles = np.arange(len(vertices)).reshape(-1, 3)
            mesh = make_collision(vertices, triangles, TOLERANCE / scale)
            piece.solids[collider, scale] = Solid(self._store.add(mesh), mesh) if mesh else None
        return piece.solids[collider, scale]
