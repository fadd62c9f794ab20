"""What a player has chosen in the menu. This browser keeps it, for every world of the site.

Each setting is read by itself, so one that is damaged, or that another version wrote, costs only itself.
"""

from contextlib import suppress
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ..shared.records import Record
from ..shared.settings import View
from .storage import Storage

STORAGE_KEY = "wayfare settings"
MAX_STORED_CHARACTERS = 65_536

Keys = Annotated[tuple[Annotated[str, Meta(min_length=1, max_length=40)], ...], Meta(max_length=8)]


class Preferences(Record, frozen=True):
    sensitivity: Annotated[float, Meta(ge=0.2, le=3)] = 1.0
    invert: bool = False
    volume: Annotated[float, Meta(ge=0, le=1)] = 1.0
    quality: Annotated[str, Meta(max_length=20)] = ""  # A tier. Any other leaves the choice to the adapter.
    reduced_motion: bool | None = None  # None follows the system,
    view: View | None = None  # and the world.
    keys: dict[str, Keys] = msgspec.field(default_factory=dict)  # By control.


def load_preferences(storage: Storage) -> Preferences:
    stored: dict[str, Any] = {}
    with suppress(msgspec.DecodeError, RecursionError):
        stored = msgspec.json.decode(storage.get(STORAGE_KEY)[:MAX_STORED_CHARACTERS], type=dict[str, Any])
    if isinstance(keys := stored.get("keys"), dict):
        stored["keys"] = {name: keys[name] for name in keys if _fits(keys[name], Keys)}
    return msgspec.convert(
        {name: stored[name] for name in stored if _fits({name: stored[name]}, Preferences)}, Preferences
    )


def save_preferences(storage: Storage, preferences: Preferences) -> None:
    storage.put(STORAGE_KEY, msgspec.json.encode(preferences).decode())


def _fits(value: object, kind: Any) -> bool:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return False
    return True
