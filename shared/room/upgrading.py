"""Converts saves from when a room was one record, for a database's third revision and for a solo game's browser.

It imports nothing of the rules, so that what it writes stays the same whatever becomes of them.
"""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import msgpack

TUPLE = 0  # The extension in which those saves hold one.


def split_room(name: str, data: bytes) -> tuple[int, dict[str, bytes]]:
    """The room that an old record is of, and the records that it becomes."""
    number, space, rest = name.removeprefix("room ").partition(" ")
    if rest:
        return int(number), {space + rest: data}
    room = _read(data)
    entities, serial = room["pieces"]
    records = {"": msgpack.packb((room["tick"], serial)), " state": _state(room["state"])}
    records |= {f" timer {order}": msgpack.packb(timer) for order, timer in enumerate(room["timers"])}
    for key, packed in entities.items():
        entity = msgpack.unpackb(packed)
        if "state" in entity:
            entity["state"] = _state(_read(packed)["state"])
        records[f" entity {sha256(key.encode()).hexdigest()[:24]}"] = msgpack.packb((key, entity))
    return int(number), {name: record for name, record in records.items() if record}


def renew_belongings(data: bytes) -> bytes:
    if not data:
        return data
    belongings = _read(data)
    renewed: bytes = msgpack.packb(belongings | {"name": "", "state": _state(belongings["state"])})
    return renewed


def renew_solo(data: bytes) -> bytes:
    """A whole change set. Raises ValueError if it is none."""
    try:
        old = msgpack.unpackb(data)
        players = {key: _player(each) for key, each in old["players"].items()}
        rooms: dict[int, dict[str, bytes]] = {}
        for name in old["records"].keys() - {"sanctions"}:
            number, records = split_room(name, old["records"][name])
            rooms.setdefault(number, {}).update(records)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError("it is no save") from error
    renewed: bytes = msgpack.packb({"players": players, "rooms": rooms})
    return renewed


def _player(old: Mapping[str, Any]) -> tuple[Any, ...]:
    return old["key"], old["place"], old["position"], old["facing"], renew_belongings(old["belongings"])


def _read(data: bytes) -> Any:
    return msgpack.unpackb(
        data, ext_hook=lambda code, inner: _read(inner) if code == TUPLE else msgpack.ExtType(code, inner)
    )


def _state(pairs: list[list[bytes]]) -> bytes:
    """Each key and value was packed by itself. End to end, they are the body of a map."""
    header: bytes = msgpack.Packer().pack_map_header(len(pairs))
    return header + b"".join(key + value for key, value in pairs) if pairs else b""
