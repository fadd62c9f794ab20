"""How the worker's downloads behave on a good line, a bad line and a host that lies."""

import asyncio
from itertools import pairwise

import pytest

from wayfare.shared.content.manifest import MAX_MANIFEST_BYTES
from wayfare.worker.content import Priority, Reason, StreamError, downloads
from wayfare.worker.content.request import STALL_S

from .content_host import Host, Storage, flipped, now, run
from .content_world import PLACES, World

WORLD = World()
LARGE = WORLD.large["yard"]


def load(host, place="yard", **admission):
    async def story():
        content = host.client(WORLD.digest, **admission)
        await content.lease(place, Priority.TRAVEL).ready()
        return content.report() | {"seconds": now()}

    return run(story())


def refusal(host, **admission):
    with pytest.raises(StreamError) as caught:
        load(host, **admission)
    return caught.value.reason


def for_file(file, **changes):
    return lambda exchange: exchange.file == file and vars(exchange).update(changes)


def asked(host, file):
    return [exchange for exchange in host.log if exchange.file == file]


async def until(condition):
    for _ in range(100_000):
        if condition():
            return
        await asyncio.sleep(0.001)
    raise AssertionError("It never came to that.")


def test_a_place_costs_its_own_bytes_once_with_collision_first_and_neighbours_together():
    report = load(host := Host(WORLD.files))
    sent = WORLD.sent_units(host)
    assert report["fetched_bytes"] == host.sent == sum(len(WORLD.units[digest]) for digest in sent)
    others = {ref.digest for ref in (*WORLD.parts["cave"], *(ref for ref, _ in WORLD.finer["yard"]))}
    assert sent >= {ref.digest for ref in WORLD.parts["yard"]}
    assert not sent & {*others, *WORLD.spares}
    assert (host.log[3].file, host.log[3].start) == WORLD.spot(WORLD.parts["yard"][0].digest)
    assert len(asked(host, WORLD.packs["yard"])) == 2  # One on each side of the spare unit.


def test_a_host_that_is_known_to_honour_range_is_asked_in_one_round_for_each_step():
    async def story():
        content = host.client(WORLD.digest)
        await content.lease("yard", Priority.TRAVEL).ready()
        host.log.clear()
        await content.lease("cave", Priority.TRAVEL).ready()

    host = Host(WORLD.files)
    run(story())
    assert len({exchange.at for exchange in host.log}) == 3


def test_requests_are_bounded_and_progress_only_rises_to_its_end():
    async def story():
        content = host.client(WORLD.digest)
        leases = [content.lease(place, Priority.TRAVEL, shown[place].append) for place in PLACES]
        await asyncio.gather(*(lease.ready() for lease in leases))

    host, shown = Host(WORLD.files), {place: [] for place in PLACES}
    run(story())
    assert host.most_open == downloads.REQUESTS_AT_ONCE
    assert all(len(each) > 5 and each == sorted(each) and each[-1] == 1 for each in shown.values())


@pytest.mark.parametrize("state", ["ok", "denied"])
def test_a_host_that_ignores_range_sends_each_pack_once_even_for_units_asked_for_later(state):
    async def story():
        content = host.client(WORLD.digest)
        await content.lease("yard", Priority.TRAVEL).ready()
        for ref, kind in WORLD.finer["yard"]:
            assert isinstance(await content.unit(ref, kind, Priority.REFINE), kind)
            await asyncio.sleep(1)

    host = Host(WORLD.files, ranges=False)
    host.storage.state = state
    run(story())
    files = [exchange.file for exchange in host.log]
    assert len(files) == len(set(files))
    assert host.sent == sum(len(WORLD.files[file]) for file in files)


def test_a_line_that_cuts_every_answer_short_still_brings_each_byte_once():
    whole = load(Host(WORLD.files))["fetched_bytes"]
    host = Host(WORLD.files, tamper=lambda exchange: vars(exchange).update(cut_after=700))
    assert load(host)["fetched_bytes"] == whole
    assert [each.range for each in asked(host, LARGE.digest)[:2]] == ["", f"bytes=700-{LARGE.size - 1}"]


def test_a_cut_download_starts_again_where_range_is_ignored():
    cuts = iter([50_000])
    host = Host(WORLD.files, ranges=False)
    host.tamper = lambda exchange: exchange.file == LARGE.digest and vars(exchange).update(cut_after=next(cuts, None))
    assert load(host)["rejected"] == 0
    assert [each.sent for each in asked(host, LARGE.digest)] == [50_000, LARGE.size]


