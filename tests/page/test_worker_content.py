"""The worker's downloads, against a host that can lie."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from wayfare.server.compiler import compile_world
from wayfare.shared.content.texture import Encoding
from wayfare.shared.content.units import IntegrityError
from wayfare.shared.conversation import Appetite
from wayfare.worker import content
from wayfare.worker.content import DOWNLOADS_AT_ONCE, Content
from wayfare.worker.refining import Refiner


@pytest.fixture(scope="module")
def demo():
    return compile_world(None)


class Host:
    now = staticmethod(time.monotonic)

    def __init__(self, units, cached=None):
        self.units, self.cached, self.open, self.most_open = units, cached or {}, 0, 0
        self.asked = set()

    async def fetch(self, url, most, *, fresh, arrived):
        data = self.units[url] if fresh else self.cached.get(url, self.units[url])
        self.asked.add(url)
        self.open += 1
        self.most_open = max(self.most_open, self.open)
        for size in (len(data) // 2, len(data)):
            await asyncio.sleep(0)
            arrived(size)
        self.open -= 1
        return data


def load(release, host, progress=lambda _: None):
    async def run():
        client = Content(host, "", progress)
        manifest = await client.manifest(release.digest)
        return await client.place(manifest, manifest.start)

    return asyncio.run(run())


def flipped(data):
    return data[:-3] + bytes([data[-3] ^ 16]) + data[-2:]


def test_progress_only_rises_and_ends_when_the_last_byte_has_come(demo):
    shown, host = [], Host(demo.units)
    place = load(demo, host, shown.append)
    assert demo.manifest.avatar.unit.digest in place.models
    assert shown == sorted(shown)
    assert (len(shown) > 5, shown[-1], host.most_open) == (True, 1, DOWNLOADS_AT_ONCE)


def test_a_flipped_byte_in_any_unit_is_refused(demo, monkeypatch):
    monkeypatch.setattr(content, "RETRY_AFTER_S", (0,))
    load(demo, host := Host(demo.units))
    for digest in host.asked:
        with pytest.raises(IntegrityError):
            load(demo, Host(demo.units | {digest: flipped(demo.units[digest])}))


def test_a_damaged_finer_unit_never_reaches_the_renderer_and_does_not_hold_up_the_others(demo, monkeypatch):
    monkeypatch.setattr(content, "RETRY_AFTER_S", (0,))
    place = load(demo, Host(demo.units))
    textures = {texture.id: texture.mips(Encoding.BC) for ref in place.refs for texture in ref.textures}
    damaged, *sound = [identity for identity, mips in textures.items() if mips]
    digest = textures[damaged][0].unit.digest
    sent, host = [], Host(demo.units | {digest: flipped(demo.units[digest])})
    bridge = SimpleNamespace(losses=0, refine=lambda refinement: not sent.append(refinement))
    numbers = {digest: number for number, digest in enumerate(place.models)}
    refiner = Refiner(Content(host, "", print), bridge, Appetite(Encoding.BC, 4096, 2**30, 2**30, 1e-3), place, numbers)

    async def refine():
        running = asyncio.create_task(refiner.run(lambda: (0, 0, 0)))
        while not (refiner.settled or running.done()):
            await asyncio.sleep(0)

    asyncio.run(refine())
    sides = {identity: [] for identity in sound}
    for identity, (mips,) in (item for refinement in sent for item in (refinement.mips or {}).items()):
        sides[identity].append(mips.side)
    assert sound
    assert (sides, refiner.failures) == ({identity: [ref.side for ref in textures[identity]] for identity in sound}, 1)


def test_a_damaged_cache_is_fetched_past(demo):
    place = load(demo, Host(demo.units, cached={digest: flipped(data) for digest, data in demo.units.items()}))
    assert place.meshes.keys() == load(demo, Host(demo.units)).meshes.keys()
