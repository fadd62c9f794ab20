"""The most that one place may ask of a player's device. Past it, a place is refused with its heaviest models."""

from collections import Counter
from collections.abc import Iterable

from ...shared.content.capacity import LOW_TIER_PLACE_BYTES, MAX_ENTITY_ROWS, MAX_ITEMS, MAX_MATRICES, MAX_MODELS
from .library import Order
from .mistakes import Mistake

SHARE = 15 / 16  # Of the renderer's capacity. The rest is for a ground, and for what the debugging views draw.
AVATAR_COPIES = 2  # The renderer may hold the avatar's ghost too.
# Each limit, what it counts, and what lowers the count.
BUDGETS = {
    "draws": (500_000, "draws, one for each material of each mesh that is shown", "Join small meshes into one"),
    "triangles": (100_000_000, "triangles at full detail", "Simplify its models"),
    "joints": (100_000, "joints, counting every node of each object that plays a clip", "Let fewer objects play clips"),
    "lights": (10_000, "lights", "Remove some lights"),
    "items": (
        int(SHARE * MAX_ITEMS),
        "items, one for each draw, light and skin's joint of each object and of each player in a full room",
        "Use fewer skins and joints, lower room.max_players",
    ),
    "poses": (
        int(SHARE * MAX_MATRICES),
        "poses, one for each node in each frame of the clips in use",
        "Play fewer or shorter clips",
    ),
    "movers": (int(SHARE * MAX_ENTITY_ROWS), "players and objects that move or play a clip", "Let fewer objects move"),
    "models": (int(SHARE * MAX_MODELS), "different models", "Let more objects share a model"),
}
NAMED_MODELS = 3
MIB = 2**20


def require_within_budgets(instances: Iterable[tuple[Order, bool, bool]], avatar: Order, players: int) -> None:
    """Each instance is what was ordered for it, whether it plays a clip, and whether it has a motion."""
    totals: dict[str, Counter[str]] = {kind: Counter() for kind in BUDGETS}
    footprint, name = avatar.piece.load.footprint, f"the avatar {avatar.name}"
    totals["items"][name], totals["movers"][name] = players * footprint.items, players
    totals["poses"][name], totals["models"][name] = AVATAR_COPIES * footprint.matrices, AVATAR_COPIES
    seen = set()
    for order, is_animated, has_motion in instances:
        load = order.piece.load
        totals["draws"][order.name] += load.draws
        totals["triangles"][order.name] += load.triangles
        totals["joints"][order.name] += load.joints if is_animated else 0
        totals["lights"][order.name] += load.lights
        totals["items"][order.name] += load.footprint.items
        totals["movers"][order.name] += is_animated or has_motion
        if order.piece.ref.unit not in seen:
            seen.add(order.piece.ref.unit)
            totals["poses"][order.name] += load.footprint.matrices
            totals["models"][order.name] += 1
    for kind, (limit, meaning, remedy) in BUDGETS.items():
        if (total := totals[kind]).total() > limit:
            heaviest = ", ".join(f"{name} ({count:,})" for name, count in total.most_common(NAMED_MODELS) if count)
            raise Mistake(
                f"it has {total.total():,} {meaning}, and a place's budget is {limit:,}. Most are in {heaviest}",
                f"{remedy}, or split the place into several",
            )


def memory_warning(orders: Iterable[Order]) -> str | None:
    """What to say if the part of these models that is always loaded is more than the low tier has room for."""
    sizes = {}
    for order in {order.piece.ref.unit: order for order in orders}.values():
        ref = order.piece.ref
        sizes[ref.unit] = order.name, ref.gpu_bytes
        sizes |= {texture.preview: (order.name, texture.preview.expanded) for texture in ref.textures}
    totals = Counter[str]()
    for name, size in sizes.values():
        totals[name] += size
    if totals.total() <= LOW_TIER_PLACE_BYTES:
        return None
    return (
        f"its clips, coarsest meshes and texture previews always take {totals.total() / MIB:,.0f} MiB of GPU memory, "
        f"and phones have {LOW_TIER_PLACE_BYTES / MIB:,.0f} MiB for them. Most is in {totals.most_common(1)[0][0]}. "
        "Simplify its models, play fewer clips, or split the place into several."
    )
