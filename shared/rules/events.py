"""Turns what happened in a room's step into reactions and calls of handlers."""

from typing import TYPE_CHECKING

from ..movement.body import FIRST_ACTION, INTERACT
from .piece import Piece
from .reactions import SHUT, lack, react
from .script import Condition, Reaction
from .seats import Seat

if TYPE_CHECKING:
    from .game import Game


def dispatch(game: "Game") -> None:
    room, seats, walkers = game.room, game.seats.by_slot, game.pieces.by_slot
    # Characters are looked up first, since a handler may free a slot and fill it again.
    members, by_id = room.members, game.pieces.by_id
    touches = [
        (
            seats.get(slot) or walkers.get(slot),
            by_id.get((members[slot].place, thing)) if thing else seats.get(other) or walkers.get(other),
            began,
        )
        for slot, thing, other, began in room.take_touches()
        if slot in members
    ]
    arrivals = [(walkers.get(slot), reached) for slot, reached in room.take_arrivals()]
    for slot, _ in room.take_travels():
        if seat := seats.get(slot):
            entered(game, seat)
    for slot in room.take_falls():
        if seat := seats.get(slot):
            game.emit(("fall",), seat.player)
    for one, other, began in touches:
        if type(one) is Seat and type(other) is Piece:  # Nearly all are, and there can be hundreds in a tick.
            (_touch if began else untouch)(game, one, other)
        elif one and other:
            _meet(game, one, other, began)
    for slot, pressed, released, yaw, pitch in room.take_presses():
        if seat := seats.get(slot):
            seat.aim = yaw, pitch
            _press(game, seat, pressed, released)
            seat.aim = None
    for piece, reached in arrivals:
        if piece and piece.exists:
            _emit_for(game, "walk_end", piece, "", piece.entity, reached)


def entered(game: "Game", seat: Seat) -> None:
    seat.checkpoint = None
    seat.note()
    let_go(game, seat)
    game.emit(("enter", seat.player.place), seat.player)


def untouch(game: "Game", seat: Seat, piece: Piece) -> None:
    if piece.touching.pop(seat, False):
        _emit_for(game, "touch_end", piece, "", seat.player, piece.entity)


def let_go(game: "Game", seat: Seat) -> None:
    """Ends every touch of a player who is leaving a place or the room."""
    for piece in [piece for piece in game.pieces.by_key.values() if piece.touching]:
        untouch(game, seat, piece)


def refusal(game: "Game", seat: Seat, condition: Condition, cost: dict[str, int]) -> str:
    """A state's value can be anything, so comparing it is guarded as a handler is."""
    if not condition.when:
        return lack(condition, game.view, seat.player, game.items, cost)
    whys = [SHUT]
    game.caller.call(lambda: whys.append(lack(condition, game.view, seat.player, game.items, cost)))
    return whys[-1]


def _touch(game: "Game", seat: Seat, piece: Piece) -> None:
    if piece.exists and not piece.thing.hidden:
        piece.touching[seat] = True
        _use(game, "touch", seat, piece, piece.blueprint.on_touch)


def _meet(game: "Game", one: Seat | Piece, other: Seat | Piece, began: bool) -> None:
    if isinstance(one, Piece) and isinstance(other, Seat):
        (_touch if began else untouch)(game, other, one)
    elif began and isinstance(one, Seat) and isinstance(other, Seat):
        game.emit(("touch_player",), one.player, other.player)
    elif began and isinstance(one, Piece) and isinstance(other, Piece):
        for toucher, touched in [(one, other), (other, one)][: 1 + other.thing.character]:
            for by in toucher.tags:
                if all(each.exists and not each.thing.hidden for each in (one, other)):
                    _emit_for(game, "touch", touched, by, toucher.entity, touched.entity)


def _press(game: "Game", seat: Seat, pressed: int, released: int) -> None:
    if pressed & INTERACT and (piece := game.pieces.by_id.get((seat.player.place, game.room.offered(seat.slot)))):
        _use(game, "interact", seat, piece, piece.blueprint.on_interact)
    for name, number in game.actions.items():
        if pressed & FIRST_ACTION << number:
            game.emit(("action", name), seat.player)
        if released & FIRST_ACTION << number:
            game.emit(("action_end", name), seat.player)


def _use(game: "Game", event: str, seat: Seat, piece: Piece, reaction: Reaction | None) -> None:
    if reaction:
        if why := refusal(game, seat, reaction.condition, reaction.take):
            game.run(seat.player.toast, why)
            return
        game.run(react, reaction, game.view, seat.player, piece.entity, place=piece.place)
    _emit_for(game, event, piece, "", seat.player, piece.entity)


def _emit_for(game: "Game", event: str, piece: Piece, by: str, *arguments: object) -> None:
    """A handler runs once, however many of the piece's tags it is for."""
    if (handlers := game.handlers_by_tags.get(key := (event, piece.tags, by))) is None:
        found = (handler for tag in piece.tags for handler in game.handlers.get((event, tag, by), ()))
        handlers = game.handlers_by_tags[key] = list(dict.fromkeys(found))
    for handler in handlers:
        game.place = piece.place
        game.call(handler, *arguments)
