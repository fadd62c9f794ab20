"""Looks up every name that a variant gives, so that one wrong name does not hide the next."""

from collections.abc import Callable, Iterator

from msgspec import structs

from .asset import Asset
from .lines import Key
from .mistakes import Mistake
from .pieces import Recipe, require_clip
from .variants import matching
from .world import Avatar


def wrong_names(recipe: Recipe, asset_named: Callable[[str], Asset]) -> Iterator[tuple[Key, Mistake]]:
    """Each missing model, part and avatar's clip, with its key."""
    variant = recipe.variant
    parts = _keyed(hide=variant.hide or (), only=variant.only)
    parts |= {("swing", name): name for name in variant.swing} | {("move", name): name for name in variant.move}
    parts |= {("colliders", name): name for name in recipe.part_colliders}
    clips: dict[Key, str] = {}
    if isinstance(variant, Avatar):
        parts |= _keyed(tint=variant.tint or ())
        clips = {("clips", stance): name for stance, name in structs.asdict(variant.clips).items() if name}
    for number, each in enumerate(variant.attach, 1):
        parts["attach", number, "to"] = each.to
        for key, mistake in _look_up(each.model, _keyed(hide=each.hide, only=each.only), {}, asset_named):
            yield ("attach", number, *key), mistake
    yield from _look_up(recipe.model, parts, clips, asset_named)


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
