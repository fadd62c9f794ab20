"""The demo's three places, which portals join in a row: the isles, the temple and the cavern."""

from importlib.resources import files

import numpy as np
from msgspec.structs import replace

from ...shared.rules.script import RULES_FILE
from ..compiler.build import compile_description
from ..compiler.description.world import World
from ..compiler.models.asset import Asset
from ..compiler.release import Release
from . import quest
from .places.cavern import make_cavern
from .places.isles import make_isles
from .places.temple import make_temple

SEED = 7
MAKERS = {"isles": make_isles, "temple": make_temple, "cavern": make_cavern}


def compile_demo() -> Release:
    rules = files(__package__).joinpath(RULES_FILE).read_text("utf-8")
    return compile_description(*make_demo(), sources={RULES_FILE: rules}, sounds=quest.make_sounds())


def make_demo() -> tuple[World, dict[str, Asset]]:
    """The demo's description, and the models that it names. A place may name another's models."""
    places, things, props = {}, quest.make_things(), quest.make_props()
    for name, make in MAKERS.items():
        layout, own = make(np.random.default_rng(SEED))
        places[name] = replace(layout, objects=(*layout.objects, *things[name]))
        props |= own
    world = World(
        title="Lantern Isles",
        places=places,
        kinds=quest.KINDS,
        items=quest.ITEMS,
        sounds={name: name for name in quest.TUNES},
    )
    return world, {model: prop.asset() for model, prop in props.items()}
