"""The demo's three places, which portals join in a row: the isles, the temple and the cavern."""

import numpy as np

from ..compiler.asset import Asset
from ..compiler.world import World
from .cavern import make_cavern
from .isles import make_isles
from .temple import make_temple

SEED = 7
MAKERS = {"isles": make_isles, "temple": make_temple, "cavern": make_cavern}


def make_demo() -> tuple[World, dict[str, Asset]]:
    """The demo's description, and the models that it names. A place may name another's models."""
    places = {}
    assets: dict[str, Asset] = {}
    for name, make in MAKERS.items():
        places[name], props = make(np.random.default_rng(SEED))
        assets |= {model: prop.asset() for model, prop in props.items()}
    return World(title="Lantern Isles", places=places), assets
