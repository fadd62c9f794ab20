"""Fetches a release. Every byte is checked against a hash that leads back to admission before anything reads it."""

import asyncio
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from ..shared.content.manifest import MAX_MANIFEST_BYTES, Manifest, ModelRef, open_manifest
from ..shared.content.model import Model, Texture
from ..shared.content.place import Cell, CollisionMesh, Place
from ..shared.content.units import IntegrityError, R, UnitRef, unseal
from .platform import DownloadError, Platform

DOWNLOADS_AT_ONCE = 6
RETRY_AFTER_S = (0.0, 0.5, 1.5)  # Each retry goes past the browser's cache, in case that is what is wrong.
PROGRESS_STEP = 0.02

T = TypeVar("T")


class LoadedPlace(NamedTuple):
    """A place with all that it needs. The dicts are by digest."""

    name: str
    layout: Place
    cells: list[Cell]
    meshes: dict[str, CollisionMesh]
    models: dict[str, Model]
    textures: dict[str, Texture]


class Content:
    """Raises DownloadError for what does not arrive, and FormatError for what is not as it should be."""

    def __init__(self, platform: Platform, base_url: str, progress: Callable[[float], None]) -> None:
        self.units = 0
        self._platform, self._base_url, self._progress = platform, base_url, progress
        self._downloading = asyncio.Semaphore(DOWNLOADS_AT_ONCE)
        self._bytes = 0
        self._wanted = self._arrived = 0
        self._shown = 0.0

    @property
    def fetched_bytes(self) -> int:
        return self._bytes - self._platform.cached_bytes()

    async def manifest(self, digest: str) -> Manifest:
        return await self._fetch(digest, MAX_MANIFEST_BYTES, lambda data: open_manifest(digest, data))

    async def place(self, manifest: Manifest, name: str) -> LoadedPlace:
        self._wanted = 0
        layout = await self._unit(manifest.places[name], Place)
        cells = await asyncio.gather(*(self._unit(cell.unit, Cell) for cell in layout.cells))
        models: set[ModelRef] = {manifest.avatar, *(model for cell in cells for model in cell.models)}
        mesh_refs = {mesh for cell in cells for mesh in cell.meshes}
        model_refs = {model.unit for model in models}
        texture_refs = {texture for model in models for texture in model.textures}
        # Only now is the size of the place known. The indexes before it are small.
        self._wanted, self._arrived, self._shown = (
            sum(ref.size for ref in mesh_refs | model_refs | texture_refs),
            0,
            0.0,
        )
        parts = await asyncio.gather(
            self._units(mesh_refs, CollisionMesh), self._units(model_refs, Model), self._units(texture_refs, Texture)
        )
        return LoadedPlace(name, layout, cells, *parts)

    async def _units(self, refs: Iterable[UnitRef], kind: type[R]) -> dict[str, R]:
        ordered = sorted(refs, key=lambda ref: (-ref.size, ref.digest))
        records = await asyncio.gather(*(self._unit(ref, kind) for ref in ordered))
        return {ref.digest: record for ref, record in zip(ordered, records, strict=True)}

    async def _unit(self, ref: UnitRef, kind: type[R]) -> R:
        record = await self._fetch(ref.digest, ref.size, lambda data: unseal(ref, data, kind))
        self.units += 1
        return record

    async def _fetch(self, digest: str, most: int, verify: Callable[[bytes], T]) -> T:
        furthest = 0

        def arrived(size: int) -> None:
            nonlocal furthest
            self._advance(max(min(size, most) - furthest, 0))
            furthest = max(furthest, min(size, most))

        async def attempt(fresh: bool) -> T:
            async with self._downloading:
                data = await self._platform.fetch(self._base_url + digest, most, fresh=fresh, arrived=arrived)
            self._bytes += len(data)
            return verify(data)

        for tries, wait in enumerate(RETRY_AFTER_S):
            try:
                return await attempt(fresh=tries > 0)
            except (DownloadError, IntegrityError):
                await asyncio.sleep(wait)
        return await attempt(fresh=True)

    def _advance(self, size: int) -> None:
        self._arrived += size
        if self._wanted and self._arrived / self._wanted >= min(self._shown + PROGRESS_STEP, 1.0):
            self._shown = self._arrived / self._wanted
            self._progress(self._shown)
