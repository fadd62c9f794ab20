"""The most that one place may ask of a player's device. Past it, a place is refused with its heaviest models."""

from collections import Counter
from collections.abc import Iterable

from ....shared.content.capacity import LOW_TIER_PLACE_BYTES, MAX_ENTITY_ROWS, MAX_ITEMS, MAX_MATRICES, MAX_MODELS
from ....shared.content.model import NO_CLIP, ModelRef
from ....shared.content.units import UnitRef
from ..mistakes import Mistake
from ..models.compiled import RenderCost
from ..models.registry import ModelRequest
from .cells import Instance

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
HELD_TOGETHER = ("items", "poses", "movers", "models")  # A portal's destination shares these with its place.
NAMED_MODELS = 3
MIB = 2**20


class Demand:
    """What a place asks of a device, by kind and by the name of the model that asks it."""

    def __init__(self, instances: Iterable[Instance]) -> None:
        self.totals: dict[str, Counter[str]] = {kind: Counter() for kind in BUDGETS}
        self.models: dict[UnitRef, tuple[str, int]] = {}  # Each one's name and poses.
        for each in instances:
            if each.ref and each.load:
                is_animated = each.clip != NO_CLIP or bool(each.thing and each.ref.clips)
                self.add(each.name, each.ref, each.load, 1)
                self.totals["joints"][each.name] += each.load.joints if is_animated else 0
                self.totals["movers"][each.name] += bool(is_animated or each.motion or each.thing)

    def add(self, name: str, ref: ModelRef, load: RenderCost, count: int) -> None:
        """Adds what `count` instances cost even if they stand still."""
        self.totals["draws"][name] += count * load.draws
        self.totals["triangles"][name] += count * load.triangles
        self.totals["lights"][name] += count * load.lights
        self.totals["items"][name] += count * load.footprint.items
        self.models.setdefault(ref.unit, (name, load.footprint.matrices))


def require_within_budgets(
    place: Demand, avatar: ModelRequest, players: int, destination: Demand | None = None
) -> None:
    """With a `destination`, checks what the renderer must hold of both while a portal shows it."""
    demands = [place, destination] if destination else [place]
    totals = {kind: Counter[str]() for kind in (HELD_TOGETHER if destination else BUDGETS)}
    footprint, name = avatar.compiled.load.footprint, f"the avatar {avatar.name}"
    totals["items"][name], totals["movers"][name] = players * footprint.items, players
    totals["poses"][name], totals["models"][name] = AVATAR_COPIES * footprint.matrices, AVATAR_COPIES
    for demand in demands:
        for kind, total in totals.items():
            total.update(demand.totals[kind])
    for model, poses in {unit: model for demand in demands for unit, model in demand.models.items()}.values():
        totals["poses"][model] += poses
        totals["models"][model] += 1
    subject, whose = ("its place and its destination have", "their") if destination else ("it has", "a place's")
    for kind, total in totals.items():
        limit, meaning, remedy = BUDGETS[kind]
        if total.total() > limit:
            heaviest = ", ".join(f"{name} ({count:,})" for name, count in total.most_common(NAMED_MODELS) if count)
            raise Mistake(
                f"{subject} {total.total():,} {meaning}, and {whose} budget is {limit:,}. Most are in {heaviest}",
                f"{remedy}, or {'put a small place between them' if destination else 'split the place into several'}",
            )


def memory_warning(avatar: ModelRequest, instances: Iterable[Instance]) -> str | None:
    """A warning if the part of these models that is always loaded is more than the low tier has room for."""
    sizes = {}
    models = [(avatar.name, avatar.compiled.ref), *((each.name, each.ref) for each in instances if each.ref)]
    for name, ref in {ref.unit: (name, ref) for name, ref in models}.values():
        sizes[ref.unit] = name, ref.gpu_bytes
        sizes |= {texture.preview: (name, texture.preview.expanded) for texture in ref.textures}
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
