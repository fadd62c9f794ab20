"""The scene on the GPU. A message is checked whole before any of it is taken, and only what it changed is uploaded."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...shared.content.model import Model
from ...shared.content.place import Scenery
from ...shared.presentation.messages import NO_MODEL, Looks, Presentation
from ...shared.records import Array
from .catalog import Catalog, SceneError, matrices_of
from .draws import ITEM_BYTES, MAX_ITEMS, PLACED_BYTES, SCENERY_BIT, empty_draws, items_by_batch, items_of
from .frame import TRANSFORM_BYTES, Frame
from .instances import ENTITY_BYTES, PROP, Entities, Span, arrange, props_of, rows_needed
from .meshes import Meshes
from .webgpu import BufferUsage, Table

if TYPE_CHECKING:
    from .device import Device

_NO_ROWS = np.zeros(0, np.uint32)


class Scene:
    """Calls `on_rebind` when a table has moved or the models have changed, so that what was recorded is out of date."""

    def __init__(self, device: "Device", meshes: Meshes, frame: Frame, on_rebind: Callable[[], None]) -> None:
        def table(label: str, usage: int = 0) -> Table:
            return Table(device, label, on_rebind, usage)

        self.looks, self.entities, self.props = table("looks"), table("entities"), table("props")
        self.items, self.parts, self.matrices = table("items"), table("parts"), table("matrices")
        self.placed, self.lists, self.empty_draws = table("placed"), table("lists"), table("empty draws")
        self.draws = table("draws", BufferUsage.INDIRECT | BufferUsage.VERTEX)

        self.catalog = Catalog({})
        self.meshes = meshes
        self.unscattered = False  # Whether the last message's poses and looks have yet to be moved to their rows.
        self._frame, self._on_rebind = frame, on_rebind
        self._entities = Entities()
        self._spans: dict[int, Span] = {}
        self._serial = 0
        self._rows = 0  # One more than the highest that was ever used.
        self._moved = b""  # The rows of the last message's poses.
        self._item_count = 0
        self._scenery_shares: Array | None = None  # Its items by batch; None when they must be listed again.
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
        if content or message.baseline or message.looks or message.cuts is not None:
            restyled = self._restructure(message)
        if rows > self._rows:
            self._reserve(rows)
        self._serial += 1
        self._frame.set_changes(message.origin, self._serial, poses, restyled)
        self._moved, self.unscattered = moved, bool(moved or restyled)

    def list_items(self) -> None:
        """Brings the items and the draws up to date. It does nothing unless an instance came, went or changed model."""
        if self._listed:
            return
        catalog, lenses = self.catalog, self._frame.lenses
        if self._scenery_shares is None:
            spans = self._spans.values()
            runs = [np.arange(span.props.start, span.props.stop, dtype=np.uint32) for span in spans]
            props = np.concatenate([_NO_ROWS, *runs]) | SCENERY_BIT
            items = items_of(props, np.concatenate([_NO_ROWS, *(span.models for span in spans)]), catalog)
            self.items.write(0, items)
            self._scenery_shares = items_by_batch(items, catalog)
        items = items_of(np.arange(self._rows, dtype=np.uint32), self._entities.models[: self._rows], catalog)
        self.items.write((self._item_count - len(items)) * ITEM_BYTES, items)

        draws = empty_draws(self._scenery_shares + items_by_batch(items, catalog), catalog, lenses)
        self.empty_draws.write(0, draws)
        self.draws.reserve(draws.nbytes)
        self.placed.reserve(self._item_count * PLACED_BYTES)
        self.lists.reserve(self._item_count * lenses * items.itemsize)
        self._frame.set_counts(self._item_count, len(catalog.batches))
        self._listed = True

    def _reserve(self, rows: int) -> None:
        self._rows = max(rows, self._rows)
        self._entities.reserve(rows)
        self.entities.reserve(rows * ENTITY_BYTES)

    def _restructure(self, message: Presentation) -> int:
        """Takes all of a message but its poses. Returns how many looks it staged."""
        looks, cells, textures = message.looks, message.cells or {}, message.textures or {}
        # A sender that lost a receipt repeats models. A number means one model for as long as the renderer lives.
        models = {
            number: model for number, model in (message.models or {}).items() if number not in self.catalog.models
        }
        catalog = self.catalog.extended(models, self.meshes.textures.keys() | textures) if models else self.catalog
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

        self.meshes.add_textures(textures)
        if models:
            self._take_models(catalog, models)
        if message.baseline:
            self._entities.clear()
        if message.baseline or cells or models:
            self._scenery_shares, self._listed = None, False
        self._spans = spans
        for cell, scenery in cells.items():
            if scenery is not None and cell in spans:
                self.props.write(spans[cell].props.start * PROP.itemsize, props_of(scenery))
        self._reserve(rows)
        if looks is not None:
            self._entities.set_looks(looks, tracks, message.time, self._serial + 1)
        if len(cuts):
            self._entities.cut(cuts, self._serial + 1)
        self.looks.write(0, self._entities.looks(restyled))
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

    def _take_models(self, catalog: Catalog, models: Mapping[int, Model]) -> None:
        for number, model in models.items():
            self.meshes.add_model(number, model)
            self.matrices.write(catalog.models[number].matrices.start * TRANSFORM_BYTES, matrices_of(model))
        self.parts.write(0, catalog.parts)
        self.catalog = catalog
        self._on_rebind()