@pytest.mark.parametrize(
    ("changes", "reason"), [({"status": 503}, Reason.HTTP), ({"cut_after": 0}, Reason.NETWORK)], ids=["503", "cut"]
)
def test_a_passing_failure_is_retried_ever_more_slowly_and_then_given_up(changes, reason):
    host = Host(WORLD.files, tamper=for_file(LARGE.digest, **changes))
    assert refusal(host) == reason
    waits = [later.at - earlier.at for earlier, later in pairwise(asked(host, LARGE.digest))]
    assert waits[:6] == sorted(waits[:6])
    assert (sum(waits), host.open) == (pytest.approx(downloads.OUTAGE_S, abs=5), 0)


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("start_s", [0, 0.03])
@pytest.mark.parametrize("changes", [{"status": 503}, {"cut_after": 0}, {"stall_after": 0}], ids=str)
def test_a_line_that_is_gone_for_twenty_seconds_is_waited_for(changes, start_s, ranges):
    def outage(exchange):
        if start_s <= exchange.at < start_s + 20:
            vars(exchange).update(changes)

    assert 20 < load(Host(WORLD.files, ranges=ranges, tamper=outage))["seconds"] < 35


def test_a_missing_file_is_asked_for_once():
    host = Host(WORLD.files, tamper=for_file(LARGE.digest, status=404))
    assert (refusal(host), len(asked(host, LARGE.digest))) == (Reason.HTTP, 1)


def test_a_stall_is_given_up_and_a_trickle_is_not():
    async def story():
        with pytest.raises(StreamError) as caught:
            await host.client(WORLD.digest).lease("yard", Priority.TRAVEL).ready()
        return caught.value.reason, round(now())

    host = Host(WORLD.files, tamper=for_file(LARGE.digest, stall_after=0))
    assert (*run(story()), host.open) == (Reason.TIMEOUT, 3 * STALL_S, 0)
    slow = load(Host(WORLD.files, bytes_per_s=2500))
    assert (slow["seconds"] > 3 * STALL_S, slow["queue"]["retries"]) == (True, 0)


def test_a_download_that_stalls_midway_is_resumed():
    host = Host(WORLD.files)
    host.tamper = lambda each: each.file == LARGE.digest and not each.range and vars(each).update(stall_after=8192)
    load(host)
    assert [each.sent for each in asked(host, LARGE.digest)] == [8192, LARGE.size - 8192]


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("file", [LARGE.digest, WORLD.packs["yard"]], ids=["unit", "pack"])
@pytest.mark.parametrize("change", [lambda data: data[:-9], lambda data: data + bytes(2**22)], ids=["short", "long"])
def test_a_file_of_the_wrong_length_is_refused_without_being_read_to_its_end(change, file, ranges):
    host = Host(WORLD.files | {file: change(WORLD.files[file])}, ranges=ranges)
    assert refusal(host) == Reason.INTEGRITY
    assert max(each.sent for each in asked(host, file)) <= len(WORLD.files[file]) + 4096


def test_an_endless_manifest_is_refused_at_its_limit():
    host = Host({WORLD.digest: bytes(2 * MAX_MANIFEST_BYTES)})
    assert (refusal(host), host.sent) == (Reason.SIZE, MAX_MANIFEST_BYTES + 4096)


def test_content_range_is_checked_where_it_can_be_read():
    pack = WORLD.packs["yard"]
    assert load(Host(WORLD.files, tamper=for_file(pack, content_range="")))["queue"]["ranges"]
    assert refusal(Host(WORLD.files, tamper=for_file(pack, content_range="bytes 1-5/*"))) == Reason.HTTP


def test_one_bad_copy_is_fetched_again():
    host = Host(WORLD.files)
    host.tamper = lambda each: asked(host, each.file) or vars(each).update(body=flipped(each.body))
    assert load(host)["rejected"] == len({exchange.file for exchange in host.log})


@pytest.mark.parametrize(
    "admission",
    [
        {"content": "http://cdn.example/units/"},
        {"content": "https://ada:secret@cdn.example/units/"},
        {"origins": ("https://other.example",)},
    ],
)
def test_a_url_outside_the_policy_is_never_asked_for(admission):
    host = Host(WORLD.files)
    assert (refusal(host, **admission), host.log) == (Reason.ORIGIN, [])


