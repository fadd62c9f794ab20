"""Reads a typed line. A value is as in TOML, but needs no quotes or brackets where the schema says what it must be."""

import re
import tomllib
from functools import cache
from typing import Any

from ...compiler.description.schema import Schema, world_schema
from ...compiler.description.toml_spans import Key
from ...errors import UserError

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'[^']*'"""
_PIECE = re.compile(rf"(?<!\w)(?:{_QUOTED})|\s+|.", re.DOTALL)
_PATH_PART = re.compile(rf"""\.?(?:\[(?P<number>\d{{1,9}})\]|(?P<quoted>{_QUOTED})|(?P<bare>[^.\[\]"']+))""")

_schema = cache(world_schema)


def split_line(line: str) -> tuple[list[str], dict[str, str]]:
    """Its bare words, and each `key=value`. Space around `=` and `,` joins rather than parts."""
    words, values = [], {}
    for word in _split(line, " "):
        key, *value = _split(word, "=")
        if value:
            values[key] = word[len(key) + 1 :]
        elif word:
            words.append(word)
    return words, values


def read_path(text: str) -> Key:
    """As messages write one: `places.yard.objects[2].color`."""
    key: list[str | int] = []
    end = 0
    while match := _PATH_PART.match(text, end):
        key.append(int(match["number"]) if match["number"] else match["bare"] or unquoted(match["quoted"]))
        end = match.end()
    if not key or end < len(text):
        raise UserError(
            f"{text!r} is not a key. Write one as `color`, `on_touch.say` or `places.yard.lights[1].range`."
        )
    return tuple(key)


def unquoted(word: str) -> str:
    return value if isinstance(value := _as_toml(word), str) else word


def read_value(text: str, key: Key = ()) -> Any:
    """Whether it suits the key is for the compiler to say."""
    return _read(text, schemas_at(key) if key else [])


def schemas_at(key: Key) -> list[Schema]:
    """Each thing that the key may be. None for a key that does not exist, or may be anything."""
    schemas = [_schema()]
    for part in key:
        schemas = _members(schemas, part)
    return schemas


def keys_at(key: Key) -> list[str]:
    return [name for schema in schemas_at(key) for name in schema.get("properties", ())]


def _member(schema: Schema, part: str | int) -> Schema:
    if isinstance(part, int):
        return dict(schema.get("items", {}))
    return dict(schema.get("properties", {}).get(part) or schema.get("additionalProperties") or {})


def _options(schema: Schema) -> list[Schema]:
    """Each has the description and default of the whole."""
    notes = {name: schema[name] for name in ("description", "default") if name in schema}
    if "$ref" in schema:
        return [_schema()["definitions"][schema["$ref"].rpartition("/")[2]] | notes]
    if "anyOf" in schema:
        return [option | notes for each in schema["anyOf"] for option in _options(each)]
    return [schema] if schema else []


def _read(text: str, schemas: list[Schema]) -> Any:
    types, value = {schema.get("type", "string") for schema in schemas}, _as_toml(text)
    if types == {"string"}:
        return unquoted(text)
    if value is not None and (types != {"array"} or isinstance(value, list)):
        return value
    if text.startswith("{") and text.endswith("}"):
        pairs = [_split(pair, "=") for pair in _split(text[1:-1].strip(), ",")]
        if all(len(pair) == 2 for pair in pairs):
            return {unquoted(name): _read(item, _members(schemas, unquoted(name))) for name, item in pairs}
    is_bracketed = text.startswith("[") and text.endswith("]")
    items = _split(text[1:-1].strip() if is_bracketed else text, ",")
    if is_bracketed or len(items) > 1 or types == {"array"}:
        return [_read(item, _members(schemas, 1)) for item in items if item]
    return text


def _members(schemas: list[Schema], part: str | int) -> list[Schema]:
    return [option for schema in schemas for option in _options(_member(schema, part))]


def _as_toml(text: str) -> Any:
    try:
        [value] = tomllib.loads(f"value = [{text}]")["value"]
    except (ValueError, RecursionError):
        return None
    return None if text.endswith(",") else value


def _split(text: str, separator: str) -> list[str]:
    """Only outside quotes and brackets."""
    pieces, parts, depth = _PIECE.findall(text.strip()), [""], 0
    for before, piece, after in zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False):
        depth = max(depth + (piece in ("[", "{")) - (piece in ("]", "}")), 0)
        if piece.isspace():
            piece = "" if {before, after} & {"=", ","} else " "
        if piece == separator and not depth:
            parts.append("")
        else:
            parts[-1] += piece
    return parts
