"""One world that this process compiled, as `Worlds`. It is public, and nothing of it is written anywhere."""

import asyncio
from collections.abc import Mapping, Sequence

from ...shared.room.world import World
from ...web.bundle import Bundle
from ...web.runtime.files import StaticFile
from ..compiler import Release
from ..engine import engine_version
from ..worlds import warm_world
from .pages import render_pages
from .records import RELEASE_ID_DIGITS, Head, Pages, ReleaseRecord


class CompiledWorlds:
    def __init__(
        self,
        bundle: Bundle,
        name: str,
        release: Release,
        poster: str = "",
        *,
        files: Mapping[str, bytes] | None = None,
        world: World | None = None,
    ) -> None:
        """`files` are served in place of the release's own, and are read at each request. `world` is warm already."""
        self._bundle, self._poster, self._world = bundle, poster, world
        self._files = release.files if files is None else files
        self._release, self._pages = release, dict[str, asyncio.Task[Pages]]()
        release_id = release.digest[:RELEASE_ID_DIGITS]
        self.record = ReleaseRecord(name, release_id, release.manifest.title, engine_version(), release.digest)

    def revise(self, release: Release) -> None:
        """New pages get this content. The release keeps its id, because its rooms take the revision as they run."""
        if release.digest != self.record.manifest:
            self._pages = {}
        self._release, self._world, old = release, None, self.record
        self.record = ReleaseRecord(old.world, old.id, release.manifest.title, old.engine, release.digest)

    async def names(self) -> Sequence[str]:
        return [self.record.world]

    async def head(self, world: str) -> Head | None:
        return Head(self.record.id) if world == self.record.world else None

    async def release(self, world: str, release_id: str) -> ReleaseRecord | None:
        return self.record if (world, release_id) == (self.record.world, self.record.id) else None

    async def pages(self, release: ReleaseRecord) -> Pages:
        if release.id not in self._pages:  # Not at each revision: they take a while to compress.
            rendering = asyncio.to_thread(render_pages, self._bundle, self.record, self._release, self._poster)
            self._pages[release.id] = asyncio.create_task(rendering)
        return await asyncio.shield(self._pages[release.id])

    async def unit(self, digest: str) -> bytes | None:
        return self._files.get(digest)

    async def static(self, path: str) -> StaticFile | None:
        return self._bundle.files.get(path)

    async def open(self, release: ReleaseRecord) -> World:
        return self._world or await asyncio.to_thread(warm_world, self._release)

    def let_go(self, release: ReleaseRecord) -> None:
        """There is nothing to collect."""
