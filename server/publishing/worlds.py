"""All that a node and its origin know of worlds, whether a store holds them or this process compiled one."""

from collections.abc import Sequence
from typing import Protocol

from ...shared.room.world import World
from ...web.runtime.files import StaticFile
from ..errors import UserError
from .records import Head, Pages, ReleaseRecord


class StoreError(UserError):
    """The store does not answer, refuses, or gives damaged bytes. It may pass: answer 503, and ask again later."""


class Worlds(Protocol):
    """Any text may be asked for: what does not exist is None. Every coroutine may raise StoreError.

    Nothing here compiles, and only `open` decodes any of a release.
    """

    async def names(self) -> Sequence[str]:
        """Of the worlds that are published, in order."""

    async def head(self, world: str) -> Head | None:
        """At most about a second old, and cheap to ask often. An unpublished world has none."""

    async def release(self, world: str, release_id: str) -> ReleaseRecord | None:
        """Any that has not been collected, whether or not it is the head's."""

    async def pages(self, release: ReleaseRecord) -> Pages: ...

    async def unit(self, digest: str) -> bytes | None: ...

    async def static(self, path: str) -> StaticFile | None:
        """`path` starts with `static/`."""

    async def open(self, release: ReleaseRecord) -> World:
        """Decodes and warms, off the event loop, a release of this engine. Each call does that anew.

        Its content is kept from `collect` until `let_go` has been called as often as this has returned.
        """

    def let_go(self, release: ReleaseRecord) -> None: ...
