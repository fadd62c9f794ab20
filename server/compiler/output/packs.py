"""Which units lie together in a pack. Each is in one pack at most, and the same units give the same packs.

Units share a pack only if they are wanted together and change together:

- A host that ignores Range sends a whole pack. So what first play needs is apart from finer levels, one texture
  encoding is apart from another, and a pack for first play is needed in full by every place that touches it.
- A cell names its packs by their digests, so it changes when any of them does. So packs are divided as cells are, by a
  hash of the model's name, and what several models share is apart from what is one model's own.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ....shared.content.model import ModelRef
from ....shared.content.packs import KEY_BYTES, MAX_PACK_BYTES, Pack, key_of
from ....shared.content.units import UnitRef, digest_of
from .buckets import bucket_count, bucket_of

MAX_PACKED_UNIT_BYTES = MAX_PACK_BYTES // 4
MAX_PLACES_APART = 100
FIRST_PLAY, DETAILS = "first play", "details"  # The other stages are the textures' encodings.


class Need(NamedTuple):
    """A unit that a model needs."""

    model: str
    unit: UnitRef
    stage: str = FIRST_PLAY
    level: int = 0  # Lower ones are wanted sooner.


class _Location(NamedTuple):
    pack: str
    size: int  # Of the pack.
    offset: int


@dataclass(slots=True)
class _Users:
    models: set[str] = field(default_factory=set)
    places: set[str] = field(default_factory=set)


class Packer:
    def __init__(self, units: Mapping[str, bytes]) -> None:
        """`units` may still grow."""
        self._units = units
        self._packs: dict[str, bytes] = {}
        self._locations: dict[str, _Location] = {}
        self._handled: set[UnitRef] = set()

    def pack_models(self, avatar: Sequence[Need], places: Mapping[str, Sequence[Need]]) -> None:
        users: dict[UnitRef, _Users] = defaultdict(_Users)
        needs = {}
        for name, wanted in places.items():
            for need in wanted:
                needs[need.unit] = need
                users[need.unit].models.add(need.model)
                users[need.unit].places.add(name)
        cells = {name: bucket_count(len({need.model for need in wanted})) for name, wanted in places.items()}
        # Every place needs the avatar's units, whatever else uses them.
        families: dict[object, list[Need]] = defaultdict(list)
        for need in {need.unit: need for need in avatar}.values():
            families[need.stage].append(need)
            needs.pop(need.unit, None)
        for family in families.values():
            self._pack_needs(family)

        families.clear()
        for unit, need in needs.items():
            models, where = users[unit].models, frozenset(users[unit].places)
            # Nothing waits for finer levels, so they are divided by place only where that makes few packs.
            is_apart = need.stage == FIRST_PLAY or (len(where) == 1 and len(places) <= MAX_PLACES_APART)
            audience = where if is_apart else None
            # A shared unit goes by its own name, so that it stays where it is when one of its models changes.
            is_shared = len(models) > 1
            families[need.stage, audience, is_shared].append(need._replace(model=unit.digest) if is_shared else need)
        for family in families.values():
            count = bucket_count(len({need.model for need in family}))
            if len(users[family[0].unit].models) == 1:
                count = max(count, *(cells[name] for need in family for name in users[need.unit].places))
            buckets = defaultdict(list)
            for need in family:
                buckets[bucket_of(need.model, count)].append(need)
            for bucket in buckets.values():
                self._pack_needs(bucket)

    def pack_apart(self, groups: Iterable[Sequence[Need]]) -> None:
        """Gives each kind, region or bundle its own packs. A unit that is already packed stays where it is."""
        for needs in groups:
            stages = defaultdict(list)
            for need in needs:
                if need.unit not in self._handled:
                    self._handled.add(need.unit)
                    stages[need.stage].append(need)
            for family in stages.values():
                self._pack_needs(family)

    def pack_cells(self, places: Mapping[str, Sequence[UnitRef]]) -> None:
        audiences = defaultdict(set)
        for name, cells in places.items():
            for cell in cells:
                audiences[cell].add(name)
        families = defaultdict(list)
        for cell, audience in audiences.items():
            families[frozenset(audience)].append(cell)
        for family in families.values():
            self._pack(family)

    def index(self, units: Iterable[UnitRef]) -> tuple[Pack, ...]:
        """The packs that hold any of these units, with the offset of each."""
        held = defaultdict(list)
        for digest, location in {unit.digest: self._locations.get(unit.digest) for unit in units}.items():
            if location:
                held[location.pack, location.size].append((location.offset, key_of(digest)))
        packs = []
        for (digest, size), rows in held.items():
            offsets, keys = zip(*sorted(rows), strict=True)
            table = np.frombuffer(b"".join(keys), np.uint8).reshape(-1, KEY_BYTES)
            packs.append(Pack(digest, size, table, np.array(offsets, np.uint32)))
        return tuple(packs)

    def files(self) -> dict[str, bytes]:
        unpacked = {digest: data for digest, data in self._units.items() if digest not in self._locations}
        return dict(sorted((unpacked | self._packs).items()))

    def _pack(self, units: Iterable[UnitRef]) -> None:
        """Lays them end to end in as few packs as may be. One that is large, or would be alone, stays a file."""
        runs: list[list[UnitRef]] = [[]]
        size = 0
        for unit in units:
            self._handled.add(unit)
            if unit.size > MAX_PACKED_UNIT_BYTES:
                continue
            if size + unit.size > MAX_PACK_BYTES:
                runs.append([])
                size = 0
            runs[-1].append(unit)
            size += unit.size
        for run in runs:
            if len(run) < 2:
                continue
            data = b"".join(self._units[unit.digest] for unit in run)
            digest, offset = digest_of(data), 0
            self._packs[digest] = data
            for unit in run:
                self._locations[unit.digest] = _Location(digest, len(data), offset)
                offset += unit.size

    def _pack_needs(self, needs: Iterable[Need]) -> None:
        self._pack(need.unit for need in sorted(needs, key=lambda need: (need.level, need.model, need.unit.digest)))


def needs_of(name: str, model: ModelRef) -> Iterator[Need]:
    yield Need(name, model.unit)
    yield from (Need(name, detail.unit, DETAILS, level) for level, detail in enumerate(model.details))
    for texture in model.textures:
        yield Need(name, texture.preview)
        for variant in texture.variants:
            yield from (Need(name, mips.unit, variant.encoding, mips.side) for mips in variant.mips)
