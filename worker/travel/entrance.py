"""Loads the place and the revision that a room names, so that the player can be seated there."""

import asyncio
from collections.abc import Callable
from typing import Any

from ...shared.conversation import Note, Progress
from ...shared.records import FormatError
from ...shared.wire.messages import Destination
from ..content import Content
from ..content.client import Revision
from .travel import Travel


def may_fail_unseen(task: asyncio.Task[Any]) -> None:
    """For work that is begun in case it is needed."""
    task.add_done_callback(lambda done: done.cancelled() or done.exception())


class Entrance:
    def __init__(self, content: Content, travel: Travel, say: Callable[[Note], None], first: Revision) -> None:
        """It loads the start at once. Nearly everyone who has nothing on the device starts there."""
        self._content, self._travel = content, travel
        self._progress: Callable[[float], None] = lambda fraction: say(Progress(fraction))
        self._guessed: Destination | None = Destination(first.manifest.start)
        self.guess = asyncio.create_task(travel.stand_in(first.manifest.start, first, self._progress))
        may_fail_unseen(self.guess)

    async def load(self, destination: Destination) -> None:
        """Raises StreamError or FormatError."""
        guessed, self._guessed = self._guessed, None
        if destination == guessed:
            await self.guess
        self.guess.cancel()
        revision = await self._content.revision(destination.manifest or self._content.digest)
        if destination.place not in revision.manifest.places:
            raise FormatError(f"the room named a place, {destination.place!r}, that the manifest lacks")
        await self._travel.stand_in(destination.place, revision, self._progress)
