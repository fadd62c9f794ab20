"""Guesses from the names of a model's clips which one suits each way of moving."""

import re
from collections.abc import Mapping, Sequence

# How a word in a clip's name may start, the likeliest first.
STEMS = {
    "idle": ("idle", "stand", "breath", "survey", "wait"),
    "walk": ("walk",),
    "run": ("run", "sprint", "jog", "gallop"),
    "jump": ("jump", "leap"),
    "fall": ("fall", "air", "midair"),
}
# What a stance borrows when it has no clip of its own.
FALLBACKS = {
    "idle": (),
    "walk": ("run", "idle"),
    "run": ("walk", "idle"),
    "jump": ("fall", "idle"),
    "fall": ("jump", "idle"),
}
# Words that make a clip something else, however its name starts.
UNSUITABLE = ("attack", "back", "crouch", "dea", "die", "down", "hit", "land", "left", "lie", "right", "sit", "strafe")
LOOPS = ("idle", "loop", "cycle", "forward")  # `Jump_Idle` is the part of a jump that is spent in the air.


def guess_clip(stance: str, names: Sequence[str]) -> str | None:
    ranked = []
    for position, name in enumerate(names):
        words = _words(name)
        named = _named(words)
        if stance not in named or (stance == "idle" and (len(named) > 1 or not _is_restful(words))):
            continue
        if not any(word.startswith(UNSUITABLE) for word in words):
            stem = min(n for n, stem in enumerate(STEMS[stance]) if any(word.startswith(stem) for word in words))
            extras = sum(word not in LOOPS for word in words)
            ranked.append((len(named - {stance, "idle"}), stem, extras, not set(words) & set(LOOPS), position))
    return names[min(ranked)[-1]] if ranked else None


def choose_stances(names: Sequence[str], chosen: Mapping[str, str]) -> dict[str, str]:
    """A clip's name for each stance that has one. `chosen` overrides the guesses; an empty name is the rest pose."""
    own = {stance: name for stance in STEMS if (name := guess_clip(stance, names))}
    if not own and len(names) == 1:  # A character that comes with one nameless clip is nearly always walking.
        own["walk"] = names[0]
    own |= chosen
    found = {stance: next((own[s] for s in (stance, *FALLBACKS[stance]) if s in own), "") for stance in STEMS}
    return {stance: name for stance, name in found.items() if name}


def _words(name: str) -> list[str]:
    """Of `Object|Action|Layer`, the last part that names a stance. The object's own name says nothing."""
    parts = [
        [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", part)]
        for part in name.split("|")[1:] or [name]
    ]
    return next(filter(_named, reversed(parts)), [])


def _named(words: list[str]) -> set[str]:
    return {stance for stance, stems in STEMS.items() if any(word.startswith(stems) for word in words)}


def _is_restful(words: list[str]) -> bool:
    """`Knight_Stand` is, but `Stand Up` and `Standing Punch` go on to say what else is done."""
    telling = [word for word in words if len(word) > 1 and word not in (*LOOPS, "pose", "still")]
    return any(word.startswith("idle") for word in words) or telling[-1].startswith(STEMS["idle"])
