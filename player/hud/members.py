"""Who is in the room, and whom this player has chosen not to hear. That choice stays on the device."""

from itertools import islice

from ...shared.wire.messages import Member, Roster, Welcome
from ..storage import Storage

MUTED_KEY = "wayfare muted"
MAX_MUTED = 1000  # The oldest are forgotten.
MAX_LISTED = 50  # The rest are found by name.


def tint_of(member: Member) -> str:
    return f"#{bytes(member.tint).hex()}"


class Members:
    def __init__(self, device: Storage) -> None:
        self.players: dict[int, Member] = {}  # By slot, in the order that they came. Characters are not players.
        self._own_slot = -1
        self._device = device
        self.muted = device.get(MUTED_KEY).split()

    @property
    def own(self) -> Member | None:
        return self.players.get(self._own_slot)

    def hear(self, note: Welcome | Roster) -> None:
        if isinstance(note, Welcome):
            self._own_slot, self.players = note.slot, {}
        else:
            for slot in note.left:
                self.players.pop(slot, None)
        self.players |= {member.slot: member for member in note.members if not member.thing}

    def others(self, search: str) -> list[Member]:
        """The first of those who have this in their names."""
        own, search = self.own, search.strip().casefold()
        found = (member for member in self.players.values() if member is not own and search in member.name.casefold())
        return list(islice(found, MAX_LISTED))

    def toggle_mute(self, player_id: str) -> None:
        kept = [each for each in self._device.get(MUTED_KEY).split() or self.muted if each != player_id]
        self.muted = kept if player_id in self.muted else [*kept, player_id][-MAX_MUTED:]
        self._device.put(MUTED_KEY, " ".join(self.muted))
