"""Decides how fine each texture or model should be: the steps that show most on the screen, while a budget lasts."""

from collections.abc import Sequence

import numpy as np

from ...shared.records import Array

HYSTERESIS = 1.5  # A step that is already there counts this much more, so that two never keep trading places.


class DetailPlanner:
    """Each asset has steps of detail from coarse to fine, as (weight, GPU bytes). A finer step never weighs more."""

    def __init__(self, steps: Sequence[Sequence[tuple[float, int]]], budget: int) -> None:
        self.held = np.zeros(len(steps), "i4")  # How many steps of each the renderer has.
        self._budget = budget
        rows = [(asset, level, *step) for asset, own in enumerate(steps) for level, step in enumerate(own)]
        assets, levels, self._weights, self._bytes = np.array(rows, "f8").reshape(-1, 4).T
        self._assets, self._levels = assets.astype("i4"), levels.astype("i4")
        self._barred = np.zeros(len(rows), "?")

    def bar(self, asset: int, barred: bool = True) -> None:
        """Keeps an asset from going past what it holds, or lets it again."""
        self._barred[self._assets == asset] = barred

    def plan(self, magnifications: Array, least: float) -> tuple[int, dict[int, int]] | None:
        """Returns the asset to refine next, and how many steps to cut others down to first so that it fits.

        A step's worth is its weight times its asset's magnification. One worth less than `least` is not fetched.
        """
        held = self._levels < self.held[self._assets]
        worth = self._weights * magnifications[self._assets] * np.where(held, HYSTERESIS, 1.0)
        order = np.argsort(-worth, kind="stable")
        order = order[(held | ((worth >= least) & ~self._barred))[order]]
        # A step that does not fit rules out its asset's finer ones, and leaves the room to smaller ones worth less.
        ends = np.full(len(self.held), len(self._levels), "i4")
        while not (fits := (totals := np.cumsum(sizes := self._bytes[order])) <= self._budget).all():
            first = fits.argmin()
            too_large = order[first:][sizes[first:] > self._budget - totals[first] + sizes[first]]
            np.minimum.at(ends, self._assets[too_large], self._levels[too_large])
            order = order[self._levels[order] < ends[self._assets[order]]]
        lacking = order[~held[order]]
        if not len(lacking):
            return None
        excess, cuts = self._bytes[held].sum() + self._bytes[lacking[0]] - self._budget, {}
        held[order] = False
        for step in sorted(held.nonzero()[0].tolist(), key=lambda step: (worth[step], -step)):
            if excess <= 0:
                break
            cuts[int(self._assets[step])] = int(self._levels[step])
            excess -= self._bytes[step]
        return int(self._assets[lacking[0]]), cuts
