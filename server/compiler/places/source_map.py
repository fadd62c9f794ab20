"""Maps each object in a compiled place back to the key of `world.toml` that wrote it, for edit commands."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....shared.records import Array
from ..description.toml_spans import Key
from ..models.loader import BUILT_IN
from .cells import Instance
from .things import FIRST_BRANCH_ID


class ObjectSource(NamedTuple):
    key: Key
    name: str
    what: str  # Its kind, model or shape.
    is_seen: bool
    is_solid: bool
    is_marked: bool  # It was cut out of the model that its key names.


@dataclass(frozen=True, slots=True)
class ObjectMap:
    """Those of one place."""

    each: list[ObjectSource]
    rows: dict[int, int]  # By the id of a collider. A part that swings has its owner's.
    boxes: Array  # f8[n, 2, 3]: in its own space
    transforms: Array  # f8[n, 3, 4]
    spaces: Array  # f8[n, 3, 4]: what its `position` is measured in


@dataclass(frozen=True, slots=True)
class SourceMap:
    source: Path
    text: str  # As it was compiled, if the source is TOML.
    places: dict[str, ObjectMap]


def map_objects(instances: Sequence[Instance]) -> ObjectMap:
    owners: list[Instance] = []
    rows = {}
    for instance in instances:
        if not instance.placed.item.model or not instance.placed.item.model.startswith(BUILT_IN):
            if not owners or owners[-1].placed is not instance.placed:
                owners.append(instance)
            rows[instance.id] = len(owners) - 1
    return ObjectMap(
        list(map(_source_of, owners)),
        rows,
        np.reshape([each.box for each in owners], (-1, 2, 3)),
        np.reshape([each.transform for each in owners], (-1, 3, 4)),
        np.reshape([each.placed.space for each in owners], (-1, 3, 4)),
    )


def _source_of(instance: Instance) -> ObjectSource:
    item = instance.placed.item
    bodiless = "trigger" if item.trigger else "character" if item.character else "marker"
    what = str(item.kind or item.model or item.shape or bodiless)
    is_seen, is_marked = instance.ref is not None and not item.hidden, instance.id >= FIRST_BRANCH_ID
    return ObjectSource(
        instance.placed.label.key, item.name or "", what, is_seen, instance.solid is not None, is_marked
    )
