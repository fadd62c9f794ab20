"""What a release holds, measured from its decoded units as a player would receive them.

Downloads and memory are those of a player who comes to see everything at full detail, on an adapter that samples BC.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ....shared.content.interface import Action
from ....shared.content.manifest import open_manifest
from ....shared.content.model import NO_CLIP, ClipRef, Detail, Model, ModelRef
from ....shared.content.place import Cell, CollisionMesh, Place, Portal
from ....shared.content.terrain import Recipe
from ....shared.content.texture import Encoding
from ....shared.content.units import UnitRef
from ....shared.records import Array
from ..meshes.geometry import bounds_of, boxes_of, distinct_rows, groups
from ..meshes.surface import Surface
from ..models.asset import Animation, Asset, flatten
from ..release import Listing, Release
from .layers import LayerReport, survey_streaming

HEAVIEST = 5
OUTERMOST = 6  # One instance for each side of a box.


@dataclass(frozen=True, slots=True)
class Cost:
    textures: int
    first_play_bytes: int  # What must arrive before it can be drawn.
    download_bytes: int
    memory_bytes: int  # On the GPU.
    uncompressed_memory_bytes: int  # On one that has neither BC nor ASTC.


@dataclass(frozen=True, slots=True)
class PlaceReport(Cost):
    """With the avatar's cost, since every player needs that too."""

    name: str
    title: str
    portals: tuple[Portal, ...]
    objects: int
    draws: int
    triangles: int
    joints: int
    lights: int
    collision_triangles: int
    spawns: int
    things: int
    # Of a place that streams. Its first play is all that is wanted at its first spawn, and it is never all in memory.
    regions: int
    cells: int
    streamed_objects: int
    layers: list[LayerReport]
    terrain: Recipe | None  # Players generate it, so it is in none of the counts.


@dataclass(frozen=True, slots=True)
class ModelReport(Cost):
    name: str
    instances: int  # 0 for the avatar.
    triangles: int
    detail_levels: int
    size: list[float]
    nodes: list[str]
    parents: list[int]
    clips: tuple[ClipRef, ...]  # All that its file has.
    compiled_clips: list[str]


@dataclass(frozen=True, slots=True)
class Report(Cost):
    """The avatar, and a ground that the compiler added, have a cost but count in no triangles or bounds."""

    title: str
    manifest: str
    triangles: int
    collision_triangles: int
    bounds: list[list[float]]  # [[min], [max]]
    spawns: int
    stored_bytes: int  # Of the whole release, in every encoding.
    places: list[PlaceReport]
    models: list[ModelReport]  # The avatar is first.
    heaviest: list[str]  # The names of the models that take longest to download.
    stances: dict[str, str | None]  # The avatar's clips.
    warnings: tuple[str, ...]
    kinds: list[str]
    sounds: dict[str, int]  # The bytes of each.
    actions: tuple[Action, ...]
    rules: list[str]  # The files of the rules.


def open_model(release: Release, ref: ModelRef) -> Asset:
    """A compiled model at full detail, without its pictures."""
    model = release.load(ref.unit, Model)
    meshes = [geometry.mesh for geometry in model.geometries]
    for detail in ref.details:
        for index, mesh in enumerate(release.load(detail.unit, Detail).meshes):
            meshes[index] = mesh or meshes[index]
    surfaces = [Surface.of(mesh, each.material) for mesh, each in zip(meshes, model.geometries, strict=True)]
    animations = tuple(map(Animation.of, model.clips))
    deformers = model.skins, model.node_skins, model.weights
    return Asset(
        model.names, model.parents, model.rest, surfaces, model.parts, animations, (), model.lights, *deformers
    )


@dataclass(slots=True)
class _Download:
    """Models, and the other units that go with them. Any may be listed twice."""

    models: list[ModelRef] = field(default_factory=list)
    units: list[UnitRef] = field(default_factory=list)

    def add(self, other: "_Download") -> "_Download":
        self.models += other.models
        self.units += other.units
        return self

    @property
    def coarse_bytes(self) -> int:
        previews = (texture.preview for model in self.models for texture in model.textures)
        return sum(unit.size for unit in {*self.units, *(model.unit for model in self.models), *previews})


