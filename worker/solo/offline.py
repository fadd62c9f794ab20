"""Brings all of a world into the device's cache while nothing else is wanted, so that it plays with no network."""

import asyncio
from collections.abc import Iterable
from contextlib import closing
from enum import StrEnum

from ...shared.content.model import ModelRef
from ...shared.content.units import UnitRef
from ...shared.conversation import RenderBudget
from ..content import Content, Priority, StreamError
from ..content.cache import DEVICE_BYTES
from ..content.places import load_index
from .fetcher import RETRY_S, load_kinds

OFFLINE_BYTES = DEVICE_BYTES // 2  # More would push out what is in use, or another world's.
WRITTEN_POLL_S, WRITTEN_POLLS = 0.25, 240


class Offline(StrEnum):
    READY = "ready"
    TOO_LARGE = "too-large"
    NO_STORAGE = "no-storage"


async def keep_for_offline(content: Content, budget: RenderBudget) -> Offline:
    """Finer meshes and textures come too, if all of them fit. It tries for as long as the network fails."""
    while True:
        try:
            return await _keep(content, budget)
        except StreamError:
            await asyncio.sleep(RETRY_S)


async def _keep(content: Content, budget: RenderBudget) -> Offline:
    manifest, needed, models = await content.manifest(), set[UnitRef](), set[ModelRef]()
    for name in manifest.places:
        with closing(content.hold(Priority.PREFETCH)) as holding:
            index = await load_index(holding, manifest, name)
        needed.update(index.indexes, index.meshes)
        models.update(index.refs)
        if streaming := index.layout.streaming:
            from .streamed import list_streamed  # A small world does without.

            if not (streamed := await list_streamed(content, streaming, OFFLINE_BYTES - _size(needed))):
                return Offline.TOO_LARGE
            needed.update(streamed[0])
            models.update(streamed[1])
    with closing(content.hold(Priority.PREFETCH)) as holding:
        for cell in await load_kinds(holding, manifest):
            needed.update(cell.meshes)
            models.update(cell.models)
        needed.update(ref.unit for ref in models)
        needed.update(ref.unit for ref in manifest.kinds.values())
        needed.update(ref.unit for ref in manifest.sounds.values())
        needed.update(texture.preview for model in models for texture in model.textures)
        if _size(needed) > OFFLINE_BYTES:
            return Offline.TOO_LARGE
        if _size(everything := needed.union(_finer(models, budget))) <= OFFLINE_BYTES:
            needed = everything
        if content.cache.problem:
            return Offline.NO_STORAGE
        addresses = [holding.pool.directory.address(ref) for ref in needed]
        await holding.claim.fetch(await content.cache.lacking(addresses))
    for _ in range(WRITTEN_POLLS):
        if not content.cache.memory_bytes:  # What cannot be written stays there.
            return Offline.NO_STORAGE if await content.cache.lacking(addresses) else Offline.READY
        await asyncio.sleep(WRITTEN_POLL_S)
    return Offline.NO_STORAGE


def _finer(models: Iterable[ModelRef], budget: RenderBudget) -> Iterable[UnitRef]:
    for model in models:
        yield from (detail.unit for detail in model.details)
        for texture in model.textures:
            yield from (mips.unit for mips in texture.mips(budget.encoding) if mips.side <= budget.texture_side)


def _size(refs: Iterable[UnitRef]) -> int:
    return sum(ref.size for ref in refs)
