"""What stays on the device between visits, and what is fetched ahead into it."""

import asyncio

import pytest

from wayfare.worker.content import Priority, cache

from .content_host import Host, Storage, flipped, now, run
from .content_world import PLACES
from .test_content_store import LARGE, WORLD, asked, until


def visit(storage, *places, stay_s=10, **line):
    """Returns the report at the end."""

    async def story():
        content = Host(WORLD.files, storage, **line).client(WORLD.digest)
        for place in places:
            await content.lease(place, Priority.TRAVEL).ready()
        seconds = now()
        await asyncio.sleep(stay_s)
        return content.report() | {"seconds": seconds}

    return run(story())


@pytest.mark.parametrize("ranges", [True, False])
def test_a_revisit_downloads_nothing_even_after_a_very_short_visit(ranges):
    first = visit(storage := Storage(), "yard", stay_s=0.2, ranges=ranges)
    again = visit(storage, "yard", stay_s=1)
    assert first["fetched_bytes"] > LARGE.size
    assert (again["fetched_bytes"], again["queue"]["requests"], again["cache"]["writes"]) == (0, 0, 0)


def test_a_damaged_entry_is_fetched_again_alone_and_mended():
    visit(storage := Storage(), "yard")
    for digest, data in list(storage.bytes.items()):
        for damaged in (flipped(data), data[:-1]):
            storage.bytes[digest] = damaged
            assert (visit(storage, "yard")["fetched_bytes"], storage.bytes[digest]) == (len(data), data)


def test_the_cache_stays_within_its_bound_by_dropping_what_was_used_longest_ago(monkeypatch):
    visit(storage := Storage(), "yard")
    monkeypatch.setattr(cache, "DEVICE_BYTES", int(2.5 * storage.size))
    for place in ("cave", "yard", "peak"):
        visit(storage, place)
        assert storage.size <= cache.DEVICE_BYTES
    assert [visit(storage, place)["fetched_bytes"] > 0 for place in ("yard", "peak", "cave")] == [False, False, True]


def test_a_full_device_makes_room_for_what_is_new():
    visit(storage := Storage(), "yard")
    storage.quota = 1.5 * storage.size
    assert visit(storage, "cave")["cache"]["evictions"]
    assert visit(storage, "cave")["fetched_bytes"] < 10_000 < LARGE.size


@pytest.mark.parametrize(("state", "quota"), [("denied", 2**40), ("hung", 2**40), ("ok", 0)])
def test_a_useless_device_costs_one_short_wait_and_memory_stands_in_within_a_bound(state, quota, monkeypatch):
    monkeypatch.setattr(cache, "MEMORY_BYTES", 200_000)
    storage = Storage(quota)
    storage.state = state
    report = visit(storage, *PLACES)
    assert report["seconds"] < cache.PATIENCE_S + 1
    assert report["cache"]["state"] != "ok"
    assert LARGE.size < report["cache"]["memory_bytes"] <= 200_000


def test_two_tabs_keep_one_bound_and_survive_each_others_evictions(monkeypatch):
    async def tab(places):
        content = Host(WORLD.files, storage).client(WORLD.digest)
        for place in places * 2:
            lease = content.lease(place, Priority.TRAVEL)
            assert (await lease.ready()).name == place
            lease.release()
            await asyncio.sleep(10)
            assert storage.size <= cache.DEVICE_BYTES
        return content.report()["cache"]["evictions"]

    async def story():
        return await asyncio.gather(tab(PLACES), tab(PLACES[::-1]))

    monkeypatch.setattr(cache, "DEVICE_BYTES", 200_000)
    storage = Storage()
    assert sum(run(story()))


def test_a_plan_tells_exactly_what_the_travel_then_downloads():
    async def story():
        content = host.client(WORLD.digest)
        await content.lease("yard", Priority.TRAVEL).ready()
        plan, before = await content.plan("cave"), host.sent
        assert not WORLD.sent_units(host) & {ref.digest for ref in WORLD.parts["cave"]}
        lease = content.lease("cave", Priority.TRAVEL)
        await lease.ready()
        assert plan.total_bytes > plan.missing_bytes == host.sent - before
        lease.release()
        await asyncio.sleep(60)
        assert await content.plan("cave") == (plan.total_bytes, 0)

    host = Host(WORLD.files)
    run(story())


def test_hinted_places_come_one_request_at_a_time_take_no_memory_and_make_a_travel_free():
    async def story():
        content = host.client(WORLD.digest)
        for place in ("cave", "nowhere", "peak"):
            content.hint(place)
        await asyncio.sleep(60)
        report = content.report()
        assert report["prefetch"] == {"cave": "cached", "nowhere": "failed: build", "peak": "cached"}
        assert (host.most_open, report["reserved_bytes"], report["cache"]["memory_bytes"]) == (1, 0, 0)
        host.log.clear()
        await content.lease("peak", Priority.TRAVEL).ready()
        assert not host.log

    host = Host(WORLD.files)
    run(story())


def test_a_prefetch_pauses_at_once_for_a_travel_and_ends_when_its_hint_is_forgotten():
    async def story():
        content = host.client(WORLD.digest)
        content.hint("yard")
        await until(lambda: any(each.sent > 20_000 for each in asked(host, LARGE.digest)))
        travel = content.lease("cave", Priority.TRAVEL)
        await asyncio.sleep(0.001)
        assert asked(host, LARGE.digest)[0].aborted
        await travel.ready()
        arrived = now()
        await until(lambda: len(asked(host, LARGE.digest)) == 2)
        paused, resumed = asked(host, LARGE.digest)
        assert (resumed.at > arrived, resumed.start) == (True, paused.sent)
        content.forget_hints()
        await asyncio.sleep(60)
        assert (host.log[-1], resumed.aborted) == (resumed, True)

    host = Host(WORLD.files, bytes_per_s=1e5)
    run(story())


@pytest.mark.parametrize("bytes_per_s", [1e4, 1e6])
def test_a_prefetch_with_a_deadline_starts_as_late_as_the_line_allows(bytes_per_s):
    async def story():
        content = host.client(WORLD.digest)
        await content.lease("yard", Priority.TRAVEL).ready()
        deadline = now() + 100
        content.hint("cave", in_s=100)
        await asyncio.sleep(100)
        assert content.report()["prefetch"] == {"cave": "cached"}
        return deadline - asked(host, WORLD.packs["cave"])[0].at

    host = Host(WORLD.files, bytes_per_s=bytes_per_s)
    assert run(story()) < 3 * sum(ref.size for ref in WORLD.parts["cave"]) / bytes_per_s + 2


def test_a_place_that_would_crowd_the_cache_is_not_prefetched(monkeypatch):
    async def story():
        content = Host(WORLD.files).client(WORLD.digest)
        content.hint("cave")
        content.hint("peak")
        await asyncio.sleep(60)
        return content.report()["prefetch"]

    monkeypatch.setattr(cache, "DEVICE_BYTES", 400_000)
    assert run(story()) == {"cave": "cached", "peak": "failed: size"}
