"""Resolves where a layout's objects are: maps are expanded, and grid cells and parents become transforms."""

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from ....shared.content.space import Motion
from ....shared.records import Array
from ..description.kinds import Kinds
from ..description.world import MAX_OBJECTS, Layout, Object, TileMap
from ..meshes.affine import IDENTITY, apply, compose, placement, stretch, to_vec3
from ..mistakes import MAX_REPORTED, Mistake, Mistakes, Where, suggest
from .terrain import ground_height

EMPTY_CELL = " "


@dataclass(frozen=True, slots=True)
class Placed:
    """An object in its place's own space."""

    item: Object
    label: Where
    frame: Array  # The space of its children, which a shape's size does not stretch.
    transform: Array
    scale: float  # The most that it is enlarged.
    motion: Motion | None  # Its own or an ancestor's, with the pivot in the place's space.
    is_thing: bool
    cell: tuple[int, int, int]
    space: Array  # That its position is in.


class _Written(NamedTuple):
    item: Object
    label: Where
    cell: tuple[int, int, int]


def place(item: Object, label: Where) -> Placed:
    return _place(_Written(item, label, item.cell), None, None, item.is_thing)


def _place(written: _Written, space: Array | None, carried: Motion | None, is_thing: bool) -> Placed:
    item, label, cell = written
    frame = placement(item.position, item.rotation, item.scale)
    transform, scale = placement(item.position, item.rotation, item.factors), float(np.abs(item.factors).max())
    if space is not None:
        frame, transform, scale = compose(space, frame), compose(space, transform), scale * float(stretch(space))
    if motion := item.motion:
        motion = replace(motion, pivot=to_vec3(apply(frame, np.array(motion.pivot, np.float64))))
    return Placed(
        item, label, frame, transform, scale, motion or carried, is_thing, cell, IDENTITY if space is None else space
    )


def arrange(
    layout: Layout,
    generated: Sequence[tuple[Object | TileMap, Where]],
    where: Where,
    kinds: Kinds,
    mentioned: Collection[str],
    mistakes: Mistakes,
) -> list[Placed]:
    """Every model, shape and thing, in the order written. One whose parent is wrong is placed as if it had none.

    A parent's name does not make it a thing, unless it is among those that the rules have `mentioned`.
    """
    listed: list[tuple[Object | TileMap, Where]] = [
        *((item, where.at("objects", number)) for number, item in enumerate(layout.objects, 1)),
        *((tiles, where.at("maps", number)) for number, tiles in enumerate(layout.maps, 1)),
        *generated,
    ]
    written: list[_Written] = []
    for source, label in listed:
        if isinstance(source, TileMap):
            written += itertools.islice(_expand_map(source, label, kinds, mistakes), MAX_OBJECTS + 1)
        else:
            written += (_Written(item, label, item.cell) for item, _ in _completed([(source, label)], kinds))
        if len(written) > MAX_OBJECTS:
            mistakes.add(where, Mistake(f"it has over {MAX_OBJECTS:,} objects", "Scatter those that repeat"))
            return []
    parents = _find_parents(written, mistakes)
    placed: dict[int, Placed] = {}
    holders = set(parents.values())
    for index in _parents_first(parents, written, mistakes):
        item, label, cell = written[index]
        parent = placed.get(parents.get(index, -1))
        space = None
        if any(cell) or item.turns:
            space = placement(np.multiply(cell, layout.grid), (0, 90 * item.turns, 0))
        if parent:
            space = parent.frame if space is None else compose(parent.frame, space)
            if parent.motion and item.motion:
                mistakes.add(label, Mistake("it already moves with its parent", "Keep one motion", ("motion",)))
        if item.character and parent and parent.motion:
            mistakes.add(label, Mistake("a character cannot follow a motion", "Stand it on its parent", ("parent",)))
        if item.on_ground:
            with mistakes.gather(label):
                x, _, z = apply(placement(0.0) if space is None else space, np.array(item.position, "f8")).tolist()
                rise = placement((0, ground_height(layout.terrain, x, z) - (parent.frame[1, 3] if parent else 0), 0))
                space = rise if space is None else compose(rise, space)
        is_thing = item.has_behaviour or (item.name is not None and (index not in holders or item.name in mentioned))
        placed[index] = _place(written[index], space, parent.motion if parent else None, is_thing)
    return [each for index in range(len(written)) if (each := placed[index]).item.is_drawn or each.is_thing]


def _completed(items: Iterable[tuple[Object, Where]], kinds: Kinds) -> list[tuple[Object, Where]]:
    """One that has a mistake stays as a marker, so that its children still find it."""
    return [(kinds.complete(item, label) or Object(name=item.name, hidden=True), label) for item, label in items]


def _expand_map(tiles: TileMap, where: Where, kinds: Kinds, mistakes: Mistakes) -> Iterator[_Written]:
    legend: dict[str, list[tuple[Object, Where]]] = {EMPTY_CELL: []}
    for sign, meaning in tiles.legend.items():
        label = where.at("legend", sign)
        if len(sign) != 1 or sign == EMPTY_CELL:
            mistakes.add(label, Mistake("a sign is one character, and not a space", "Choose another"))
        elif isinstance(meaning, Object):
            legend[sign] = _completed([(meaning, label)], kinds)
        else:
            legend[sign] = _completed(((item, label.at(number)) for number, item in enumerate(meaning, 1)), kinds)
    left, level, top = tiles.cell
    for row, signs in enumerate(tiles.rows.splitlines()):
        for column, sign in enumerate(signs):
            if sign not in legend:
                legend[sign] = []
                cause = f"{sign!r}, in column {column + 1}, is not in the legend"
                mistakes.add(where.at("rows", row + 1), Mistake(cause, suggest(sign, tiles.legend)))
            for item, label in legend[sign]:
                x, y, z = item.cell
                yield _Written(item, label, (left + column + x, level + y, top + row + z))


def _find_parents(written: list[_Written], mistakes: Mistakes) -> dict[int, int]:
    named: dict[str, int] = {}
    for index, (item, label, _) in enumerate(written):
        if item.name is not None and named.setdefault(item.name, index) != index:
            mistakes.add(label, Mistake(f"another object here is named {item.name!r}", "Rename one", ("name",)))
    parents, wrong = {}, set()
    for index, (item, label, _) in enumerate(written):
        if item.parent in named:
            parents[index] = named[item.parent]
        elif item.parent is not None and label not in wrong:
            wrong.add(label)
            remedy = suggest(item.parent, named if len(mistakes) < MAX_REPORTED else ())
            mistakes.add(label, Mistake(f"no object here is named {item.parent!r}", remedy, ("parent",)))
    return parents


def _parents_first(parents: dict[int, int], written: list[_Written], mistakes: Mistakes) -> Iterator[int]:
    seen: set[int] = set()
    for first in range(len(written)):
        chain, index = [], first
        while index >= 0 and index not in seen:
            seen.add(index)
            chain.append(index)
            index = parents.get(index, -1)
        if index in chain:
            mistake = Mistake("its parents lead back to itself", "Remove one `parent` of the circle", ("parent",))
            mistakes.add(written[index].label, mistake)
        yield from reversed(chain)
