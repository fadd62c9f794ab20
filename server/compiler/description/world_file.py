"""Reads `world.toml`. Every mistake in its keys and values is reported at once, each with its line and a remedy."""

import re
import tomllib
from enum import StrEnum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec.structs import replace

from ....shared.rules.api.values import COLORS
from ....shared.settings import Color
from ..folder import Folder
from ..mistakes import Mistake, Mistakes, Source, Where, blame, suggest
from ..textures.color import parse_hex, to_linear
from .tables import FileName, HexColor, Names
from .toml_syntax import syntax_mistake
from .world import Generator, Layout, Object, PartialEnvironment, Scale, Scatter, TileMap, World, require_scale

MAX_WORLD_FILE_BYTES = 16 * 2**20
COLOR_REMEDY = f'Write a colour as "#rrggbb", or as one of {", ".join(COLORS)}'
YAW_REMEDY = "Turn it with rotation = [0, YAW, 0]"
MAX_QUOTED = 80  # Characters of a wrong value. A longer one is a list, which its key names well enough.
REFERENCE = "Correct it; docs/worlds.md and docs/games.md list every key"
_TOML_WORDS = {
    "`object`": "a table",
    "`array`": "a list",
    "`str`": "text",
    "`float`": "a number",
    "`int`": "an integer",
    "`bool`": "true or false",
}


def read_world(path: Path, seen: set[Path] | None = None, draft: bytes | None = None) -> tuple[World, Where]:
    """From TOML, a draft of it, or Python, with what messages about it start from."""
    folder, text = Folder(path.parent, seen), ""
    with blame(path):
        if path.suffix.lower() == ".py":
            from .generators import run_world

            table = run_world(folder, path.name)
        else:
            data = folder.read(path.name, MAX_WORLD_FILE_BYTES) if draft is None else draft
            try:
                table = tomllib.loads(text := data.decode("utf-8-sig"))
            except UnicodeDecodeError as error:
                raise Mistake(f"it is not UTF-8 text (byte {error.start})", "Save it as UTF-8") from error
            except (ValueError, RecursionError) as error:
                raise syntax_mistake(error, text) from error
    reader, root = _Reader(Mistakes()), Where(Source(path, text, table=table))
    world: World = reader.read({"title": path.resolve().parent.name or "Wayfare"} | table, World, root)
    reader.mistakes.refuse_any()
    places = {}
    for name, layout in world.places.items():
        given = {key: getattr(layout.environment, key) for key in table["places"][name].get("environment", ())}
        places[name] = replace(layout, environment=PartialEnvironment(**given, given=frozenset(given)))
    return replace(world, places=places), root


def read_generated(
    layout: Layout, where: Where, folder: Folder | None, mistakes: Mistakes
) -> list[tuple[Object | TileMap | Scatter, Where]]:
    """What the place's `generate` gives, checked as if it had been written in the file."""
    if layout.generate is None:
        return []
    from .generators import generate

    reader, place, tables = _Reader(mistakes), str(where.key[1]), []
    with mistakes.gather(where := where.at("generate")):
        if folder is None:
            raise Mistake("this world has no folder to find it in", "Give compile_description a source")
        tables = generate(folder, layout.generate, place)
    source = Source(where.source.name, where.source.text, table={"places": {place: {"generate": tables}}})
    labels = [Where(source, (*where.key, number)) for number in range(1, len(tables) + 1)]
    items = map(reader.read, tables, map(_kind_of, tables), labels)
    return [(item, label) for item, label in zip(items, labels, strict=True) if item is not None]


def _kind_of(table: Any) -> type:
    keys = table if isinstance(table, dict) else ()
    return TileMap if "rows" in keys else Scatter if "area" in keys or "positions" in keys else Object


