"""A simulation with its rules, its connections and its unsaved changes: who is told what, and in which order."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from ..records import Bytes
from ..rules.calling import Guard
from ..rules.game import Game
from ..rules.seats import Belongings
from ..wire.messages import Bundled, LoadFailed, Message, Refused, Travel, Watch, Welcome, encode
from ..wire.social import Press
from .connection import Connection
from .names import unique_name
from .room_ledger import RoomLedger
from .saves import SavedPlayer
from .simulation.room import Room
from .world import World


class HostedRoom:
    def __init__(
        self,
        number: int,
        world: World,
        guard: Guard,
        report: Callable[[str], None],
        records: Mapping[str, bytes],
        welcomed: Callable[[Connection], None],
        changed: Callable[[Connection], None],
    ) -> None:
        """`welcomed` is called after each Welcome, and `changed` for a client whose Member has changed."""
        self.number, self.room = number, Room(world)
        self.seated: dict[int, Connection] = {}
        self.ledger = RoomLedger(number, self.seated, records)
        self.game = Game(self.room, guard, report, self.ledger.records)
        self._guard, self._report, self._welcomed, self._changed = guard, report, welcomed, changed
        self._senders: dict[int, Callable[[Bytes], None]] = {}  # Of all but those who are held.
        self._followers: dict[str, set[int]] = defaultdict(set)  # By place, those who hear how its things change.
        self.most_bytes = 0  # Of any message of things so far. A client may be that far behind through no fault.

    def join(self, connection: Connection, place: str) -> None:
        room, saved = self.room, connection.saved
        belongings = saved.belongings if saved else b""
        wanted = connection.name or Belongings.of(belongings).name
        name = unique_name(wanted, (member.name for member in room.members.values()))
        slot = room.join(connection.key, room.world.places[place], saved, name=name, moderator=connection.has_key)
        connection.hosted, connection.room, connection.number, connection.slot = self, room, self.number, slot
        self.seated[slot] = connection
        self.welcome(connection, lambda: self.game.join(slot, belongings, wanted))

    def leave(self, connection: Connection) -> SavedPlayer:
        slot = connection.slot
        belongings = self.game.leave(slot)
        self._follow(connection, set())
        self._senders.pop(slot, None)
        self.ledger.forget(connection)
        del self.seated[slot]
        connection.hosted = connection.room = None
        return self.room.leave(slot, belongings)

    def revise(self, world: World) -> None:
        """It goes by way of a save, so a revision keeps just what a restart does. Then welcome or hold each client."""
        belongings = {slot: seat.belongings() for slot, seat in self.game.seats.by_slot.items()}
        self.ledger.tell(self.game)
        self.ledger.file(self.game, positions=True)
        self.game.close()
        self.room.adopt(world)
        self.game = Game(self.room, self._guard, self._report, self.ledger.records)
        self.game.resume(belongings)

    def welcome(self, connection: Connection, first: Callable[[], None] | None = None) -> None:
        slot = connection.slot
        if first:
            first()
        if connection.is_held:
            connection.is_held = False
            self.room.freeze(slot, False)
        self._senders[slot] = connection.outlet.send
        connection.tell(Welcome(self.number, slot, list(self.room.members.values())))
        self.ledger.greet(connection)
        self._welcomed(connection)
        self._follow(connection, set())
        self.room.sleep(slot)
        self.room.watch(slot, None)
        self.tune(connection)
        self.game.seats.retell(self.game.seats.by_slot[slot])

    def hold(self, connection: Connection) -> None:
        connection.is_held = True
        self._senders.pop(connection.slot, None)
        self.room.freeze(connection.slot, True)
        self.tune(connection)

    def tune(self, connection: Connection) -> None:
        """Call it when a client falls asleep or wakes. A sleeper is spared all that a baseline can make up for."""
        is_away = connection.asleep or connection.is_held
        (self.room.sleep if is_away else self.room.wake)(connection.slot)
        self._follow(connection)

    def hear(self, connection: Connection, request: Travel | Watch | Press | LoadFailed | Bundled) -> None:
        slot = connection.slot
        if connection.is_held:
            return
        match request:
            case Travel(str(place)):
                if not self.game.answer_summons(slot, place):
                    connection.tell(Refused())
            case Travel(int(portal), tick):
                self.room.travel(slot, portal, tick)
            case Watch(portal):
                self.room.watch(slot, portal)
            case Press(button):
                self.game.press(slot, button)
            case LoadFailed(kind) if kind in self.room.world.manifest.kinds:
                self.game.hear(slot, ("load_failed",), kind)
            case Bundled(name, loaded):
                self.game.note_bundle(slot, name, loaded)
        self._follow(connection)

    def broadcast(self, event: Message) -> None:
        data = encode(event)
        for send in self._senders.values():
            send(data)

    def tick(self, most_peers: int) -> list[Connection]:
        """Returns those whom the rules have kicked."""
        room, game, senders = self.room, self.game, self._senders
        room.step()
        game.step()
        self.ledger.tell(game)
        roster = room.publish(most_peers)
        for things in game.take_news():
            if followers := self._followers.get(things.place):
                data = encode(things)
                self.most_bytes = max(self.most_bytes, len(data))
                for slot in followers:
                    senders[slot](data)
        if roster:
            for member in roster.members:
                if connection := self.seated.get(member.slot):
                    game.seats.unsaved.add(game.seats.by_slot[member.slot])  # They may have a new name.
                    self._follow(connection)
                    self._changed(connection)
            self.broadcast(roster)
        for slot, why in room.take_refusals():
            if slot in senders:
                senders[slot](encode(Refused(why)))
        if game.outbox.messages:
            self._deliver()
        for slot, snapshot in room.snapshots():
            senders[slot](snapshot)
        return [self.seated[slot] for slot in game.outbox.kicked]

    def _deliver(self) -> None:
        outbox, members = self.game.outbox, self.room.members
        messages, outbox.messages = outbox.messages, []
        for to, event in messages:
            if to is None:
                self.broadcast(event)
                continue
            slots = [to] if isinstance(to, int) else [slot for slot in self._followers[to] if members[slot].place == to]
            data = encode(event)
            for slot in slots:
                if send := self._senders.get(slot):
                    send(data)

    def _follow(self, connection: Connection, places: set[str] | None = None) -> None:
        slot = connection.slot
        if places is None:
            is_away = connection.asleep or connection.is_held
            places = set() if is_away else {self.room.members[slot].place, self.room.watched(slot)}
        for place in connection.followed - places:
            self._followers[place].discard(slot)
        for place in sorted(places - connection.followed):
            self._followers[place].add(slot)
            for data in self.game.baseline(place):
                connection.outlet.send(data)
                self.most_bytes = max(self.most_bytes, len(data))
        connection.followed = places
