"""How often one address, and all together, may do a thing. Memory is bounded, however many addresses there are."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

MAX_ADDRESSES = 20_000  # For each limit. Past it, the one that was heard from longest ago is forgotten.


class Rate(NamedTuple):
    burst: int
    per_s: float


class Rates(NamedTuple):
    each: Rate
    total: Rate


# An address may be a whole school's, and a node may take all the 4,096 players of another at once, twice over.
JOINS = Rates(Rate(1000, 10), Rate(10_000, 500))
SOCKETS = Rates(Rate(2000, 20), Rate(20_000, 1000))  # Counted before they say anything, or if they never do.
ROOMS = Rates(Rate(200, 0.5), Rate(5000, 50))
LOOKUPS = Rates(Rate(500, 2), Rate(5000, 200))  # Of the release that a room runs. Past it, pages are the head's.
GUESSES = Rates(Rate(100, 0.5), Rate(1000, 10))  # Wrong room codes, invitations, keys and tokens.


@dataclass(slots=True)
class Bucket:
    """A leaky bucket."""

    used: float = 0.0
    at: float = 0.0

    def drain(self, rate: Rate, now: float) -> float:
        """Returns how much is still used."""
        self.used, self.at = max(0.0, self.used - max(0.0, now - self.at) * rate.per_s), now
        return self.used

    def has_room(self, rate: Rate, now: float) -> bool:
        return self.drain(rate, now) + 1 <= rate.burst


class Limit:
    def __init__(self, rates: Rates, clock: Callable[[], float]) -> None:
        self._rates, self._clock = rates, clock
        self._total = Bucket(at=clock())
        self._each: OrderedDict[str, Bucket] = OrderedDict()

    def allows(self, address: str | None) -> bool:
        now, own = self._clock(), self._each.get(address or "")
        return (not own or own.has_room(self._rates.each, now)) and self._total.has_room(self._rates.total, now)

    def take(self, address: str | None) -> bool:
        """Counts one, if both limits allow it. What one address is refused costs the others nothing."""
        if allowed := self.allows(address):
            self.charge(address)
        return allowed

    def charge(self, address: str | None) -> None:
        """With no address, it counts only towards the total."""
        now, (each, total) = self._clock(), self._rates
        self._total.used = min(self._total.drain(total, now) + 1, total.burst)
        if address:
            own = self._each.setdefault(address, Bucket(at=now))
            self._each.move_to_end(address)
            own.used = own.drain(each, now) + 1  # Those that were let through side by side are all paid for.
            if len(self._each) > MAX_ADDRESSES:
                self._each.popitem(last=False)

    def is_blocked(self, address: str) -> bool:
        """Once the total is spent, an address that owes nothing is still heard: many cannot lock everyone out."""
        own = self._each.get(address)
        return bool(own and own.drain(self._rates.each, self._clock())) and not self.allows(address)
