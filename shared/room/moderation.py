"""Chat, names, and what moderators may do about them. A sanction is on a browser, and holds in every room."""

from collections.abc import Callable, Collection

from ..rules.errors import suggest
from ..wire.messages import Member, Reason
from ..wire.social import Chat, Moderate, Rename, Sanction, Say, Standing
from .connection import Connection
from .hosted_room import HostedRoom
from .names import cleaned, folded, unique_name
from .saves import MAX_SANCTIONS, SanctionKind, SanctionTables

LINE_BURST = 5
LINES_PER_S = 0.5
SANCTION_NAMES = [each.value for each in Sanction]
DONE = {"mute": "muted", "unmute": "no longer muted", "kick": "kicked", "ban": "banned", "unban": "no longer banned"}


class Sanctions:
    """A world's, as far as this lobby knows. Each is the name that its player had, by device."""

    def __init__(self) -> None:
        self._tables: SanctionTables = {"muted": {}, "banned": {}}
        self.muted, self.banned = self._tables["muted"], self._tables["banned"]
        self._changes: dict[tuple[SanctionKind, str], str | None] = {}

    def set(self, kind: SanctionKind, device: str, name: str | None) -> None:
        """With no name, it is lifted."""
        table = self._tables[kind]
        table.pop(device, None)
        self._changes[kind, device] = name
        if name is not None:
            table[device] = name
        if len(table) > MAX_SANCTIONS:
            self.set(kind, next(iter(table)), None)

    def take_changes(self) -> dict[tuple[SanctionKind, str], str | None]:
        changes, self._changes = self._changes, {}
        return changes

    def replace(self, stored: SanctionTables) -> None:
        """What has yet to be taken from here still holds."""
        for kind, table in self._tables.items():
            table.clear()
            table.update(stored.get(kind, {}))
        for (kind, device), name in self.take_changes().items():
            self.set(kind, device, name)


class Moderation:
    def __init__(
        self, sanctions: Sanctions, connections: Collection[Connection], close: Callable[[Connection, Reason], None]
    ) -> None:
        self._sanctions, self._connections, self._close = sanctions, connections, close

    def hear(self, connection: Connection, request: Say | Rename | Moderate) -> None:
        hosted = connection.hosted
        assert hosted is not None
        member = hosted.room.members[connection.slot]
        is_command = isinstance(request, Say) and request.text.lstrip().startswith("/")
        if not (member.moderator and (is_command or isinstance(request, Moderate))):
            if connection.talk + 1 > LINE_BURST:
                return connection.tell(Chat("That was too fast. Wait a moment, and say it again."))
            connection.talk += 1
        match request:
            case Moderate(sanction, player):
                target = next((c for c in hosted.seated.values() if _member(c).id == player), None)
                return connection.tell(Chat(self._impose(connection, sanction, target, "That player")))
            case Say(text) if is_command:
                name, _, rest = cleaned(text)[1:].partition(" ")
                if answer := self._command(connection, hosted, name.lower(), rest):
                    connection.tell(Chat(answer))
            case _ if self._is_muted(connection):
                connection.tell(Chat("A moderator has muted you."))
            case Rename(name):
                others = (each.name for each in hosted.room.members.values() if each is not member)
                hosted.room.change_member(connection.slot, name=unique_name(name, others))
            case Say(text) if cleaned(text) and hosted.room.world.manifest.interface.ui.chat:
                hosted.broadcast(Chat(cleaned(text), member.id, member.name))
        return None

    def adopt(self, stored: SanctionTables) -> None:
        """Takes what moderators have done in the world's other rooms, on whichever node, and holds those here to it."""
        self._sanctions.replace(stored)
        self._enforce()

    def _enforce(self, spared: Connection | None = None) -> None:
        for connection in [each for each in self._connections if each is not spared]:
            if connection.device in self._sanctions.banned and not connection.has_key:
                self._close(connection, Reason.BANNED)
            elif connection.hosted:
                self.tell_standing(connection)

    def tell_standing(self, connection: Connection) -> None:
        standing = Standing(_member(connection).moderator, connection.is_developer, self._is_muted(connection))
        if standing != connection.standing:
            connection.standing = standing
            connection.tell(standing)

    def _is_muted(self, connection: Connection) -> bool:
        return connection.device in self._sanctions.muted and not connection.has_key

    def _command(self, connection: Connection, hosted: HostedRoom, name: str, rest: str) -> str:
        commands = [*hosted.game.commands, *(SANCTION_NAMES if _member(connection).moderator else ())]
        if name in hosted.game.commands:
            hosted.game.hear(connection.slot, ("command", name), rest)
            return ""
        if name in SANCTION_NAMES:
            target = next((c for c in hosted.seated.values() if folded(_member(c).name) == folded(rest)), None)
            return self._impose(connection, Sanction(name), target, rest) if rest else f"Say whom: /{name} NAME"
        if not commands:
            return "This world has no commands."
        if name == "help":
            return "Commands: " + ", ".join(f"/{each}" for each in commands)
        return f"There is no command /{name}. {suggest(f'/{name}', (f'/{each}' for each in commands))}"

    def _impose(self, by: Connection, sanction: Sanction, target: Connection | None, name: str) -> str:
        """Returns what to tell the one who asked."""
        sanctions = self._sanctions
        if not _member(by).moderator:
            return "Only a moderator can do that."
        kind: SanctionKind = "muted" if sanction in (Sanction.MUTE, Sanction.UNMUTE) else "banned"
        table = sanctions.muted if kind == "muted" else sanctions.banned
        name = _member(target).name if target else name
        if sanction in (Sanction.UNMUTE, Sanction.UNBAN):
            named = [device for device, had in table.items() if folded(had) == folded(name)]
            devices = [target.device] if target and target.device in table else named[-1:]
            if not devices:
                return f"{name} is not {DONE[sanction.value[2:]]}. {suggest(name, table.values())}"
            sanctions.set(kind, devices[0], None)
        elif target is None:
            return f"{name} is not here."
        elif target.has_key or (_member(target).moderator and not by.has_key) or target is by:
            return f"{name} is a moderator."
        elif sanction is Sanction.KICK:
            self._close(target, Reason.KICKED)
        else:
            sanctions.set(kind, target.device, name)
        self._enforce(spared=by)
        return f"{name} is {DONE[sanction]}."


def _member(connection: Connection) -> Member:
    assert connection.room is not None
    return connection.room.members[connection.slot]
