"""A release as clients with no browser hold it. What streams is loaded on the spot, when a step could touch it."""

from collections.abc import Sequence
from functools import cache

from ..shared.client.client import Client
from ..shared.client.things import load_kinds
from ..shared.content.terrain import Edit
from ..shared.movement.colliders import Colliders
from ..shared.records import FormatError, Vec3
from ..shared.room.collision.residency import Residency
from ..shared.room.collision.sources import all_in, edited_ground, stores_of
from ..shared.room.world import load_places
from .compiler import Release


class HeadlessContent:
    """Decoded again, and interpreted. Any number of clients share one."""

    def __init__(self, release: Release) -> None:
        self.places = load_places(release.manifest.places, release.units)
        self.kinds = load_kinds(release.manifest, release.units)
        self.stores = {name: stores_of(name, *self.places[name], all_in(release.units)) for name in self.places}


class CollisionLoader:
    """One client's collision. Its terrain has the edits that this client has heard of."""

    def __init__(self, content: HeadlessContent) -> None:
        self.content = content
        self.stalled = False  # Whether it acts as if nothing that streams had come.
        self._client: Client | None = None
        self._streamed = cache(self._stream)

    def serve(self, client: Client) -> None:
        self._client = client

    def colliders_of(self, place: str) -> Colliders:
        if place not in self.content.places:
            raise FormatError(f"it goes to a place, {place!r}, that the world lacks")
        return self._streamed(self.content, place) if self.content.stores[place] else self.content.places[place][1]

    def _stream(self, content: HeadlessContent, place: str) -> Colliders:
        layout, colliders = content.places[place][0], content.places[place][1].fork()
        residency = Residency(colliders, content.stores[place])
        if ground := layout.terrain and edited_ground(content.stores[place]):
            residency.add(ground)

        def covers(low: Vec3, high: Vec3) -> bool:
            if ground and (stale := ground.follow(self._edits())):
                residency.outdate(stale)
            return not self.stalled and residency.provide(low, high)

        colliders.covers = covers
        return colliders

    def _edits(self) -> Sequence[Edit]:
        return self._client.here.edits if self._client and self._client.here else ()
