"""How large each model of a place can look from a point."""

from math import hypot

import numpy as np

from ...shared.content.place import Actor, Platform
from ...shared.records import Array, Vec3
from ..content import LoadedPlace

NEAREST_METRES = 0.5


class BoundingSpheres:
    """Around instances of the models with these numbers. `reaches` are how far each strays from its transform."""

    def __init__(self, numbers: Array, bounds: Array, transforms: Array, reaches: Array | float = 0.0) -> None:
        self._numbers, linear = numbers, transforms[:, :, :3]
        self._scales = np.sqrt((linear * linear).sum(axis=1).max(axis=1))
        self._centres = (linear * bounds.mean(axis=1)[:, None]).sum(axis=2) + transforms[:, :, 3]
        halves = (bounds[:, 1] - bounds[:, 0]) / 2
        self._radii = self._scales * np.sqrt((halves * halves).sum(axis=1)) + reaches

    def magnify(self, most: Array, eye: Vec3) -> None:
        """Raises `most`, by number, to the radians that one of a model's own units can span, seen from `eye`."""
        away = self._centres - eye
        metres = np.maximum(np.sqrt((away * away).sum(axis=1)) - self._radii, NEAREST_METRES)
        np.maximum.at(most, self._numbers, self._scales / metres)


def scenery_spheres(place: LoadedPlace, numbers: dict[str, int]) -> BoundingSpheres:
    """Around all but its things. `numbers` are the bridge's, by the digest of a model's unit."""
    number_runs, bound_runs, transform_runs, reach_runs = [], [], [], []
    for cell in place.cells:
        movers: tuple[Platform | Actor, ...] = (*cell.platforms, *cell.actors)
        models = np.concatenate((cell.scenery.models, np.array([each.model for each in movers], "u4")))
        number_runs.append(np.array([numbers[ref.unit.digest] for ref in cell.models], "i4")[models])
        bound_runs.append(np.array([ref.bounds for ref in cell.models], "f8").reshape(-1, 2, 3)[models])
        transform_runs += [cell.scenery.transforms, *(each.transform[None] for each in movers)]
        reaches = [hypot(*each.motion.move) for each in cell.platforms]
        reach_runs += [np.zeros(len(cell.scenery.models)), np.array(reaches), np.zeros(len(cell.actors))]
    return BoundingSpheres(*map(np.concatenate, (number_runs, bound_runs, transform_runs, reach_runs)))
