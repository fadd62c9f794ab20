"""What a host lends its lobby, and how it tries a world's rules before anyone plays them."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

from ..rules.calling import Guard
from ..rules.game import Game
from .connection import Connection
from .simulation.room import Room
from .world import World


@dataclass(frozen=True, slots=True)
class Hosting:
    guard: Guard = lambda name, seconds: nullcontext()
    report: Callable[[str], None] = print  # Gets each fault of the rules, as text for the creator.
    moderator_key: str = ""
    developer_key: str = ""
    revisable: bool = False  # A client of another revision is led to the current one, rather than refused.
    stir: Callable[[], None] = lambda: None  # The lobby needs its ticks, if they have stopped or slowed.
    left: Callable[[Connection], None] = lambda connection: None  # Its last save, if it has one, is in the ledger.


def check_rules(world: World, guard: Guard) -> str:
    """Loads and starts the rules in a room of their own. Returns what went wrong, if anything."""
    faults: list[str] = []
    if world.script.sources or world.script.things:
        Game(Room(world), guard, faults.append, {}).close()
    return "\n\n".join(faults)
