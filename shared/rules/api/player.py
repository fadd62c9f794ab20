"""A player, as rules see them."""

from typing import TYPE_CHECKING, Any, Literal

from msgspec.structs import replace

from ...movement.body import AIRTIME, FACING, FIRST_ACTION, VX, VZ
from ...settings import EYE, Movement
from ...wire.messages import Member, Summons
from ..clips import playback_of
from ..errors import RulesError, checked, known
from .audience import Audience
from .hud import Hud
from .inventory import Inventory
from .presence import Presence, Where
from .values import Triple, Vec3, color_of, direction_of, tint_of, triple

if TYPE_CHECKING:
    from ..game import Game
    from ..seats import Seat, Spot
    from .room import Hit


class Player(Presence, Audience):
    """It stands for the same person when they come back, and can be kept in state. While they are away it has only
    `id`, `name` and `present`."""

    __slots__ = ("_game", "_name", "id")

    def __init__(self, game: "Game", identity: str, name: str) -> None:
        self.id = identity
        self._game, self._name = game, name

    @property
    def present(self) -> bool:
        return self.id in self._game.seats.by_id

    @property
    def name(self) -> str:
        if self.present:
            self._name = self._member.name
        return self._name

    @property
    def is_new(self) -> bool:
        """Whether this is their first visit to the world."""
        return self._seat.is_new

    @property
    def inventory(self) -> Inventory:
        return self._seat.inventory

    @property
    def state(self) -> dict[Any, Any]:
        """Plain data of your own, which is saved with them."""
        return self._game.journal.lend(self._seat)

    @property
    def hud(self) -> Hud:
        return self._seat.hud

    @property
    def position(self) -> Vec3:
        """Of their feet."""
        return self._body_position(self._seat.slot)

    @property
    def yaw(self) -> float:
        return 360 * float(self._game.room.body(self._seat.slot)[FACING])

    @property
    def velocity(self) -> Vec3:
        return Vec3(*self._game.room.body(self._seat.slot)[VX : VZ + 1].tolist())

    @property
    def grounded(self) -> bool:
        return not self._game.room.body(self._seat.slot)[AIRTIME]

    @property
    def eyes(self) -> Vec3:
        return self.position + (0, EYE * self.movement.height, 0)  # noqa: RUF005

    @property
    def aim(self) -> Vec3:
        """The direction in which they look."""
        return direction_of(*(self._seat.aim or self._game.room.aim(self._seat.slot)))

    def target(self, distance: float = 100.0) -> "Hit | None":
        """The first thing that they are aiming at."""
        return self._game.view.raycast(self.eyes, self.aim, distance, ignore=self)

    def has_bundle(self, name: str) -> bool:
        """Whether rules have asked for it, and they have said that it has loaded."""
        return bool(self._seat.outcomes.get(self._game.bundle(name)))

    def holds(self, action: str) -> bool:
        """Whether one of the world's `[actions]` is held down."""
        actions = self._game.actions
        return bool(self._game.room.held(self._seat.slot) & FIRST_ACTION << actions[known("action", action, actions)])

    @property
    def color(self) -> str:
        return color_of(self._member.tint)

    @color.setter
    def color(self, color: str) -> None:
        self._change(tint=tint_of(color)[:3])

    @property
    def moderator(self) -> bool:
        return self._member.moderator

    @moderator.setter
    def moderator(self, moderator: bool) -> None:
        self._change(moderator=bool(moderator))

    @property
    def movement(self) -> Movement:
        return self._member.movement

    def set_movement(self, **changes: float) -> None:
        """Gives them the world's `[movement]` with these keys changed, so with none it is as usual again."""
        if (movement := movement_with(self._game.manifest.movement, changes)) != self.movement:
            self._game.room.set_movement(self._seat.slot, movement)

    def teleport(self, to: Where | None = None, *, yaw: float | None = None, place: str | None = None) -> None:
        """With only a `place`, to one of its spawns. They get to another place once they have downloaded it."""
        game, seat = self._game, self._seat
        spot: Spot
        if to is None:
            spot = known("place named", place or self.place, game.manifest.places), None, None
        else:
            there = game.locate(to, place, near=self.place)
            spot = there.place, triple(there), triple((0, self.yaw if yaw is None else yaw, 0))[1] / 360
        if game.revising:
            return
        seat.note()
        seat.summons = None if spot[0] == self.place else spot
        if seat.summons:
            game.outbox.send(seat.slot, Summons(spot[0]))
        else:
            game.room.move(seat.slot, spot[0], spot[1], spot[2])

    def launch(self, velocity: Triple) -> None:
        """Throws them, in metres a second."""
        self._game.room.launch(self._seat.slot, triple(velocity))

    def set_checkpoint(self, at: Where | None) -> None:
        """Where they come back to after a fall or `respawn`, for as long as they stay in this place."""
        seat, spot = self._seat, None if at is None else (triple(self._game.locate(at)), self.yaw / 360)
        if not self._game.revising:
            seat.checkpoint = spot and (self.place, *spot)
            seat.note()
            self._game.room.set_checkpoint(seat.slot, spot)

    def respawn(self) -> None:
        if not self._game.revising:
            self._game.room.respawn(self._seat.slot)

    def play(self, clip: str | None, repeat: Literal["once", "loop", "hold"] = "once") -> None:
        """Plays one of the avatar's clips. None goes back to walking and standing."""
        self._change(playing=playback_of(self._game.manifest.avatar, clip, repeat, self._game.room.tick))

    def kick(self) -> None:
        self._game.outbox.kicked.add(self._seat.slot)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Player) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<Player {self.name!r}>"

    @property
    def _seat(self) -> "Seat":
        if seat := self._game.seats.by_id.get(self.id):
            return seat
        raise RulesError(f"{self._name} has left the room. `player.present` tells")

    @property
    def _member(self) -> Member:
        return self._game.room.members[self._seat.slot]

    @property
    def _address(self) -> int:
        return self._seat.slot

    def _change(self, **fields: Any) -> None:
        if replace(self._member, **fields) != self._member:
            self._game.room.change_member(self._seat.slot, **fields)


def movement_with(usual: Movement, changes: dict[str, float]) -> Movement:
    for key in changes:
        known("movement key", key, Movement.__struct_fields__)
    return checked(replace(usual, **changes))
