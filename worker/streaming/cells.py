"""The source of a big place's cells, stand-ins and bundles: which are wanted from where, and what is not solid yet."""

from collections.abc import Collection, Iterable, Sequence
from itertools import compress

import numpy as np

from ...shared.content.streaming import Streaming
from ...shared.movement.colliders import Colliders
from ...shared.records import Array, Vec3
from ..content.holding import UnitPool
from .cell_pieces import CellPiece, ContentPiece, Context, RegionPiece, SkylinePiece, StandInsPiece
from .display import CellDisplay, CellGroup
from .pieces import Focus, Piece, rows_of
from .policy import within

HORIZON_METRES = 6000.0  # To which the skyline is shown.
KEPT_FURTHER = 1.2  # Than it is wanted: a region, a stand-in or a bundle.


class RangeTable:
    """Pieces, each with the distances within which it is wanted and kept."""

    def __init__(self, rows: Sequence[tuple[ContentPiece, float, float]] = ()) -> None:
        self.pieces = [piece for piece, _, _ in rows]
        self._bounds = bounds_of(self.pieces)
        self._radii = np.array([radii for _, *radii in rows], "f8").reshape(-1, 2).T
        self._kept = np.zeros(len(rows), "?")

    def wanted(self, focus: Focus) -> list[ContentPiece]:
        """What was wanted last time is kept, loaded or not, so that no download starts and stops along a border."""
        self._kept = within(focus.metres(self._bounds), self._kept, *self._radii)
        return list(compress(self.pieces, self._kept.tolist()))


class CellSource:
    size, ready = 0, True

    def __init__(self, streaming: Streaming, pool: UnitPool, colliders: Colliders, display: CellDisplay) -> None:
        self.display = display
        self.asked: Collection[str] = ()  # The bundles that the rules want.
        self._streaming, self._context = streaming, Context(pool, colliders, self._changed)
        context, detail = self._context, streaming.detail_radius
        self._regions = [
            RegionPiece(context, str(index), ref.bounds, ref.unit, len(streaming.layers))
            for index, ref in enumerate(streaming.regions)
        ]
        self._region_bounds = bounds_of(self._regions)
        self._indices: dict[ContentPiece, int] = {region: index for index, region in enumerate(self._regions)}
        self._unknown = np.ones(len(self._regions), "?")
        self._groups: dict[ContentPiece, CellGroup] = {region: CellGroup() for region in self._regions}
        self._tables: dict[ContentPiece, RangeTable] = {}  # Of what each loaded index lists.
        self.bundles: dict[str, CellPiece] = {}
        self._solid: dict[ContentPiece, list[CellPiece]] = {}  # By loaded region.
        self._missing: Array | None = None
        rows: list[tuple[ContentPiece, float, float]] = [
            (each, detail, KEPT_FURTHER * detail) for each in self._regions
        ]
        if streaming.skyline and self._regions:
            rows.append((SkylinePiece(context, streaming.skyline, self._regions), np.inf, np.inf))
        for name, bundle in streaming.bundles.items():
            cell, group, radius = CellPiece(context, name, bundle.cell, "bundle"), CellGroup(), bundle.radius or -1.0
            self.bundles[name], self._groups[cell], group.cells = cell, group, [cell]
            rows.append((cell, radius, KEPT_FURTHER * radius))
            if bundle.cell.stand_in:
                group.near = StandInsPiece(context, f"{name}/boxes", cell.bounds, [bundle.cell.stand_in])
                self._groups[group.near] = group
                rows.append((group.near, max(detail, radius), KEPT_FURTHER * max(detail, radius)))
        self._top = RangeTable(rows)

    def survey(self, focus: Focus) -> Sequence[Piece]:
        wanted = self._top.wanted(focus)
        for index in self._tables.keys() & wanted:
            wanted += self._tables[index].wanted(focus)
        return list(dict.fromkeys((*wanted, *(self.bundles[name] for name in self.asked if name in self.bundles))))

    def covers(self, low: Vec3, high: Vec3) -> bool:
        if self._missing is None:
            cells = bounds_of([cell for cells in self._solid.values() for cell in cells if not cell.loaded])
            bounds = np.concatenate((self._region_bounds[self._unknown], cells))
            self._missing = np.concatenate((bounds[:, 0], -bounds[:, 1]), axis=1)
        return not (self._missing <= (*high, -low[0], -low[1], -low[2])).all(axis=1).any()

    def show(self) -> bool:
        return self.display.step()

    def pieces(self) -> Iterable[Piece]:
        return [piece for table in (self._top, *self._tables.values()) for piece in table.pieces]

    def close(self) -> None:
        self.display.close()

    def _changed(self, piece: ContentPiece) -> None:
        if piece.solid:
            self._missing = None
        if isinstance(piece, RegionPiece | SkylinePiece):
            self._forget(piece)
            if isinstance(piece, RegionPiece):
                self._list_region(piece)
            elif piece.loaded:
                self._list_skyline(piece)
        elif group := self._groups.get(piece):
            (self.display.add if piece.loaded else self.display.remove)(piece, group)

    def _list_region(self, region: RegionPiece) -> None:
        group, layers = self._groups[region], self._streaming.layers
        group.cells, group.near = region.cells, region.stand_ins
        self._unknown[self._indices[region]] = not region.loaded
        if region.loaded:
            radii = [(layers[cell.ref.layer].load_radius, layers[cell.ref.layer].unload_radius) for cell in group.cells]
            rows: list[tuple[ContentPiece, float, float]] = [
                (c, *each) for c, each in zip(group.cells, radii, strict=True)
            ]
            if group.near:
                rows.append((group.near, np.inf, np.inf))
            self._tables[region], self._solid[region] = RangeTable(rows), [cell for cell in group.cells if cell.solid]
            self._groups |= dict.fromkeys(self._tables[region].pieces, group)

    def _list_skyline(self, skyline: SkylinePiece) -> None:
        for region, far in skyline.stand_ins.items():
            self._groups[far] = group = self._groups[region]
            group.far = far
        kept = KEPT_FURTHER * HORIZON_METRES
        self._tables[skyline] = RangeTable([(far, HORIZON_METRES, kept) for far in skyline.stand_ins.values()])

    def _forget(self, index: ContentPiece) -> None:
        """What it listed is hidden now, and the streamer unloads that as it is no longer wanted."""
        self._solid.pop(index, None)
        for piece in reversed(table.pieces) if (table := self._tables.pop(index, None)) else ():
            self.display.remove(piece, self._groups.pop(piece))


def bounds_of(pieces: Sequence[Piece]) -> Array:
    return rows_of(pieces)[0]
