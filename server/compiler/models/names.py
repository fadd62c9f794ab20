"""Finds every part, clip and model that a world names wrongly, so that all are reported at once."""

from collections.abc import Callable, Iterator, Sequence

from msgspec import structs

from ..description.toml_spans import Key
from ..description.world import Avatar, Object
from ..mistakes import Mistake, suggest
from .asset import Asset
from .compiled import ModelSpec, require_clip
from .variants import is_named, matching


def wrong_names(spec: ModelSpec, asset_named: Callable[[str], Asset]) -> Iterator[tuple[Key, Mistake]]:
    """Each missing model, part and stance's clip, with its key."""
    variant = spec.variant
    parts = _keyed(hide=variant.hide or (), only=variant.only)
    parts |= {("swing", name): name for name in variant.swing} | {("move", name): name for name in variant.move}
    parts |= {("colliders", name): name for name in spec.part_colliders}
    stances = structs.asdict(spec.stances) if spec.stances else {}
    table = "clips" if isinstance(variant, Avatar) else "stances"
    clips: dict[Key, str] = {(table, stance): name for stance, name in stances.items() if name}
    if isinstance(variant, Avatar):
        parts |= _keyed(tint=variant.tint or ())
    for number, each in enumerate(variant.attach, 1):
        parts["attach", number, "to"] = each.to
        for key, mistake in _look_up(each.model, _keyed(hide=each.hide, only=each.only), {}, asset_named):
            yield ("attach", number, *key), mistake
    yield from _look_up(spec.model, parts, clips, asset_named)


def wrong_clips_and_parts(item: Object, nodes: Sequence[str], clips: Sequence[str]) -> Iterator[tuple[Key, Mistake]]:
    """Each clip that an object plays and each part that it swings, which its model lacks."""
    played: dict[Key, str | None] = {("clip",): item.clip}
    swung = _keyed(parts=item.parts)
    for key, reaction in item.reactions.items():
        played[key, "play"] = reaction.play
        swung |= {(key, "swing", name): name for name in reaction.swing}
    wrong = {key: name for key, name in played.items() if name is not None and name not in clips}
    wrong |= {key: name for key, name in _keyed(clips=item.clips).items() if not any(is_named(c, name) for c in clips)}
    for at, name in wrong.items():
        yield at, Mistake(f"the model has no clip named {name!r}", suggest(name, clips))
    for at, name in swung.items():
        if not any(is_named(node, name) for node in nodes):
            yield at, Mistake(f"no part of the model is named {name!r}", suggest(name, nodes))


def _keyed(**lists: tuple[str, ...]) -> dict[Key, str]:
    return {(key, number): name for key, names in lists.items() for number, name in enumerate(names, 1)}


def _look_up(
    model: str, parts: dict[Key, str], clips: dict[Key, str], asset_named: Callable[[str], Asset]
) -> Iterator[tuple[Key, Mistake]]:
    try:
        asset = asset_named(model)
    except Mistake as mistake:
        yield ("model",), mistake
        return
    for key, name in (parts | clips).items():
        try:
            if key in clips:
                require_clip(name, [animation.name for animation in asset.animations])
            else:
                matching(asset, [name])
        except Mistake as mistake:
            yield key, mistake
