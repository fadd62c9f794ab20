"""Puts a release in a store: first whatever of it is missing there, and only then the head that names it."""

from collections.abc import Callable
from dataclasses import dataclass

from .drafts import Draft
from .holds import PUBLISH, Held, holding
from .objects import Objects
from .records import Head
from .store import Store, for_each


@dataclass(frozen=True, slots=True)
class Uploaded:
    before: Head
    after: Head
    files: int
    size: int


async def upload(store: Store, draft: Draft, change: Callable[[Head], Head], tell: Callable[[str], object]) -> Uploaded:
    """`change` switches the head. It is tried first, so what it refuses is never uploaded. `tell` is given progress."""
    world, objects = draft.record.world, store.objects
    before = await store.head(world) or Head()
    if change(before) == before and not await objects.missing(list(draft.objects)):
        return Uploaded(before, before, 0, 0)

    def noted(head: Head) -> Head:
        nonlocal before
        hold.require_unexpired()
        return change(before := head)

    async with holding(store, PUBLISH, Held(keys=tuple(draft.objects))) as hold:
        await hold.await_collectors(lambda: tell("Waiting for `wayfare collect` to finish"))
        new = {key: draft.objects[key] for key in await objects.missing(list(draft.objects))}
        size = await _send(objects, new, tell)
        after = await store.change_head(world, noted, create=True)
    return Uploaded(before, after, len(new), size)


async def _send(objects: Objects, new: dict[str, bytes], tell: Callable[[str], object]) -> int:
    size, sent = sum(map(len, new.values())), 0

    async def send(key: str) -> None:
        nonlocal sent
        await objects.write(key, new[key])
        sent += len(new[key])
        tell(f"Uploading: {sent / 1e6:,.1f} of {size / 1e6:,.1f} MB")

    biggest_first = sorted(new, key=lambda key: -len(new[key]))  # So that no long upload is left to run alone.
    await for_each(send, biggest_first)
    return size
