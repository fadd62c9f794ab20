"""The scene on the GPU. A message is checked whole before any of it is taken, and only what it changed is uploaded."""

from collections import ChainMap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...shared.content.capacity import MAX_ITEMS
from ...shared.content.model import Model
from ...shared.presentation.messages import CELLS_PER_STAGE, NO_MODEL, Poses, Presentation
from .allocator import Allocator
from .bundles import Bundles
from .draws import PLACED_BYTES, STAND_INS, Draws
from .frame import TRANSFORM_BYTES, Frame
from .instances import ENTITY_BYTES, PROP, Entities, props_of, rows_needed
from .model_index import ModelIndex
from .models import Models
from .parts import PART, PackedModel, SceneError
from .quality import Quality
from .stages import STAGES, CellProps, Stage, allocate_cells
from .tables import Tables
from .textures import Textures

if TYPE_CHECKING:
    from .device import Device

_NO_ROWS = np.zeros(0, np.uint32)
_NO_POSES = memoryview(b""), memoryview(b"")


class CellChanges(NamedTuple):
    """What a message does to the cells."""

    leaving: dict[int, CellProps]
    arriving: dict[int, CellProps]
    props: Allocator  # As they will be.


class Scene:
    def __init__(
        self, device: "Device", tables: Tables, textures: Textures, bundles: Bundles, frame: Frame, quality: Quality
    ) -> None:
        self._draws = Draws(quality.cascades, quality.blend_layers)
        self.index = ModelIndex()
        self.models = Models(device, tables, self._draws, bundles, quality.detail_budget)
        self.stages = [Stage(table, self.index) for table in tables.items]
        self.has_lights = False  # Whether any model ever had one.
        self.unscattered = False  # Whether the last message's poses and looks have yet to be moved to their rows.
        self._frame, self._tables, self._textures, self._bundles = frame, tables, textures, bundles
        self._entities = Entities()
        self._cells: dict[int, CellProps] = {}
        self._props = Allocator()
        self._serial = 0
        self._rows = 0  # One more than the highest that was ever used.
        self._moved = bytearray()  # The rows of the last poses.
        # Messages that only move things lend the same poses again and again. Viewed once, they need no numpy.
        self._poses: Poses | None = None
        self._pose_bytes = _NO_POSES
        self._listed = False

    @property
    def instances(self) -> int:
        entities = int(np.count_nonzero(self._entities.models[: self._rows] != NO_MODEL))
        return entities + sum(len(span.props) for span in self._cells.values())

    def apply(self, message: Presentation) -> None:
        poses = message.poses
        if poses is not self._poses:
            self._poses, self._pose_bytes = poses, _NO_POSES
            if poses is not None and len(poses.rows):
                self._pose_bytes = poses.transforms.data.cast("B"), poses.rows.data.cast("B")
        transforms, moved = self._pose_bytes
        # The same rows often move again, and comparing their bytes is quicker than searching them.
        other_rows = poses is not None and self._moved != moved
        rows = rows_needed(poses.rows) if poses and other_rows else 0
        restyled = 0
        content = message.cells or message.models or message.textures
        dropped = message.dropped_models or message.dropped_textures
        streamed = message.mips or message.details or message.kept_sides or message.kept_details
        if streamed:
            self._require_streamed(message)
        if content or dropped or message.baseline or message.looks or message.cuts is not None:
            restyled = self._take_content(message)
        if dropped:  # Before more is streamed, which may need the room.
            self._drop(message)
        if streamed:
            self._stream(message)
        if other_rows:
            self._moved[:] = moved
            self._reserve(rows)
        self._serial += 1
        self._frame.set_changes(message.origin, self._serial, transforms, moved, restyled)
        self.unscattered = len(moved) + restyled > 0

    def list_items(self) -> None:
        """Brings the items and the draws up to date. It does nothing unless an instance came, went or changed model."""
        if self._listed:
            return
        tables, shares = self._tables, []
        for number, stage in enumerate(self.stages):
            instances = stage.list_entities(*self._entities.on_stage(number, self._rows))
            shares.append(self.index.items_by_geometry(instances, STAND_INS))
            self._bundles.show(number, self._draws.used(shares[-1]))
            tables.placed.reserve(stage.item_count * PLACED_BYTES)
        draws, listed = self._draws.emptied(np.maximum(shares[0], shares[1]))
        tables.empty_draws.write(0, draws)
        tables.draws.reserve(draws.nbytes)
        tables.lists.reserve(listed * np.uint32().itemsize)
        self._frame.set_item_counts([stage.item_count for stage in self.stages])
        self._listed = True

    def _reserve(self, rows: int) -> None:
        self._rows = max(rows, self._rows)
        self._entities.reserve(rows)
        self._tables.entities.reserve(rows * ENTITY_BYTES)

    def _take_content(self, message: Presentation) -> int:
        """Checks a message's content, and takes what it adds and changes. Returns how many looks it staged."""
        looks, index, entities, textures = message.looks, self.index, self._entities, message.textures or {}
        cuts = _NO_ROWS if message.cuts is None else message.cuts
        restyled = cuts if looks is None else np.concatenate([looks.rows, cuts])
        rows, packed, plan = rows_needed(restyled), dict[int, PackedModel](), None
        # A crowd changes clips on most ticks, and that alone moves no item.
        relisted = message.baseline or message.cells or (looks is not None and entities.are_recast_by(looks))
        try:
            # A sender that lost a receipt repeats models. A number means one model until it is dropped.
            for number, model in (message.models or {}).items():
                if number not in index.entries:
                    packed[number] = index.add(number, model, ChainMap[str, Any](textures, self._textures.previews))
            if looks is not None:
                shown = looks.models != NO_MODEL
                tracks = index.tracks(looks.models[shown], looks.clips[shown])
            if relisted or message.dropped_models or message.dropped_textures:
                plan = self._plan_cells(message, max(rows, self._rows))
        except SceneError:
            for number in packed:
                index.remove(number)
            raise

        for key, preview in textures.items():
            self._textures.add(key, preview)
        if message.models and packed:
            self._take_models(message.models, packed)
        if plan and relisted:
            self._change_cells(message, plan)
        if message.baseline:
            entities.clear()
        self._reserve(rows)
        if looks is not None:
            entities.set_looks(looks, tracks, message.time, self._serial + 1, bool(relisted))
        if len(cuts):
            entities.cut(cuts, self._serial + 1)
        self._tables.looks.write(0, entities.looks(restyled))
        return len(restyled)

    def _plan_cells(self, message: Presentation, rows: int) -> CellChanges:
        """Raises unless the instances that there will be fit, and use nothing that is dropped."""
        index, cells, props = self.index, message.cells or {}, self._props.copy()
        gone = self._cells.keys() if message.baseline else self._cells.keys() & cells
        leaving = {cell: self._cells[cell] for cell in gone}
        arriving = allocate_cells(props, leaving.values(), cells)
        for span in arriving.values():
            index.require(span.models)
        changes = [(cell, span, -1) for cell, span in leaving.items()] + [(*each, 1) for each in arriving.items()]
        models, stages = self._entities.after(message.looks, message.baseline, rows)

        counts = [self.stages[stage].scenery_items + index.count_items(models[stages == stage]) for stage in STAGES]
        for cell, span, sign in changes:
            counts[cell // CELLS_PER_STAGE] += sign * index.count_items(span.models)
        if max(counts) > MAX_ITEMS:
            raise SceneError(f"a stage's instances have {max(counts):,} parts in all, and at most {MAX_ITEMS:,} fit")

        if dropped := index.entries.keys() & (message.dropped_models or ()):
            uses = index.tally(models, self.stages[0].uses, self.stages[1].uses)
            for _, span, sign in changes:
                np.add.at(uses, span.models, sign)
            for number in dropped:
                if uses[number]:
                    raise SceneError(f"model {number} is dropped, but an instance still shows it")
        index.require_unused(message.dropped_textures or (), dropped)
        return CellChanges(leaving, arriving, props)

    def _change_cells(self, message: Presentation, plan: CellChanges) -> None:
        self._props, self._listed = plan.props, False
        for cell in plan.leaving:
            self.stages[cell // CELLS_PER_STAGE].unload(cell)
            del self._cells[cell]
        self._tables.props.reserve(plan.props.end * PROP.itemsize)
        for cell, scenery in (message.cells or {}).items():
            if scenery is not None and (span := plan.arriving.get(cell)):
                self._tables.props.write(span.props.start * PROP.itemsize, props_of(scenery))
                self.stages[cell // CELLS_PER_STAGE].load(cell, span)
        self._cells |= plan.arriving
        for cell in (*plan.leaving, *plan.arriving):
            self._frame.daylights[cell // CELLS_PER_STAGE].forget_shadows()

    def _take_models(self, models: Mapping[int, Model], packed: Mapping[int, PackedModel]) -> None:
        tables, entries = self._tables, self.index.entries
        tables.matrices.reserve(max(entries[number].matrices.stop for number in packed) * TRANSFORM_BYTES)
        tables.parts.reserve(max(entries[number].parts.stop for number in packed) * PART.itemsize)
        for number, (parts, _, matrices) in packed.items():
            model, entry = models[number], entries[number]
            parts["draw"] = self.models.add(number, model, entry.geometries.start)[parts["geometry"]]
            tables.matrices.write(entry.matrices.start * TRANSFORM_BYTES, matrices)
            tables.parts.write(entry.parts.start * PART.itemsize, parts.view(np.uint8))
            self.has_lights |= bool(model.lights)

    def _drop(self, message: Presentation) -> None:
        """No item shows these models, so no list has room for them, and nothing needs listing again."""
        for number in self.index.entries.keys() & (message.dropped_models or ()):
            self.models.remove(number)
            self.index.remove(number)
        for key in message.dropped_textures or ():
            self._textures.remove(key)

    def _require_streamed(self, message: Presentation) -> None:
        for key, units in (message.mips or {}).items():
            if key not in self._textures.previews and key not in (message.textures or ()):
                raise SceneError(f"texture {key[:12]} is given mips but was never sent")
            for mips in units:
                self._textures.require(mips)
        for number in message.details or ():
            if number not in self.index.entries and number not in (message.models or ()):
                raise SceneError(f"model {number} is given detail but was never sent")

    def _stream(self, message: Presentation) -> None:
        textures, resident = self._textures, self.index.entries
        changed = {key for key, side in (message.kept_sides or {}).items() if textures.coarsen(key, side)}
        changed |= {key for key, units in (message.mips or {}).items() for mips in units if textures.refine(key, mips)}
        if changed:
            self._bundles.follow_textures(changed)
        for number, level in (message.kept_details or {}).items():
            if number in resident:
                self.models.coarsen(number, level)
                self._listed = False
        for number, details in (message.details or {}).items():
            for detail in details if number in resident else ():
                self.models.refine(number, detail)
                self._listed = False
