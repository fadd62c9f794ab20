"""Loads a place in three steps, its index, its cells and what they name, and checks that they all agree.

A kind is loaded in the same way, from its one cell on.
"""

from collections.abc import Callable, Iterable
from functools import partial

from msgspec import Struct

from ...shared.content.manifest import Manifest
from ...shared.content.model import ClipRef, Model, ModelRef
from ...shared.content.place import Cell, CollisionMesh, Place
from ...shared.content.texture import Texture
from .holding import Holding, UnitPool
from .leases import LeaseOf
from .residency import Key
from .types import Priority, Reason, StreamError


class Assets(Struct, eq=False):
    """All that some cells name. Meshes and models are by digest, and the textures' previews by id."""

    refs: set[ModelRef]
    meshes: dict[str, CollisionMesh]
    models: dict[str, Model]
    textures: dict[str, Texture]


class LoadedKind(Assets):
    cell: Cell


class LoadedPlace(Assets):
    """The avatar is among its models."""

    name: str
    manifest: Manifest
    layout: Place
    cells: list[Cell]
    lease_kind: Callable[[str], LeaseOf[LoadedKind]]  # One of the manifest's, from the same release.
    pool: UnitPool  # Where its streamed cells are found.


class Dependencies:
    """The units that some cells refer to."""

    def __init__(self, cells: list[Cell], more: Iterable[ModelRef] = ()) -> None:
        self.refs = list(dict.fromkeys((*more, *(ref for cell in cells for ref in cell.models))))
        self.meshes = list(dict.fromkeys(mesh for cell in cells for mesh in cell.meshes))
        self.previews = {texture.id: texture.preview for ref in self.refs for texture in ref.textures}

    def units(self) -> list[Key]:
        """Collision first. Then the largest models, so that no long download starts last."""
        units: list[Key] = [(mesh, CollisionMesh) for mesh in self.meshes]
        units += [(ref.unit, Model) for ref in sorted(self.refs, key=lambda ref: -ref.unit.size)]
        units += [(preview, Texture) for preview in self.previews.values()]
        return list(dict.fromkeys(units))


class PlaceIndex(Dependencies):
    """A place's layout and cells, and the units that they refer to."""

    def __init__(self, manifest: Manifest, name: str, layout: Place, cells: list[Cell]) -> None:
        super().__init__(cells, [manifest.avatar])
        self.layout, self.cells = layout, cells
        self.indexes = {manifest.places[name], *(cell.unit for cell in layout.cells)}


async def load_index(holding: Holding, manifest: Manifest, name: str) -> PlaceIndex:
    if name not in manifest.places:
        raise StreamError(Reason.BUILD, f"the release has no place {name!r}")
    layout = await holding.read(manifest.places[name], Place)
    for other in (*(portal.to for portal in layout.portals), *layout.prefetch):
        if other not in manifest.places:
            raise StreamError(Reason.BUILD, f"{name!r} leads to {other!r}, a place that the release lacks")
    holding.pool.directory.learn(layout.packs)
    await holding.load([(cell.unit, Cell) for cell in layout.cells])
    cells = [holding.record(cell.unit, Cell) for cell in layout.cells]
    for cell in cells:
        holding.pool.directory.learn(cell.packs)
        await holding.pool.time_slice.yield_if_due()
    return PlaceIndex(manifest, name, layout, cells)


async def load_place(
    holding: Holding, manifest: Manifest, name: str, progress: Callable[[float], None] | None
) -> LoadedPlace:
    index = await load_index(holding, manifest, name)
    assets = await load_assets(holding, index, progress)  # Only now is the size known. The indexes are small.
    lease_kind = partial(_lease_kind, holding.pool, manifest)
    return LoadedPlace(*assets, name, manifest, index.layout, index.cells, lease_kind, holding.pool)


def _lease_kind(pool: UnitPool, manifest: Manifest, name: str) -> LeaseOf[LoadedKind]:
    holding, unit = Holding(pool, Priority.WINDOW), manifest.kinds[name].unit

    async def load() -> LoadedKind:
        cell = await holding.read(unit, Cell)
        pool.directory.learn(cell.packs)
        return LoadedKind(*await load_assets(holding, Dependencies([cell]), None), cell)

    return LeaseOf(name, holding, load)


async def load_assets(
    holding: Holding, dependencies: Dependencies, progress: Callable[[float], None] | None
) -> tuple[set[ModelRef], dict[str, CollisionMesh], dict[str, Model], dict[str, Texture]]:
    await holding.load(dependencies.units(), progress)
    meshes = {ref.digest: holding.record(ref, CollisionMesh) for ref in dependencies.meshes}
    models = {ref.unit.digest: holding.record(ref.unit, Model) for ref in dependencies.refs}
    textures = {identity: holding.record(ref, Texture) for identity, ref in dependencies.previews.items()}
    for ref in dependencies.refs:
        _require_agreement(ref, models[ref.unit.digest])
        await holding.pool.time_slice.yield_if_due()
    return set(dependencies.refs), meshes, models, textures


def _require_agreement(ref: ModelRef, model: Model) -> None:
    named = {use.id for geometry in model.geometries for use in geometry.material.maps if use}
    agreements = {
        "clips": ref.clips == tuple(ClipRef(clip.name, clip.duration) for clip in model.clips),
        "textures": named <= {texture.id for texture in ref.textures},
        "size": ref.gpu_bytes == model.gpu_bytes,
    }
    for what, agrees in agreements.items():
        if not agrees:
            raise StreamError(Reason.BUILD, f"model {ref.unit.digest[:12]} differs from its reference in its {what}")
