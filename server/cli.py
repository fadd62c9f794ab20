"""The command line. A user's mistake ends it with one message."""

import io
import sys
from collections.abc import Callable

from cyclopts import App, Parameter

from .commands.access import access, invite, moderator
from .commands.authoring import new, schema
from .commands.backing_up import backup, restore
from .commands.checking import bots, check, replay
from .commands.exporting import catalog, export, keygen, zip_
from .commands.publishing import collect, publish, releases, republish, rollback, unpublish
from .commands.serving import dev, host_, serve
from .errors import UserError

app = App(
    name="wayfare", help="Multiplayer 3D worlds, played by opening a link.", default_parameter=Parameter(negative=())
)
COMMANDS: tuple[Callable[..., None], ...] = (
    *(new, dev, serve, host_, check, schema, bots, replay, export, zip_, keygen, catalog, backup, restore),
    *(publish, releases, rollback, unpublish, republish, collect, access, invite, moderator),
)
for command in COMMANDS:
    app.command(command)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe's encoding may lack the letters of a name.
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except UserError as error:
        sys.exit(str(error))
    except BrokenPipeError:  # Whoever read the output has seen enough.
        sys.stdout = io.StringIO()
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(f"{error.filename}: {error.strerror}. Check the path, and that you may use it.")
