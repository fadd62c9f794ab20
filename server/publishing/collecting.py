"""Deletes from a store what no kept release, running room or publish in progress needs. It can be stopped midway."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from .history import trimmed
from .holds import COLLECT, Held, Hold, holding
from .objects import BLOBS, HEADS, RELEASES, STATIC, UNITS, Listed
from .store import Store, for_each, keys_of

BATCH = 1000
COLLECTED = (RELEASES, UNITS, STATIC, BLOBS)  # Records go first, so that none is found whose content has gone.


@dataclass(frozen=True, slots=True)
class Collected:
    releases: int = 0
    units: int = 0
    player_files: int = 0
    private_files: int = 0  # Sources, rules and pages.
    freed_bytes: int = 0
    releases_in_use: int = 0  # Past those to keep, but spared for their rooms.


async def collect(store: Store, keep: int, *, dry_run: bool = False) -> Collected:
    """Each world keeps the release that plays and `keep` others. If one of those cannot be read, nothing is deleted."""
    if not await store.objects.listing(HEADS) and not any(await for_each(store.objects.listing, COLLECTED)):
        return Collected()  # Without a hold, which would make a store of a mistyped name.
    trim = partial(trimmed, keep=keep)
    async with holding(store, COLLECT, Held()) as hold:
        # A publish lets go only after it has switched, and a node holds before it looks at a head: so the holds are
        # read both before the heads and after them.
        held = await _held(store, hold)
        heads = await store.heads()
        if dry_run:
            kept_heads = list(map(trim, heads.values()))
        else:
            kept_heads = await for_each(partial(store.change_head, change=trim), heads)
        held += await _held(store, hold)
        kept = {entry.release for head in kept_heads for entry in head.history}
        running = {release for each in held for release in each.releases} - kept
        needed = {key for each in held for key in each.keys}

        async def spare(release_id: str) -> bool:
            record = await (store.require_release if release_id in kept else store.release)(release_id)
            needed.update(keys_of(record) if record else ())
            return record is not None

        in_use = sum(await for_each(spare, kept | running)) - len(kept)
        listings = await for_each(store.objects.listing, COLLECTED)
        unused = [[each for each in listing if each.key not in needed] for listing in listings]
        if not dry_run:
            for listing in (*unused, (await hold.others())[1]):
                await _delete(store, hold, listing)
    releases, units, player_files, private_files = map(len, unused)
    freed = sum(each.size for listing in unused for each in listing)
    return Collected(releases, units, player_files, private_files, freed, in_use)


async def _held(store: Store, hold: Hold) -> list[Held]:
    async def read(listed: Listed) -> Held:
        data = await store.read(listed.key)
        return Held() if data is None else store.decode(listed.key, data, Held)

    return await for_each(read, (await hold.others())[0])


async def _delete(store: Store, hold: Hold, listing: Iterable[Listed]) -> None:
    keys = [each.key for each in listing]
    for start in range(0, len(keys), BATCH):
        hold.require_unexpired()
        await store.objects.delete(keys[start : start + BATCH])
