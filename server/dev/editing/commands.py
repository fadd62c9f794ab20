"""What each command does to a document. None of them touches a file."""

import itertools
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import msgspec
import numpy as np

from ....shared.content.space import Point
from ....shared.records import Array
from ...compiler.build import MODEL_SUFFIXES
from ...compiler.description.tables import Primitive
from ...compiler.description.toml_spans import Key
from ...compiler.description.world import Scale
from ...compiler.meshes.affine import IDENTITY, apply, invert
from ...compiler.mistakes import spell_path
from ...errors import UserError
from .document import spell
from .finding import Finder, remedy
from .sight import Stance
from .words import keys_at, read_path, read_value, schemas_at, unquoted

MAX_NEAR = 12
DECIMALS = 3
LAMP_HEIGHT = 1.5  # Of a new light, above its spot.
FACING = ("spawns", "portals", "viewpoints")  # These have a yaw, and no rotation.

HELP = {
    "near": "Lists the objects around you. An OBJECT is one's name, its #number, `it`, or left out: what you look at.",
    "what": "Shows what you are looking at, with its line.",
    "get": "[OBJECT] [KEY]: shows it, as in `get chest`, `get color` or `get movement.gravity`.",
    "set": '[OBJECT] KEY=VALUE...: as in `set color=#ff0000`, `set chest data.gold=5` or `set title="My world"`.',
    "unset": "[OBJECT] KEY: takes the key out.",
    "add": "SHAPE|MODEL|KIND|trigger|light [SPOT] [KEY=VALUE...]: a SPOT is `there` (where you look), `here` or X,Y,Z.",
    "move": "[OBJECT] SPOT|by=X,Y,Z",
    "turn": "[OBJECT] DEGREES: anticlockwise from above.",
    "scale": "[OBJECT] FACTOR",
    "copy": "[OBJECT] [SPOT|by=X,Y,Z] [KEY=VALUE...]: by default, beside it.",
    "remove": "[OBJECT]",
    "tag": "[OBJECT] +TAG -TAG...",
    "spawn": "Makes where you stand and face this place's first spawn.",
    "undo": "Takes back the last edit.",
    "redo": "Makes it again.",
}


class Misuse(Exception):
    """The words do not fit the command."""


