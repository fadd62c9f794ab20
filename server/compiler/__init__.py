"""The world compiler: models and a description become a release."""

from .build import compile_description, compile_world
from .primitives import Primitive
from .release import Release
from .report import Report, describe
from .world import Avatar, Collider, Layout, Object, World

__all__ = [
    "Avatar",
    "Collider",
    "Layout",
    "Object",
    "Primitive",
    "Release",
    "Report",
    "World",
    "compile_description",
    "compile_world",
    "describe",
]
