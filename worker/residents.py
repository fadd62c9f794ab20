"""The models and textures that the bridge has been given. Two places share those that they have in common."""

from collections.abc import Iterable, Iterator

from .bridge import Bridge
from .catalog import Key, size_of
from .content import LoadedPlace


class Residents:
    def __init__(self, bridge: Bridge) -> None:
        self.numbers: dict[str, int] = {}  # The bridge's, for each model by digest.
        self._bridge = bridge
        self._textures: set[str] = set()

    def add(self, place: LoadedPlace) -> Iterator[int]:
        """Adds what is new of `place`, one at a time, and yields the size of each."""
        for identity, texture in place.textures.items():
            if identity not in self._textures:
                self._bridge.add_texture(identity, texture)
                self._textures.add(identity)
                yield size_of(texture)
        for digest, model in place.models.items():
            if digest not in self.numbers:
                self.numbers[digest] = self._bridge.add_model(model)
                yield size_of(model)

    def keep_only(self, places: Iterable[LoadedPlace]) -> None:
        models, textures = set(self.numbers), set(self._textures)
        for place in places:
            models -= place.models.keys()
            textures -= place.textures.keys()
        self._textures -= textures
        unused: set[Key] = {*textures, *map(self.numbers.pop, models)}
        self._bridge.drop(unused)
