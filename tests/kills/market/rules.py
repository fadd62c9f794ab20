"""Every gem has a name of its own, and once it is mined it only ever moves.

Whatever a player has a part in is a deed of theirs. Each gets a random mark, which they are shown and which is added
to their log, so a deed that was lost cannot pass for one that was done again.
"""

import random
import secrets

from wayfare import Rules

rules = Rules()
room = rules.room

GEMS_IN_A_MINE = 40
MARK_BYTES = 4


def note_deed(player):
    mark = secrets.token_bytes(MARK_BYTES)
    player.state["log"] = player.state.get("log", b"") + mark
    player.inventory.add("deeds")
    player.inventory["mark"] = int.from_bytes(mark)


def gems_of(player):
    return [item for item in player.inventory if item.startswith("gem ")]


def leave_parcel(gem):
    room.spawn("parcel", (random.uniform(-9, 9), 0, random.uniform(-9, 9))).state["gem"] = gem


def gaining(find):
    def gain(player):
        if gem := find():
            player.inventory.add(gem)
            note_deed(player)

    rules.on_button(find.__name__)(gain)
    room.hud.button(find.__name__, find.__name__)


def parting(put):
    def part(player):
        if gems := gems_of(player):
            put(player, gem := random.choice(gems))
            player.inventory.take(gem)
            note_deed(player)

    rules.on_button(put.__name__)(part)
    room.hud.button(put.__name__, put.__name__)
    return put


@gaining
def mine():
    name, mined = room.state.setdefault("name", secrets.token_hex(4)), room.state.get("mined", 0)
    room.state["mined"] = min(mined + 1, GEMS_IN_A_MINE)
    return mined < GEMS_IN_A_MINE and f"gem {name} {mined}"


@gaining
def collect():
    if not (parcels := room.entities("parcel")):
        return None
    (parcel := random.choice(parcels)).remove()
    return parcel.state["gem"]


@gaining
def withdraw():
    gems = room.entity("chest").state["gems"]
    return gems and gems.pop()


@parting
def trade(player, gem):
    if others := [other for other in room.players if other != player]:
        (other := random.choice(others)).inventory.add(gem)
        note_deed(other)
    else:
        leave_parcel(gem)


@parting
def drop(player, gem):
    leave_parcel(gem)


@parting
def deposit(player, gem):
    room.entity("chest").state["gems"].append(gem)


@parting
def post(player, gem):
    room.after(0.7, leave_parcel, gem)


@parting
def fumble(player, gem):
    random.choice([trade, drop, deposit, post])(player, gem)
    raise RuntimeError("Fumbled on purpose, with the gem in two places")
