"""What passes between a room and the page, with the worker only carrying it. All of its text is plain text.

A Welcome starts the HUD, the inventory and the trouble afresh.
"""

from enum import StrEnum
from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from ..records import Record
from .message import Message

MAX_NAME = 24  # Characters.
MAX_CHAT = 280
MAX_KEY = 64
MAX_WIDGETS = 64  # On one player's screen.
MAX_WIDGET_TEXT = 2000
MAX_BOARD_ROWS = 50

Anchor: TypeAlias = Literal[
    "top-left", "top", "top-right", "left", "center", "right", "bottom-left", "bottom", "bottom-right"
]


class Widget(Record, frozen=True, tag=True):
    """Those at one anchor stack in the order that they first came."""

    text: str  # A bar's label, or a board's title.
    at: Anchor


class Text(Widget, frozen=True):
    size: Literal["small", "normal", "large"] = "normal"
    color: str = ""  # "#rrggbb"


class Bar(Widget, frozen=True):
    fraction: float
    color: str = ""


class Button(Widget, frozen=True):
    pass


class Board(Widget, frozen=True):
    rows: tuple[tuple[str, str], ...]  # A name and a score, best first.


AnyWidget: TypeAlias = Text | Bar | Button | Board


class Widgets(Message):
    changed: dict[str, AnyWidget | None]  # By name. None removes one.


class Holdings(Message):
    counts: dict[str, int]  # The player's whole inventory.


class Chat(Message):
    text: str
    author: str = ""  # A player's id. With none, the room or its rules say it.
    name: str = ""


class Toast(Message):
    """Words in the middle of the screen, which go by themselves."""

    text: str
    seconds: float = 3.0


class Standing(Message):
    """What the room lets this player do. It comes after a Welcome, and when it changes."""

    moderator: bool = False
    developer: bool = False
    muted: bool = False


class Durability(StrEnum):
    SAVING = "saving"
    SAVED = "saved"
    PARTLY = "partly"  # Saved, but for a value of the rules that cannot be.
    FAILING = "failing"


class Saving(Message):
    """Whether all that this player has done and gained is durable. It holds for what follows, until the next."""

    state: Durability


class Trouble(Message):
    """For the creator alone. With no text, that kind of trouble is over."""

    kind: Literal["revision", "rules"]
    text: str = ""


class Say(Message):
    """A line of chat, or after a slash a command."""

    text: Annotated[str, Meta(max_length=MAX_CHAT)]


class Rename(Message):
    name: Annotated[str, Meta(max_length=MAX_NAME)]


class Press(Message):
    button: str


class Sanction(StrEnum):
    MUTE = "mute"
    UNMUTE = "unmute"
    KICK = "kick"
    BAN = "ban"
    UNBAN = "unban"


class Moderate(Message):
    sanction: Sanction
    player: str  # An id.


Shown: TypeAlias = Widgets | Holdings | Chat | Toast | Standing | Saving | Trouble
Asked: TypeAlias = Say | Rename | Press | Moderate
