"""The looks of one place's things. Its cells' are there from the start, and a kind's come when a thing first has one.

Until then, and for as long as loading fails, the kind has a placeholder. A kind that no thing uses is released.
"""

import asyncio
from itertools import count
from math import inf
from typing import NamedTuple

from ...shared.content.things import Look
from ...shared.presentation.messages import NO_MODEL, Label
from ...shared.tasks import tended
from ..content import LoadedKind, LoadedPlace, StreamError
from ..content.leases import retry_after_s
from ..presentation.bridge import Bridge
from ..presentation.gpu_assets import GpuAssets

LINGER_S = 30.0  # After its last thing has gone, so that the next arrow or coin needs no placeholder.


class ResolvedLook(NamedTuple):
    """A look, with the model that the renderer has for it."""

    look: Look
    number: int = NO_MODEL  # The bridge's, for its model.
    placeholder: bool = False

    def label(self, text: str) -> Label | None:
        (left, _, back), (right, top, front) = self.look.bounds
        return Label(text, ((left + right) / 2, top, (back + front) / 2)) if text else None


NO_LOOK = ResolvedLook(Look(((0.0, 0.0, 0.0), (0.0, 0.0, 0.0))))


class KindLoad:
    """One kind, from when it is asked for until it is let go."""

    def __init__(self, name: str, place: LoadedPlace, looks: "LookTable") -> None:
        self.users: set[int] = set()  # The ids of things.
        self.loaded: LoadedKind | None = None
        self.placeholder = NO_MODEL
        self.expires = inf
        self._lease = place.lease_kind(name)
        self._task = tended(asyncio.create_task(self._load(name, place, looks)))

    def close(self) -> None:
        self._task.cancel()
        self._lease.release()

    async def _load(self, name: str, place: LoadedPlace, looks: "LookTable") -> None:
        for failures in count(1):
            try:
                self.loaded = await self._lease.ready()
            except StreamError:
                if failures == 1:
                    looks.failures.append(name)
                await asyncio.sleep(retry_after_s(failures))
                self._lease = place.lease_kind(name)
            else:
                looks.due = -inf
                return


class LookTable:
    """Index it by the name of a look."""

    def __init__(self, place: LoadedPlace, gpu_assets: GpuAssets, bridge: Bridge) -> None:
        self.kinds: dict[str, LoadedKind] = {}  # Those that have loaded. It is replaced when it changes.
        self.failures: list[str] = []  # Kinds that the room has yet to be told of.
        self.due = inf  # The scene time at which `update` has something to do.
        self._place, self._gpu_assets, self._bridge = place, gpu_assets, bridge
        self._own = {name: self._resolve(look) for cell in place.cells for name, look in cell.looks.items()}
        self._resolved = dict(self._own)
        self._loads: dict[str, KindLoad] = {}

    def __getitem__(self, look: str) -> ResolvedLook:
        return self._resolved.get(look, NO_LOOK)

    def retain(self, look: str, thing: int) -> None:
        if look not in self._own and (load := self.load(self._kind_of(look))):
            load.users.add(thing)
            load.expires = inf

    def release(self, look: str, thing: int) -> None:
        if look not in self._own and (load := self._loads.get(self._kind_of(look))):
            load.users.discard(thing)
            if not load.users:
                self.due = -inf

    def load(self, kind: str) -> KindLoad | None:
        """Starts to load it, if the release has it."""
        if kind not in self._loads and (ref := self._place.manifest.kinds.get(kind)):
            self._loads[kind] = load = KindLoad(kind, self._place, self)
            self.due = -inf
            if kind not in self._own and ref.bounds[0] != ref.bounds[1]:
                from .placeholder import placeholder_of  # First play seldom needs it.

                load.placeholder = self._bridge.add_model(placeholder_of(ref.bounds))
                self._resolved[kind] = ResolvedLook(Look(ref.bounds), load.placeholder, True)
        return self._loads.get(kind)

    def update(self, time: float) -> set[int]:
        """Returns the things whose looks have changed. They must be restyled before the next publication."""
        changed: set[int] = set()
        for name, load in list(self._loads.items()):
            if time >= load.expires:
                self._let_go(name)
                continue
            if not load.users:
                load.expires = min(load.expires, time + LINGER_S)
            if load.loaded and name not in self.kinds:
                self._take_in(name, load, load.loaded)
                changed |= load.users
        self.due = min((load.expires for load in self._loads.values()), default=inf)
        return changed

    def report(self) -> dict[str, str]:
        return {name: "ready" if name in self.kinds else "loading" for name in self._loads}

    def close(self) -> None:
        for name in list(self._loads):
            self._let_go(name)

    def _take_in(self, name: str, load: KindLoad, kind: LoadedKind) -> None:
        self._gpu_assets.add_all(kind)
        self._drop_placeholder(name, load)
        self._resolved |= {key: self._resolve(look) for key, look in kind.cell.looks.items()}
        self.kinds = self.kinds | {name: kind}

    def _let_go(self, name: str) -> None:
        load = self._loads.pop(name)
        load.close()
        self._drop_placeholder(name, load)
        if kind := self.kinds.get(name):
            self.kinds = {key: other for key, other in self.kinds.items() if key != name}
            for look in kind.cell.looks.keys() - self._own.keys():
                del self._resolved[look]
            self._gpu_assets.remove([kind])

    def _drop_placeholder(self, name: str, load: KindLoad) -> None:
        if load.placeholder != NO_MODEL:
            self._bridge.drop([load.placeholder])
            load.placeholder = NO_MODEL
            del self._resolved[name]

    def _resolve(self, look: Look) -> ResolvedLook:
        return ResolvedLook(look, self._gpu_assets.numbers[look.model.unit.digest] if look.model else NO_MODEL)

    def _kind_of(self, look: str) -> str:
        return look if look in self._place.manifest.kinds else look.partition("/")[0]
