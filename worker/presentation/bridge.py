"""Keeps a renderer's scene equal to the entity store, the loaded cells and the environment, by sending what changed.

Nothing counts as sent until the channel has taken it, so a busy renderer or a failed publication loses no change:
the next message covers it. After a journal overflow or a lost message, a baseline starts a new generation.
"""

from collections import deque
from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import asdict

from ...shared.content.model import Detail, Model
from ...shared.content.place import Scenery
from ...shared.content.texture import Mips, Texture
from ...shared.entities.store import EntityStore
from ...shared.presentation.channel import ChannelError, Link, Loss, Sender
from ...shared.presentation.messages import MAX_BURST_DELAY_S, MAX_BURSTS, Focus, Label, Outlook, Presentation, Sparks
from ...shared.records import Array, Vec3
from ...shared.settings import Environment
from ...shared.wire.cues import Burst
from .labels import Labels
from .projection import every_row, project
from .uploads import Key, PublicationError, Uploads

ORIGIN_REACH = 512.0  # Metres from the focus, on any axis. A float32 resolves 0.06 mm there.


class Subject(NamedTuple):
    """What the camera follows."""

    id: int  # Of an entity in the store.
    position: Vec3  # Of the feet, in the place.
    height: float
    obstacles: Array | None = None  # f8[3 corners, 3 axes, n], in the place; None keeps the last. Not copied.


class Refinement(NamedTuple):
    """The fields of a Presentation that make textures and models finer or coarser."""

    kept_sides: dict[str, int] | None = None
    kept_details: dict[int, int] | None = None
    mips: dict[str, list[Mips]] | None = None
    details: dict[int, list[Detail]] | None = None

    def without(self, keys: Collection[Key]) -> "Refinement":
        fields: list[Any] = [field and {k: v for k, v in field.items() if k not in keys} for field in self]
        return Refinement(*fields)


