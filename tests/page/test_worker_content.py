"""The worker's downloads, against a host that can lie."""

import asyncio
import time

import pytest

from wayfare.server.compiler import compile_world
from wayfare.shared.content.units import IntegrityError
from wayfare.worker import content
from wayfare.worker.content import DOWNLOADS_AT_ONCE, Content


@pytest.fixture(scope="module")
def demo():
    return compile_world(None)


class Host:
    now = staticmethod(time.monotonic)

    def __init__(self, units, cached=None):
        self.units, self.cached, self.open, self.most_open = units, cached or {}, 0, 0

    async def fetch(self, url, most, *, fresh, arrived):
        data = self.units[url] if fresh else self.cached.get(url, self.units[url])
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
    for digest, data in demo.units.items():
        with pytest.raises(IntegrityError):
            load(demo, Host(demo.units | {digest: flipped(data)}))


def test_a_damaged_cache_is_fetched_past(demo):
    place = load(demo, Host(demo.units, cached={digest: flipped(data) for digest, data in demo.units.items()}))
    assert place.meshes.keys() == load(demo, Host(demo.units)).meshes.keys()
