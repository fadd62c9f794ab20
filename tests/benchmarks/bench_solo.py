"""From opening the link to `playing`, for one world exported solo and with rooms. Times are milliseconds."""

import tempfile
from pathlib import Path

from background import serve_app
from bench_startup import slow_times_of, time_to_playing
from origins import origin_of
from product import Server, write_world
from report import show

from wayfare.server.export import admission_for, prepare_solo
from wayfare.server.releases.opening import open_player, open_world

RULES = "from wayfare import Rules\nrules = Rules()\n@rules.on_join\ndef greet(player): player.hud.text('a', 'Hello')"


def run(options):
    with tempfile.TemporaryDirectory() as scratch:
        world = write_world(Path(scratch, "yard"), rules=RULES)
        release, name = open_world(world)
        slow = {}
        with Server(Path(scratch), world) as server:
            for label, rooms in {"with rooms": server.link, "solo": None}.items():
                bundle = open_player(None if rooms else prepare_solo(release, world).files)
                with serve_app(origin_of(bundle, admission_for(release, name, rooms), release.files)) as url:
                    slow[label] = slow_times_of(label, url, time_to_playing, options)
    show(
        "Solo against rooms at 50 Mbit/s", {visit: ms / slow["with rooms"][visit] for visit, ms in slow["solo"].items()}
    )
