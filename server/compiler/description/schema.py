"""The JSON Schema of `world.toml`, made from the types that read it. It is draft 7, which TOML editors understand."""

import tomllib
from importlib.resources import files
from typing import Any, TypeAlias

import msgspec
from msgspec import inspect

from ....shared.rules.api.values import COLORS
from ....shared.settings import Color
from .tables import HexColor
from .world import World

Schema: TypeAlias = dict[str, Any]

DRAFT = "http://json-schema.org/draft-07/schema#"
_BOUNDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
}
_SIZES = {"string": "Length", "array": "Items", "object": "Properties"}


def world_schema() -> Schema:
    writer = _Writer()
    writer.write(inspect.type_info(World))
    return {"$schema": DRAFT, "title": "world.toml", **writer.tables.pop("World"), "definitions": writer.tables}


class _Writer:
    """msgspec's own schemas are of a later draft, and have nulls and Python's patterns."""

    def __init__(self) -> None:
        self.tables: dict[str, Schema] = {}
        self._descriptions = tomllib.loads(files(__package__).joinpath("schema_help.toml").read_text("utf-8"))

    def write(self, kind: inspect.Type) -> Schema:
        match kind:
            case inspect.StructType():
                if kind.cls.__name__ not in self.tables:
                    self.tables[kind.cls.__name__] = self._table(kind)
                return {"$ref": f"#/definitions/{kind.cls.__name__}"}
            case inspect.UnionType():
                options = [self.write(each) for each in kind.types if not isinstance(each, inspect.NoneType)]
                return options[0] if len(options) == 1 else {"anyOf": options}
            case inspect.TupleType():  # The items of each are of one type.
                count = len(kind.item_types)
                items = _sized("array", count, count) | {"items": self.write(kind.item_types[0])}
                is_color = kind == inspect.type_info(Color)
                return {"anyOf": [self.write(inspect.type_info(HexColor)), items]} if is_color else items
            case inspect.VarTupleType():
                return _sized("array", kind.min_length, kind.max_length) | {"items": self.write(kind.item_type)}
            case inspect.DictType():
                values = self.write(kind.value_type)
                return _sized("object", kind.min_length, kind.max_length) | {"additionalProperties": values}
            case inspect.StrType() if kind == inspect.type_info(HexColor):
                return {"anyOf": [{"type": "string", "pattern": "^#[0-9a-fA-F]{6}$"}, {"enum": list(COLORS)}]}
            case inspect.StrType():
                pattern = {"pattern": kind.pattern.replace(r"\A", "^").replace(r"\Z", "$")} if kind.pattern else {}
                return _sized("string", kind.min_length, kind.max_length) | pattern
            case inspect.IntType() | inspect.FloatType():
                bounds = {word: value for name, word in _BOUNDS.items() if (value := getattr(kind, name)) is not None}
                return {"type": "integer" if isinstance(kind, inspect.IntType) else "number"} | bounds
            case inspect.EnumType():
                return {"enum": [member.value for member in kind.cls]}
            case inspect.LiteralType():
                return {"enum": list(kind.values)}
            case inspect.AnyType():
                return {}
            case inspect.BoolType():
                return {"type": "boolean"}
        raise TypeError(f"TOML has no {kind}")

    def _table(self, kind: inspect.StructType) -> Schema:
        descriptions: dict[str, str] = {}
        for base in reversed(kind.cls.__mro__):
            descriptions |= self._descriptions.get(base.__name__, {})
        properties = {}
        for field in kind.fields:
            properties[field.name] = {"description": descriptions[field.name]} | self.write(field.type)
            if field.default not in (msgspec.NODEFAULT, None) and not isinstance(field.default, msgspec.Struct):
                properties[field.name]["default"] = field.default
        required = [field.name for field in kind.fields if field.required]
        return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _sized(name: str, least: int | None, most: int | None) -> Schema:
    limits = {f"min{_SIZES[name]}": least, f"max{_SIZES[name]}": most}
    return {"type": name} | {word: limit for word, limit in limits.items() if limit is not None}
