"""Turns what happened in a room's step into reactions and calls of handlers."""

from typing import TYPE_CHECKING

from ..movement.body import FIRST_ACTION, INTERACT
from .game_object import GameObject
from .reactions import SHUT, lack, react
from .script import Condition, Reaction
from .seats import Seat

if TYPE_CHECKING:
    from .game import Game


def dispatch(game: "Game") -> None:
    room, seats, walkers = game.room, game.seats.by_slot, game.objects.by_slot
    # Characters are looked up first, since a handler may free a slot and fill it again.
    members, by_id = room.members, game.objects.by_id
    touches = [
        (
            seats.get(slot) or walkers.get(slot),
            by_id[members[slot].place].get(thing) if thing else seats.get(other) or walkers.get(other),
            began,
        )
        for slot, thing, other, began in room.take_touches()
    ]
    arrivals = [(walkers.get(slot), reached) for slot, reached in room.take_arrivals()]
    for slot, _ in room.take_travels():
        if seat := seats.get(slot):
            entered(game, seat)
    for slot in room.take_falls():
        if seat := seats.get(slot):
            game.emit(("fall",), seat.player)
    for one, other, began in touches:
        if type(one) is Seat and type(other) is GameObject:  # Nearly all are, and there can be hundreds in a tick.
            (_touch if began else untouch)(game, one, other)
        elif one and other:
            _meet(game, one, other, began)
    for slot, pressed, released, yaw, pitch in room.take_presses():
        if seat := seats.get(slot):
            seat.aim = yaw, pitch
            _press(game, seat, pressed, released)
            seat.aim = None
    for obj, reached in arrivals:
        if obj and obj.exists:
            _emit_for(game, "walk_end", obj, "", obj.entity, reached)


def entered(game: "Game", seat: Seat) -> None:
    seat.checkpoint = None
    seat.note()
    let_go(game, seat)
    game.emit(("enter", seat.player.place), seat.player)


def untouch(game: "Game", seat: Seat, obj: GameObject) -> None:
    if obj.touching.pop(seat, False):
        _emit_for(game, "touch_end", obj, "", seat.player, obj.entity)


def let_go(game: "Game", seat: Seat) -> None:
    """Ends every touch of a player who is leaving a place or the room."""
    for obj in [obj for obj in game.objects.by_key.values() if obj.touching]:
        untouch(game, seat, obj)


def refusal(game: "Game", seat: Seat, condition: Condition, cost: dict[str, int]) -> str:
    """A state's value can be anything, so comparing it is guarded as a handler is."""
    if not condition.when:
        return lack(condition, game.view, seat.player, game.items, cost)
    whys = [SHUT]
    game.caller.call(lambda: whys.append(lack(condition, game.view, seat.player, game.items, cost)))
    return whys[-1]


def _touch(game: "Game", seat: Seat, obj: GameObject) -> None:
    if obj.exists and not obj.thing.hidden:
        obj.touching[seat] = True
        _use(game, "touch", seat, obj, obj.blueprint.on_touch)


def _meet(game: "Game", one: Seat | GameObject, other: Seat | GameObject, began: bool) -> None:
    if isinstance(one, GameObject) and isinstance(other, Seat):
        (_touch if began else untouch)(game, other, one)
    elif began and isinstance(one, Seat) and isinstance(other, Seat):
        game.emit(("touch_player",), one.player, other.player)
    elif began and isinstance(one, GameObject) and isinstance(other, GameObject):
        for toucher, touched in [(one, other), (other, one)][: 1 + other.thing.character]:
            for by in toucher.tags:
                if all(each.exists and not each.thing.hidden for each in (one, other)):
                    _emit_for(game, "touch", touched, by, toucher.entity, touched.entity)


def _press(game: "Game", seat: Seat, pressed: int, released: int) -> None:
    if pressed & INTERACT and (obj := game.objects.by_id[seat.player.place].get(game.room.offered(seat.slot))):
        _use(game, "interact", seat, obj, obj.blueprint.on_interact)
    for name, number in game.actions.items():
        if pressed & FIRST_ACTION << number:
            game.emit(("action", name), seat.player)
        if released & FIRST_ACTION << number:
            game.emit(("action_end", name), seat.player)


def _use(game: "Game", event: str, seat: Seat, obj: GameObject, reaction: Reaction | None) -> None:
    if reaction:
        if why := refusal(game, seat, reaction.condition, reaction.take):
            game.run(seat.player.toast, why)
            return
        game.run(react, reaction, game.view, seat.player, obj.entity, place=obj.place)
    _emit_for(game, event, obj, "", seat.player, obj.entity)


def _emit_for(game: "Game", event: str, obj: GameObject, by: str, *arguments: object) -> None:
    """A handler runs once, however many of the object's tags it is for."""
    if (handlers := game.handlers_by_tags.get(key := (event, obj.tags, by))) is None:
        found = (handler for tag in obj.tags for handler in game.handlers.get((event, tag, by), ()))
        handlers = game.handlers_by_tags[key] = list(dict.fromkeys(found))
    for handler in handlers:
        game.place = obj.place
        game.call(handler, *arguments)
