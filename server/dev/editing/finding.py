"""From what the developer calls an object or a key, to its key in the file."""

import re
from dataclasses import dataclass

from ...compiler.description.toml_spans import Key
from ...compiler.mistakes import spell_path, suggest
from ...errors import UserError
from .document import Document
from .sight import Sight
from .words import keys_at, read_path, unquoted

OBJECT: Key = ("places", "any", "objects", 1)


@dataclass(slots=True)
class Finder:
    file: str
    document: Document
    place: Key
    sight: Sight | None  # None while the file does not compile, or lacks the place.
    last: Key | None  # `it`

    @property
    def objects(self) -> Key:
        return (*self.place, "objects")

    @property
    def seeing(self) -> Sight:
        if self.sight is None:
            raise UserError(f"What you see is not what {self.file} says now. Mend it first, or name a key.")
        return self.sight

    def target(self, word: str | None) -> Key:
        """A name, a number, `it` or a path. With no word, what is looked at."""
        if word is None:
            if self.seeing.row is None:
                raise UserError("You are looking at no object. Look at one, or name it: `near` lists them.")
            return self._own(self.seeing.row)
        return self._named(unquoted(word)) or self.path(word)

    def path(self, text: str) -> Key:
        """From the top of the file, this place, the object that is looked at, or one that it starts by naming."""
        first, *rest = key = read_path(text)
        named = self._named(str(first))
        if first in keys_at(()):
            return key
        if first in keys_at(OBJECT) and not (named and rest):
            return (*self.target(None), *key)
        if named:
            return (*named, *rest)
        if first in keys_at(self.place):
            return (*self.place, *key)
        valid = [*self.names(), *keys_at(OBJECT), *keys_at(self.place), *keys_at(())]
        raise UserError(f"There is no object or key named {first!r} here. {remedy(str(first), valid)}")

    def names(self) -> dict[str, Key]:
        tables = enumerate(self.document.get(self.objects) or (), 1)
        return {
            str(name): (*self.objects, n) for n, _ in tables if (name := self.document.get((*self.objects, n, "name")))
        }

    def row(self, key: Key) -> int | None:
        rows = (row for row, each in enumerate(self.seeing.object_map.each) if each.key == key and not each.is_marked)
        return next(rows, None)

    def where(self, key: Key) -> str:
        line = self.document.line(key)
        return f"{self.file}:{line}" if line else self.file

    def elsewhere(self, row: int) -> str:
        """Where to edit a object that is not one of the place's `objects`."""
        entry = self.seeing.object_map.each[row]
        key = entry.key
        if entry.is_marked:
            return f"It is marked in {entry.what}. Edit it in Blender, and export that again."
        if key[2] == "generate":
            return f"It is made by {self.document.get(key[:3]) or 'a generator'}. Edit that function."
        if key[2] == "maps":
            rows, every = self.where((*key[:4], "rows")), spell_path(key[2:])
            return (
                f"It is a {key[5]!r} of a map. To move or remove it, edit the rows at {rows}. "
                f"`set {every} KEY=VALUE` changes every one."
            )
        return ""

    def _own(self, row: int) -> Key:
        if advice := self.elsewhere(row):
            raise UserError(advice)
        return self.seeing.object_map.each[row].key

    def _named(self, word: str) -> Key | None:
        if key := self.names().get(word):
            return key
        if re.fullmatch(r"#\d{1,9}", word):
            return (*self.objects, int(word[1:]))
        if word == "it" and not self.last:
            raise UserError("`it` is the object that was last added or changed, and there is none.")
        object_map = enumerate(self.sight.object_map.each if self.sight else ())
        row = next((row for row, each in object_map if each.name == word), None)
        return {"it": self.last, "place": self.place}.get(word) if row is None else self._own(row)


def remedy(wrong: str, valid: list[str]) -> str:
    return text if (text := suggest(wrong, valid)).endswith("?") else f"{text}."
