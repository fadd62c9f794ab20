"""What a node's name and custom properties say of it as a thing. A property outranks a name."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from ..description.kinds import require_plain
from ..description.tables import MAX_NAME, MAX_NAMES
from ..description.world import Object
from ..mistakes import Mistake
from ..models.asset import Mark
from .document import Node

TAG = re.compile(r"\s+#([^\W\d][\w-]*)")
_ROLE = re.compile(r"-(trigger|thing)\Z", re.IGNORECASE)
MARKING = ("thing", "trigger", "tags", "pickup", "prompt")  # Any of these makes a thing.
OBJECT_KEYS = ("label", "prompt", "pickup", "respawn_after", "spin", "bob", "hidden")
OTHER_MARKS = ("name", "collider", "collision_only", "spawn")


class _Properties(msgspec.Struct):
    thing: bool | None = None
    trigger: bool | None = None
    tags: str | tuple[str, ...] = ()
    name: str = ""


def read_thing(node: Node, extras: dict[str, Any], stem: str, copy: str, warn: Callable[[str], None]) -> Mark | None:
    """`stem` is its name without tags, a collider's suffix or Blender's number, which is `copy`."""
    role, tags = _ROLE.search(stem), TAG.findall(node.name.removesuffix(copy))
    if not role and not tags and not any(extras.get(key) for key in MARKING):
        return None
    data = {key: value for key, value in extras.items() if key not in (*MARKING, *OBJECT_KEYS, *OTHER_MARKS)}
    keys = {key: extras[key] for key in OBJECT_KEYS if key in extras}
    try:
        properties = msgspec.convert(extras, _Properties, strict=False)  # Not strict, so 1 is true.
        item = msgspec.convert(keys | {"shape": "box"}, Object, strict=False)
        require_plain(data)
    except (msgspec.ValidationError, Mistake) as error:
        warn(f"the custom properties of {node.name!r} are ignored ({error})")
        if not role and not tags:
            return None
        properties, keys, data = _Properties(), {}, {}
    if properties.thing is False:
        return None
    stem = _ROLE.sub("", stem).strip()
    tags += re.findall(r"[^,\s]+", properties.tags) if isinstance(properties.tags, str) else properties.tags
    is_trigger = bool(role and role[1].lower() == "trigger") if properties.trigger is None else properties.trigger
    kept = tuple(tag for tag in dict.fromkeys([stem, *tags]) if 0 < len(tag) <= MAX_NAME)[:MAX_NAMES]
    keys = {key: getattr(item, key) for key in keys} | {"data": data}
    return Mark((properties.name or stem + copy)[:255], kept, is_trigger, keys)
