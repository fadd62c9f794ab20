"""A recording is all that one client was given, from its first message on. A replay anywhere ends in the same hash."""

import hashlib
import struct
from collections.abc import Callable, Mapping
from typing import Literal, TypeAlias

from ..content.units import Digest
from ..movement.body import BODY_SIZE, Command
from ..records import Bytes, FormatError, Record
from ..settings import RoomSettings
from ..wire.messages import Event, Held, Revised
from .client import Client, CollidersOf
from .gate import RecordedGate
from .things import KindShapes

MAX_RECORDING_BYTES = 16 * 2**20  # About a quarter of an hour in a room of 256.
ENTRY_BYTES = 24

_BODY = struct.Struct(f"<{BODY_SIZE}d")


class Loaded(Record):
    kinds: list[str]


Entry: TypeAlias = tuple[float, bytes | list[Command] | Loaded]  # A time, and a message, an update's input or kinds.


class Recording(Record):
    """It holds nothing that the client sent, so never its credential."""

    format: Literal[1]
    manifest: Digest
    hash: Digest
    entries: list[Entry]
    refusals: list[int]  # Of its gate.


class RecordingClient(Client):
    """Plays as any client does. Once the recording is stopped or full, or at a revision, it only plays on."""

    def __init__(self, colliders_of: CollidersOf, settings: RoomSettings, send: Callable[[bytes], None]) -> None:
        super().__init__(colliders_of, settings, send)
        self.gate: RecordedGate = RecordedGate()
        self.size = self.ticks = 0
        self._most_bytes = MAX_RECORDING_BYTES
        self._entries: list[Entry] = []
        self._hash = hashlib.sha256()
        self.session.listeners.append(self._end_at_revision)

    def set_kinds(self, kinds: Mapping[str, KindShapes]) -> None:
        super().set_kinds(kinds)
        if self.size < self._most_bytes:
            self._entries.append((self.time, Loaded(list(kinds))))
            self.size += ENTRY_BYTES + sum(map(len, kinds))

    def receive(self, data: Bytes, now: float) -> None:
        super().receive(data, now)
        if self.size < self._most_bytes:
            self._entries.append((now, bytes(data)))
            self.size += ENTRY_BYTES + len(data)

    def update(self, now: float, sample: Callable[[], Command]) -> bool:
        samples: list[Command] = []

        def sample_and_keep() -> Command:
            samples.append(sample())
            return samples[-1]

        ticked = super().update(now, sample_and_keep)
        if self.size < self._most_bytes:
            self._entries.append((now, samples))
            self.size += ENTRY_BYTES * (1 + len(samples))
            self.ticks += len(samples)
            if self.character:
                self._hash.update(_BODY.pack(*self.character.body) + self.peers.tracks.positions.tobytes())
        return ticked

    def stop(self, manifest: str) -> Recording:
        entries, self._entries, self._most_bytes = self._entries, [], 0
        refusals, self.gate.refusals = self.gate.refusals or [], None
        return Recording(1, manifest, self._hash.hexdigest(), entries, refusals)

    def _end_at_revision(self, event: Event) -> None:
        if isinstance(event, Held | Revised):
            self._most_bytes = 0


def replay(
    recording: Recording,
    colliders_of: CollidersOf,
    settings: RoomSettings,
    kinds: Mapping[str, KindShapes] = {},
    meet: Callable[[Client], None] = lambda client: None,
) -> RecordingClient:
    """Gives a new client what the recorded one was given, and returns it. `meet` is shown it first."""
    client = RecordingClient(colliders_of, settings, send=lambda _: None)
    client.gate = RecordedGate(recording.refusals)
    meet(client)
    for now, entry in recording.entries:
        try:
            if isinstance(entry, bytes):
                client.receive(entry, now)
            elif isinstance(entry, Loaded):
                client.set_kinds({name: kinds[name] for name in entry.kinds})
            else:
                client.update(now, iter(entry).__next__)
        except (StopIteration, KeyError, struct.error, OverflowError, ValueError) as error:
            raise FormatError(f"its entry at {now:.3f} s does not follow from those before it") from error
    return client
