"""Keeps open the one place that is seen through a portal, and preloads another that the player is heading for."""

from collections.abc import Container
from math import inf

from ...shared.client.character import OwnCharacter, position_of
from ...shared.commands import Result
from ...shared.content.place import Place
from ...shared.movement.body import VX, VY, VZ
from ..content import Content, Priority
from ..content.leases import FIRST_RETRY_S, retry_after_s
from ..scene.scene import Scene
from .gpu_waiter import GpuWaiter
from .opening import Opening, Step
from .portal_choice import approached, best_window
from .preloader import Preloader

DWELL_SURVEYS = 4  # Another portal must be the best in this many in a row, before the window moves to it.


class WindowLoader:
    """It lasts for one stay in a place. Portals are named by their index there."""

    def __init__(
        self,
        place: Place,
        content: Content,
        scene: Scene,
        gpu: GpuWaiter,
        preloader: Preloader,
        left: Opening | None,
    ) -> None:
        """`left` is the place that the player came from, which is kept if it turns out to be the one in view."""
        self.opening = left
        self.fraction = 0.0  # Of its download.
        self.failures = 0
        self._portals, self._hints = place.portals, list(place.prefetch)
        self._content, self._scene, self._gpu, self._preloader = content, scene, gpu, preloader
        self._chosen: int | None = None
        self._touched: int | None = None
        self._approached: int | None = None
        self._dwelt = self._failed_in_a_row = 0
        self._retry_at = inf

    @property
    def window(self) -> int | None:
        """The portal that could be stepped through now."""
        return self._chosen if self.ready and self.ready == self._destination(self._chosen) else None

    @property
    def ready(self) -> str | None:
        """The place that could be played now."""
        return self.opening.name if self.opening and self.opening.step is Step.READY else None

    def survey(self, character: OwnCharacter, aim: float, locked: Container[int]) -> None:
        """Call it a few times a second. `aim` is in turns."""
        while self._hints:
            self._content.hint(self._hints.pop(0))
        portals, body, height = self._portals, character.body, character.member.movement.height
        feet = position_of(body)
        best = best_window(portals, locked, feet, aim, height, self.opening.name if self.opening else None)
        self._dwelt = self._dwelt + 1 if best != self._chosen else 0
        if self._chosen is None or self._dwelt >= DWELL_SURVEYS:
            self._chosen, self._dwelt = best, 0
        self._approached = approached(portals, feet, (body[VX], body[VY], body[VZ]), height, self._approached)

    def update(self, now: float, touched: int | None, summoned: str | None) -> None:
        """A summons comes first, and then a portal that is touched. Both are tried again sooner than a window."""
        opening, touching = self.opening, touched is not None or summoned is not None
        failed = opening is not None and opening.step is Step.FAILED
        if failed and self._retry_at == inf:
            self.failures, self._failed_in_a_row = self.failures + 1, self._failed_in_a_row + 1
            self._retry_at = now + (FIRST_RETRY_S if touching else retry_after_s(self._failed_in_a_row))
        if touched is not None:
            self._chosen, self._dwelt = touched, 0
        name = summoned or self._destination(self._chosen)
        if name != (opening and opening.name):
            self._failed_in_a_row = 0
            self._open(name)
        elif failed and (now >= self._retry_at or (touched is not None and self._touched is None)):
            self._open(name)
        if touching and self.opening:
            self.opening.hurry()
        self._touched = touched
        # Only now, so that the window's lease takes over what a preload of the same place has fetched.
        heading_for = self._destination(self._approached)
        self._preloader.want(None if heading_for == name else heading_for)

    def end(self) -> Opening | None:
        """Gives up all but the opening, which is now the caller's."""
        self._preloader.want(None)
        self._content.forget_hints()
        opening, self.opening, self._chosen = self.opening, None, None
        return opening

    def report(self) -> Result | None:
        if not (opening := self.opening):
            return None
        return {"place": opening.name, "step": opening.step.value, "failure": opening.failure, "detail": opening.detail}

    def _destination(self, portal: int | None) -> str | None:
        return None if portal is None else self._portals[portal].to

    def _open(self, name: str | None) -> None:
        if self.opening:
            self.opening.close()
        self.opening, self.fraction, self._retry_at = None, 0.0, inf
        if name is not None:
            lease = self._content.lease(name, Priority.WINDOW, self._progress)
            self.opening = Opening(name, lease, self._scene, self._gpu)

    def _progress(self, fraction: float) -> None:
        self.fraction = fraction
