"""What players and entities have in common: they are somewhere."""

from abc import ABC, abstractmethod
from math import dist, inf
from typing import TYPE_CHECKING, TypeAlias

from ...movement.body import X, Z
from .values import Triple, Vec3, direction_of

if TYPE_CHECKING:
    from ..game import Game


class Presence(ABC):
    __slots__ = ()  # So that `player.score = 1` is refused, rather than lost at the next save.
    _game: "Game"

    @property
    @abstractmethod
    def position(self) -> Vec3: ...

    @property
    @abstractmethod
    def yaw(self) -> float:
        """In degrees: 0 faces +z and 90 faces +x."""

    @property
    def place(self) -> str:
        return self.position.place

    @property
    def forward(self) -> Vec3:
        return direction_of(self.yaw / 360)

    def distance_to(self, other: "Where") -> float:
        """In metres. What is in another place is infinitely far."""
        here, there = self.position, self._game.locate(other, near=self.place)
        return dist(here, there) if here.place == there.place else inf

    def _body_position(self, slot: int) -> Vec3:
        x, y, z = self._game.room.body(slot)[X : Z + 1].tolist()
        return Vec3(x, y, z, self._game.room.members[slot].place)


Where: TypeAlias = Presence | Triple
