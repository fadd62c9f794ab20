"""Which room a player gets. A lone lobby and a directory of many nodes both choose here."""

from collections.abc import Iterable, Mapping
from itertools import chain, count


def choose_room(preferred: Iterable[int], taken: Mapping[int, int], capacity: int) -> int:
    """The first preferred room with a seat, or else the lowest number that is unused. `taken` counts seats by room."""
    with_a_seat = (number for number in preferred if taken.get(number, 0) < capacity)
    return next(chain(with_a_seat, (number for number in count(1) if number not in taken)))