class Bridge:
    def __init__(self, store: EntityStore, link: Link) -> None:
        self.losses = 0  # How often the renderer may have lost refinements, which are not kept here.
        self._refinement: Refinement | None = None
        self._store = store
        self._link = link
        self._sender = Sender(link, self._recover)
        self._uploads = Uploads()
        # The scene as it should be.
        self._time = 0.0
        self._cells: dict[int, Scenery] = {}
        self._environment = Environment()
        self._outlook = Outlook()
        self._subject: Subject | None = None
        self._obstacles: Array | None = None
        self._labels = Labels(store)
        self._bursts = deque[tuple[float, Sparks]](maxlen=MAX_BURSTS)  # Each with its time.
        # The scene as it was last sent. Without a cursor, the renderer needs a baseline.
        self._cursor: int | None = None
        self._generation = 0
        self._sent_time = 0.0
        self._origin: Vec3 = (0.0, 0.0, 0.0)
        self._sent_cells: set[int] = set()
        self._changed_cells: set[int] = set()
        self._sent_environment, self._sent_outlook = self._environment, self._outlook
        self._sent_focus: tuple[int | None, Vec3, float] | None = None
        self._sent_obstacles: Array | None = None
        self._sent_labels = self._labels.shown
        self._content_in_flight = False

    @property
    def delivered(self) -> bool:
        """Whether the renderer has taken every texture, model and cell. Only `publish` brings that about."""
        return not (self._uploads.has_news or self._changed_cells or self._content_in_flight or self._cursor is None)

    @property
    def unsent(self) -> int:
        """How many models and textures wait for the next message."""
        return self._uploads.unsent

    def add_texture(self, digest: str, texture: Texture) -> None:
        """Adds a texture, unless it is there already."""
        self._uploads.add_texture(digest, texture)

    def add_model(self, model: Model) -> int:
        """Adds a model whose textures have been added, and returns the number by which cells and entities show it."""
        return self._uploads.add_model(model)

    def drop(self, keys: Collection[Key]) -> None:
        """Takes away models, by number, and textures. Nothing may show or use them by the next `publish`."""
        for key in keys:
            self._uploads.drop(key)
        self._refinement = self._refinement and self._refinement.without(keys)

    def refine(self, refinement: Refinement) -> bool:
        """Puts this in the next message, unless the last one has not gone yet. Returns whether it did."""
        if self._refinement is None:
            self._refinement = refinement
        return self._refinement is refinement

    def load_cell(self, cell: int, scenery: Scenery) -> None:
        """Shows `scenery`, whose models are numbers from `add_model`, in place of whatever `cell` held."""
        self._uploads.require_models(scenery.models)
        self._cells[cell] = scenery
        self._changed_cells.add(cell)

    def unload_cell(self, cell: int) -> None:
        del self._cells[cell]
        if cell in self._sent_cells:
            self._changed_cells.add(cell)
        else:
            self._changed_cells.discard(cell)

    def set_environment(self, environment: Environment) -> None:
        self._environment = environment

    def set_outlook(self, outlook: Outlook) -> None:
        self._outlook = outlook

    def set_label(self, entity_id: int, label: Label | None) -> None:
        """It shows whenever an entity of this id is on the camera's stage, with a model or not, until it is None."""
        self._labels.set(entity_id, label)

    def burst(self, burst: Burst) -> None:
        """Shows it once, in the place that the camera is in."""
        self._bursts.append((self._time, Sparks(**asdict(burst))))

    def publish(self, time: float, subject: Subject | None = None) -> None:
        """Sends what has changed, now or as soon as the renderer can take it. Call it at the end of each tick.

        `time` is the scene time that the store has reached. No subject keeps the last one. Raises PublicationError
        while the store names a model or clip that has not been added, or lacks the subject.
        """
        if time > self._time:
            self._time = time
        if subject is not None:
            self._subject = subject
            if subject.obstacles is not None:
                self._obstacles = subject.obstacles
        self._flush()

    def _flush(self) -> None:
        if not self._sender.ready(self._time):
            if self._has_news():
                self._link.wake(self._on_receipt)
            return
        if self._content_in_flight:
            self._content_in_flight = False
            self._uploads.settle()
        self._labels.choose(self._time, self._subject.position if self._subject else self._origin, self._outlook.stage)
        if self._has_news():
            self._send()

    def _on_receipt(self) -> None:
        with suppress(PublicationError, ChannelError):  # The next `publish` raises it, to a caller that can act.
            self._flush()

    def _recover(self, loss: Loss) -> None:
        self._cursor = None
        self.losses += loss is not Loss.SCENE
        if loss is Loss.EVERYTHING:
            self._uploads.lose_everything()
            self._bursts.clear()
        elif loss is Loss.LAST_MESSAGE:
            self._uploads.lose_last_batch()

    def _has_news(self) -> bool:
        return (
            self._cursor != self._store.journal.head
            or self._uploads.has_news
            or bool(self._changed_cells)
            or self._refinement is not None
            or self._environment != self._sent_environment
            or self._outlook is not self._sent_outlook
            or self._focus() != self._sent_focus
            or self._obstacles is not self._sent_obstacles
            or self._labels.shown is not self._sent_labels
            or bool(self._bursts)
        )

    def _focus(self) -> tuple[int | None, Vec3, float] | None:
        subject = self._subject
        return subject and (self._store.row_of(subject.id), subject.position, subject.height)

    def _send(self) -> None:
        uploads = self._uploads
        message = Presentation(self._generation, self._sent_time, False, self._origin)
        batch = uploads.next_batch() if uploads.has_news else None
        if batch:
            message.textures, message.models = batch.textures or None, batch.models or None
            message.dropped_models = [key for key in batch.dropped if isinstance(key, int)] or None
            message.dropped_textures = [key for key in batch.dropped if isinstance(key, str)] or None
        # The scene may use any model, so it waits for the last batch.
        complete = batch is None or batch.last
        if complete:
            self._describe_scene(message)
        self._sender.send(message, self._time)
        if batch:
            uploads.sent(batch)
        self._content_in_flight = bool(batch or message.cells or message.baseline)
        if complete:
            self._accept(message)
        else:
            self._link.wake(self._on_receipt)

    def _describe_scene(self, message: Presentation) -> None:
        store = self._store
        message.time = self._time
        if self._subject is not None:
            message.origin = _origin_near(self._subject.position, self._origin)
        rebased = message.origin is not self._origin
        changes = None if self._cursor is None else store.journal.since(self._cursor)
        if changes is None:
            message.generation += 1
            message.baseline = True
            message.environment = self._environment
            message.outlook = self._outlook
            message.cells = {**self._cells} or None
            rows = every_row(store)
            changes = (rows, rows, None)
        else:
            if self._environment is not self._sent_environment:
                message.environment = self._environment
            if self._outlook is not self._sent_outlook:
                message.outlook = self._outlook
            if self._changed_cells:
                message.cells = {cell: self._cells.get(cell) for cell in self._changed_cells}
            if rebased:  # Poses that were far from the old origin had lost precision.
                changes = (every_row(store), changes[1], changes[2])
        if self._refinement is not None:
            message.kept_sides, message.kept_details, message.mips, message.details = self._refinement
        if message.baseline or self._labels.shown is not self._sent_labels:
            message.labels = self._labels.shown
        if self._bursts:
            message.bursts = [burst for time, burst in self._bursts if self._time - time < MAX_BURST_DELAY_S]
        project(store, self._uploads, changes, message, self._sender.blank_poses)
        if self._subject is not None:
            message.focus = self._describe_focus(self._subject, message.origin, whole=rebased or message.baseline)

    def _describe_focus(self, subject: Subject, origin: Vec3, *, whole: bool) -> Focus:
        if (row := self._store.row_of(subject.id)) is None:
            raise PublicationError(f"the camera follows entity {subject.id}, which is not in the store")
        x, y, z = subject.position
        focus = Focus(row, (float(x), float(y), float(z)), float(subject.height))
        if self._obstacles is not None and (whole or self._obstacles is not self._sent_obstacles):
            focus.obstacles = (self._obstacles - np.array(origin, np.float64)[:, None]).astype(np.float32)
        return focus

    def _accept(self, message: Presentation) -> None:
        self._cursor, self._refinement = self._store.journal.head, None
        self._generation, self._sent_time, self._origin = message.generation, message.time, message.origin
        self._sent_environment, self._sent_obstacles = self._environment, self._obstacles
        self._sent_focus, self._sent_outlook = self._focus(), self._outlook
        self._sent_labels = self._labels.shown
        self._bursts.clear()
        if self._changed_cells:
            self._sent_cells = set(self._cells)
            self._changed_cells.clear()


def _origin_near(position: Vec3, origin: Vec3) -> Vec3:
    """Returns `origin` itself while it is within reach."""
    x, y, z = position
    if abs(x - origin[0]) <= ORIGIN_REACH and abs(y - origin[1]) <= ORIGIN_REACH and abs(z - origin[2]) <= ORIGIN_REACH:
        return origin
    if not np.isfinite(position).all():
        raise PublicationError(f"the camera cannot follow something at {position}")
    return float(round(x)), float(round(y)), float(round(z))
