"""Fetches a release. Every byte is checked against a hash that leads back to admission before anything reads it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple, TypeVar

from ..shared.content.manifest import MAX_MANIFEST_BYTES, Manifest, open_manifest
from ..shared.content.model import Model, ModelRef
from ..shared.content.place import Cell, CollisionMesh, Place
from ..shared.content.texture import Texture
from ..shared.content.units import IntegrityError, R, UnitRef, expand
from ..shared.records import unpack
from .platform import DownloadError, Platform

DOWNLOADS_AT_ONCE = 6
RETRY_AFTER_S = (0.0, 0.5, 1.5)  # Each retry goes past the browser's cache, in case that is what is wrong.
PROGRESS_STEP = 0.02
WORK_S = 0.004  # Of hashing and expanding, before ticks get their turn.

T = TypeVar("T")


class LoadedPlace(NamedTuple):
    """A place with all that it needs. Meshes and models are by digest, and the textures' previews by id."""

    name: str
    layout: Place
    cells: list[Cell]
    avatar: ModelRef
    refs: set[ModelRef]  # Of every model, the avatar too.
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
        async def verify(data: bytes) -> Manifest:
            return open_manifest(digest, data)

        return await self._fetch(digest, MAX_MANIFEST_BYTES, verify)

    async def place(self, manifest: Manifest, name: str) -> LoadedPlace:
        layout = await self.unit(manifest.places[name], Place)
        cells = await asyncio.gather(*(self.unit(cell.unit, Cell) for cell in layout.cells))
        models: set[ModelRef] = {manifest.avatar, *(model for cell in cells for model in cell.models)}
        mesh_refs = {mesh for cell in cells for mesh in cell.meshes}
        model_refs = {model.unit for model in models}
        texture_refs = {texture.id: texture.preview for model in models for texture in model.textures}
        # Only now is the size of the place known. The indexes before it are small.
        previews = set(texture_refs.values())
        self._wanted, self._arrived, self._shown = sum(ref.size for ref in mesh_refs | model_refs | previews), 0, 0.0
        meshes, loaded, images = await asyncio.gather(
            self._units(mesh_refs, CollisionMesh), self._units(model_refs, Model), self._units(previews, Texture)
        )
        self._wanted = 0
        textures = {identity: images[ref.digest] for identity, ref in texture_refs.items()}
        return LoadedPlace(name, layout, cells, manifest.avatar, models, meshes, loaded, textures)

    async def unit(self, ref: UnitRef, kind: type[R]) -> R:
        async def verify(data: bytes) -> R:
            packed, until = bytearray(), self._platform.now() + WORK_S
            for piece in expand(ref, data):
                packed += piece
                if self._platform.now() > until:
                    await asyncio.sleep(0)
                    until = self._platform.now() + WORK_S
            return unpack(packed, kind)

        record = await self._fetch(ref.digest, ref.size, verify)
        self.units += 1
        return record

    async def _units(self, refs: Iterable[UnitRef], kind: type[R]) -> dict[str, R]:
        ordered = sorted(refs, key=lambda ref: (-ref.size, ref.digest))
        records = await asyncio.gather(*(self.unit(ref, kind) for ref in ordered))
        return {ref.digest: record for ref, record in zip(ordered, records, strict=True)}

    async def _fetch(self, digest: str, most: int, verify: Callable[[bytes], Awaitable[T]]) -> T:
        furthest = 0

        def arrived(size: int) -> None:
            nonlocal furthest
            self._advance(max(min(size, most) - furthest, 0))
            furthest = max(furthest, min(size, most))

        async def attempt(fresh: bool) -> T:
            async with self._downloading:
                data = await self._platform.fetch(self._base_url + digest, most, fresh=fresh, arrived=arrived)
            self._bytes += len(data)
            return await verify(data)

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
