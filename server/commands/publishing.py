"""Commands that change what a store has published."""

import os
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from cyclopts import Parameter

from ..data_folder import data_folder
from ..errors import UserError
from .options import DEFAULT_KEEP, DEFAULT_PORT, DataOption, Keep, OriginOption, StoreOption
from .output import print_report, warn

if TYPE_CHECKING:
    from ..publishing.store import Store

T = TypeVar("T")

AnyEngine = Annotated[bool, Parameter(help="Publish to an origin although the node that answers has another engine.")]


def with_store(store: str | None, data: Path | None, work: Callable[["Store"], Awaitable[T]]) -> T:
    import asyncio

    from ..publishing.opening import open_store

    async def run() -> T:
        async with open_store(store, data_folder(data)) as opened:
            return await work(opened)

    return asyncio.run(run())


def page_of(store: str | None, origin: str | None) -> str:
    """What a link starts with, up to its query: `origin`, or the store if that is one, or a local `wayfare host`."""
    from ..publishing.opening import VARIABLE, base_of

    if origin := origin or os.environ.get("WAYFARE_ORIGIN"):
        return base_of("--origin", origin)
    store = store or os.environ.get(VARIABLE, "")
    return base_of(
        "--store", store if store.startswith(("http://", "https://")) else f"http://127.0.0.1:{DEFAULT_PORT}"
    )


def publish(
    world: Path | None = None,
    /,
    *,
    name: str | None = None,
    access: Literal["public", "invitation", "closed"] | None = None,
    poster: Path | None = None,
    trust_rules: list[str] | None = None,
    store: StoreOption = None,
    data: DataOption = None,
    origin: OriginOption = None,
    any_engine: AnyEngine = False,
) -> None:
    """Add a release of a world to a store, and make its link play that.

    Parameters
    ----------
    world
        A world folder, a lone glTF model or a release's zip. By default the world that you are in, or the demo.
    name
        What its link and its saves go by. By default, the name of its folder or file.
    access
        Who may play. By default as before, and for a new world anyone.
    poster
        A picture for the embed page.
    trust_rules
        Publish the rules of a zip if they have this SHA-256. They can do whatever you and your nodes can.
    """
    from ..poster import poster_url
    from ..publishing import publishing, reports
    from ..publishing.drafts import draft_of
    from ..publishing.records import Access
    from ..publishing.sources import build
    from ..publishing.store import require_name
    from ..releases.opening import open_player, world_here

    page, is_named = page_of(store, origin), name is not None
    if name is not None:
        require_name(name)
    with_store(store, data, partial(publishing.require_usable_store, any_engine=any_engine))
    built = build(world or world_here(), trust_rules or (), poster_url(poster))
    draft = draft_of(name or built.name, built.release, built.retained, open_player())
    mode = Access(access) if access else None
    done = with_store(store, data, lambda to: publishing.publish(to, draft, built.where, mode, is_named=is_named))
    print(reports.published(draft.record, done, f"{page}?world={draft.record.world}"), flush=True)
    warn([*built.release.warnings, *built.warnings])


def republish(
    name: str | None = None, /, *, store: StoreOption = None, data: DataOption = None, any_engine: AnyEngine = False
) -> None:
    """Build worlds again with this version of Wayfare, from the source that the store has kept.

    Parameters
    ----------
    name
        One world. By default, every one that is published.
    """
    from ..publishing import publishing, reports
    from ..publishing.drafts import draft_of
    from ..publishing.history import current
    from ..publishing.sources import fetch_source, rebuild
    from ..releases.opening import open_player

    with_store(store, data, partial(publishing.require_usable_store, any_engine=any_engine))
    heads = with_store(store, data, lambda opened: opened.heads(name))
    entries = {world: entry for world, head in heads.items() if head.release and (entry := current(head))}
    if not entries:
        raise UserError(f"{f'The world {name!r} is not' if name else 'No world is'} published. Use `wayfare publish`.")
    bundle, failures = open_player(), []
    for world, old in entries.items():
        try:
            retained, units = with_store(store, data, partial(fetch_source, release_id=old.release))
            draft = draft_of(world, rebuild(retained, units), retained, bundle)
            done = with_store(store, data, partial(publishing.republish, draft=draft, old=old))
            print(reports.republished(draft.record, done), flush=True)
        except UserError as error:
            failures.append(f"{world} stays as it was: {error}")
    if failures:
        raise UserError("\n".join(failures))


def releases(
    name: str | None = None, /, *, json: bool = False, store: StoreOption = None, data: DataOption = None
) -> None:
    """List a store's worlds and their releases.

    Parameters
    ----------
    name
        One world. By default, all.
    json
        Print the list as JSON.
    """
    from ..publishing import reports

    async def list_(opened: "Store") -> None:
        listed = reports.listing(await opened.heads(name))
        if json:
            print_report(listed, json)
        else:
            print(reports.table(listed, opened.name))

    with_store(store, data, list_)


def rollback(name: str, release: str | None = None, /, *, store: StoreOption = None, data: DataOption = None) -> None:
    """Make a world's link play an earlier release. Saves stay as they are.

    Parameters
    ----------
    name
        The world.
    release
        The start of an id from `wayfare releases`. By default, the one that played before.
    """
    from ..engine import engine_version
    from ..publishing.history import playing, rollback_target

    async def roll_back(opened: "Store") -> None:
        entry = rollback_target(name, await opened.require_head(name), release)
        await opened.change_head(name, lambda head: playing(head, entry.release))
        print(f"{name} now plays {entry.title}, release {entry.release}. Running rooms finish on their own.")
        if entry.engine != engine_version():
            warn([f"it needs a node of the engine {entry.engine}. To run it on this one: wayfare republish {name}"])

    with_store(store, data, roll_back)


def unpublish(name: str, /, *, store: StoreOption = None, data: DataOption = None) -> None:
    """Take a world down. Its saves, releases and invitations are kept.

    Parameters
    ----------
    name
        The world.
    """
    from ..publishing.history import withdrawn

    with_store(store, data, lambda opened: opened.change_head(name, withdrawn))
    print(f"{name} is unpublished, and its saves are kept. To undo this, publish it or run: wayfare rollback {name}")


def collect(
    *,
    keep: Keep = DEFAULT_KEEP,
    dry_run: bool = False,
    json: bool = False,
    store: StoreOption = None,
    data: DataOption = None,
) -> None:
    """Delete old releases from a store, and every file that nothing uses. It is safe while people play and publish.

    Parameters
    ----------
    keep
        How many releases each world keeps for rollbacks, beside the one that plays.
    dry_run
        Only say what would be deleted.
    json
        Print the report as JSON.
    """
    from ..publishing import collecting, reports

    done = with_store(store, data, partial(collecting.collect, keep=keep, dry_run=dry_run))
    if json:
        print_report(done, json)
    else:
        print(reports.collected(done, dry_run))
