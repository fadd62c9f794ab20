"""What world.toml lets a thing or a portal do with no rules, in the rules' own terms."""

from collections import Counter
from collections.abc import Mapping

from ..content.interface import Item
from .api.entity import Entity
from .api.player import Player
from .api.room import Room
from .script import Condition, Flag, Reaction

SHUT = "It is locked."


def lack(condition: Condition, room: Room, player: Player, items: Mapping[str, Item], cost: Mapping[str, int]) -> str:
    """What to tell a player who does not meet the condition, or nothing if they do."""
    wanted = Counter(condition.has) | Counter(cost)
    missing = {item: count for item, count in wanted.items() if player.inventory[item] < count}
    if missing:
        titles = {item: items[item].title if item in items else item.replace("_", " ") for item in missing}
        listed = (
            titles[item] if count == 1 else f"{titles[item]} \N{MULTIPLICATION SIGN}{count}"
            for item, count in missing.items()
        )
        return condition.otherwise or f"You need: {', '.join(listed)}"
    return "" if not condition.when or is_so(condition.when, room.state) else condition.otherwise or SHUT


def is_so(when: Mapping[str, Flag], state: Mapping[str, object]) -> bool:
    return all(
        (bool(state.get(key)) if isinstance(value, bool) else state.get(key, False)) == value
        for key, value in when.items()
    )


def react(reaction: Reaction, room: Room, player: Player, entity: Entity) -> None:
    for item, count in reaction.take.items():
        player.inventory.take(item, count)
    for item, count in reaction.give.items():
        player.inventory.add(item, count)
    room.state.update(reaction.set)
    if reaction.say:
        player.toast(reaction.say)
    if reaction.sound:
        room.sound(reaction.sound, entity)
    if reaction.burst:
        room.burst(entity, reaction.burst)
    for part, degrees in reaction.swing.items():
        entity.swing(part, 0 if entity.angle(part) else degrees)
    if reaction.play:
        entity.play(reaction.play)
    if reaction.checkpoint:
        player.set_checkpoint(player if player.grounded else entity)
    if reaction.teleport:
        player.teleport(reaction.teleport)
    if reaction.respawn:
        player.respawn()
    if reaction.launch:
        player.launch(reaction.launch)
    if reaction.remove:
        entity.remove(respawn_after=reaction.respawn_after)
