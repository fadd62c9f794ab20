"""Commands that run a world, or try one."""

import re
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import platformdirs
from cyclopts import Parameter
from cyclopts.validators import Number

from ..errors import UserError
from .operating import Workers
from .output import print_report, warn

if TYPE_CHECKING:
    from ..access.control import AccessControl

DEFAULT_PORT = 8040
MAX_FAULT_MS = 1000
MAX_FAULT_AMOUNT = 10**9
MAX_BOTS = 4096
MAX_BOT_SECONDS = 24 * 3600

Port = Annotated[int, Parameter(validator=Number(gte=0, lte=65535))]
BAD_NETWORK = "A bad network"
Milliseconds = Annotated[float, Parameter(group=BAD_NETWORK, validator=Number(gte=0, lte=MAX_FAULT_MS))]
Amount = Annotated[float | None, Parameter(group=BAD_NETWORK, validator=Number(gt=0, lte=MAX_FAULT_AMOUNT))]
ByteCount = Annotated[int | None, Parameter(group=BAD_NETWORK, validator=Number(gte=0))]


def _check_name(_: type, name: str) -> None:
    if name and not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,47}", name):
        raise ValueError("Give at most 48 small letters, digits and dashes.")


NODES = "Several nodes"
DatabaseUrl = Annotated[
    str | None, Parameter(env_var="WAYFARE_DATABASE", help="postgresql://... By default, SQLite in --data.")
]
NodeName = Annotated[
    str, Parameter(group=NODES, validator=_check_name, help="The name by which a proxy routes `?node=` to this node.")
]
Region = Annotated[
    str, Parameter(group=NODES, validator=_check_name, help="Players are kept in their region where there is a choice.")
]
Origins = Annotated[list[str] | None, Parameter(help="Another site whose pages may join rooms, or * for any.")]
Proxies = Annotated[
    list[str] | None, Parameter(help="The address or network of a proxy whose X-Forwarded-For is to be believed.")
]
LogFormat = Annotated[Literal["text", "json"] | None, Parameter(help="How the log is written.")]


def serve(
    world: Path | None = None,
    /,
    *,
    port: Port = DEFAULT_PORT,
    host: str = "127.0.0.1",
    data: Path | None = None,
    poster: Path | None = None,
    trust_rules: list[str] | None = None,
    allow_origin: Origins = None,
    trust_proxy: Proxies = None,
    log: LogFormat = None,
    database: DatabaseUrl = None,
    node: NodeName = "",
    region: Region = "",
    workers: Annotated[Workers, Parameter(group=NODES)] = 1,
    latency: Milliseconds = 0,
    jitter: Milliseconds = 0,
    stall: Milliseconds = 0,
    throttle: Amount = None,
    fail: Annotated[float, Parameter(group=BAD_NETWORK, validator=Number(gte=0, lte=1))] = 0,
    seed: Annotated[int, Parameter(group=BAD_NETWORK)] = 0,
    cut_after: ByteCount = None,
    offline_after: ByteCount = None,
    offline_for: Amount = None,
) -> None:
    """Host a world, and print the link that plays it.

    Parameters
    ----------
    world
        A world folder, a lone glTF model or a release's zip. By default the world that you are in, or the demo.
    port
        With 0, any that is free.
    host
        The address to listen on. Browsers on other machines need HTTPS in front of it.
    data
        The folder for saves and the operator's token. By default, one in your user's data folder.
    poster
        A picture for the embed page.
    trust_rules
        Run the rules of a zip if they have this SHA-256. They can do whatever you can.
    latency
        Add this round trip to every download and room socket, in milliseconds.
    jitter
        Delay each room message by up to this many milliseconds more.
    stall
        Let no room message through for this many milliseconds, every five seconds.
    throttle
        Share this many kilobits a second among all downloads.
    fail
        Answer this share of the requests for content with 503, from 0 to 1.
    seed
        Chooses which requests fail.
    cut_after
        Cut each download of content after this many bytes.
    offline_after
        Serve no content once this many bytes of it have been sent in all.
    offline_for
        Come back after this many seconds offline. By default, never.
    """
    from ...shared.wire.conditioner import Faults
    from ..operations.workers import operate
    from ..origin import DownloadFaults
    from ..releases.opening import open_world, world_here
    from ..serve import Setup, link_to, reachable, serve
    from ..worlds import require_rules

    def announce(port: int) -> None:
        link, key = link_to((reachable(host), port), deployment), access.moderator_key(deployment)
        print(f"Play at {link}\nModerate at {link}#key={key} (keep this one to yourself)", flush=True)
        warn(release.warnings)

    if offline_for and offline_after is None:
        raise UserError("--offline-for says how long an outage lasts. Add --offline-after, to say when it starts.")
    picture = _poster_url(poster) if poster else ""
    world, data = world or world_here(), data or platformdirs.user_data_path("wayfare")
    release, deployment = open_world(world, trust_rules or ())
    require_rules(world, release)
    line = DownloadFaults(
        latency / 1000, throttle and throttle * 1000 / 8, fail, seed, cut_after, offline_after, offline_for
    )
    setup = Setup(data, database, node, region, Faults(latency / 1000, jitter / 1000, stall / 1000), line)
    access = _access(data, allow_origin, trust_proxy)
    operate(partial(serve, release, deployment, picture, access, setup), (host, port), workers, log or "text", announce)


