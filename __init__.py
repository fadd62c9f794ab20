"""Wayfare: multiplayer 3D worlds, written in Python and played by opening a link.

A creator imports from here the names below, for rules, and those that `server.compiler` lists, to describe a world.
Each is loaded at its first use, so that players download none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .server.compiler import *  # noqa: F403
    from .shared.rules.api.entity import Entity as Entity
    from .shared.rules.api.handlers import Rules as Rules
    from .shared.rules.api.player import Player as Player
    from .shared.rules.api.room import Hit as Hit
    from .shared.rules.api.room import Room as Room
    from .shared.rules.api.values import Vec3 as Vec3
    from .shared.rules.errors import RulesError as RulesError
else:
    _RULES_MODULES = {
        "Entity": "api.entity",
        "Hit": "api.room",
        "Player": "api.player",
        "Room": "api.room",
        "Rules": "api.handlers",
        "RulesError": "errors",
        "Vec3": "api.values",
    }

    def __getattr__(name: str) -> object:
        if name in _RULES_MODULES:
            return getattr(import_module(f".shared.rules.{_RULES_MODULES[name]}", __name__), name)
        if name == "__all__" or name[:1].isupper():  # Python also asks here for each subpackage.
            compiler = import_module(".server.compiler", __name__)
            if name == "__all__":
                return [*_RULES_MODULES, *compiler.__all__]
            if name in compiler.__all__:
                return getattr(compiler, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
