"""How a node reads a store: checked, in bounded memory, and through an outage."""

import asyncio
import os
from pathlib import Path

import pytest

from wayfare.server.publishing import room_content, stored_worlds
from wayfare.server.publishing.cache import ENTRY_BYTES, Cache
from wayfare.server.publishing.collecting import collect
from wayfare.server.publishing.history import withdrawn
from wayfare.server.publishing.objects import HEADS, HOLDS, STATIC, UNITS
from wayfare.server.publishing.worlds import StoreError
from wayfare.server.releases.zipped import write_zip
from wayfare.server.worlds import interpreted_world
from wayfare.shared.content.units import digest_of

from ..compiler.big_worlds import big_release
from ..product import YARD, write_world


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(stored_worlds, "FRESH_S", 0)
    monkeypatch.setattr(stored_worlds, "PATIENCE_S", 60)
    monkeypatch.setattr(stored_worlds, "warm_world", interpreted_world)


async def playing(worlds, name="yard"):
    return await worlds.release(name, (await worlds.head(name)).release)


def test_a_node_serves_what_it_knows_while_the_bucket_is_away_and_then_sees_changes(in_bucket, bucket, tmp_path):
    in_bucket("publish", write_world(tmp_path / "yard"))

    async def story(worlds, store):
        record = await playing(worlds)
        known = await worlds.pages(record), await worlds.unit(record.manifest), (await worlds.open(record)).digest
        assert not any(b"The Yard" in page.body for page in known[0].restricted.values())
        bucket.stop()
        assert (await playing(worlds), worlds.is_reachable) == (record, False)
        assert known == (
            await worlds.pages(record),
            await worlds.unit(record.manifest),
            (await worlds.open(record)).digest,
        )
        with pytest.raises(StoreError, match="does not answer"):
            await worlds.static(record.player[0])
        bucket.start()
        await store.change_head("yard", withdrawn)
        while await worlds.head("yard"):
            await asyncio.sleep(0.01)
        assert await worlds.static(record.player[0])
        assert (await worlds.names(), worlds.is_reachable) == ([], True)

    in_bucket.as_node(story)


def test_damaged_bytes_are_never_served_and_nothing_private_is(in_folder, tmp_path):
    for name in ("yard", "other"):
        in_folder("publish", write_world(tmp_path / name))
    record, store = in_folder.record("yard"), Path(in_folder.url)
    for key in (UNITS + record.manifest, STATIC + record.player[0].removeprefix("static/"), HEADS + "other.json"):
        (store / key).write_bytes((store / key).read_bytes()[:-1] + b"?")

    async def story(worlds, _):
        for reading in (worlds.unit(record.manifest), worlds.static(record.player[0]), worlds.open(record)):
            with pytest.raises(StoreError, match="does not match its hash"):
                await reading
        private = f"../../wayfare-private/blobs/{record.rooms}"
        asked = worlds.unit(record.rooms), worlds.unit(private), worlds.static(f"static/{private}")
        assert (
            await asyncio.gather(*asked, worlds.static("static/x" * 200), worlds.release("other", record.id))
            == [None] * 5
        )
        assert await worlds.names() == ["yard"]

    in_folder.as_node(story)


def test_a_crowd_shares_one_read_and_the_cache_keeps_the_latest_that_fit(in_folder):
    files = {UNITS + digest_of(data): data for data in (bytes([number]) * 1000 for number in range(3))}
    first, second, third = files

    async def story(store):
        reads, read, cache = [], store.objects.read, Cache(store, 2 * (1000 + ENTRY_BYTES))
        for key, data in files.items():
            await store.objects.write(key, data)
        store.objects.read = lambda key: reads.append(key) or read(key)
        impatient, *crowd = (asyncio.create_task(cache.get(first, bytes)) for _ in range(50))
        await asyncio.sleep(0)
        impatient.cancel()
        assert set(await asyncio.gather(*crowd)) == {files[first]}
        for key in (second, first, third, first, second):
            assert await cache.get(key, bytes) == files[key]
        assert reads == [first, second, third, second]

    in_folder.on_store(story)


def test_a_running_room_keeps_its_release_from_collect_until_its_hold_expires(in_folder, tmp_path):
    in_folder("publish", write_world(tmp_path / "yard"))
    old = in_folder.record("yard")
    in_folder("publish", write_world(tmp_path / "yard", YARD.replace("steps = 5", "steps = 6")))

    async def story(worlds, store):
        await worlds.open(old)
        done = await collect(store, 0)
        assert (done.releases_in_use, done.freed_bytes) == (1, 0)

    in_folder.as_node(story)
    in_folder.as_node(lambda worlds, _: worlds.open(old))  # Another node resumes the room.
    for hold in Path(in_folder.url, HOLDS).iterdir():
        os.utime(hold, (0, 0))
    assert "1 release, " in in_folder("collect", "--keep", 0)
    assert in_folder.as_node(lambda worlds, _: worlds.release("yard", old.id)) is None
    with pytest.raises(StoreError, match="has lost"):
        in_folder.as_node(lambda worlds, _: worlds.open(old))


def test_rooms_of_a_big_place_hold_its_collision_and_no_models(in_folder, tmp_path):
    release = big_release(600)
    write_zip(release, "plain", tmp_path / "plain.zip")
    in_folder("publish", tmp_path / "plain.zip")
    record = in_folder.record("plain")
    opened = in_folder.on_store(lambda store: room_content.read_for_rooms(Cache(store, 0), record))
    assert opened.units.items() < release.units.items()
    assert not {listing.ref.unit.digest for listing in release.listings} & set(opened.units)
    ours, whole = (interpreted_world(each).places["main"] for each in (opened, release))
    assert all(stage.residency.provide((200, -5, 200), (260, 20, 260)) for stage in (ours, whole))
    assert set(ours.colliders.pool.meshes) == set(whole.colliders.pool.meshes)
