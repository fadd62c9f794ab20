"""Commands that try a world: its build, its load and a recording of it."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from ..errors import UserError
from .output import print_report

MAX_BOTS = 4096
MAX_BOT_SECONDS = 24 * 3600


def check(path: Path = Path(), /, *, json: bool = False) -> None:
    """Compile a world or a model, start its rules, and report on it.

    Parameters
    ----------
    path
        A world folder, a lone glTF model or a release's zip, whose rules are never run.
    json
        Print the report as JSON.
    """
    from ..compiler import describe
    from ..releases.opening import is_zip, open_world
    from ..worlds import require_rules

    release = open_world(path, None)[0]
    if not is_zip(path):
        require_rules(path, release)
    report = describe(release)
    if json:
        print_report(report, json)
    else:
        from ..compiler.report.text import format_report

        print(format_report(report))


def bots(
    link: str,
    /,
    *,
    count: Annotated[int, Parameter(validator=Number(gte=1, lte=MAX_BOTS))] = 8,
    seconds: Annotated[float, Parameter(validator=Number(gt=0, lte=MAX_BOT_SECONDS))] = 30,
    json: bool = False,
) -> None:
    """Fill a world with players that run, turn and jump at random.

    Parameters
    ----------
    link
        The link of a server or an exported site of your own.
    count
        How many.
    seconds
        How long they play, once all have joined.
    json
        Print the report as JSON.
    """
    from .. import loop
    from ..bots import run_bots

    report = loop.run(run_bots(link, count, seconds))
    print_report(report, json)
    if report.lost:
        page, gone = link.partition("#")[0], count - report.joined
        raise UserError(f"{page}: {gone} of {count} bots were not playing at the end. `lost` gives the reasons.")


def replay(recording: Path, world: Path | None = None, /, *, json: bool = False) -> None:
    """Run a recording from F2 with no browser, and check that it ends in the same hash.

    Parameters
    ----------
    recording
        The file that F2 saved.
    world
        The world that it was recorded in. By default the world that you are in, or the demo.
    json
        Print the report as JSON.
    """
    from ..releases.opening import open_world, world_here
    from ..replay import replay_file

    print_report(replay_file(recording, open_world(world or world_here(), None)[0]), json)
