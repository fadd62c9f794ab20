"""Scenery as arrays: any number of instances of a few prototypes, with no Python object for each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ....shared.content.model import NO_CLIP, ModelRef
from ....shared.content.streaming import Bounds
from ....shared.records import Array
from ..description.world import WHITE
from ..meshes.affine import compose, to_vec3
from ..meshes.geometry import bounds_of, boxes_of
from ..models.compiled import Body, RenderCost, Solid
from ..models.registry import Entry
from ..places.arrangement import Placed
from ..places.cells import Instance, require_near, tint_of


class Prototype(NamedTuple):
    """What an instance is drawn with and collides by, and how it is to be streamed."""

    name: str
    ref: ModelRef | None
    load: RenderCost | None
    solid: Solid | None
    bounds: Bounds
    placed: Placed  # One object that has it.
    layer: str | None = None
    bundle: str | None = None
    pinned: bool = False
    grain: float = 0.0  # Of a tile of a level: the size of the things in it, as a share of its own.
    is_sheet: bool = False  # Whether it is a tile whose edges meet its neighbours'.

    @staticmethod
    def of(entry: Entry, body: Body) -> "Prototype":
        assert entry.request is not None
        item, solid = entry.placed.item, body.solid_for(entry.collider)
        low, high = bounds_of(np.array([*body.bounds, *(solid.corners if solid else ())]))
        bounds = to_vec3(low), to_vec3(high)
        return Prototype(
            entry.request.name, body.ref, body.load, solid, bounds, entry.placed, item.layer, item.bundle, item.pinned
        )

    @property
    def identity(self) -> tuple[str, ...]:
        """A sort key, so that the order of prototypes does not depend on which others there are."""
        units = self.ref.unit.digest if self.ref else "", self.solid.unit.digest if self.solid else ""
        return *units, self.name, repr((self.bounds, *self[6:]))


class Batch(NamedTuple):
    """Instances of one prototype."""

    prototype: Prototype
    transforms: Array  # f8[instances, 3, 4]
    tints: Array  # u1[instances, 4]
    ids: Array | None = None  # Of objects that were written one by one.


@dataclass(frozen=True, slots=True)
class InstanceTable:
    """A row for each instance, sorted by prototype."""

    prototypes: Sequence[Prototype]
    which: Array  # u4[instances]: each one's prototype
    transforms: Array
    tints: Array
    ids: Array  # u4[instances]: 0 for a copy
    bounds: Array  # f8[instances, 2, 3]
    sides: Array  # f4[instances, 3]: of each one's own box, in metres

    @staticmethod
    def of(batches: Iterable[Batch]) -> "InstanceTable":
        alike = defaultdict(list)
        for batch in batches:
            if len(batch.tints):
                alike[batch.prototype.identity].append(batch)
        runs = [alike[identity] for identity in sorted(alike)]
        prototypes, counts = [run[0].prototype for run in runs], [sum(len(each.tints) for each in run) for run in runs]
        which = np.repeat(np.arange(len(prototypes), dtype=np.uint32), counts)
        transforms = np.concatenate([np.zeros((0, 3, 4)), *(each.transforms for run in runs for each in run)])
        tints = np.concatenate([np.zeros((0, 4), np.uint8), *(each.tints for run in runs for each in run)])
        ids = [np.zeros(len(each.tints), np.uint32) if each.ids is None else each.ids for run in runs for each in run]
        bounds, sides, start = np.empty((len(which), 2, 3)), np.empty((len(which), 3), np.float32), 0
        for prototype, count in zip(prototypes, counts, strict=True):
            rows, own = slice(start, start := start + count), np.array(prototype.bounds)
            bounds[rows], bases = boxes_of(own, transforms[rows]), transforms[rows, :, :3]
            sides[rows] = np.sqrt(np.einsum("nrc,nrc->nc", bases, bases)) * (own[1] - own[0])
        if len(which):
            require_near(np.array([bounds.min(), bounds.max()]))
        return InstanceTable(prototypes, which, transforms, tints, np.concatenate([which[:0], *ids]), bounds, sides)

    def __len__(self) -> int:
        return len(self.which)

    def take(self, rows: Array) -> "InstanceTable":
        """With only the prototypes that these have."""
        used, which = np.unique(self.which[rows], return_inverse=True)
        columns = (column[rows] for column in (self.transforms, self.tints, self.ids, self.bounds, self.sides))
        return InstanceTable([self.prototypes[index] for index in used.tolist()], which.astype(np.uint32), *columns)

    def column(self, values: Iterable[object], dtype: type) -> Array:
        """Expands a value for each prototype into one for each instance."""
        return np.asarray(np.array(list(values), dtype)[self.which])

    @property
    def middles(self) -> Array:
        return np.asarray((self.bounds[:, 0] + self.bounds[:, 1]) / 2)

    @property
    def sizes(self) -> Array:
        """The longest side of each, or of the things in it."""
        return np.asarray(
            self.sides.max(axis=1) * self.column((prototype.grain or 1 for prototype in self.prototypes), np.float32)
        )

    def instances(self, rows: Array, first_id: int) -> Iterator[Instance]:
        for number, row in enumerate(rows.tolist(), first_id):
            prototype, (red, green, blue, _) = self.prototypes[self.which[row]], self.tints[row].tolist()
            rest = (
                self.transforms[row],
                None,
                self.bounds[row],
                (red, green, blue, 255),
                0.0,
                prototype.placed,
                prototype.bounds,
            )
            yield Instance(
                int(self.ids[row]) or number,
                prototype.name,
                prototype.ref,
                prototype.load,
                prototype.solid,
                NO_CLIP,
                *rest,
            )


def batches_of(entry: Entry) -> Iterator[Batch]:
    """The copies of an object that is scattered, and the chunks of one whose model was cut up."""
    assert entry.request is not None
    placed, compiled, copies = entry.placed, entry.request.compiled, entry.copies
    tint = np.array(tint_of(placed.item), np.uint8)
    if copies:
        tints = np.tile(tint, (len(copies.transforms), 1))
        if copies.tints is not None and placed.item.color == WHITE:
            tints = copies.tints
        yield Batch(Prototype.of(entry, compiled.body), compose(copies.transforms, placed.transform), tints)
    for chunk in compiled.chunks:
        if chunk.collider == entry.collider:
            prototype = Prototype.of(entry, chunk.body)._replace(grain=chunk.grain, is_sheet=chunk.is_sheet)
            yield Batch(
                prototype, compose(placed.transform, chunk.transforms), np.tile(tint, (len(chunk.transforms), 1))
            )
