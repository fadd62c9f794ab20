"""Chooses the labels to show: the nearest few that are within their reach, on the camera's stage.

The choice is made again at once when labels or entities come or go, and otherwise only a few times a second.
"""

import numpy as np

from ...shared.entities.store import EntityStore
from ...shared.presentation.messages import MAX_LABELS, Label
from ...shared.records import Array, Vec3

CHOICE_S = 0.25
SLACK = 15.0  # Metres past its reach, for the camera's boom and for what moves between two choices.


class Labels:
    def __init__(self, store: EntityStore) -> None:
        self.shown: dict[int, Label] = {}  # By row, nearest first. It is replaced only when it differs.
        self._store = store
        self._by_id: dict[int, Label] = {}
        self._listed_for: tuple[int, int] | None = None  # The store's turnover, and the stage.
        self._ids: Array = np.zeros(0, np.int64)
        self._rows: Array = np.zeros(0, np.intp)
        self._reaches: Array = np.zeros(0, np.float64)
        self._due = 0.0

    def set(self, entity_id: int, label: Label | None) -> None:
        label = label if label and label.text.strip() else None
        if label != self._by_id.get(entity_id):
            self._listed_for = None
            if label:
                self._by_id[entity_id] = label
            else:
                del self._by_id[entity_id]

    def choose(self, time: float, centre: Vec3, stage: int) -> None:
        if not (self._by_id or self.shown):
            return
        store = self._store
        if self._listed_for != (store.turnover, stage):
            self._listed_for = store.turnover, stage
            self._list()
        elif time < self._due:
            return
        self._due, rows = time + CHOICE_S, self._rows
        placed = store.hierarchy.compose(store.transforms, rows) if store.hierarchy.links else store.transforms[rows]
        offsets = placed[:, :, 3] - centre
        distances = np.sqrt((offsets * offsets).sum(axis=1))
        near = np.flatnonzero((distances < self._reaches) & (store.stages[rows] == stage))
        near = near[distances[near].argsort(kind="stable")[:MAX_LABELS]]
        shown = dict(zip(rows[near].tolist(), map(self._by_id.__getitem__, self._ids[near].tolist()), strict=True))
        if shown != self.shown:
            self.shown = shown

    def _list(self) -> None:
        ids = np.fromiter(self._by_id, np.int64, len(self._by_id))
        reaches = np.array([label.reach for label in self._by_id.values()], np.float64)
        rows = self._store.rows_of(ids)
        there = rows >= 0
        self._ids, self._rows, self._reaches = ids[there], rows[there].astype(np.intp), reaches[there] + SLACK
