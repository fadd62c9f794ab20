"""The streamed collision that a solo room has ordered, from when it is asked for until the room takes it."""

from collections.abc import Callable

from ...shared.room.collision.sources import Parcel, Units
from .messages import ParcelRequest, ParcelUnits

MAX_UNTAKEN_BYTES = 4 * 10**6  # Past this the oldest go, since the player has turned away from them.


class Parcels:
    def __init__(self, say: Callable[[ParcelRequest], None]) -> None:
        self._say = say
        self._ordered: dict[Parcel, bool] = {}  # Whether each is urgent.
        self._come: dict[Parcel, Units] = {}

    def fetch(self, parcel: Parcel, urgent: bool) -> Units | None:
        if parcel in self._come:
            return self._come.pop(parcel)
        if parcel not in self._ordered or urgent > self._ordered[parcel]:
            self._ordered[parcel] = urgent
            self._say(ParcelRequest(*parcel, urgent))
        return None

    def receive(self, delivery: ParcelUnits) -> None:
        parcel = Parcel(delivery.place, delivery.region, delivery.cell)
        if self._ordered.pop(parcel, None) is not None:
            while sum(len(unit) for units in self._come.values() for unit in units.values()) > MAX_UNTAKEN_BYTES:
                del self._come[next(iter(self._come))]
            self._come[parcel] = delivery.units

    def order_again(self) -> None:
        for parcel, urgent in self._ordered.items():
            self._say(ParcelRequest(*parcel, urgent))
