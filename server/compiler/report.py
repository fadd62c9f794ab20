"""What a release holds, measured from its decoded units as a player would receive them."""

from dataclasses import dataclass

import numpy as np

from ...shared.content.manifest import ModelRef, open_manifest
from ...shared.content.model import Model
from ...shared.content.place import Cell, CollisionMesh, Place
from ...shared.content.units import R, UnitRef, unseal
from .affine import apply
from .geometry import bounds_of, flatten
from .release import Release


@dataclass(frozen=True, slots=True)
class Report:
    """Totals over every place. The avatar, and a ground that the compiler added, count only in `download_bytes`."""

    title: str
    manifest: str
    places: int
    spawns: int
    triangles: int
    collision_triangles: int
    bounds: list[list[float]]  # [[min], [max]]
    download_bytes: int
    warnings: tuple[str, ...]


def describe(release: Release) -> Report:
    def load(ref: UnitRef, kind: type[R]) -> R:
        return unseal(ref, release.units[ref.digest], kind)

    manifest = open_manifest(release.digest, release.units[release.digest])
    places = [load(ref, Place) for ref in manifest.places.values()]
    cells = [load(ref.unit, Cell) for place in places for ref in place.cells if ref.unit.digest not in release.grounds]
    transforms: dict[ModelRef, list[np.ndarray]] = {}
    collision_triangles = 0
    for cell in cells:
        for model, transform in zip(cell.scenery.models, cell.scenery.transforms, strict=True):
            transforms.setdefault(cell.models[model], []).append(transform)
        for platform in cell.platforms:
            transforms.setdefault(cell.models[platform.model], []).append(platform.transform)
        sizes = [len(load(ref, CollisionMesh).triangles) for ref in cell.meshes]
        collision_triangles += sum(sizes[mesh] for mesh in [*cell.colliders.meshes, *(p.mesh for p in cell.platforms)])

    triangle_count, boxes = 0, []
    for ref, instances in transforms.items():
        vertices, triangles = flatten(load(ref.unit, Model))
        triangle_count += len(triangles) * len(instances)
        boxes += [bounds_of(apply(transform, vertices)) for transform in instances]
    return Report(
        title=manifest.title,
        manifest=release.digest,
        places=len(places),
        spawns=sum(len(place.spawns) for place in places),
        triangles=triangle_count,
        collision_triangles=collision_triangles,
        bounds=bounds_of(np.array(boxes)).tolist(),
        download_bytes=sum(map(len, release.units.values())),
        warnings=release.warnings,
    )