class _Measurer:
    """Measures one place after another, and keeps their totals."""

    def __init__(self, release: Release) -> None:
        self.first, self.whole = _Download(), _Download()  # What play waits for, and all that there is.
        self.boxes: list[Array] = []
        self._release, self._instances = release, Counter[UnitRef]()
        self._opened: dict[UnitRef, tuple[Asset, Array, Array]] = {}

    def place(self, name: str, unit: UnitRef) -> PlaceReport:
        release = self._release
        place = release.load(unit, Place)
        cells = {ref.unit: release.load(ref.unit, Cell) for ref in place.cells}
        streamed = survey_streaming(release, place)
        core = _Download(
            [release.manifest.avatar, *(model for cell in cells.values() for model in cell.models)],
            [unit, *cells, *(mesh for cell in cells.values() for mesh in cell.meshes)],
        )
        first = _Download(streamed.first_models, streamed.first_units).add(core)
        whole = _Download([*streamed.cell.models, *streamed.stand_ins], streamed.units).add(core)
        self.first.add(first)
        self.whole.add(whole)
        own = [*(cell for ref, cell in cells.items() if ref.digest not in release.grounds), streamed.cell]
        return PlaceReport(
            **_cost(whole, first),
            name=name,
            title=place.title,
            portals=place.portals,
            **self._count(own),
            collision_triangles=sum(_collision_triangles(release, cell) for cell in own),
            spawns=len(place.spawns),
            things=sum(len(cell.things) for cell in own),
            regions=streamed.regions,
            cells=sum(layer.cells for layer in streamed.layers),
            streamed_objects=len(streamed.cell.scenery.models),
            layers=streamed.layers,
            terrain=place.terrain,
        )

    def model(self, listing: Listing) -> ModelReport:
        """Call it after every place has been measured."""
        ref, load = listing.ref, _Download([listing.ref])
        asset, _, triangles = self._open(ref)
        return ModelReport(
            **_cost(load, load),
            name=listing.name,
            instances=self._instances[ref.unit],
            triangles=len(triangles),
            detail_levels=len(ref.details) + 1,
            size=np.ptp(ref.bounds, axis=0).tolist(),
            nodes=asset.names,
            parents=asset.parents.tolist(),
            clips=listing.clips,
            compiled_clips=[clip.name for clip in ref.clips],
        )

    def _count(self, cells: Iterable[Cell]) -> dict[str, Any]:
        totals = Counter[str](dict.fromkeys(("objects", "draws", "triangles", "joints", "lights"), 0))
        for ref, transforms, animated in (each for cell in cells for each in _instances(cell)):
            (asset, vertices, triangles), count = self._open(ref), len(transforms)
            totals.update(objects=count if len(asset.parts) else 0, draws=count * len(asset.parts))
            totals.update(triangles=count * len(triangles), joints=animated * len(asset.names))
            totals.update(lights=count * len(asset.lights))
            self._instances[ref.unit] += count
            if len(triangles):
                self.boxes.append(_bounds(vertices, transforms))
        return totals

    def _open(self, ref: ModelRef) -> tuple[Asset, Array, Array]:
        """The decoded model, its vertices and its triangles."""
        if ref.unit not in self._opened:
            self._opened[ref.unit] = (asset := open_model(self._release, ref)), *flatten(asset)
        return self._opened[ref.unit]


def describe(release: Release) -> Report:
    manifest, measurer = open_manifest(release.digest, release.units[release.digest]), _Measurer(release)
    places = [measurer.place(*each) for each in release.manifest.places.items()]  # In the order of the world's file.
    models = [measurer.model(listing) for listing in release.listings]
    measurer.whole.units += (sound.unit for sound in manifest.sounds.values())
    for kind in manifest.kinds.values():
        cell = release.load(kind.unit, Cell)
        measurer.whole.add(_Download(cell.models, [kind.unit, *cell.meshes]))
    heaviest = dict.fromkeys(each.name for each in sorted(models, key=lambda each: -each.download_bytes))
    clips = {name: getattr(manifest.stances, name) for name in manifest.stances.__struct_fields__}
    return Report(
        **_cost(measurer.whole, measurer.first),
        title=manifest.title,
        manifest=release.digest,
        triangles=sum(place.triangles for place in places),
        collision_triangles=sum(place.collision_triangles for place in places),
        bounds=bounds_of(np.array(measurer.boxes) if measurer.boxes else np.zeros(3)).tolist(),
        spawns=sum(place.spawns for place in places),
        stored_bytes=sum(map(len, release.units.values())),
        places=places,
        models=models,
        heaviest=list(heaviest)[:HEAVIEST],
        stances={name: None if clip == NO_CLIP else manifest.avatar.clips[clip].name for name, clip in clips.items()},
        warnings=release.warnings,
        kinds=list(manifest.kinds),
        sounds={name: sound.unit.size for name, sound in manifest.sounds.items()},
        actions=manifest.interface.actions,
        rules=list(release.script.sources),
    )


