"""A store's heads and releases. Nothing that is read is used unchecked, and changes made at once lose nothing."""

import asyncio
import random
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

import msgspec

from ...shared.content.units import digest_of
from ..errors import UserError
from .objects import BLOBS, CHECKSUM_BYTES, HEADS, RELEASES, STATIC, UNITS, Objects, folder_of, is_intact
from .records import Head, ReleaseRecord
from .worlds import StoreError

T = TypeVar("T")
R = TypeVar("R")

AT_ONCE = 16  # Requests of one command, or of one node.
MAX_SWAPS = 50
SWAP_PAUSE_S = 0.02  # At most, times the number of tries so far.


class Store:
    """Each method may raise StoreError."""

    def __init__(self, objects: Objects) -> None:
        self.objects, self.name = objects, objects.name

    async def head(self, world: str) -> Head | None:
        """None if it was never published."""
        return (await self._head(world))[0]

    async def heads(self, only: str | None = None) -> dict[str, Head]:
        if only is not None:
            return {only: await self.require_head(only)}
        names = sorted(world_of(each.key) for each in await self.objects.listing(HEADS))
        return {name: head for name, head in zip(names, await for_each(self.head, names), strict=True) if head}

    async def require_head(self, world: str) -> Head:
        if head := await self.head(world):
            return head
        raise self._unknown(world)

    async def change_head(self, world: str, change: Callable[[Head], Head], *, create: bool = False) -> Head:
        """`change` is called again if another's came first. Raises UserError for a world that was never published."""
        for tries in range(MAX_SWAPS):
            old, digest = await self._head(world)
            if old is None and not create:
                raise self._unknown(world)
            new = change(old or Head())
            if new == old or await self.objects.swap(head_key(world), digest, msgspec.json.encode(new)):
                return new
            await asyncio.sleep(random.uniform(0, SWAP_PAUSE_S * (tries + 1)))
        raise StoreError(f"The store {self.name}: others keep changing the world {world!r}. Try again.")

    async def release(self, release_id: str) -> ReleaseRecord | None:
        data = await self.read(key := RELEASES + release_id)
        return None if data is None else self.decode(key, data, ReleaseRecord)

    async def require_release(self, release_id: str) -> ReleaseRecord:
        return self.decode(key := RELEASES + release_id, await self.require(key), ReleaseRecord)

    async def read(self, key: str) -> bytes | None:
        """Any text may be asked for. What is sealed comes without its checksum."""
        if not folder_of(key) or (data := await self.objects.read(key)) is None:
            return None
        if not await asyncio.to_thread(is_intact, key, data):
            raise self._damaged(key, "does not match its hash")
        return data[CHECKSUM_BYTES:] if key.startswith((STATIC, RELEASES)) else data

    async def require(self, key: str) -> bytes:
        if (data := await self.read(key)) is None:
            raise self.lost(key)
        return data

    def decode(self, key: str, data: bytes, kind: type[T]) -> T:
        try:
            if key.endswith(".json"):
                return msgspec.json.decode(data, type=kind)
            return msgspec.msgpack.decode(data, type=kind)
        except (ValueError, RecursionError) as error:
            raise self._damaged(key, "is not valid") from error

    def lost(self, key: str) -> StoreError:
        return StoreError(f"The store {self.name} has lost {key}. Publish its world again.")

    async def _head(self, world: str) -> tuple[Head | None, str | None]:
        data = await self.read(key := head_key(world))
        return (None, None) if data is None else (self.decode(key, data, Head), digest_of(data))

    def _unknown(self, world: str) -> UserError:
        return UserError(f"The store {self.name} has no world named {world!r}. `wayfare releases` lists its worlds.")

    def _damaged(self, key: str, cause: str) -> StoreError:
        return StoreError(
            f"The store {self.name}: {key} {cause}. Restore it, or delete it and publish its world again."
        )


def head_key(world: str) -> str:
    return f"{HEADS}{world}.json"


def require_name(world: str) -> None:
    if not folder_of(head_key(world)):
        raise UserError(f"--name: {world!r} cannot be in a link. Use up to 64 ASCII letters, digits, `-` and `_`.")


def world_of(key: str) -> str:
    return key.removeprefix(HEADS).removesuffix(".json")


def static_key(path: str) -> str:
    return STATIC + path.removeprefix("static/")


def keys_of(record: ReleaseRecord) -> set[str]:
    """Of every object that a release is made of."""
    source = record.source
    blobs = [record.pages, record.rooms, source.poster, *(piece for each in source.files.values() for piece in each)]
    units = (UNITS + digest for digest in record.files)
    return {RELEASES + record.id, *units, *map(static_key, record.player), *(BLOBS + each for each in blobs if each)}


async def for_each(work: Callable[[T], Awaitable[R]], items: Iterable[T]) -> list[R]:
    """A few at a time, with the results in order. The first failure stops the rest."""
    pending, results = enumerate(items), dict[int, R]()

    async def take() -> None:
        for number, item in pending:
            results[number] = await work(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(AT_ONCE):
                group.create_task(take())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[number] for number in range(len(results))]
