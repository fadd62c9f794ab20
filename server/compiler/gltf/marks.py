"""What a node's name and custom properties say about collision, spawns and things. A property outranks a name."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import msgspec

from ..description.world import Collider
from ..models.asset import Marks
from .document import Camera, Node, pick
from .things import TAG, read_thing

_COPY = re.compile(r"\.\d+\Z")  # Blender numbers each copy of a name.
_SUFFIX = re.compile(r"(?:[-_](?:(?P<none>nocol)|(?P<box>boxcol)|(?:conv)?col(?=only))(?P<only>only)?|-(?:conv)?col)\Z")
_UNREAL = re.compile(r"U(?:BX|CP|CX|SP)_(?P<numbered>(?P<plain>.+?)(?:_\d+)?)")
_SPAWN = re.compile(r"(?:(?:player[-_ ]?)?spawn(?:[-_ ]?point)?|(?:info_)?player[-_ ]?start|.+-spawn)(?:[-_ ]?\d+)?")
_CHOICES = [collider.value for collider in Collider]


class _Properties(msgspec.Struct):
    collider: Any = None
    collision_only: bool | None = None
    spawn: bool | None = None


def read_marks(
    nodes: Mapping[int, Node],
    parents: Sequence[int],
    joints: Collection[int],
    cameras: Sequence[Camera],
    warn: Callable[[str], None],
) -> Marks:
    """`nodes` are those of the scene, by row. Rows in `parents` that it lacks are GPU instances or stray joints."""
    colliders: dict[int, Collider] = {}
    unseen, spawns, replaced = set(), [], set()
    things, views = {}, {}
    names = {node.name for node in nodes.values()}
    for row, node in nodes.items():
        name, extras = _COPY.sub("", node.name), node.custom_properties()
        properties = _read_properties(node, extras, warn)
        copy = node.name.removeprefix(name)
        stem = name = TAG.sub("", name)
        collider, is_unseen = None, False
        if suffix := _SUFFIX.search(name.lower()):
            collider = Collider.NONE if suffix["none"] else Collider.BOX if suffix["box"] else Collider.MESH
            is_unseen, stem = bool(suffix["only"]), name[: len(name) - len(suffix[0])]
        elif proxy := _UNREAL.fullmatch(name):
            collider, is_unseen = Collider.MESH, True
            meant = (proxy["numbered"] + copy, proxy["plain"] + copy, proxy["numbered"], proxy["plain"])
            replaced.add(next(filter(names.__contains__, meant), None))
        if is_unseen if properties.collision_only is None else properties.collision_only:
            unseen.add(row)
            collider = collider or Collider.MESH
        if collider := properties.collider or collider:
            colliders[row] = collider
        is_empty = node.mesh is None and row not in joints
        if is_empty and _SPAWN.fullmatch(name.lower()) if properties.spawn is None else properties.spawn:
            spawns.append(row)
        if thing := read_thing(node, extras, stem, copy, warn):
            things[row] = thing
        if node.camera is not None and (lens := pick(cameras, node.camera, "camera").perspective):
            views[row] = math.degrees(lens.yfov)

    with_proxy = {row for row, node in nodes.items() if node.name in replaced and row not in colliders}
    colliders |= dict.fromkeys(sorted(with_proxy), Collider.NONE)
    for row, parent in enumerate(parents):
        # What is parented to a mesh is another thing, but an empty speaks for all that it groups.
        is_own = row not in nodes
        if parent in unseen and (is_own or parent not in nodes or nodes[parent].mesh is None):
            unseen.add(row)
        if parent in with_proxy and not is_own:
            colliders.setdefault(row, Collider.MESH)
    return Marks(colliders, tuple(sorted(unseen)), tuple(spawns), things, views)


def _read_properties(node: Node, extras: dict[str, Any], warn: Callable[[str], None]) -> _Properties:
    try:
        properties = msgspec.convert(extras, _Properties, strict=False)  # Not strict, so 1 is true.
    except msgspec.ValidationError as error:
        warn(f"the custom properties of {node.name!r} are ignored ({error})")
        return _Properties()
    if properties.collider is not None:
        word = str(properties.collider).strip().lower()
        properties.collider = Collider(word) if word in _CHOICES else None
        if properties.collider is None:
            warn(f"the custom property collider = {word!r:.40} is ignored; it may be {', '.join(_CHOICES)}")
    return properties