def _instances(cell: Cell) -> Iterator[tuple[ModelRef, Array, int]]:
    """Each model, the transforms of its instances, and how many of those play a clip."""
    players = [(each.model, each.transform, each.clip) for each in cell.platforms]
    players += [(each.model, each.transform, each.clip) for each in cell.actors]
    numbers = {model: number for number, model in enumerate(cell.models)}
    for thing in cell.things:
        if model := cell.looks[thing.look].model:
            players.append(
                (numbers[model], np.array(thing.transform), thing.playing.clip if thing.playing else NO_CLIP)
            )
    animated = Counter(model for model, _, clip in players if clip != NO_CLIP)
    models = np.append(cell.scenery.models, [model for model, _, _ in players]).astype(np.intp)
    transforms = np.concatenate([cell.scenery.transforms, np.reshape([each[1] for each in players], (-1, 3, 4))])
    for number, rows in groups(models):
        yield cell.models[number], transforms[rows], animated[number]


def _bounds(vertices: Array, transforms: Array) -> Array:
    """The vertices are turned once for each way that an instance is turned, if it may be among the outermost."""
    if len(transforms) > OUTERMOST:
        low, high = boxes_of(bounds_of(vertices), transforms).transpose(1, 0, 2)
        known = _bounds(vertices, transforms[[*low.argmin(axis=0), *high.argmax(axis=0)]])
        transforms = transforms[((low < known[0] - 1e-9) | (high > known[1] + 1e-9)).any(axis=1)]
        return bounds_of(np.array([known, _turned_bounds(vertices, transforms)])) if len(transforms) else known
    return _turned_bounds(vertices, transforms)


def _turned_bounds(vertices: Array, transforms: Array) -> Array:
    firsts, sets = distinct_rows(transforms[:, :, :3].reshape(-1, 9))
    turned = np.array([bounds_of(vertices @ transforms[first, :, :3].T) for first in firsts])
    return bounds_of(turned[sets] + transforms[:, None, :, 3])


def _collision_triangles(release: Release, cell: Cell) -> int:
    sizes = [len(release.load(ref, CollisionMesh).triangles) for ref in cell.meshes]
    fixed = int(np.array(sizes, np.int64)[cell.colliders.meshes].sum())
    fixed += sum(sizes[each.mesh] for each in cell.platforms)
    by_unit = dict(zip(cell.meshes, sizes, strict=True))
    return fixed + sum(by_unit[mesh] for thing in cell.things if (mesh := cell.looks[thing.look].mesh))


def _cost(whole: _Download, first: _Download) -> dict[str, Any]:
    """The fields of `Cost`. Whatever models share counts once."""
    models = {ref.unit: ref for ref in whole.models}.values()
    textures = {texture.id: texture for model in models for texture in model.textures}.values()
    details = {detail.unit: detail for model in models for detail in model.details}.values()
    later = {detail.unit for detail in details} | {m.unit for texture in textures for m in texture.mips(Encoding.BC)}
    geometry = sum(model.gpu_bytes for model in models) + sum(detail.gpu_bytes for detail in details)
    compressed, plain = (
        sum(sum(mips.gpu_bytes for mips in each.mips(encoding)) or each.preview.expanded for each in textures)
        for encoding in (Encoding.BC, Encoding.RGBA)
    )
    download = whole.coarse_bytes + sum(unit.size for unit in later)
    return asdict(Cost(len(textures), first.coarse_bytes, download, geometry + compressed, geometry + plain))