def test_an_allow_list_admits_what_it_names_and_the_page_but_no_redirect():
    origins = ("https://cdn.example",)
    assert load(Host(WORLD.files), origins=origins)["units"]
    assert load(Host(WORLD.files), origins=origins, content="https://play.example/units/")["units"]
    assert load(Host(WORLD.files, tamper=for_file(LARGE.digest, url="https://other.example/a")))["units"]
    for url, allowed in (("https://other.example/a", origins), ("http://other.example/a", ())):
        host = Host(WORLD.files, tamper=for_file(LARGE.digest, url=url))
        assert (refusal(host, origins=allowed), asked(host, LARGE.digest)[0].sent) == (Reason.ORIGIN, 0)


def test_a_shared_request_goes_on_until_its_last_consumer_leaves():
    async def story():
        content = host.client(WORLD.digest)
        first, second = (content.lease("yard", Priority.TRAVEL) for _ in range(2))
        await until(lambda: asked(host, LARGE.digest))
        first.release()
        await until(lambda: asked(host, LARGE.digest)[0].sent > 20_000)
        second.release()
        await asyncio.sleep(60)

    host = Host(WORLD.files)
    run(story())
    (exchange,) = asked(host, LARGE.digest)
    assert (exchange.aborted, exchange.sent < 30_000, host.open) == (True, True, 0)


def test_speculative_work_goes_one_request_at_a_time_and_what_is_cancelled_in_the_queue_is_never_sent():
    async def story():
        content = host.client(WORLD.digest)
        cave, peak = (content.lease(place, Priority.PRELOAD) for place in ("cave", "peak"))
        await until(lambda: asked(host, WORLD.packs["cave"]))
        assert content.report()["queue"]["waiting"] > len(WORLD.parts["peak"])
        peak.release()
        await cave.ready()
        await asyncio.sleep(60)

    host = Host(WORLD.files)
    run(story())
    assert host.most_open == 1
    assert not WORLD.sent_units(host) & {ref.digest for ref in WORLD.parts["peak"]}


def test_a_preload_stops_at_once_for_a_travel_and_then_goes_on_from_where_it_was():
    async def story():
        content = host.client(WORLD.digest)
        preload = content.lease("yard", Priority.PRELOAD)
        await until(lambda: any(each.sent > 20_000 for each in asked(host, LARGE.digest)))
        travel = content.lease("cave", Priority.TRAVEL)
        await asyncio.sleep(0.001)
        assert asked(host, LARGE.digest)[0].aborted
        await travel.ready()
        assert len(asked(host, LARGE.digest)) == 1
        await preload.ready()

    host = Host(WORLD.files, bytes_per_s=1e5)
    run(story())
    assert sum(each.sent for each in asked(host, LARGE.digest)) == LARGE.size


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("by_promotion", [True, False])
def test_a_preload_that_becomes_a_travel_speeds_up_and_loses_nothing(by_promotion, ranges):
    async def story():
        content = host.client(WORLD.digest)
        lease = content.lease("yard", Priority.PRELOAD)
        await until(lambda: asked(host, WORLD.packs["yard"]))
        if by_promotion:
            lease.promote(Priority.TRAVEL)
        else:
            lease = content.lease("yard", Priority.TRAVEL)
        await lease.ready()

    host = Host(WORLD.files, ranges=ranges)
    run(story())
    assert host.most_open > 1
    assert host.sent == load(Host(WORLD.files, Storage(), ranges=ranges))["fetched_bytes"]
    assert not any(exchange.aborted for exchange in host.log)


def test_a_window_leaves_room_for_a_travel_and_waits_behind_it():
    async def story():
        content = host.client(WORLD.digest)
        windows = [content.lease(place, Priority.WINDOW) for place in ("cave", "peak")]
        await until(lambda: content.report()["queue"]["waiting"] and host.open == downloads.WINDOW_REQUESTS_AT_ONCE)
        before = len(host.log)
        content.lease("yard", Priority.TRAVEL)
        await asyncio.sleep(0.005)
        assert [exchange.file for exchange in host.log[before:]] == [WORLD.manifest.places["yard"].digest]
        await asyncio.gather(*(window.ready() for window in windows))

    host = Host(WORLD.files)
    run(story())
