"""Commands that run a node."""

import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from ..data_folder import data_folder
from ..errors import UserError
from .options import (
    BAD_NETWORK,
    DEFAULT_PORT,
    Amount,
    ByteCount,
    DatabaseUrl,
    LogFormat,
    Milliseconds,
    NodeName,
    Origins,
    Port,
    Proxies,
    Region,
    Workers,
)
from .output import warn

if TYPE_CHECKING:
    from ..access.control import AccessControl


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
    workers: Workers = 1,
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
    from ..operations.endpoint import link_to, reachable
    from ..operations.workers import operate
    from ..origin import DownloadFaults
    from ..poster import poster_url
    from ..releases.opening import open_world, world_here
    from ..serve import Setup, serve
    from ..worlds import require_rules

    def announce(port: int) -> None:
        link, key = link_to((reachable(host), port), deployment), access.moderator_key(deployment)
        print(f"Play at {link}\nModerate at {link}#key={key} (keep this one to yourself)", flush=True)
        warn(release.warnings)

    if offline_for and offline_after is None:
        raise UserError("--offline-for says how long an outage lasts. Add --offline-after, to say when it starts.")
    picture = poster_url(poster)
    world, data = world or world_here(), data_folder(data)
    release, deployment = open_world(world, trust_rules or ())
    require_rules(world, release)
    downloads = DownloadFaults(
        latency / 1000, throttle and throttle * 1000 / 8, fail, seed, cut_after, offline_after, offline_for
    )
    setup = Setup(data, database, node, region, Faults(latency / 1000, jitter / 1000, stall / 1000), downloads)
    access = _access_control(data, allow_origin, trust_proxy)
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
    workers: Workers = 1,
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
    from ..operations.endpoint import link_to, reachable
    from ..operations.workers import operate

    def announce(port: int) -> None:
        origin = link_to((reachable(host), port))
        print(f"Hosting at {origin}\nA world that you publish plays at that address with ?world=NAME", flush=True)

    data = data_folder(data)
    setup, access = serve.Setup(data, database, node, region), _access_control(data, allow_origin, trust_proxy)
    log = log or ("text" if sys.stderr.isatty() else "json")
    operate(partial(serve.host, store, access, setup), (host, port), workers, log, announce)


def _access_control(data: Path, origins: list[str] | None, proxies: list[str] | None) -> "AccessControl":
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

        downloads, faults = (
            DownloadFaults(latency / 1000, throttle and throttle * 1000 / 8),
            Faults(latency / 1000, jitter / 1000),
        )
        setup = Setup(data_folder(data), faults=faults, download_faults=downloads)
        address, https_host = (host or "127.0.0.1", port), (host or "0.0.0.0") if https else None
        logs.configure("text")
        loop.run(loop.until_interrupted(develop(world, builder, setup, address, https_host=https_host, fresh=fresh)))
