"""Keeps an entity for each platform and actor of a place: scenery that moves or plays a clip.

Both follow the room's tick, so every player sees the same moment, and neither needs the object's model to be loaded.
"""

import numpy as np

from ...shared.content.model import NO_CLIP
from ...shared.content.place import Actor, Cell, Platform
from ...shared.entities.store import EntityStore
from ...shared.movement.colliders import Colliders
from ...shared.movement.poses import composed
from ...shared.settings import TICK_S
from .playback import MAX_DRIFT_S

IDS_PER_STAGE = FIRST_ID = 2**32


class Props:
    def __init__(self, store: EntityStore, cells: list[Cell], numbers: dict[str, int], stage: int = 0) -> None:
        """`numbers` are the bridge's, by the digest of a model's unit."""
        self._store = store
        # Platforms come first, in the order that the colliders have them.
        platforms = sorted(((each, cell) for cell in cells for each in cell.platforms), key=lambda pair: pair[0].id)
        props: list[tuple[Platform | Actor, Cell]] = [
            *platforms,
            *((each, cell) for cell in cells for each in cell.actors),
        ]
        refs = [cell.models[prop.model] for prop, cell in props]
        clips = np.array([prop.clip for prop, _ in props], "i4")
        transforms = np.array([prop.transform for prop, _ in props], "f8").reshape(-1, 3, 4)
        self._entities = store.create(
            FIRST_ID + stage * IDS_PER_STAGE + np.arange(len(props), dtype="i8"),
            transforms=transforms,
            models=np.array([numbers[ref.unit.digest] for ref in refs], "i4"),
            tints=np.array([prop.tint for prop, _ in props], "u1").reshape(-1, 4),
            clips=clips,
            stages=stage,
        )
        self._platforms, self._starts = self._entities[: len(platforms)], transforms[: len(platforms)]
        playing = (clips != NO_CLIP).nonzero()[0]
        self._playing = self._entities[playing]
        self._durations = np.array([refs[index].clips[clips[index]].duration for index in playing.tolist()], "f8")
        self._phases = np.array([prop.phase if isinstance(prop, Actor) else 0.0 for prop, _ in props], "f8")[playing]
        self._tick_zero = float("inf")

    def show(self, colliders: Colliders, tick: int, time: float, *, cut: bool) -> None:
        """`time` is the scene time of `tick`."""
        if len(self._starts):
            self._store.commit(self._platforms, transforms=composed(colliders.shifts_at(tick), self._starts), cut=cut)
        if len(self._durations) and abs(time - tick * TICK_S - self._tick_zero) > MAX_DRIFT_S:
            self._tick_zero = time - tick * TICK_S
            self._store.commit(self._playing, clip_starts=time - (tick * TICK_S + self._phases) % self._durations)

    def remove(self) -> None:
        self._store.remove(self._entities)
