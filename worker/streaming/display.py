"""Puts loaded pieces into the bridge, one model at a time, and takes them out again.

Each spot is drawn by the best that is shown: its cell, else that cell's stand-in, else its region's. Every swap is made
in one step, so the renderer gets both of its halves in one message.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import count
from math import dist

import numpy as np
from msgspec.structs import replace

from ...shared.content.place import Scenery
from ...shared.content.streaming import StandIn
from ...shared.presentation.messages import CELLS_PER_STAGE
from ...shared.records import Array, Vec3
from ..content import Assets
from ..detail.screen_size import BoundingSpheres
from ..presentation.bridge import Bridge
from ..presentation.gpu_assets import GpuAssets
from .cell_pieces import CellPiece, ContentPiece, StandInsPiece
from .pieces import Piece, State, gaps

FIRST_KEY, KEYS = 2**20, 2**22  # Of a stage's cells in the bridge. The core's are below, and terrain's above.
REMEASURE_SHARE = 0.25  # Of the distance to a cell: how far the eye moves before its models are measured again.


class CellGroup:
    """A region or a bundle: cells that share their stand-ins."""

    def __init__(self) -> None:
        self.cells: list[CellPiece] = []
        self.near: StandInsPiece | None = None  # Has a stand-in for each of its cells.
        self.far: StandInsPiece | None = None  # Has one for them all.
        self.drawn: list[StandIn] = []


class CellScreenSizes:
    """How large the models of one cell can look."""

    def __init__(self, piece: CellPiece, scenery: Scenery) -> None:
        """`scenery` is the bridge's."""
        self._bounds, self._scenery = np.array([piece.bounds], "f8"), scenery
        self._eye: Vec3 = (np.inf, 0.0, 0.0)
        self._good_for = 0.0
        self._numbers, self._most = np.zeros(0, "i4"), np.zeros(0, "f8")

    def magnify(self, most: Array, eye: Vec3, bounds: Array) -> None:
        if dist(eye, self._eye) > self._good_for:
            models, own = self._scenery.models, np.zeros(len(most), "f8")
            BoundingSpheres(models, bounds[models], self._scenery.transforms).magnify(own, eye)
            self._eye, self._good_for = eye, REMEASURE_SHARE * gaps(self._bounds, (eye, eye))[0]
            self._numbers, self._most = own.nonzero()[0], own[own > 0]
        most[self._numbers] = np.maximum(most[self._numbers], self._most)


class CellDisplay:
    def __init__(self, stage: int, bridge: Bridge, gpu_assets: GpuAssets, on_change: Callable[[], None]) -> None:
        """`on_change` hears that other models can be refined."""
        self.shown: dict[ContentPiece, list[Assets]] = {}
        self.refinable: set[Assets] = set()  # Those in the bridge that have finer units.
        self.screen_sizes: dict[ContentPiece, CellScreenSizes] = {}  # Of their cells.
        self._bridge, self._gpu_assets, self._on_change = bridge, gpu_assets, on_change
        self._numbers = (stage * CELLS_PER_STAGE + FIRST_KEY + number % KEYS for number in count())
        self._keys: dict[ContentPiece | CellGroup, int] = {}
        self._due: dict[ContentPiece, CellGroup] = {}  # Loaded, and not shown yet.
        self._spent = deque[Assets]()  # No longer shown, and yet to be taken from the bridge.
        self._users = Counter[str]()  # Of each model of the refinable.
        self._work: Iterator[bool] = iter(())

    def add(self, piece: ContentPiece, group: CellGroup) -> None:
        self._due[piece] = group

    def remove(self, piece: ContentPiece, group: CellGroup) -> None:
        self._due.pop(piece, None)
        if piece in self.shown:
            self._spent += self.shown.pop(piece)
            self.screen_sizes.pop(piece, None)
            self._draw(piece, None)
            self._draw_stand_ins(group)

    def lacks(self, piece: Piece) -> bool:
        return piece.state is State.LOADING or piece in self._due

    def step(self) -> bool:
        """Gives the bridge one model or cell, or takes one back. Returns False if there was nothing to do."""
        if next(self._work, False):
            return True
        if self._spent:
            self._release(self._spent.popleft())
        elif ready := [piece for piece, group in self._due.items() if not self._would_leave_a_gap(piece, group)]:
            self._work = self._showing(min(ready, key=lambda piece: piece.order))
            next(self._work, False)
        else:
            return False
        return True

    def _draw_stand_ins(self, group: CellGroup) -> None:
        shown, drawn = self.shown, []
        if group.near in shown:
            drawn = [cell.ref.stand_in for cell in group.cells if cell.ref.stand_in and cell not in shown]
        elif group.far in shown and group.far and not any(cell in shown for cell in group.cells):
            drawn = group.far.stand_ins
        if drawn != group.drawn:
            group.drawn = drawn
            self._draw(group, self._scenery_of(drawn) if drawn else None)

    def close(self) -> None:
        """Its pieces have been removed."""
        self._on_change = lambda: None
        while self.step():
            pass

    def _would_leave_a_gap(self, piece: ContentPiece, group: CellGroup) -> bool:
        """A region's own stand-in goes as its first cell is shown, so those of its other cells should be there."""
        if piece.urgent or not (isinstance(piece, CellPiece) and group.drawn and group.near):
            return False
        return self.lacks(group.near) or group.near.state is State.QUEUED

    def _showing(self, piece: ContentPiece) -> Iterator[bool]:
        """Once begun it is finished, so that the refiner knows of every model that stays in the bridge."""
        taken = piece.assets
        for assets in taken:
            for _ in self._gpu_assets.add(assets):
                yield True
            self._count(assets, 1)
        if piece.assets is not taken or piece not in self._due:
            self._spent += taken
            return
        self.shown[piece] = taken
        if isinstance(piece, CellPiece) and piece.scenery and len(piece.scenery.models):
            numbers = np.array([self._gpu_assets.numbers[digest] for digest in piece.models], "u4")
            self._draw(piece, scenery := replace(piece.scenery, models=numbers[piece.scenery.models]))
            if taken[0] in self.refinable:
                self.screen_sizes[piece] = CellScreenSizes(piece, scenery)
        self._draw_stand_ins(self._due.pop(piece))
        yield True

    def _release(self, assets: Assets) -> None:
        self._gpu_assets.remove([assets])
        self._count(assets, -1)

    def _count(self, assets: Assets, more: int) -> None:
        if any(ref.details or ref.textures for ref in assets.refs):
            before = len(self._users)
            self.refinable ^= {assets}
            self._users += Counter(dict.fromkeys(assets.models, more))
            if len(self._users) != before:
                self._on_change()

    def _draw(self, owner: ContentPiece | CellGroup, scenery: Scenery | None) -> None:
        if scenery:
            self._keys[owner] = key = self._keys.get(owner) or next(self._numbers)
            self._bridge.load_cell(key, scenery)
        elif owner in self._keys:
            self._bridge.unload_cell(self._keys.pop(owner))

    def _scenery_of(self, stand_ins: list[StandIn]) -> Scenery:
        numbers = np.array([self._gpu_assets.numbers[each.model.unit.digest] for each in stand_ins], "u4")
        return Scenery.at(numbers, np.array([each.position for each in stand_ins], "f8"))
