"""Commands that help to write a world."""

import json


def schema() -> None:
    """Print the JSON Schema of world.toml, for an editor."""
    from ..compiler.schema import world_schema

    print(json.dumps(world_schema(), indent=2))
