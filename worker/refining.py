"""Play starts on previews and coarse meshes. This streams the rest, what is largest on the screen first.

It takes one unit at a time and keeps none, so the worker's memory does not grow with a world's textures. A unit that
fails leaves its asset as fine as it was, and is tried again later.
"""

import asyncio
from collections.abc import Awaitable, Callable
from math import dist, hypot
from typing import TypeVar

import numpy as np

from ..shared.content.model import Detail, ModelRef
from ..shared.content.place import Actor, Platform
from ..shared.content.texture import Mips
from ..shared.conversation import Appetite
from ..shared.records import Array, FormatError, Vec3
from .bridge import Bridge, Refinement
from .content import Content, LoadedPlace
from .ladders import Ladders
from .platform import DownloadError

REPLAN_S = 0.5
REPLAN_METRES = 1.0
BRIDGE_POLL_S = 0.02
RETRY_S = 30.0
NEAREST_METRES = 0.5
AVATAR_METRES = 2.0
EARLY = 0.5  # A detail level is fetched when its absence shows half as much as the tier allows.

T = TypeVar("T")


class Refiner:
    def __init__(
        self, content: Content, bridge: Bridge, appetite: Appetite, place: LoadedPlace, numbers: dict[str, int]
    ) -> None:
        self.settled = False  # Nothing more is wanted from here.
        self.failures = 0
        self._content, self._bridge, self._appetite = content, bridge, appetite
        self._models = sorted(place.refs, key=lambda ref: ref.unit.digest)
        self._numbers = [numbers[ref.unit.digest] for ref in self._models]
        textures = {texture.id: texture for ref in self._models for texture in ref.textures}
        self._texture_ids = list(textures)
        self._mips = [
            [mips for mips in texture.mips(appetite.encoding) if mips.side <= appetite.texture_side]
            for texture in textures.values()
        ]
        self._details = Ladders(
            [[(detail.mends, detail.gpu_bytes) for detail in ref.details] for ref in self._models],
            appetite.detail_budget,
        )
        self._textures = Ladders(
            [[(1 / mips.side, mips.gpu_bytes) for mips in ladder] for ladder in self._mips], appetite.texture_budget
        )
        index_of = {identity: index for index, identity in enumerate(textures)}
        pairs = [(model, index_of[texture.id]) for model, ref in enumerate(self._models) for texture in ref.textures]
        self._users, self._used = np.array(pairs, "i4").reshape(-1, 2).T
        self._sizes = np.array([dist(*ref.bounds) for ref in self._models], "f8")
        self._spheres = _Spheres(place, self._models)

    async def run(self, eye: Callable[[], Vec3]) -> None:
        losses, planned_at = -1, (np.inf, 0.0, 0.0)
        while True:
            if losses != self._bridge.losses:  # What the renderer holds is unknown, so it starts from nothing.
                losses, self.settled = self._bridge.losses, False
                self._textures.held[:], self._details.held[:] = 0, 0
                await self._send(Refinement(dict.fromkeys(self._texture_ids, 0), dict.fromkeys(self._numbers, 0)))
            if dist(eye(), planned_at) > REPLAN_METRES:
                planned_at, self.settled = eye(), False
                magnifications = self._spheres.magnifications(planned_at)
            if not self.settled:
                refined = await self._refine_model(magnifications), await self._refine_texture(magnifications)
                self.settled = not any(refined)
            if self.settled:
                await asyncio.sleep(REPLAN_S)

    async def _refine_model(self, magnifications: Array) -> bool:
        if not (plan := self._details.plan(magnifications, EARLY * self._appetite.detail_radians)):
            return False
        model, cuts = plan
        ref = self._models[model].details[self._details.held[model]]
        if detail := await self._fetch(self._details, model, cuts, self._content.unit(ref.unit, Detail)):
            kept = {self._numbers[other]: level for other, level in cuts.items()}
            await self._send(Refinement(kept_details=kept, details={self._numbers[model]: [detail]}))
        return True

    async def _refine_texture(self, magnifications: Array) -> bool:
        # How many texels a surface spreads over a metre is unknown, so every level is wanted that the budget allows.
        spans = np.zeros(len(self._mips), "f8")
        np.maximum.at(spans, self._used, (magnifications * self._sizes)[self._users])
        if not (plan := self._textures.plan(spans, 0.0)):
            return False
        texture, cuts = plan
        ref, ids = self._mips[texture][self._textures.held[texture]], self._texture_ids
        if mips := await self._fetch(self._textures, texture, cuts, self._content.unit(ref.unit, Mips)):
            kept = {ids[other]: self._mips[other][count - 1].side if count else 0 for other, count in cuts.items()}
            await self._send(Refinement(kept_sides=kept, mips={ids[texture]: [mips]}))
        return True

    async def _fetch(self, ladders: Ladders, asset: int, cuts: dict[int, int], download: Awaitable[T]) -> T | None:
        def retry() -> None:
            ladders.bar(asset, False)
            self.settled = False

        try:
            record = await download
        except (DownloadError, FormatError):
            self.failures += 1
            ladders.bar(asset)
            asyncio.get_running_loop().call_later(RETRY_S, retry)
            return None
        ladders.held[list(cuts)] = list(cuts.values())
        ladders.held[asset] += 1
        return record

    async def _send(self, refinement: Refinement) -> None:
        while not self._bridge.refine(refinement):
            await asyncio.sleep(BRIDGE_POLL_S)


class _Spheres:
    """Around every instance in a place."""

    def __init__(self, place: LoadedPlace, models: list[ModelRef]) -> None:
        index_of = {ref: index for index, ref in enumerate(models)}
        model_runs, transform_runs, reach_runs = [], [], []
        for cell in place.cells:
            indices = np.array([index_of[ref] for ref in cell.models], "i4")
            movers: tuple[Platform | Actor, ...] = (*cell.platforms, *cell.actors)
            model_runs += [indices[cell.scenery.models], indices[[each.model for each in movers]]]
            transform_runs += [cell.scenery.transforms, *(each.transform[None] for each in movers)]
            reaches = [hypot(*each.motion.move) for each in cell.platforms]
            reach_runs += [np.zeros(len(cell.scenery.models)), np.array(reaches), np.zeros(len(cell.actors))]
        self._model_of, transforms = np.concatenate(model_runs), np.concatenate(transform_runs)
        bounds = np.array([ref.bounds for ref in models], "f8")[self._model_of]
        linear = transforms[:, :, :3]
        self._scales = np.sqrt((linear * linear).sum(axis=1).max(axis=1))
        self._centres = (linear * bounds.mean(axis=1)[:, None]).sum(axis=2) + transforms[:, :, 3]
        halves = (bounds[:, 1] - bounds[:, 0]) / 2
        self._radii = self._scales * np.sqrt((halves * halves).sum(axis=1)) + np.concatenate(reach_runs)
        self._least = np.array([(ref == place.avatar) / AVATAR_METRES for ref in models], "f8")

    def magnifications(self, eye: Vec3) -> Array:
        """For each model, the most radians that one of its own units can span, seen from `eye`."""
        away = self._centres - eye
        metres = np.maximum(np.sqrt((away * away).sum(axis=1)) - self._radii, NEAREST_METRES)
        most = self._least.copy()
        np.maximum.at(most, self._model_of, self._scales / metres)
        return most
