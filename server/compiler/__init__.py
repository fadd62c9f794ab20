"""The world compiler: models and a description become a release."""

from .build import compile_description, compile_world
from .primitives import Primitive
from .release import Release
from .report import Report, describe
from .world import (
    Attachment,
    Avatar,
    Collider,
    Doorway,
    Lamp,
    Layout,
    Object,
    Placement,
    Preset,
    StanceClips,
    TileMap,
    World,
)

__all__ = [
    "Attachment",
    "Avatar",
    "Collider",
    "Doorway",
    "Lamp",
    "Layout",
    "Object",
    "Placement",
    "Preset",
    "Primitive",
    "Release",
    "Report",
    "StanceClips",
    "TileMap",
    "World",
    "compile_description",
    "compile_world",
    "describe",
]