class _Reader:
    """Walks tables and lists itself, to know the key of each mistake; msgspec checks the values."""

    def __init__(self, mistakes: Mistakes) -> None:
        self.mistakes = mistakes
        self._fields: dict[type, dict[str, msgspec.structs.FieldInfo]] = {}

    def read(self, value: Any, annotation: Any, where: Where) -> Any:
        annotation = _option_for(value, annotation)
        kind = _bare(annotation)
        before = len(self.mistakes)
        try:
            if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, msgspec.Struct):
                value = self._table(value, kind, where)
            elif isinstance(value, dict) and get_origin(kind) is dict:
                value = {name: self.read(item, get_args(kind)[1], where.at(name)) for name, item in value.items()}
            elif isinstance(value, list) and get_args(kind)[1:] == (...,):
                value = [self.read(item, get_args(kind)[0], where.at(n)) for n, item in enumerate(value, 1)]
            elif isinstance(value, str):
                value = _from_text(value, annotation)
            return _convert(value, annotation, where) if len(self.mistakes) == before else None
        except Mistake as mistake:
            self.mistakes.add(where, mistake)
            return None

    def _table(self, table: dict[str, Any], kind: type[msgspec.Struct], where: Where) -> dict[str, Any]:
        if kind not in self._fields:
            self._fields[kind] = {field.name: field for field in msgspec.structs.fields(kind)}
        fields, meant = self._fields[kind], set()
        values = {"collider": None} if kind is Object else {}  # Unless it is written, `[models]` decides.
        for name, value in table.items():
            if name in fields:
                values[name] = self.read(value, fields[name].type, where.at(name))
            else:
                meant.add(remedy := YAW_REMEDY if name == "yaw" and "rotation" in fields else suggest(name, fields))
                self.mistakes.add(where.at(name), Mistake("there is no such key", remedy))
        for name, field in fields.items():
            if field.required and name not in table and suggest(name, fields) not in meant:
                self.mistakes.add(where, Mistake(f"it needs the key `{name}`", REFERENCE))
        return values


def _option_for(value: Any, annotation: Any) -> Any:
    """TOML has no null. Of what is left of a union, the option that is written as this value is, or else the first."""
    if get_origin(annotation) not in (Union, UnionType):
        return annotation
    options = tuple(option for option in get_args(annotation) if option is not NoneType)
    if options == get_args(Scale):
        return Scale
    return next((option for option in options if _written_as(_bare(option)) is type(value)), options[0])


def _bare(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


def _written_as(kind: Any) -> Any:
    kind = get_origin(kind) or kind
    return list if kind is tuple else dict if isinstance(kind, type) and issubclass(kind, msgspec.Struct) else kind


def _from_text(text: str, annotation: Any) -> Any:
    if annotation in (Color, HexColor):
        text = COLORS.get(text, text)
        if not re.fullmatch("#[0-9a-fA-F]{6}", text):
            raise Mistake(f"{text!r} is not a colour", COLOR_REMEDY)
        return to_linear(parse_hex(text)).tolist() if annotation == Color else text
    if annotation == FileName and (not text or "\0" in text):
        raise Mistake(f"{text!r} is not a file's name", "Give the path of a file within the world's folder")
    choices = get_args(annotation) if get_origin(annotation) is Literal else ()
    if isinstance(annotation, type) and issubclass(annotation, StrEnum):
        choices = tuple(member.value for member in annotation)
    if choices and text not in choices:
        raise Mistake(f"{text!r} is not a choice here", suggest(text, choices))
    if annotation == Generator and not re.fullmatch(r"[^\x00]+\.py:\w+", text):
        raise Mistake(f"{text!r} names no function", 'Write its file and its name, as "maze.py:build"')
    if annotation == Names:
        raise Mistake(f"expected a list, got text (found {text!r:.{MAX_QUOTED}})", "Put it in square brackets")
    return text


def _in_toml_words(types: re.Match[str]) -> str:
    return " or ".join(_TOML_WORDS.get(name, name) for name in (f"`{each}`" for each in types[0][1:-1].split(" | ")))


def _convert(value: Any, annotation: Any, where: Where) -> Any:
    try:
        converted = msgspec.convert(value, annotation)
        if annotation == Scale:
            require_scale(converted, str(where.key[-1]))
        return converted
    except (msgspec.ValidationError, ValueError) as error:
        cause = re.sub(r" - at `\$.*", "", str(error))
        cause = re.sub(r"`[\w |]+`", _in_toml_words, cause)
        found = "" if isinstance(value, dict) or len(repr(value)) > MAX_QUOTED else f" (found {value!r})"
        remedy = COLOR_REMEDY if annotation in (Color, HexColor) else REFERENCE
        raise Mistake(cause[0].lower() + cause[1:] + found, remedy) from error
