"""Commands that help to write a world."""

import json
import os
import shlex
from pathlib import Path
from subprocess import list2cmdline

NEXT_STEPS = """\
    wayfare dev    # Open its link. Then edit world.toml and rules.py while you play.
    pytest         # Needs the `test` extra: wayfare[test]"""


def new(folder: Path, /) -> None:
    """Write a small game to start from, with its tests.

    Parameters
    ----------
    folder
        A new or empty folder. Its name is the game's title.
    """
    from ..starter import write_starter

    kept = write_starter(folder)
    print(f"Wrote a game in {folder.resolve()}.", *(f"Your {name} is as it was." for name in kept), "Next:\n")
    if not folder.samefile(Path.cwd()):
        print("   ", (list2cmdline if os.name == "nt" else shlex.join)(["cd", str(folder)]))
    print(NEXT_STEPS)


def schema() -> None:
    """Print the JSON Schema of world.toml, for an editor."""
    from ..compiler.description.schema import world_schema

    print(json.dumps(world_schema(), indent=2))
