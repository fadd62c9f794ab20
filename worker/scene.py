"""The live world as entities: it puts a place and each tick of the client into the store, and publishes them."""

import numpy as np
from msgspec.structs import replace

from ..shared.client.character import OwnCharacter, position_of
from ..shared.client.client import Client
from ..shared.client.peers import PeerView
from ..shared.content.manifest import Manifest
from ..shared.entities.store import EntityStore
from ..shared.movement.body import FACING
from ..shared.movement.character import stance_of
from ..shared.movement.colliders import Colliders
from ..shared.presentation.channel import Link
from ..shared.records import Vec3
from .bridge import Bridge, Subject
from .content import LoadedPlace
from .figures import GHOST, Figures, ghost_of
from .props import Props
from .surroundings import Surroundings


class Scene:
    def __init__(self, link: Link, manifest: Manifest) -> None:
        self.store = EntityStore()
        self.colliders = Colliders()
        self.place: LoadedPlace | None = None
        self.peers: PeerView | None = None
        self.camera_reach = 0.0
        self.bridge, self.manifest = Bridge(self.store, link), manifest
        self.numbers: dict[str, int] = {}  # The bridge's, for each model by digest.
        self.props = Props(self.store, [], {})
        self.head: Vec3 = (0.0, 0.0, 0.0)
        self._ghost_shown = False
        self._dressed: tuple[Client, int] | None = None
        self._shown: tuple[OwnCharacter, int] | None = None

    def install(self, place: LoadedPlace) -> None:
        """Makes `place` the one that is solid and seen."""
        bridge, numbers = self.bridge, self.numbers
        for identity, texture in place.textures.items():
            bridge.add_texture(identity, texture)
        numbers |= {digest: bridge.add_model(model) for digest, model in place.models.items() if digest not in numbers}
        if self.place is None:
            self._figures = Figures(self.store, self.manifest, numbers[place.avatar.unit.digest])
        left = dict.fromkeys(range(len(self.place.cells) if self.place else 0))
        for key in left:
            bridge.unload_cell(key)
        for key, cell in enumerate(place.cells):
            number_of = np.array([numbers[model.unit.digest] for model in cell.models], "u4")
            bridge.load_cell(key, replace(cell.scenery, models=number_of[cell.scenery.models]))
        self.props.remove()
        self.props = Props(self.store, place.cells, numbers)
        self.colliders.update(left | dict(enumerate(place.cells)), place.meshes)
        bridge.set_environment(place.layout.environment)
        self.place, self._surroundings = place, Surroundings(self.colliders)
        bridge.publish(0.0)  # So that the GPU takes the models while the room is being joined.

    def show_ghost(self, shown: bool) -> None:
        avatar = self.manifest.avatar.unit.digest
        if shown and self.place and self._figures.models[GHOST] == self.numbers[avatar]:
            self._figures.models[GHOST] = self.bridge.add_model(ghost_of(self.place.models[avatar]))
        self._ghost_shown = shown

    def show(self, client: Client, character: OwnCharacter) -> None:
        """Publishes the tick that `client` has just made."""
        session, time = client.session, client.time
        if self._dressed != (client, session.roster_version):
            self._dressed = client, session.roster_version
            self._figures.dress(session.members, session.slot)
        position, jumped = character.drawn_position(time), self._shown != (character, character.teleports)
        self._shown = character, character.teleports
        own = [(session.slot, (*position, character.body[FACING]), stance_of(character.body, character.tuning), jumped, 0)]
        if self._ghost_shown:
            truth = character.authority.body
            own.append((GHOST, (*position_of(truth), truth[FACING]), own[0][2], True, 0))
        self.peers = client.view()
        columns = zip(self.peers, zip(*own, strict=True), strict=True)
        self._figures.show(PeerView(*(np.concatenate((a, np.array(b, a.dtype))) for a, b in columns)), time)
        self.props.show(self.colliders, character.tick, time, cut=jumped)
        height = character.member.movement.height
        self.head = (position[0], position[1] + height, position[2])
        obstacles = self._surroundings.update(self.head, height, self.camera_reach, character.tick)
        self.bridge.publish(time, Subject(session.slot, position, height, obstacles))
