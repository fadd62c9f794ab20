"""Who owns what in the worker's memory, and that nothing wrong ever gets there."""

import asyncio
import zlib
from itertools import count
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from wayfare.shared.content.model import ClipRef, ModelRef
from wayfare.shared.content.place import Cell, CollisionMesh, Place
from wayfare.shared.content.texture import Mips, TexelFormat
from wayfare.shared.content.units import UnitRef, digest_of, seal
from wayfare.shared.records import pack
from wayfare.worker.content import Priority, Reason, StreamError, holding, residency, time_slice

from .content_host import Host, Storage, flipped, run
from .content_world import PLACES, World
from .test_content_store import LARGE, WORLD, asked, until

TRAVEL = Priority.TRAVEL
PACKED = {digest: zlib.decompress(data) for digest, data in WORLD.units.items() if digest != WORLD.digest}


async def reason_of(attempt):
    with pytest.raises(StreamError) as caught:
        await attempt
    return caught.value.reason


def held(content):
    report = content.report()
    return report["leases"], report["units"], report["reserved_bytes"], report["cooling_bytes"]


def test_leases_share_decoded_units_and_leave_nothing_behind():
    async def story():
        content = Host(WORLD.files).client(WORLD.digest)
        yard, cave = content.lease("yard", TRAVEL), content.lease("cave", Priority.WINDOW)
        here, also_here, there = await asyncio.gather(yard.ready(), yard.ready(), cave.ready())
        avatar = WORLD.manifest.avatar.unit.digest
        assert here is also_here
        assert here.models[avatar] is there.models[avatar]
        for lease in (yard, yard, cave):
            lease.release()
        assert held(content)[:3] == (0, 0, 0)
        assert await reason_of(yard.ready()) == Reason.ABORTED

        again = content.lease("yard", TRAVEL)
        assert (await again.ready()).layout is here.layout  # It was still cooling.
        again.release()
        await asyncio.sleep(residency.COOLING_S + 0.01)
        assert held(content) == (0, 0, 0, 0)

    run(story())


def test_what_cools_has_a_bound_of_its_own_and_the_oldest_goes_first(monkeypatch):
    async def story():
        content, layouts = Host(WORLD.files).client(WORLD.digest), {}
        for place in ("yard", "cave"):
            lease = content.lease(place, TRAVEL)
            layouts[place] = (await lease.ready()).layout
            monkeypatch.setattr(residency, "COOLING_BYTES", held(content)[2])
            lease.release()
            assert 0 < held(content)[3] <= residency.COOLING_BYTES
        assert (await content.lease("cave", TRAVEL).ready()).layout is layouts["cave"]
        assert (await content.lease("yard", TRAVEL).ready()).layout is not layouts["yard"]

    run(story())


def test_pressure_evicts_what_is_cooling_and_refuses_rather_than_touch_what_is_owned(monkeypatch):
    async def story():
        content = host.client(WORLD.digest)
        yard = content.lease("yard", TRAVEL)
        await yard.ready()
        alone = held(content)
        monkeypatch.setattr(residency, "BUDGET_BYTES", int(1.5 * alone[2]))
        assert await reason_of(content.lease("cave", TRAVEL).ready()) == Reason.SIZE
        assert held(content)[:3] == alone[:3]
        assert not asked(host, WORLD.packs["cave"])
        yard.release()
        await content.lease("cave", TRAVEL).ready()
        *_, reserved, cooling = held(content)
        assert reserved < reserved + cooling <= residency.BUDGET_BYTES

    host = Host(WORLD.files)
    run(story())


def test_a_small_file_that_expands_greatly_is_charged_for_that_and_expands_in_short_steps(monkeypatch):
    async def story():
        content = host.client(WORLD.digest)
        monkeypatch.setattr(residency, "BUDGET_BYTES", 2**23)
        assert (await reason_of(content.unit(ref, Mips, TRAVEL)), host.log) == (Reason.SIZE, [])
        monkeypatch.setattr(residency, "BUDGET_BYTES", 2**25)
        monkeypatch.setattr(asyncio, "sleep", note_turn)
        await content.unit(ref, Mips, TRAVEL)
        assert held(content) == (0, 0, 0, 0)

    async def note_turn(seconds, sleep=asyncio.sleep):
        pauses.append(seconds)
        await sleep(seconds)

    ref, data = seal(Mips(TexelFormat.RGBA8, 2048, 2048, [np.zeros((2048, 2048, 4), "u1")]))
    host, pauses = Host({ref.digest: data}), []
    monkeypatch.setattr(time_slice, "perf_counter", count(step=time_slice.WORK_S / 1.5).__next__)
    run(story())
    assert ref.size < 2**16
    assert pauses.count(0) >= 32


