"""Waits for the page's GPU. A hidden page draws nothing, so nothing waits for one."""

import asyncio
from collections.abc import Callable
from itertools import count

from ...shared.conversation import Hidden, Note, Prepare, Prepared
from ..presentation.bridge import Bridge

DELIVERY_POLL_S = 0.02


class GpuWaiter:
    def __init__(self, say: Callable[[Note], None]) -> None:
        self._say, self._hidden = say, False
        self._numbers = count()
        self._asked: tuple[int, asyncio.Future[str]] | None = None

    async def deliver(self, bridge: Bridge) -> None:
        """Returns once the renderer has taken every texture, model and cell."""
        while not (bridge.delivered or self._hidden):
            bridge.publish(0.0)  # A player whom the room holds has no ticks that would.
            await asyncio.sleep(DELIVERY_POLL_S)

    async def prepare(self) -> str:
        """Waits until the GPU could draw what it has been sent. Returns what went wrong, if anything."""
        if self._hidden:
            return ""
        answer: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._asked = next(self._numbers), answer
        self._say(Prepare(self._asked[0]))
        return await answer

    def hear(self, note: Prepared | Hidden) -> None:
        if isinstance(note, Hidden):
            self._hidden = note.hidden
        if self._asked and not (answer := self._asked[1]).done():
            if self._hidden:
                answer.set_result("")
            elif isinstance(note, Prepared) and note.number == self._asked[0]:
                answer.set_result(note.error)
