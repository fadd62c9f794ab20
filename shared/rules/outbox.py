"""What the rules have to tell clients, in order, until the tick sends it."""

from typing import TypeAlias

from ..wire.message import Message
from .errors import RulesError

MAX_MESSAGES = 4096  # In one tick.

Address: TypeAlias = int | str | None  # One player's slot, the name of a place, or everyone.


class Outbox:
    def __init__(self) -> None:
        self.messages: list[tuple[Address, Message]] = []
        self.kicked: set[int] = set()

    def send(self, to: Address, message: Message) -> None:
        if len(self.messages) >= MAX_MESSAGES:
            raise RulesError(f"The rules have sent {MAX_MESSAGES:,} messages, sounds and bursts in one tick")
        self.messages.append((to, message))

    def forget(self, slot: int) -> None:
        """Whoever takes the slot next must not get them."""
        self.messages = [letter for letter in self.messages if letter[0] != slot]
        self.kicked.discard(slot)