def test_a_preload_waits_at_its_cap_until_it_is_promoted(monkeypatch):
    async def story():
        content = host.client(WORLD.digest)
        lease = content.lease("yard", Priority.PRELOAD)
        await asyncio.sleep(60)
        assert (lease.state, asked(host, LARGE.digest)) == ("capped", [])
        await content.unit(*WORLD.finer["yard"][0], Priority.REFINE)  # It holds up nothing.
        lease.promote(TRAVEL)
        assert LARGE.digest in (await lease.ready()).models

    monkeypatch.setattr(holding, "PRELOAD_BYTES", LARGE.size)
    host = Host(WORLD.files)
    run(story())


def test_a_corrupt_destination_leaves_the_source_alone_and_a_retry_fetches_only_what_is_missing():
    async def story():
        content = host.client(WORLD.digest)
        await content.lease("cave", TRAVEL).ready()
        before = held(content)[:3]
        assert await reason_of(content.lease("yard", TRAVEL).ready()) == Reason.INTEGRITY
        assert held(content)[:3] == before
        host.files, sent = WORLD.files, host.sent
        await content.lease("yard", TRAVEL).ready()
        assert host.sent - sent == LARGE.size

    host = Host(WORLD.files | {LARGE.digest: flipped(WORLD.files[LARGE.digest])})
    run(story())


def test_closing_aborts_everything_and_nothing_starts_afterwards():
    async def story():
        content = host.client(WORLD.digest)
        content.hint("peak")
        waits = [content.lease("yard", TRAVEL).ready(), content.plan("cave")]
        waits = [asyncio.create_task(reason_of(each)) for each in waits]
        await until(lambda: asked(host, WORLD.manifest.places["cave"].digest))
        content.close()
        assert host.open == 0
        host.log.clear()
        waits.append(reason_of(content.lease("cave", TRAVEL).ready()))
        assert set(await asyncio.gather(*waits)) == {Reason.ABORTED}
        await asyncio.sleep(60)
        assert (held(content), host.log) == ((0, 0, 0, 0), [])

    host = Host(WORLD.files)
    run(story())


def test_a_unit_that_expands_past_its_declared_size_is_stopped():
    async def story():
        content = Host({digest_of(bomb): bomb}).client(WORLD.digest)
        return await reason_of(content.unit(UnitRef(digest_of(bomb), len(bomb), 1000), Mips, TRAVEL))

    bomb = zlib.compress(bytes(2**24))
    assert run(story()) == Reason.BUILD


@pytest.mark.parametrize(
    ("kind", "edit", "words"),
    [
        (ModelRef, lambda ref: replace(ref, clips=(ClipRef("idle", 2.0),)), "in its clips"),
        (ModelRef, lambda ref: replace(ref, textures=(replace(ref.textures[0], id="0" * 64),)), "in its textures"),
        (ModelRef, lambda ref: replace(ref, gpu_bytes=1), "in its size"),
        (Place, lambda place: replace(place, portals=(replace(place.portals[0], to="moon"),)), "leads to 'moon'"),
        (Place, lambda place: replace(place, prefetch=("moon",)), "leads to 'moon'"),
        (CollisionMesh, lambda _: WORLD.manifest.avatar, "CollisionMesh .* is not valid"),
        (Cell, lambda cell: replace(cell, packs=(replace(p := cell.packs[0], size=p.size - 1),)), "end of its pack"),
    ],
)
def test_the_right_hash_with_the_wrong_meaning_is_refused(kind, edit, words):
    async def story():
        content = Host(world.files).client(world.digest)
        with pytest.raises(StreamError, match=words) as caught:
            await content.lease("yard", TRAVEL).ready()
        assert (caught.value.reason, held(content)[:3]) == (Reason.BUILD, (0, 0, 0))

    world = World(lambda record: edit(record) if isinstance(record, kind) else record)
    run(story())


async def load_all(host):
    content = host.client(WORLD.digest)
    await content.lease("yard", TRAVEL).ready()
    for ref, kind in WORLD.finer["yard"]:
        await content.unit(ref, kind, Priority.REFINE)
    await asyncio.sleep(1)


