"""How rooms are numbered, and how links and people name them.

Public rooms count from 1. A private room has a large random number, which is written as a code of eight consonants:
it spells no word, and has no letter that looks like a digit.
"""

from typing import Annotated, TypeAlias

from msgspec import Meta

LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
CODE_LETTERS = 8
CODES: int = len(LETTERS) ** CODE_LETTERS
NEW_PRIVATE = 0  # No room has this number. Asking for it asks for a private room to be made.
FIRST_PUBLIC, FIRST_PRIVATE = 1, 1_000_000
NEW = "new"

RoomNumber: TypeAlias = Annotated[int, Meta(ge=1, lt=FIRST_PRIVATE + CODES)]  # It takes 35 bits.
WantedRoom: TypeAlias = Annotated[int, Meta(ge=NEW_PRIVATE, lt=FIRST_PRIVATE + CODES)]


def is_private(room: int) -> bool:
    return room >= FIRST_PRIVATE


def room_name(room: int) -> str:
    """`7`, or `BCDF-GHJK`."""
    if not is_private(room):
        return str(room) if room else NEW
    base = len(LETTERS)
    code = "".join(LETTERS[(room - FIRST_PRIVATE) // base**place % base] for place in reversed(range(CODE_LETTERS)))
    return f"{code[:4]}-{code[4:]}"


def parse_code(text: str) -> int | None:
    """The private room of a code, whatever its case, spaces and dashes. None if it is no code."""
    letters = [each for each in text.upper() if each.isalnum()]
    if len(letters) != CODE_LETTERS or not set(letters) <= set(LETTERS):
        return None
    number = 0
    for letter in letters:
        number = number * len(LETTERS) + LETTERS.index(letter)
    return FIRST_PRIVATE + number


def parse_room(text: str) -> int | None:
    """The room that a link's `room=` names. None if it names none."""
    if text.isascii() and text.isdecimal() and len(text) < len(str(FIRST_PRIVATE)):
        return int(text) or None
    return NEW_PRIVATE if text == NEW else parse_code(text)
