"""The units of a big place that stream: regions, their cells, and the skyline. Only such a place imports this."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from ..records import Array, FormatError, Record, require_array
from .model import ModelRef
from .packs import Pack
from .place import Cell, ColliderArrays, Scenery
from .space import Point
from .streaming import StandIn, StreamedRef
from .units import UnitRef

FIRST_STREAMED_ID, END_STREAMED_ID = 2**20, 2**27  # No other collider has an id between them.
ABSENT = 2**16 - 1


class PackedCell(Record):
    """Instances that never change. One row serves both drawing and collision, and like numbers lie together."""

    models: Annotated[list[ModelRef], Meta(max_length=ABSENT)]
    meshes: Annotated[list[UnitRef], Meta(max_length=ABSENT)]
    origin: Point
    first_id: Annotated[int, Meta(ge=FIRST_STREAMED_ID)]  # A collider's id is this plus its row.
    looks: Array  # u2[2, instances]: its model and its collision mesh, either of which may be ABSENT
    matrices: Array  # f4[3, 4, instances]: from `origin`
    tints: Array  # u1[4, instances]: sRGB
    packs: tuple[Pack, ...] = ()  # Of a bundle. A region has those of its cells.

    def __post_init__(self) -> None:
        require_array("looks", self.looks, "u2", 2, None)
        require_array("matrices", self.matrices, "f4", 3, 4, count := self.looks.shape[1])
        require_array("tints", self.tints, "u1", 4, count)
        if self.first_id + count > END_STREAMED_ID:
            raise FormatError("a streamed collider's id is out of range")
        for indices, listed in zip(self.looks, (len(self.models), len(self.meshes)), strict=True):
            if ((indices >= listed) & (indices != ABSENT)).any():
                raise FormatError("an instance refers to a model or mesh that its cell lacks")

    def expand(self) -> Cell:
        """The same bits on every runtime."""
        transforms = self.matrices.transpose(2, 0, 1).astype("f8", "C")
        transforms[:, :, 3] += self.origin
        models, meshes = self.looks.astype("u4")
        drawn, solid = np.flatnonzero(models != ABSENT), np.flatnonzero(meshes != ABSENT)
        scenery = Scenery.of(models[drawn], transforms[drawn], self.tints.T[drawn])
        colliders = ColliderArrays((solid + self.first_id).astype("u4"), meshes[solid], transforms[solid])
        return Cell(self.models, self.meshes, scenery, colliders, packs=self.packs)


class Region(Record):
    """The cells of a few squares of the grid. A square has a cell for each layer that has anything there."""

    cells: list[StreamedRef]
    packs: tuple[Pack, ...] = ()  # For its cells, their stand-ins, and all that those refer to.


class Skyline(Record):
    stand_ins: list[StandIn | None]  # For each of the place's regions, in order.
    packs: tuple[Pack, ...] = ()
