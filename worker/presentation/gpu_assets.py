"""The models and textures that the bridge has been given. Each is there once, for as long as any owner has it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from ..content import Assets
from .bridge import Bridge
from .uploads import Key, size_of


class GpuAssets:
    def __init__(self, bridge: Bridge) -> None:
        self.numbers: dict[str, int] = {}  # The bridge's, for each model by digest.
        self.owners: dict[Assets, set[str]] = {}  # With the textures and models that each has added so far.
        self._bridge = bridge
        self._counts = Counter[str]()

    def add(self, assets: Assets) -> Iterator[int]:
        """Adds what is new of them, one at a time, and yields the size of each."""
        owned = self.owners.setdefault(assets, set())
        for identity, texture in assets.textures.items():
            if self._is_first(owned, identity):
                self._bridge.add_texture(identity, texture)
                yield size_of(texture)
        for digest, model in assets.models.items():
            if digest not in self.numbers:
                self.numbers[digest] = self._bridge.add_model(model)
            if self._is_first(owned, digest):
                yield size_of(model)

    def add_all(self, assets: Assets) -> None:
        for _ in self.add(assets):
            pass

    def remove(self, owners: Iterable[Assets]) -> None:
        """Drops from the bridge whatever only these have."""
        unused: set[Key] = set()
        for assets in owners:
            for name in self.owners.pop(assets, ()):
                self._counts[name] -= 1
                if not self._counts[name]:
                    del self._counts[name]
                    unused.add(self.numbers.pop(name, name))
        self._bridge.drop(unused)

    def _is_first(self, owned: set[str], name: str) -> bool:
        if name in owned:
            return False
        owned.add(name)
        self._counts[name] += 1
        return self._counts[name] == 1
