"""One room's edits to its terrain, in order. They are saved in pages, so that a dig rewrites only the last."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import msgspec

from ..content.terrain import MAX_EDITS, Edit, Paint, Shape
from ..records import FormatError, Vec3
from .errors import RulesError

if TYPE_CHECKING:
    from .game import Game

PAGE_EDITS = 512
PAGE = " ground "  # The name of a page's record, before its number.

_Page = list[tuple[str, Edit]]


class TerrainEdits:
    def __init__(self, game: "Game", records: Mapping[str, bytes]) -> None:
        self._game = game
        self._by_place: dict[str, list[Edit]] = defaultdict(list)
        self._sent: dict[str, int] = {}  # Of each place that has news, how many edits are none.
        self._cleared: set[str] = set()
        self._is_open = False
        self._pages = 0
        self._saved: _Page = []
        while page := records.get(f"{PAGE}{self._pages}"):
            self._pages += 1
            self._saved += msgspec.msgpack.decode(page, type=_Page)
        self._stale: int | None = None  # The first of those that may differ from their pages.

    def open(self) -> None:
        """Call it after on_start, whose edits came first the first time too, and are not saved."""
        self._is_open = True
        for place, edit in self._saved:
            self._by_place[place].append(edit)
        for place, edits in self._by_place.items():
            if place in self._game.manifest.places:
                self._game.room.set_edits(place, edits)

    def add(self, place: str, shape: Shape, centre: Vec3, size: Vec3, color: Paint | None) -> None:
        self.require_terrain(place)
        if sum(map(len, self._by_place.values())) + len(self._saved) * (not self._is_open) >= MAX_EDITS:
            raise RulesError(f"The room's terrain already has {MAX_EDITS:,} edits. room.reset_ground() undoes them")
        try:
            edit = Edit.of(shape, centre, size, color)
        except FormatError as error:
            raise RulesError(str(error).capitalize()) from None
        self._remember(place)
        edits = self._by_place[place]
        self._stale = len(self._saved) if self._stale is None else self._stale
        self._sent.setdefault(place, len(edits))
        edits.append(edit)
        self._saved += [(place, edit)] * self._is_open
        self._game.room.set_edits(place, edits)
        if color:
            self._game.room.unearth(place, *edit.bounds)

    def clear(self, place: str) -> None:
        self.require_terrain(place)
        self._remember(place)
        self._saved, self._stale = [entry for entry in self._saved if entry[0] != place], 0
        edits, self._by_place[place] = self._by_place[place], []
        self._cleared.add(place)
        self._game.room.set_edits(place, self._by_place[place])
        if edits:
            lows, highs = zip(*(edit.bounds for edit in edits), strict=True)
            (x0, y0, z0), (x1, y1, z1) = map(min, zip(*lows, strict=True)), map(max, zip(*highs, strict=True))
            self._game.room.unearth(place, (x0, y0, z0), (x1, y1, z1))

    def require_terrain(self, place: str) -> None:
        if not self._game.room.has_terrain(place):
            raise RulesError(f"{place!r} has no terrain. Give it a [places.{place}.terrain] table in world.toml")

    def all_in(self, place: str) -> tuple[Edit, ...]:
        """Without those that are still news, so that nobody hears one twice."""
        edits = self._by_place.get(place, [])
        return () if place in self._cleared else tuple(edits[: self._sent.get(place, len(edits))])

    def take_news(self) -> dict[str, tuple[bool, tuple[Edit, ...]]]:
        """By place: whether all earlier edits are undone, and the new ones."""
        sent, cleared, self._sent, self._cleared = self._sent, self._cleared, {}, set()
        sent |= dict.fromkeys(cleared, 0)
        return {place: (place in cleared, tuple(self._by_place[place][start:])) for place, start in sent.items()}

    def save(self) -> dict[str, bytes]:
        """The pages that may have changed. An empty one is to be deleted."""
        if self._stale is None:
            return {}
        pages, records = -(-len(self._saved) // PAGE_EDITS), {}
        for page in range(self._stale // PAGE_EDITS, max(self._pages, pages)):
            entries = self._saved[page * PAGE_EDITS : (page + 1) * PAGE_EDITS]
            records[f"{PAGE}{page}"] = msgspec.msgpack.encode(entries) if entries else b""
        self._pages, self._stale = pages, None
        return records

    def _remember(self, place: str) -> None:
        """So that a handler that fails can be undone. Clients have heard none of its edits by then."""
        journal, edits, saved = self._game.journal, self._by_place[place], self._saved
        if not journal.wants((self, place)):
            return
        count, saved_count, news = len(edits), len(saved), (self._sent.copy(), self._cleared.copy())

        def put_back() -> None:
            self._by_place[place], self._saved = edits[:count], saved[:saved_count]
            self._sent, self._cleared = news
            self._game.room.set_edits(place, self._by_place[place])

        journal.undos[self, place] = put_back