class Edit:
    """One command. It gives the text to show if it only reads, and otherwise changes the finder's document."""

    def __init__(
        self, finder: Finder, stance: Stance, words: list[str], texts: dict[str, str], values: Mapping[str, Any]
    ) -> None:
        """`texts` are values as they were typed."""
        self._finder, self._document, self._stance = finder, finder.document, stance
        self._words, self._texts, self._values = words, texts, dict(values)

    def run(self, verb: str) -> str | None:
        command: Callable[[], str | None] = getattr(self, f"_{verb}")
        try:
            if (self._texts or self._values) and verb not in ("set", "add", "move", "copy"):
                raise Misuse
            return command()
        except (Misuse, msgspec.ValidationError):
            raise UserError(f"That is not how `{verb}` goes. {verb}: {HELP[verb]}") from None

    def _near(self) -> str:
        sight, seen = self._finder.seeing, dict[Key | int, str]()
        gaps = sight.gaps()
        for row in itertools.chain(() if sight.row is None else (sight.row,), gaps.argsort(kind="stable").tolist()):
            entry = sight.object_map.each[row]
            if (name := row if entry.is_marked else entry.key) not in seen:  # A map's sign is listed once.
                seen[name] = f"{gaps[row]:5.1f} m  {self._describe(row)}{'  (looked at)' * (row == sight.row)}"
            if len(seen) == MAX_NEAR:
                break
        return "\n".join(seen.values())

    def _what(self) -> str:
        sight = self._finder.seeing
        if sight.row is None or sight.point is None:
            return "You are looking at no object."
        table = self._document.get(sight.object_map.each[sight.row].key)
        more = self._finder.elsewhere(sight.row) or _show(table)
        return f"{self._describe(sight.row)}\nYou look at {spell(_tidy(sight.point))}.\n{more}".strip()

    def _get(self) -> str:
        key = self._key() if len(self._words) > 1 else self._finder.target(self._only())
        if (value := self._document.get(key)) is not None:
            return f"{self._finder.where(key)}: {spell_path(key)}\n{_show(value)}"
        kind = self._document.get((*key[:4], "kind"))
        if key[4:] and (value := self._document.get(inherited := ("kinds", str(kind), *key[4:]))) is not None:
            return f"{self._finder.where(inherited)}: {spell_path(inherited)}\n{_show(value)}"
        schemas = schemas_at(key)
        if not schemas or "description" not in schemas[0]:
            raise self._missing(key)
        default = msgspec.json.decode(msgspec.json.encode(schemas[0].get("default")))
        told = "" if default is None else f", so it is {spell(default)}"
        return f"{spell_path(key)} is not set{told}.\n{schemas[0]['description']}"

    def _set(self) -> None:
        if not (self._texts or self._values):
            raise Misuse
        word = self._only()
        self._assign(None if word is None else self._finder.target(word))

    def _unset(self) -> None:
        self._document.drop(self._existing(self._key()))

    def _add(self) -> None:
        spot = self._spot()
        what, kinds = unquoted(self._only() or ""), self._document.get(("kinds",)) or {}
        table: dict[str, Any] = {}
        listed, lift = self._finder.objects, (0.0, 0.0, 0.0)
        if what in kinds:
            table["kind"], lift = what, msgspec.convert(self._document.get(("kinds", what, "position")) or lift, Point)
        elif what in list(Primitive):
            table["shape"] = what
        elif what.lower().endswith(MODEL_SUFFIXES):
            table["model"] = what
        elif what == "trigger":
            table["trigger"] = True
        elif what == "light":
            listed, lift = (*self._finder.place, "lights"), (0.0, LAMP_HEIGHT, 0.0)
        elif what:
            choices = remedy(what, [*kinds, *(shape.value for shape in Primitive), "trigger", "light"])
            raise UserError(f"{what!r} is no kind or shape, and no .glb or .gltf file. {choices}")
        elif not (self._texts or self._values):
            raise Misuse
        if "position" not in self._texts | self._values:
            table["position"] = _tidy((self._there() if spot is None else spot) + lift)
        self._assign(self._append(listed, table))

    def _move(self) -> None:
        spot, by = self._spot(), self._by()
        if (spot is None) == (by is None) or self._texts or self._values:
            raise Misuse
        key = self._object()
        self._document.put((*key, "position"), self._position(key, spot, by))

    def _turn(self) -> None:
        degrees, key = msgspec.convert(self._amount(), float), self._object()
        if len(key) == 4 and key[2] in FACING:
            self._document.put((*key, "yaw"), _tidy([(self._value(key, "yaw", 0.0, float) + degrees) % 360])[0])
        else:
            x, y, z = self._value(key, "rotation", (0, 0, 0), Point)
            self._document.put((*key, "rotation"), _tidy([x, (y + degrees) % 360, z]))

    def _scale(self) -> None:
        factor, key = msgspec.convert(self._amount(), Scale), self._object()
        scale = _tidy(np.ravel(np.multiply(self._value(key, "scale", 1.0, Scale), factor)), decimals=6)
        self._document.put((*key, "scale"), scale if len(scale) > 1 else scale[0])

    def _copy(self) -> None:
        spot, by = self._spot(), self._by()
        key = self._object()
        if not isinstance(key[-1], int):
            raise UserError(f"{spell_path(key)} is not in a list. Copy an object, a light or a spawn.")
        if spot is None and by is None:
            by = self._beside(key)
        table = self._document.get(key) | {"position": self._position(key, spot, by)}
        if "name" in table:
            taken = [each.get("name") for each in self._document.get(key[:-1]) if isinstance(each, dict)]
            stem = re.sub(r"-\d+\Z", "", str(table["name"]))
            table["name"] = next(name for number in itertools.count(2) if (name := f"{stem}-{number}") not in taken)
        self._assign(self._append(key[:-1], table))

    def _remove(self) -> None:
        self._document.drop(self._existing(self._finder.target(self._only())))
        self._finder.last = None

    def _tag(self) -> None:
        changes = [word for word in self._words if word[0] in "+-"]
        self._words = [word for word in self._words if word not in changes]
        if not changes:
            raise Misuse
        key = (*self._object(), "tags")
        for change in changes:
            tag, tags = unquoted(change[1:]), msgspec.convert(self._document.get(key) or [], list[str])
            if change[0] == "+" and tag not in tags:
                self._document.put((*key, len(tags) + 1), tag)
            elif change[0] == "-" and tag in tags:
                self._document.drop(key if len(tags) == 1 else (*key, tags.index(tag) + 1))
            elif change[0] == "-":
                raise UserError(f"It has no tag {tag!r} of its own. {remedy(tag, tags)}")

    def _spawn(self) -> None:
        if self._words:
            raise Misuse
        spawn = {"position": _tidy(self._stance.feet), "yaw": round(self._stance.yaw) % 360}
        self._document.put_first(self._writable((*self._finder.place, "spawns")), spawn)

    def _assign(self, base: Key | None) -> None:
        for path in self._texts | self._values:
            key = self._writable(self._finder.path(path) if base is None else (*base, *read_path(path)))
            self._document.put(key, self._values[path] if path in self._values else read_value(self._texts[path], key))
            if isinstance(key[3:4] and key[3], int):
                self._finder.last = key[:4]

    def _append(self, listed: Key, table: dict[str, Any]) -> Key:
        key = self._finder.last = self._writable((*listed, len(self._document.get(listed) or ()) + 1))
        self._document.put(key, table)
        return key

    def _only(self) -> str | None:
        if len(self._words) > 1:
            raise Misuse
        return self._words[0] if self._words else None

    def _key(self) -> Key:
        if not self._words:
            raise Misuse
        path, word = self._words.pop(), self._only()
        return self._finder.path(path) if word is None else (*self._finder.target(word), *read_path(path))

    def _object(self) -> Key:
        key = self._finder.last = self._existing(self._finder.target(self._only()))
        if not isinstance(self._document.get(key), dict):
            raise Misuse
        return key

    def _amount(self) -> Any:
        return read_value(self._words.pop()) if self._words else None

    def _spot(self) -> Array | None:
        """Takes it from the end of the words."""
        word = self._words[-1] if self._words else ""
        if word not in ("here", "there") and not isinstance(read_value(word), list):
            return None
        self._words.pop()
        if word == "there":
            return self._there()
        return np.array(self._stance.feet if word == "here" else msgspec.convert(read_value(word), Point))

    def _there(self) -> Array:
        if (point := self._finder.seeing.point) is None:
            raise UserError("You are looking at nothing. Look at the spot, or give it as `here` or as X,Y,Z.")
        return point

    def _by(self) -> Array | None:
        by = read_value(self._texts.pop("by")) if "by" in self._texts else self._values.pop("by", None)
        return None if by is None else np.array(msgspec.convert(by, Point))

    def _beside(self, key: Key) -> Array:
        if (row := self._finder.row(key)) is None:
            return np.array([1.0, 0.0, 0.0])
        object_map = self._finder.seeing.object_map
        return np.asarray(object_map.transforms[row, :, 0] * (np.ptp(object_map.boxes[row, :, 0]) or 1))

    def _position(self, key: Key, spot: Array | None, by: Array | None) -> list[float]:
        """`spot` and `by` are in the place's space, whatever the object's cell and parent."""
        inverse = IDENTITY
        if any(self._value(key, name, None, Any) for name in ("parent", "cell", "turns")):
            if (row := self._finder.row(key)) is None:
                raise UserError("It is placed by a cell or a parent, and is not seen. Set its `position` instead.")
            inverse = invert(self._finder.seeing.object_map.spaces[row])
        if spot is not None:
            return _tidy(apply(inverse, spot))
        assert by is not None
        return _tidy(self._value(key, "position", (0, 0, 0), Point) + inverse[:, :3] @ by)

    def _value(self, key: Key, name: str, default: Any, kind: Any) -> Any:
        """The object's own, or else its kind's."""
        table = self._document.get(key)
        inherited = self._document.get(("kinds", str(table.get("kind")), name)) if "kind" in table else None
        return msgspec.convert(table.get(name, inherited or default), kind)

    def _describe(self, row: int) -> str:
        entry = self._finder.seeing.object_map.each[row]
        key, origin = entry.key, {"maps": "(map)", "generate": "(generated)"}
        handle = "(marked)" if entry.is_marked else origin.get(str(key[2]), f"#{key[3]}")
        where = self._finder.where(key[:3] if key[2] == "generate" else key)
        return " ".join(filter(None, (handle, entry.name and f"{entry.name}:", entry.what, f" {where}")))

    def _existing(self, key: Key) -> Key:
        if self._document.get(key) is None:
            raise self._missing(key)
        return key

    def _missing(self, key: Key) -> UserError:
        length = next(length for length in range(len(key)) if self._document.get(key[: length + 1]) is None)
        if keys_at(key[:-1]):
            length = len(key) - 1 if key[-1] not in keys_at(key[:-1]) else length
        holder, name = self._document.get(key[:length]), key[length]
        valid = keys_at(key[:length]) or list(holder if isinstance(holder, dict) else ())
        advice = f" {remedy(name, valid)}" if isinstance(name, str) and valid and name not in valid else ""
        return UserError(f"{self._finder.file} has no {spell_path(key[: length + 1])}.{advice}")

    def _writable(self, key: Key) -> Key:
        for length, part in enumerate(key):
            holder = self._document.get(key[:length])
            if holder is not None and not isinstance(holder, list if isinstance(part, int) else dict):
                raise UserError(f"{spell_path(key[:length])} has no {spell_path((part,))}. Set it as a whole.")
            if isinstance(part, int) and not 1 <= part <= len(holder or ()) + 1:
                raise self._missing(key[: length + 1])
        return key


def _show(value: Any) -> str:
    if isinstance(value, dict):
        return "\n".join(f"{name} = {spell(item)}" for name, item in value.items())
    return "" if value is None else spell(value)


def _tidy(numbers: Iterable[float], decimals: int = DECIMALS) -> list[float]:
    rounded = (round(float(number), decimals) for number in numbers)
    return [int(number) if number.is_integer() else number for number in rounded]
