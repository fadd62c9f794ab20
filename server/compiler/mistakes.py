"""A creator's errors. The code that finds one knows its cause and remedy, and its caller adds the file and line."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...shared.rules.errors import MAX_LISTED_NAMES as MAX_LISTED_NAMES
from ...shared.rules.errors import suggest as suggest
from ..errors import UserError
from .description.toml_spans import Key, find_lines

MAX_REPORTED = 100
MAX_SHOWN_NAME = 64  # Characters of each name in a key.


class Mistake(Exception):
    def __init__(self, cause: str, remedy: str, key: Key = ()) -> None:
        super().__init__(f"{cause}. {remedy}" + ("" if remedy.endswith("?") else "."))
        self.key = key  # Within whatever the caller blames.


@dataclass(frozen=True, eq=False)
class Source:
    """What a world was described in: a TOML file with its text, a lone model, or Python."""

    name: Path | str
    text: str = ""
    has_keys: bool = True
    table: dict[str, Any] | None = None  # What the text says.

    @cached_property
    def lines(self) -> dict[Key, int]:
        """Found only when a message needs one."""
        return find_lines(self.text)


@dataclass(frozen=True, slots=True)
class Where:
    """A key of a source. As text it is the start of a message: `world.toml:12: places.yard.objects[2].color`."""

    source: Source
    key: Key = ()

    def at(self, *key: str | int) -> "Where":
        return Where(self.source, self.key + key)

    @property
    def line(self) -> int:
        """That of the nearest table around it if it is not written, and 0 if there is none."""
        outwards = (self.key[:length] for length in range(len(self.key), 0, -1))
        return next(filter(None, map(self.source.lines.get, outwards)), 0)

    @property
    def written(self) -> tuple[str, ...]:
        """The keys that its table has in a file."""
        table: Any = self.source.table or {}
        with suppress(LookupError, TypeError):
            for part in self.key:
                table = table[part - 1 if isinstance(part, int) else part]
            return tuple(table) if isinstance(table, dict) else ()
        return ()

    def origin(self, key: Key, kind: str | None) -> "Where":
        """Where an object's key is written: in its own table, or else in that of its kind."""
        is_inherited = kind is not None and self.written and key[0] not in self.written
        return Where(self.source, ("kinds", str(kind), *key)) if is_inherited else self.at(*key)

    def __str__(self) -> str:
        if not self.key or not self.source.has_keys:
            return str(self.source.name)
        line = f":{self.line}" if self.line else ""
        return f"{self.source.name}{line}: {spell_path(self.key)}"


@contextmanager
def blame(where: Path | Where) -> Iterator[None]:
    """Turns a mistake into the user's error, which starts with `where`."""
    try:
        yield
    except Mistake as mistake:
        raise UserError(f"{where}: {mistake}") from mistake


class Mistakes:
    """Gathers mistakes, so that a creator hears of them all at once: each once, and in the order of their lines."""

    def __init__(self) -> None:
        self._lines: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._lines)

    def add(self, where: Where, mistake: Mistake | UserError, note: str = "") -> None:
        """A UserError already names a file of its own, such as a damaged model."""
        if isinstance(mistake, Mistake):
            where = where.at(*mistake.key)
            self._lines.setdefault(f"{where}: {mistake}{note}", where.line)
        else:
            self._lines.setdefault(str(mistake), where.line)

    @contextmanager
    def gather(self, where: Where) -> Iterator[None]:
        """Notes what ends the block, and carries on after it."""
        try:
            yield
        except (Mistake, UserError) as mistake:
            self.add(where, mistake)

    def refuse_any(self) -> None:
        if self._lines:
            shown = sorted(list(self._lines)[:MAX_REPORTED], key=self._lines.__getitem__)
            more = len(self._lines) - MAX_REPORTED
            raise UserError("\n".join(shown) + (f"\nand {more} more" if more > 0 else ""))


def spell_path(key: Key) -> str:
    return "".join(map(_spell, key)).removeprefix(".")


def _spell(part: str | int) -> str:
    if isinstance(part, int):
        return f"[{part}]"
    name = part[:MAX_SHOWN_NAME]
    return f".{name}" if name.replace("-", "").replace("_", "").isalnum() else f".{name!r}"
