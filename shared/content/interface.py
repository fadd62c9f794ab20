"""What a world asks of the page: its own actions, the names of its items, and which built-in pieces it shows."""

from typing import Annotated

from msgspec import Meta

from ..records import Record

MAX_ACTIONS = 12  # The bits that a command has for them.
MAX_ITEMS = 1000

# By their index in a pointer event, and in the standard gamepad layout.
MOUSE_BUTTONS = ("left", "middle", "right")
GAMEPAD_BUTTONS = (
    "a",
    "b",
    "x",
    "y",
    "lb",
    "rb",
    "lt",
    "rt",
    "back",
    "start",
    "ls",
    "rs",
    "up",
    "down",
    "left",
    "right",
)


class Action(Record, frozen=True):
    name: str
    title: str  # For hints, menus and its touch button.
    keys: tuple[str, ...] = ()  # As KeyboardEvent.code has them.
    mouse: str = ""
    gamepad: str = ""
    touch: bool = True


class Item(Record, frozen=True):
    name: str
    title: str
    icon: str = ""  # An emoji, or a few letters.
    shown: bool = True  # In the inventory.


class Switches(Record, frozen=True):
    """The `[ui]` table. Chat, names and the rest are a room's; a solo game never shows them."""

    chat: bool = True
    name_tags: bool = True
    players: bool = True
    invite: bool = True
    hints: bool = True
    inventory: bool = True
    prompts: bool = True
    place_titles: bool = True
    saving: bool = True
    crosshair: bool = True
    touch_controls: bool = True
    viewpoints: bool = True
    fullscreen: bool = True
    menu: bool = True
    debug: bool = True


class Interface(Record, frozen=True):
    actions: Annotated[tuple[Action, ...], Meta(max_length=MAX_ACTIONS)] = ()
    items: Annotated[tuple[Item, ...], Meta(max_length=MAX_ITEMS)] = ()
    ui: Switches = Switches()


def title_of(name: str) -> str:
    """For an item or an action that was given none."""
    words = name.replace("_", " ").replace("-", " ")
    return words[:1].upper() + words[1:]
