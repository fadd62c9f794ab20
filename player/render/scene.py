"""The scene on the GPU. A message is checked whole before any of it is taken, and only what it changed is uploaded."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...shared.content.capacity import MAX_ITEMS
from ...shared.content.model import Model
from ...shared.content.place import Scenery
from ...shared.presentation.messages import NO_MODEL, Looks, Presentation
from ...shared.records import Array
from .bundles import Bundles
from .catalog import Catalog
from .draws import ITEM_BYTES, PLACED_BYTES, SCENERY_BIT, Draws, items_by_geometry, items_of
from .frame import TRANSFORM_BYTES, Frame
from .instances import ENTITY_BYTES, PROP, Entities, Span, arrange, props_of, rows_needed
from .models import Models
from .parts import PART, Rig, SceneError
from .quality import Quality
from .tables import Tables
from .textures import Textures

if TYPE_CHECKING:
    from .device import Device

_NO_ROWS = np.zeros(0, np.uint32)


class Scene:
    def __init__(
        self, device: "Device", tables: Tables, textures: Textures, bundles: Bundles, frame: Frame, quality: Quality
    ) -> None:
        self._draws = Draws(quality.cascades, quality.blend_layers)
        self.catalog = Catalog()
        self.models = Models(device, tables, self._draws, bundles, quality.detail_budget)
        self.has_lights = False
        self.unscattered = False  # Whether the last message's poses and looks have yet to be moved to their rows.
        self._frame, self._tables, self._textures, self._bundles = frame, tables, textures, bundles
        self._entities = Entities()
        self._spans: dict[int, Span] = {}
        self._serial = 0
        self._rows = 0  # One more than the highest that was ever used.
        self._moved = b""  # The rows of the last message's poses.
        self._item_count = 0
        self._scenery_shares: Array | None = None  # Its items by geometry; None when they must be listed again.
        self._listed = False

    @property
    def instances(self) -> int:
        entities = int(np.count_nonzero(self._entities.models[: self._rows] != NO_MODEL))
        return entities + sum(len(span.props) for span in self._spans.values())

    def apply(self, message: Presentation) -> None:
        poses = message.poses
        moved = b"" if poses is None else poses.rows.tobytes()
        # The same rows often move again, and comparing their bytes is quicker than searching them.
        rows = rows_needed(poses.rows) if poses is not None and moved != self._moved else 0
        restyled = 0
        content = message.cells or message.models or message.textures
        streamed = message.mips or message.details or message.kept_sides or message.kept_details
        if streamed:
            self._require_streamed(message)
        if content or message.baseline or message.looks or message.cuts is not None:
            restyled = self._restructure(message)
        if streamed:
            self._stream(message)
        if rows > self._rows:
            self._reserve(rows)
        self._serial += 1
        self._frame.set_changes(message.origin, self._serial, poses, restyled)
        self._moved, self.unscattered = moved, bool(moved or restyled)

    def list_items(self) -> None:
        """Brings the items and the draws up to date. It does nothing unless an instance came, went or changed model."""
        if self._listed:
            return
        catalog, tables = self.catalog, self._tables
        if self._scenery_shares is None:
            spans = self._spans.values()
            runs = [np.arange(span.props.start, span.props.stop, dtype=np.uint32) for span in spans]
            props = np.concatenate([_NO_ROWS, *runs]) | SCENERY_BIT
            items = items_of(props, np.concatenate([_NO_ROWS, *(span.models for span in spans)]), catalog)
            tables.items.write(0, items)
            self._frame.forget_shadows()
            self._scenery_shares = items_by_geometry(items, catalog)
        items = items_of(np.arange(self._rows, dtype=np.uint32), self._entities.models[: self._rows], catalog)
        tables.items.write((self._item_count - len(items)) * ITEM_BYTES, items)

        draws, listed = self._draws.emptied(self._scenery_shares + items_by_geometry(items, catalog))
        tables.empty_draws.write(0, draws)
        tables.draws.reserve(draws.nbytes)
        tables.placed.reserve(self._item_count * PLACED_BYTES)
        tables.lists.reserve(listed * items.itemsize)
        self._frame.set_item_count(self._item_count)
        self._listed = True

    def _reserve(self, rows: int) -> None:
        self._rows = max(rows, self._rows)
        self._entities.reserve(rows)
        self._tables.entities.reserve(rows * ENTITY_BYTES)

    def _restructure(self, message: Presentation) -> int:
        """Takes all of a message but its poses. Returns how many looks it staged."""
        looks, cells, textures = message.looks, message.cells or {}, message.textures or {}
        # A sender that lost a receipt repeats models. A number means one model for as long as the renderer lives.
        models = {number: model for number, model in (message.models or {}).items() if number not in self.catalog}
        catalog, rigs = self.catalog, dict[int, Rig]()
        if models:
            catalog, rigs = catalog.extended(models, self._textures.previews.keys() | textures)
        spans = arrange({} if message.baseline else self._spans, cells, catalog)
        cuts = _NO_ROWS if message.cuts is None else message.cuts
        restyled = cuts if looks is None else np.concatenate([looks.rows, cuts])
        rows = rows_needed(restyled)
        if looks is not None:
            shown = looks.models != NO_MODEL
            tracks = catalog.tracks(looks.models[shown], looks.clips[shown])
        # A crowd changes clips on most ticks, and that alone moves no item.
        if message.baseline or cells or (looks and np.count_nonzero(self._entities.models[looks.rows] != looks.models)):
            self._item_count = self._count_items(catalog, spans, cells, looks, message.baseline)
            self._listed = False

        for key, preview in textures.items():
            self._textures.add(key, preview)
        if models:
            self._take_models(catalog, models, rigs)
        if message.baseline:
            self._entities.clear()
        if message.baseline or cells or models:
            self._scenery_shares, self._listed = None, False
        self._spans = spans
        for cell, scenery in cells.items():
            if scenery is not None and cell in spans:
                self._tables.props.write(spans[cell].props.start * PROP.itemsize, props_of(scenery))
        self._reserve(rows)
        if looks is not None:
            self._entities.set_looks(looks, tracks, message.time, self._serial + 1)
        if len(cuts):
            self._entities.cut(cuts, self._serial + 1)
        self._tables.looks.write(0, self._entities.looks(restyled))
        return len(restyled)

    def _count_items(
        self,
        catalog: Catalog,
        spans: Mapping[int, Span],
        cells: Mapping[int, Scenery | None],
        looks: Looks | None,
        baseline: bool,
    ) -> int:
        """How many items there will be after these changes."""
        added = [spans[cell].models for cell in cells if cell in spans] + ([looks.models] if looks else [])
        count = sum(int(catalog.part_counts[models].sum(dtype=np.int64)) for models in added)
        if not baseline:
            removed = [self._spans[cell].models for cell in cells if cell in self._spans]
            removed += [self._entities.models[looks.rows]] if looks else []
            count += self._item_count - sum(int(catalog.part_counts[models].sum(dtype=np.int64)) for models in removed)
        if count > MAX_ITEMS:
            raise SceneError(f"the scene's instances have {count:,} parts in all, and at most {MAX_ITEMS:,} fit")
        return count

    def _take_models(self, catalog: Catalog, models: Mapping[int, Model], rigs: Mapping[int, Rig]) -> None:
        tables = self._tables
        for number, model in models.items():
            parts = rigs[number].parts
            parts["draw"] = self.models.add(number, model, int(catalog.first_geometries[number]))[parts["geometry"]]
            self.has_lights |= bool(model.lights)
        matrices = np.concatenate([rig.matrices for rig in rigs.values()])
        tables.matrices.write(self.catalog.matrices * TRANSFORM_BYTES, matrices)
        added = np.concatenate([rig.parts.view(np.uint8) for rig in rigs.values()])
        tables.parts.write(len(self.catalog.part_geometries) * PART.itemsize, added)
        self.catalog = catalog

    def _require_streamed(self, message: Presentation) -> None:
        for key, units in (message.mips or {}).items():
            if key not in self._textures.previews and key not in (message.textures or ()):
                raise SceneError(f"texture {key[:12]} is given mips but was never sent")
            for mips in units:
                self._textures.require(mips)
        for number in (*(message.details or ()), *(message.kept_details or ())):
            if number not in self.catalog and number not in (message.models or ()):
                raise SceneError(f"model {number} changes its detail but was never sent")

    def _stream(self, message: Presentation) -> None:
        textures = self._textures
        changed = {key for key, side in (message.kept_sides or {}).items() if textures.coarsen(key, side)}
        changed |= {key for key, units in (message.mips or {}).items() for mips in units if textures.refine(key, mips)}
        if changed:
            self._bundles.follow_textures(changed)
        for number, level in (message.kept_details or {}).items():
            self.models.coarsen(number, level)
            self._listed = False
        for number, details in (message.details or {}).items():
            for detail in details:
                self.models.refine(number, detail)
            self._listed = False
