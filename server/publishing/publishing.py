"""Publishes a world, or publishes it again from what a store retained. It takes over no link by accident."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from ..engine import engine_version
from ..errors import UserError
from .drafts import Draft
from .history import current, switched
from .objects import HEADS, HOLDS
from .records import Access, Head, HistoryEntry
from .store import Store, world_of
from .uploading import Uploaded, upload


async def publish(store: Store, draft: Draft, where: str, access: Access | None, *, is_named: bool) -> Uploaded:
    """Unless the user named the world, it refuses to replace one that has another title and came from elsewhere."""
    entry, world = _entry(draft, where), draft.record.world
    for other in (world_of(each.key) for each in await store.objects.listing(HEADS)):
        if other != world and other.lower() == world.lower():  # Some file systems would give them one head.
            raise UserError(f"The store {store.name} has a world named {other!r}. Give --name {other}, or another.")

    def change(head: Head) -> Head:
        if not is_named and (old := current(head)) and old.source != where and old.title != entry.title:
            raise UserError(
                f"The world {world!r} is {old.title!r}, from {old.source}, and this is {entry.title!r}. Publish this "
                f"one under another --name, or give --name {world} to take over that link and its saves."
            )
        return replace(switched(head, entry), access=access or head.access)

    with _progress() as tell:
        return await upload(store, draft, change, tell)


async def republish(store: Store, draft: Draft, old: HistoryEntry) -> Uploaded:
    """`old` is the release whose source it was built from. A change of release since then is not undone."""

    def change(head: Head) -> Head:
        if head.release not in (old.release, draft.record.id):
            raise UserError("it was published, rolled back or unpublished meanwhile. Run this again.")
        return switched(head, _entry(draft, old.source))

    with _progress() as tell:
        return await upload(store, draft, change, tell)


async def require_usable_store(store: Store, *, any_engine: bool) -> None:
    """Finds a store's faults before a long build. A release that an origin cannot run would end its link."""
    await store.objects.listing(HOLDS)
    if (origin := store.objects).engine not in (None, engine_version()) and not any_engine:
        raise UserError(
            f"The origin {origin.name} runs the engine {origin.engine}, and this is {engine_version()}. Install "
            "its version here, or add --any-engine if another of its nodes runs this one."
        )


def _entry(draft: Draft, where: str) -> HistoryEntry:
    return HistoryEntry(draft.record.id, draft.record.title, draft.record.engine, time.time(), where)


@contextmanager
def _progress() -> Iterator[Callable[[str], object]]:
    """One line that rewrites itself, at a terminal."""
    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status("Comparing with the store") as status:
            yield status.update
    else:
        yield lambda _: None