def host_(
    *,
    port: Port = DEFAULT_PORT,
    host: str = "127.0.0.1",
    data: Path | None = None,
    store: str | None = None,
    allow_origin: Origins = None,
    trust_proxy: Proxies = None,
    log: LogFormat = None,
    database: DatabaseUrl = None,
    node: NodeName = "",
    region: Region = "",
    workers: Annotated[Workers, Parameter(group=NODES)] = 1,
) -> None:
    """Host every world that is published in a store.

    Parameters
    ----------
    port
        With 0, any that is free.
    host
        The address to listen on. Browsers on other machines need HTTPS in front of it.
    data
        The folder for saves, the store and the operator's token. By default, one in your user's data folder.
    store
        A folder, or s3://BUCKET/PREFIX. By default WAYFARE_STORE, or store/ in --data.
    """
    from .. import serve
    from ..operations.workers import operate

    def announce(port: int) -> None:
        origin = serve.link_to((serve.reachable(host), port))
        print(f"Hosting at {origin}\nA world that you publish plays at that address with ?world=NAME", flush=True)

    data = data or platformdirs.user_data_path("wayfare")
    setup, access = serve.Setup(data, database, node, region), _access(data, allow_origin, trust_proxy)
    log = log or ("text" if sys.stderr.isatty() else "json")
    operate(partial(serve.host, store, access, setup), (host, port), workers, log, announce)


def _poster_url(path: Path) -> str:
    from ..export.poster import poster_url

    return poster_url(path)


def _access(data: Path, origins: list[str] | None, proxies: list[str] | None) -> "AccessControl":
    from ..access.control import AccessControl
    from ..access.policy import Policy
    from ..access.token import operator_token

    return AccessControl(operator_token(data), Policy.of(origins or (), proxies or ()))


def dev(
    world: Path = Path(),
    /,
    *,
    port: Port = DEFAULT_PORT,
    host: str | None = None,
    https: bool = False,
    data: Path | None = None,
    fresh: bool = False,
    latency: Milliseconds = 0,
    jitter: Milliseconds = 0,
    throttle: Amount = None,
) -> None:
    """Host a world, and bring each change to its players as you save it.

    Parameters
    ----------
    world
        A world folder or a lone glTF model.
    port
        With 0, any that is free.
    host
        The address to listen on. By default 127.0.0.1, and for HTTPS every address of this machine.
    https
        Also serve phones on your network, on the next port, with a certificate that it signs itself.
    data
        The folder for saves and the developer's key. By default, one in your user's data folder.
    fresh
        First erase this world's saves from earlier runs. Those of `serve` are apart, and stay.
    latency
        Add this round trip to every download and room socket, in milliseconds.
    jitter
        Delay each room message by up to this many milliseconds more.
    throttle
        Share this many kilobits a second among all downloads.
    """
    from ..dev.building import Builder
    from ..releases.opening import is_zip

    if not world.exists():
        raise UserError(
            f"{world}: there is no such file or folder. Name a world's folder, or make one with `wayfare new`."
        )
    if is_zip(world):
        raise UserError(f"{world}: a release's zip cannot be edited. Name a world's folder, or use `wayfare serve`.")
    with closing(Builder(world)) as builder:
        builder.start()
        from ...shared.wire.conditioner import Faults
        from .. import loop
        from ..dev.session import develop
        from ..operations import logs
        from ..origin import DownloadFaults
        from ..serve import Setup

        line, faults = (
            DownloadFaults(latency / 1000, throttle and throttle * 1000 / 8),
            Faults(latency / 1000, jitter / 1000),
        )
        setup = Setup(data or platformdirs.user_data_path("wayfare"), faults=faults, line=line)
        address, https_host = (host or "127.0.0.1", port), (host or "0.0.0.0") if https else None
        logs.configure("text")
        loop.run(loop.until_interrupted(develop(world, builder, setup, address, https_host=https_host, fresh=fresh)))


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
        raise UserError(
            f"{link.partition('#')[0]}: {count - report.joined} of {count} bots did not stay. `lost` gives the reasons."
        )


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
