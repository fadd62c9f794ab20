"""What the simulation and a solo room say over the port between them. It is ordered, and loses nothing."""

from typing import TypeAlias

from ...shared.conversation import Note

COMMON = ""  # In place of a place's name: the manifest and the kinds.


class Connect(Note):
    """Opens a socket, and closes the last."""

    number: int


class Packet(Note):
    number: int
    data: bytes


class Disconnect(Note):
    number: int
    reason: str = ""


class Running(Note):
    """Whether the room's time passes. Until it says so, it does not."""

    running: bool


class PlaceRequest(Note):
    """Asks for all that a room reads of one place."""

    place: str
    urgent: bool  # Play waits for it.


class PlaceUnits(Note):
    """All the units that a room reads of one place, by digest."""

    place: str
    units: dict[str, bytes]


class ParcelRequest(Note):
    """Asks for one region of a big place, or for one cell of that region."""

    place: str
    region: int
    cell: int | None
    urgent: bool


class ParcelUnits(Note):
    place: str
    region: int
    cell: int | None
    units: dict[str, bytes]


ToRoom: TypeAlias = Connect | Packet | Disconnect | PlaceUnits | ParcelUnits
FromRoom: TypeAlias = Packet | Disconnect | Running | PlaceRequest | ParcelRequest
