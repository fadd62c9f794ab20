"""The streamed collision that a solo room has asked for, from then until the room takes it."""

from collections.abc import Callable

from ...shared.room.collision.sources import Parcel, Units
from .messages import ParcelRequest, ParcelUnits

MAX_UNTAKEN_BYTES = 4 * 10**6  # Past this the oldest go, since the player has turned away from them.


class Parcels:
    def __init__(self, say: Callable[[ParcelRequest], None]) -> None:
        self._say = say
        self._requested: dict[Parcel, bool] = {}  # Whether each is urgent.
        self._arrived: dict[Parcel, Units] = {}

    def fetch(self, parcel: Parcel, urgent: bool) -> Units | None:
        if parcel in self._arrived:
            return self._arrived.pop(parcel)
        if parcel not in self._requested or urgent > self._requested[parcel]:
            self._requested[parcel] = urgent
            self._say(ParcelRequest(*parcel, urgent))
        return None

    def receive(self, arrival: ParcelUnits) -> None:
        parcel = Parcel(arrival.place, arrival.region, arrival.cell)
        if self._requested.pop(parcel, None) is not None:
            while sum(len(unit) for units in self._arrived.values() for unit in units.values()) > MAX_UNTAKEN_BYTES:
                del self._arrived[next(iter(self._arrived))]
            self._arrived[parcel] = arrival.units

    def request_again(self) -> None:
        for parcel, urgent in self._requested.items():
            self._say(ParcelRequest(*parcel, urgent))
