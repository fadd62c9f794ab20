"""The most that one place may ask of a player's device. Past it, a place is refused with its heaviest models."""

from collections import Counter
from collections.abc import Iterable

from .library import Order
from .mistakes import Mistake

# Each limit, what it counts, and what lowers the count.
BUDGETS = {
    "draws": (500_000, "draws, one for each material of each mesh that is shown", "Join small meshes into one"),
    "triangles": (100_000_000, "triangles at full detail", "Simplify its models"),
    "joints": (100_000, "joints, counting every node of each object that plays a clip", "Let fewer objects play clips"),
    "lights": (10_000, "lights", "Remove some lights"),
    "poses": (1_500_000, "poses, one for each node in each frame of the clips in use", "Play fewer or shorter clips"),
}
NAMED_MODELS = 3


def require_within_budgets(instances: Iterable[tuple[Order, bool]]) -> None:
    """Each instance is what was ordered for it, and whether it plays a clip."""
    totals: dict[str, Counter[str]] = {kind: Counter() for kind in BUDGETS}
    seen = set()
    for order, is_animated in instances:
        load = order.piece.load
        totals["draws"][order.name] += load.draws
        totals["triangles"][order.name] += load.triangles
        totals["joints"][order.name] += load.joints if is_animated else 0
        totals["lights"][order.name] += load.lights
        totals["poses"][order.name] += 0 if order.piece.ref.unit in seen else load.poses
        seen.add(order.piece.ref.unit)
    for kind, (limit, meaning, remedy) in BUDGETS.items():
        if (total := totals[kind]).total() > limit:
            heaviest = ", ".join(f"{name} ({count:,})" for name, count in total.most_common(NAMED_MODELS) if count)
            raise Mistake(
                f"it has {total.total():,} {meaning}, and a place's budget is {limit:,}. Most are in {heaviest}",
                f"{remedy}, or split the place into several",
            )
