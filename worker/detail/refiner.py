"""Play starts on previews and coarse meshes. This streams the rest, what is largest on the screen first.

It takes one unit at a time and keeps none, so the worker's memory does not grow with a world's textures. A unit that
fails leaves its asset as fine as it was, and is tried again later.
"""

import asyncio
from collections.abc import Callable, Sequence
from math import dist

import numpy as np

from ...shared.content.model import Detail
from ...shared.content.texture import Mips
from ...shared.content.units import R, UnitRef
from ...shared.conversation import RenderBudget
from ...shared.records import Array, Vec3
from ...shared.tasks import tended
from ..content import Content, Priority, StreamError
from ..presentation.bridge import Bridge, Refinement
from ..scene.staged_place import StagedPlace
from .planner import DetailPlanner

REPLAN_S = 0.5
REPLAN_METRES = 1.0
THINGS_REPLAN_S = 2.0  # Things come and move while the eye stands still.
BRIDGE_POLL_S = 0.02
RETRY_S = 30.0
EARLY = 0.5  # A detail level is fetched when its absence shows half as much as the tier allows.
WINDOW_SHARE = 0.25  # Of its worth, for what is seen only through a window.


class Refiner:
    def __init__(
        self, content: Content, bridge: Bridge, budget: RenderBudget, eyes: Callable[[], Sequence[Vec3]]
    ) -> None:
        """`eyes` gives the point from which each place is seen."""
        self.settled = False  # Nothing more is wanted from here.
        self.failures = 0
        self._content, self._bridge, self._budget, self._eyes = content, bridge, budget, eyes
        self._task: asyncio.Task[None] | None = None
        self._losses = -1
        # How many steps the renderer has: by the digest of a model's unit, and by a texture's id.
        self._held: dict[str, int] = {}

    def follow(self, staged_places: Sequence[StagedPlace], numbers: dict[str, int]) -> None:
        """Refines these from now on, the player's own first. The renderer has dropped whatever else it had."""
        self.close()
        kept = {
            key for staged in staged_places for assets in staged.assets for key in (*assets.models, *assets.textures)
        }
        self._held = {key: steps for key, steps in self._held.items() if key in kept}
        self.settled, self._task = False, tended(asyncio.create_task(self._run(staged_places, numbers)))

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    def _index_assets(self, staged_places: Sequence[StagedPlace], numbers: dict[str, int]) -> None:
        budget = self._budget
        refs = {ref for staged in staged_places for assets in staged.assets for ref in assets.refs}
        self._staged_places, self._models = staged_places, sorted(refs, key=lambda ref: ref.unit.digest)
        self._numbers = [numbers[ref.unit.digest] for ref in self._models]
        self._bounds = np.zeros((max(self._numbers) + 1, 2, 3), "f8")  # By number.
        self._bounds[self._numbers] = [ref.bounds for ref in self._models]
        textures = {texture.id: texture for ref in self._models for texture in ref.textures}
        self._texture_ids = list(textures)
        self._mips = [
            [mips for mips in texture.mips(budget.encoding) if mips.side <= budget.texture_side]
            for texture in textures.values()
        ]
        self._details = DetailPlanner(
            [[(detail.mends, detail.gpu_bytes) for detail in ref.details] for ref in self._models],
            budget.detail_budget,
        )
        self._textures = DetailPlanner(
            [[(1 / mips.side, mips.gpu_bytes) for mips in own] for own in self._mips], budget.texture_budget
        )
        self._keys = {self._details: [ref.unit.digest for ref in self._models], self._textures: self._texture_ids}
        for planner, keys in self._keys.items():
            planner.held[:] = [self._held.get(key, 0) for key in keys]
        index_of = {identity: index for index, identity in enumerate(textures)}
        pairs = [(model, index_of[texture.id]) for model, ref in enumerate(self._models) for texture in ref.textures]
        self._users, self._used = np.array(pairs, "i4").reshape(-1, 2).T
        self._sizes = np.array([dist(*ref.bounds) for ref in self._models], "f8")

    async def _run(self, staged_places: Sequence[StagedPlace], numbers: dict[str, int]) -> None:
        self._index_assets(staged_places, numbers)
        planned_at: Sequence[Vec3] = [(np.inf, 0.0, 0.0)]
        now, planned_until = asyncio.get_running_loop().time, np.inf
        while True:
            if (losses := self._bridge.losses) != self._losses:  # What the renderer holds is unknown: start afresh.
                await self._send(Refinement(dict.fromkeys(self._texture_ids, 0), dict.fromkeys(self._numbers, 0)))
                self._losses, self._held, self.settled = losses, {}, False
                self._textures.held[:], self._details.held[:] = 0, 0
            stale = now() > planned_until and any(staged.things.records for staged in staged_places)
            if max(map(dist, eyes := self._eyes(), planned_at)) > REPLAN_METRES or stale:
                planned_until = now() + THINGS_REPLAN_S
                planned_at, self.settled, magnifications = eyes, False, self._magnifications(eyes)
            if not self.settled:
                refined = await self._refine_model(magnifications), await self._refine_texture(magnifications)
                self.settled = not any(refined)
            if self.settled:
                await asyncio.sleep(REPLAN_S)

    def _magnifications(self, eyes: Sequence[Vec3]) -> Array:
        seen = zip(self._staged_places, eyes, (1, WINDOW_SHARE), strict=False)
        most: Array = np.max([share * staged.magnifications(eye, self._bounds) for staged, eye, share in seen], axis=0)
        return most[self._numbers]

    async def _refine_model(self, magnifications: Array) -> bool:
        if not (plan := self._details.plan(magnifications, EARLY * self._budget.detail_radians)):
            return False
        model, cuts = plan
        ref = self._models[model].details[self._details.held[model]]
        if detail := await self._fetch(self._details, model, ref.unit, Detail):
            kept = {self._numbers[other]: level for other, level in cuts.items()}
            await self._send(Refinement(kept_details=kept, details={self._numbers[model]: [detail]}))
            self._record(self._details, model, cuts)
        return True

    async def _refine_texture(self, magnifications: Array) -> bool:
        # How many texels a surface spreads over a metre is unknown, so every level is wanted that the budget allows.
        spans = np.zeros(len(self._mips), "f8")
        np.maximum.at(spans, self._used, (magnifications * self._sizes)[self._users])
        if not (plan := self._textures.plan(spans, 0.0)):
            return False
        texture, cuts = plan
        ref, ids = self._mips[texture][self._textures.held[texture]], self._texture_ids
        if mips := await self._fetch(self._textures, texture, ref.unit, Mips):
            kept = {ids[other]: self._mips[other][count - 1].side if count else 0 for other, count in cuts.items()}
            await self._send(Refinement(kept_sides=kept, mips={ids[texture]: [mips]}))
            self._record(self._textures, texture, cuts)
        return True

    async def _fetch(self, planner: DetailPlanner, asset: int, ref: UnitRef, kind: type[R]) -> R | None:
        def retry() -> None:
            planner.bar(asset, False)
            self.settled = False

        try:
            return await self._content.unit(ref, kind, Priority.REFINE)
        except StreamError:
            self.failures += 1
            planner.bar(asset)
            asyncio.get_running_loop().call_later(RETRY_S, retry)
            return None

    def _record(self, planner: DetailPlanner, asset: int, cuts: dict[int, int]) -> None:
        for index, steps in (cuts | {asset: int(planner.held[asset]) + 1}).items():
            planner.held[index] = self._held[self._keys[planner][index]] = steps

    async def _send(self, refinement: Refinement) -> None:
        while not self._bridge.refine(refinement):
            await asyncio.sleep(BRIDGE_POLL_S)
