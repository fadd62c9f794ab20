"""The world compiler: models and a description become a release."""

from ...shared.content.interface import Switches
from ...shared.content.place import Spawn
from ...shared.content.space import Motion
from ...shared.content.terrain import Caves, Flat, Floating, Hills, Island, Mountains, Palette, Recipe
from ...shared.settings import Environment, Movement, RoomSettings, View
from .build import compile_description as compile_description
from .build import compile_world as compile_world
from .description.tables import (
    Action,
    Bundle,
    Item,
    Material,
    Pace,
    Primitive,
    Reaction,
    Sound,
    Streaming,
    StreamingLayer,
    Viewpoint,
)
from .description.world import (
    Attachment,
    Avatar,
    Collider,
    Doorway,
    Lamp,
    Layout,
    Object,
    Placement,
    Preset,
    Scatter,
    StanceClips,
    TileMap,
    World,
)
from .release import Release as Release
from .report.measures import Report as Report
from .report.measures import describe as describe

# What describes a world. Creators import these from `wayfare`.
__all__ = [
    "Action",
    "Attachment",
    "Avatar",
    "Bundle",
    "Caves",
    "Collider",
    "Doorway",
    "Environment",
    "Flat",
    "Floating",
    "Hills",
    "Island",
    "Item",
    "Lamp",
    "Layout",
    "Material",
    "Motion",
    "Mountains",
    "Movement",
    "Object",
    "Pace",
    "Palette",
    "Placement",
    "Preset",
    "Primitive",
    "Reaction",
    "Recipe",
    "RoomSettings",
    "Scatter",
    "Sound",
    "Spawn",
    "StanceClips",
    "Streaming",
    "StreamingLayer",
    "Switches",
    "TileMap",
    "View",
    "Viewpoint",
    "World",
]
