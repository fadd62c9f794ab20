"""A scatter becomes arrays of copies, with no Python object for each. The same table always gives the same copies."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from ....shared.content.space import MAX_COORDINATE
from ....shared.records import Array
from ..description.kinds import Kinds
from ..description.tables import MIN_SCALE
from ..description.world import MAX_INSTANCES, Object, Scatter
from ..mistakes import Mistake, Mistakes, Where
from ..textures.color import parse_hex
from .arrangement import Placed, place

Heights: TypeAlias = Callable[[Array, Array], Array]  # Of the ground, at each x and z; NaN where there is none.

# What is random comes in steps, which deflate well.
POSITION_STEP = 1 / 32
YAW_STEPS, SCALE_STEPS = 32, 8


@dataclass(frozen=True, slots=True)
class Copies:
    transforms: Array  # f8[copies, 3, 4]
    tints: Array | None  # u1[copies, 4]
    scale: float  # The most that one is enlarged.


def expand_scatters(
    scatters: Sequence[tuple[Scatter, Where]], kinds: Kinds, ground: Heights | None, mistakes: Mistakes
) -> Iterator[tuple[Placed, Copies]]:
    """Each object of each of a place's scatters, as it stands in one copy."""
    instances = 0
    for number, (scatter, where) in enumerate(scatters, 1):
        items = [(item, where.at("objects", each)) for each, item in enumerate(scatter.objects, 1)]
        items = items or [(Object(model=scatter.model, collider=None), where)]
        copies = None
        with mistakes.gather(where):
            count = _count(scatter)
            require_room(instances + count * len(items))
            instances += count * len(items)
            copies = _copies(scatter, count, number, ground) if count else None
        if copies:
            yield from ((place(item, label), copies) for item, label in items if kinds.complete(item, label))


def _count(scatter: Scatter) -> int:
    if scatter.area is None:
        return len(_numbers(scatter.positions, "positions", None, (2,), (3,)))
    (left, near), (right, far) = scatter.area
    return scatter.count or round(abs((right - left) * (far - near)) * (scatter.density or 0))


def require_room(instances: int) -> None:
    if instances > MAX_INSTANCES:
        raise Mistake(
            f"its place would have {instances:,} instances, and the limit is {MAX_INSTANCES:,}",
            "Place fewer (a density counts in each square metre), or split the place into several",
        )


def _copies(scatter: Scatter, count: int, number: int, ground: Heights | None) -> Copies:
    """`number` seeds one that has no seed."""
    seed = np.random.SeedSequence(number if scatter.seed is None else scatter.seed)
    where, turning, sizing, coloring = map(np.random.default_rng, seed.spawn(4))
    if scatter.area is None:
        points = _numbers(scatter.positions, "positions", count, (2,), (3,))
    else:
        low, high = np.sort(scatter.area, axis=0)
        points = (np.rint(where.uniform(low, high, (count, 2)) / POSITION_STEP) * POSITION_STEP).clip(low, high)
    if points.shape[1] == 2:
        x, z = points.T
        points = np.stack([x, ground(x, z) if ground else np.zeros(count), z], axis=1)

    if scatter.yaws is not None:
        yaws = _numbers(scatter.yaws, "yaws", count, ())
    else:
        least, most = scatter.yaw or (0, 360 * bool(scatter.area))
        yaws = turning.choice(np.linspace(least, most, YAW_STEPS + 1), count)
    if scatter.scales is not None:
        scales = _numbers(scatter.scales, "scales", count, (), (3,))
        if (np.abs(scales) < MIN_SCALE).any():
            raise Mistake(f"a scale is under {MIN_SCALE:f}", "Leave that copy out", ("scales",))
    else:
        scales = sizing.choice(np.linspace(*scatter.scale, SCALE_STEPS), count)

    transforms = np.zeros((count, 3, 4))
    sine, cosine = np.sin(np.radians(yaws)).round(15), np.cos(np.radians(yaws)).round(15)
    transforms[:, 0, 0], transforms[:, 0, 2], transforms[:, 1, 1] = cosine, sine, 1
    transforms[:, 2, 0], transforms[:, 2, 2] = -sine, cosine
    transforms[:, :, :3] *= scales[:, None, None] if scales.ndim == 1 else scales[:, None]
    transforms[:, :, 3] = points
    transforms[:, 1, 3] += scatter.height
    tints, has_ground = _tints(scatter, count, coloring), ~np.isnan(points[:, 1])
    return Copies(transforms[has_ground], None if tints is None else tints[has_ground], float(np.abs(scales).max()))


def _tints(scatter: Scatter, count: int, random: np.random.Generator) -> Array | None:
    if scatter.tints is not None:
        colors = _numbers(scatter.tints, "tints", count, (3,))
        if ((colors < 0) | (colors > 255) | (colors % 1 != 0)).any():
            raise Mistake("a tint is three whole numbers from 0 to 255", "Give sRGB bytes", ("tints",))
    elif scatter.colors:
        colors = random.choice(np.array([parse_hex(color) for color in scatter.colors]), count)
    else:
        return None
    return np.column_stack([colors, np.full(count, 255)]).astype(np.uint8)


def _numbers(given: Any, key: str, count: int | None, *rows: tuple[int, ...]) -> Array:
    """`rows` are the shapes that each copy's entry may have."""
    each = " or ".join(f"{row[0]} numbers" if row else "a number" for row in rows)
    remedy = f"Give a list or an array with {each} for each {'copy' if count is None else f'of the {count:,} copies'}"
    try:
        numbers = np.asarray(given, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise Mistake("it is not an array of numbers", remedy, (key,)) from error
    if count is None and numbers.shape == (0,):
        return numbers.reshape(0, *rows[0])
    if not numbers.ndim or numbers.shape[1:] not in rows or count not in (None, len(numbers)):
        raise Mistake(f"it has the shape {list(numbers.shape)}", remedy, (key,))
    if not (np.abs(numbers) <= MAX_COORDINATE).all():
        raise Mistake(f"it holds a number that is not finite, or is beyond {MAX_COORDINATE:,.0f}", "Correct it", (key,))
    return numbers
