"""Gives each object the keys of its kind, and checks the names that it takes from the world's other tables."""

import json
from collections.abc import Collection, Iterator
from typing import Any

import msgspec
from msgspec import structs

from ....shared.settings import Movement
from ..mistakes import MAX_REPORTED, Mistake, Mistakes, Where, suggest
from .tables import MAX_NAME, Conditional
from .toml_spans import Key
from .world import Collider, Object, World

MAX_DATA_BYTES = 2**16
NOT_FOR_KINDS = ("name", "parent", "kind")
BODY_KEYS = ("model", "shape", "trigger")  # An object's own replaces whichever its kind has.
SIZES = ("height", "radius", "step_height")
_PLAIN = Object(name="plain", collider=None)


class Kinds:
    def __init__(self, world: World, root: Where, mistakes: Mistakes) -> None:
        self._world = world
        self._mistakes = mistakes
        self.objects: dict[str, Object] = {}  # Those that have no mistake.
        self.conditions: list[tuple[Conditional, Where]] = []  # Of the reactions that it has checked.
        for table in ("kinds", "items", "sounds", "materials", "actions"):
            for name in getattr(world, table):
                if not 1 <= len(name) <= MAX_NAME or not {"/", "#"}.isdisjoint(name):
                    cause = f"a name needs 1 to {MAX_NAME} characters, with no / or #"
                    mistakes.add(root.at(table, name), Mistake(cause, "Rename it"))
        for name, item in world.kinds.items():
            where, before = root.at("kinds", name), len(mistakes)
            for key in NOT_FOR_KINDS:
                if getattr(item, key) is not None:
                    mistakes.add(where.at(key), Mistake(f"a kind has no {key}", "Give that to each object of the kind"))
            self._check(item, where)
            if len(mistakes) == before:
                self.objects[name] = structs.replace(item, kind=name)

    def complete(self, item: Object, where: Where) -> Object | None:
        """The object with its kind's keys under its own. None if it has a mistake, or its kind has."""
        if not item.is_thing and item.material is None:
            return item
        before = len(self._mistakes)
        self._check(item, where)
        if len(self._mistakes) > before or (item.kind is not None and item.kind not in self.objects):
            return None
        if item.kind is None:
            return item
        kind = self.objects[item.kind]
        own = {key: value for key, value in structs.asdict(item).items() if value != getattr(_PLAIN, key)}
        if own.get("collider") == Collider.MESH:  # Python's default. If it is written, the next line brings it back.
            del own["collider"]
        own |= {key: getattr(item, key) for key in where.written}
        if any(own.get(key) for key in BODY_KEYS):
            replaced = (*BODY_KEYS, "steps", *(("size",) if item.model else ()))
            own = {key: getattr(_PLAIN, key) for key in replaced} | own
        own |= {"tags": (*kind.tags, *item.tags), "data": kind.data | item.data}
        merged = structs.replace(kind, **own)
        try:
            merged.require_agreement()
        except ValueError as error:
            self._mistakes.add(where, Mistake(f"with the keys of its kind, {error}", "Correct it or its kind"))
            return None
        return merged

    def _check(self, item: Object, where: Where) -> None:
        for table, key, name in _references(item):
            known: Collection[str] = getattr(self._world, table)
            if name is not None and name not in known:
                self._mistakes.add(where.at(*key), unknown(table, name, known, len(self._mistakes) < MAX_REPORTED))
        self.conditions += [(reaction, where.at(key)) for key, reaction in item.reactions.items()]
        if item.data:
            with self._mistakes.gather(where.at("data")):
                require_plain(item.data)


def unknown(table: str, name: str, known: Collection[str], with_nearest: bool = True) -> Mistake:
    remedy = suggest(name, known) if known and with_nearest else f"Add it to [{table}]"
    return Mistake(f"there is no {table.removesuffix('s')} named {name!r}", remedy)


def require_plain(data: dict[str, Any]) -> None:
    try:
        size = len(json.dumps(data, allow_nan=False))
        msgspec.msgpack.encode(data)
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        remedy = "Use only text, finite numbers, true, false, lists and tables"
        raise Mistake(f"it is not plain data ({error})", remedy) from error
    if size > MAX_DATA_BYTES:
        raise Mistake(f"it has {size:,} bytes, and the limit is {MAX_DATA_BYTES:,}", "Keep it in a module of the rules")


def movement_of(character: Object, players: Movement) -> Movement:
    """The players' movement under its own. Its capsule keeps their proportions, and grows with its scale."""
    own = {key: value for key, value in structs.asdict(character.movement).items() if value is not None}
    height = own.get("height", players.height)
    factor = abs(float(character.factors[1])) * (1 if character.shape else height) / players.height
    sizes = {key: getattr(players, key) * factor for key in SIZES}
    sizes["radius"] = min(max(sizes["radius"], 0.05), 5.0)
    sizes["step_height"] = min(sizes["step_height"], 0.999 * (sizes["height"] - 2 * own.get("radius", sizes["radius"])))
    try:
        return msgspec.convert(structs.asdict(players) | sizes | own | {"height": sizes["height"]}, Movement)
    except msgspec.ValidationError as error:
        cause = str(error).replace("`", "").replace(" - at $.", " for ").replace("float", "a number")
        raise Mistake(f"it cannot move so ({cause})", "Correct its movement, size or scale", ("movement",)) from error


def _references(item: Object) -> Iterator[tuple[str, Key, str | None]]:
    yield "kinds", ("kind",), item.kind
    yield "materials", ("material",), item.material
    yield "sounds", ("sound",), item.sound
    for key, reaction in item.reactions.items():
        yield "sounds", (key, "sound"), reaction.sound
