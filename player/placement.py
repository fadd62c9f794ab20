"""The two places where a presenter can run, with one interface. Neither calls back once it is closed."""

import asyncio
from collections.abc import Callable
from enum import Enum
from typing import Any

import wayfare_channel

from ..shared.conversation import Conversation
from ..shared.presentation.port import PortLink
from . import scope
from .presenter import FromPresenter, Presenter, ToPresenter


class Placement(Enum):
    PAGE = "page"
    WORKER = "worker"


class InPage:
    def __init__(self, canvas: Any, adapter: Any, scene: Any, hear: Callable[[FromPresenter], None]) -> None:
        self._link = PortLink(wayfare_channel.open(scene))
        self._presenter = Presenter(canvas, adapter, self._link, hear)
        self.say, self.frame = self._presenter.hear, self._presenter.frame

    def feed(self, scene: Any) -> None:
        """Takes the scene from this port from now on."""
        self._link.reroute(scene)

    def close(self) -> None:
        self._presenter.close()
        self._link.close()


class InWorker:
    """`worker` is what page.js gives for one that it has started. `died` gets the reason and its detail."""

    def __init__(self, worker: Any, hear: Callable[[FromPresenter], None], died: Callable[[str, str], None]) -> None:
        self.worker, self._closed = worker, False
        self._link, self._hear = PortLink(wayfare_channel.open(worker.ui)), hear
        self.say: Callable[[ToPresenter], None] = Conversation[FromPresenter](self._link, FromPresenter, self._put).say
        scope.spawn(self._await_end(died))

    def frame(self, now: float) -> None:
        """The worker has frames of its own."""

    def feed(self, scene: Any) -> None:
        scope.hand_over(self.worker.ui, scene)

    def close(self) -> None:
        self._closed = True
        self._link.close()
        self.worker.stop()

    def _put(self, note: FromPresenter) -> None:
        asyncio.get_running_loop().call_soon(self._pass, note)  # It may close the link, which is calling now.

    def _pass(self, note: FromPresenter) -> None:
        if not self._closed:
            self._hear(note)

    async def _await_end(self, died: Callable[[str, str], None]) -> None:
        end = await self.worker.ended
        if end.reason and not self._closed:
            died(end.reason, end.detail)