@pytest.mark.parametrize("ranges", [True, False])
def test_a_flipped_byte_in_any_unit_on_the_host_or_on_the_device_is_never_expanded(ranges, monkeypatch):
    def inflate(ref, data, inflate=holding.inflate):
        assert data == WORLD.units[ref.digest]
        return inflate(ref, data)

    monkeypatch.setattr(holding, "inflate", inflate)
    run(load_all(honest := Host(WORLD.files)))
    run(load_all(warm := Host(WORLD.files, ranges=ranges)))
    units = sorted(WORLD.sent_units(honest))
    assert len({WORLD.kinds.get(digest) for digest in units}) == 8  # The manifest, and seven kinds of record.
    for seed, digest in enumerate(units):
        (file, start), at = WORLD.spot(digest), Random(seed).randrange(len(WORLD.units[digest]))
        damaged = {file: flipped(WORLD.files[file], start + at)}
        assert run(reason_of(load_all(Host(WORLD.files | damaged, ranges=ranges)))) == Reason.INTEGRITY
        storage = Storage()
        storage.uses, storage.bytes = dict(warm.storage.uses), dict(warm.storage.bytes)
        holder = digest if digest in storage.bytes else file
        storage.bytes[holder] = flipped(storage.bytes[holder], at if holder == digest else start + at)
        run(load_all(host := Host(WORLD.files, storage)))
        assert digest in WORLD.sent_units(host)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.integers(0, 2**32), st.booleans())
def test_any_mix_of_leases_cancels_and_faults_gives_only_right_records_and_ends_with_nothing_held(seed, ranges):
    random = Random(seed)

    def tamper(exchange):
        sound = exchange.body or b"?"
        at = random.randrange(len(sound))
        faults = [
            {"cut_after": at},
            {"cut_after": len(sound)},
            {"stall_after": at},
            {"status": 503},
            {"status": 404},
            {"content_range": ""},
        ]
        faults += [{"body": body} for body in (flipped(sound, at), sound[:at], sound * 2)]
        vars(exchange).update(random.choice(faults) if random.random() < 0.25 else {})

    async def check(lease):
        place = await lease.ready()
        assert place.models.keys() >= {WORLD.large[lease.name].digest}
        for digest, record in (place.models | place.meshes | place.textures).items():
            assert pack(record) == PACKED[digest]

    async def refine(content, ref, kind):
        assert pack(await content.unit(ref, kind, Priority.REFINE)) == PACKED[ref.digest]

    def act(content, leases, tasks):
        place, priority = random.choice(PLACES), random.choice(list(Priority))
        match random.randrange(10):
            case 0 | 1 | 2:
                leases.append(content.lease(place, priority))
                tasks.append(asyncio.create_task(check(leases[-1])))
            case 3 | 4 if leases:
                leases.pop(random.randrange(len(leases))).release()
            case 5 if leases:
                random.choice(leases).promote(priority)
            case 6:
                work = refine(content, *random.choice(WORLD.finer[place])) if priority else content.plan(place)
                tasks.append(asyncio.create_task(work))
            case 7 if tasks:
                random.choice(tasks).cancel()
            case 8:
                content.hint(place, random.choice([None, 5])) if priority else content.forget_hints()
            case 9:
                host.storage.state = random.choice(["ok", "ok", "denied", "hung"])
                for digest in sorted(host.storage.bytes)[:: random.randrange(2, 9)]:
                    host.storage.bytes[digest] = flipped(host.storage.bytes[digest])

    async def story():
        content, leases, tasks = host.client(WORLD.digest), [], []
        for _ in range(30):
            act(content, leases, tasks)
            await asyncio.sleep(random.choice([0, 0.001, 0.02, 0.05, 0.3, 6]))
        for outcome in await asyncio.gather(*tasks, return_exceptions=True):
            if isinstance(outcome, Exception) and not isinstance(outcome, StreamError):
                raise outcome
        host.tamper = None
        content.forget_hints()
        for lease in leases:
            lease.release()
        await check(lease := content.lease(random.choice(PLACES), TRAVEL))
        lease.release()
        await asyncio.sleep(60)
        assert (held(content), content.report()["queue"]["waiting"], host.open) == ((0, 0, 0, 0), 0, 0)
        assert content.report()["fetched_bytes"] == host.sent
        assert host.most_open <= 6

    host = Host(WORLD.files, ranges=ranges, tamper=tamper, bytes_per_s=1e6)
    run(story())
