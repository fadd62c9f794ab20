"""A solo game in a big place: its room is sent cells as it needs them, and never opens again for one."""

import asyncio

from wayfare.shared.content.place import Place
from wayfare.shared.content.units import unseal
from wayfare.worker.solo.offline import Offline, keep_for_offline

from ..compiler.big_worlds import big_release
from .content_host import Host, Storage, run
from .test_solo import BUDGET, Solo


def test_a_solo_room_gets_the_cells_along_the_way_and_no_others():
    release = big_release(2000, 2000)
    ref = release.manifest.places["main"]
    regions = unseal(ref, release.units[ref.digest], Place).streaming.regions

    async def story():
        solo = Solo(release)
        await solo.until(bool)
        lobby = solo.room._lobby
        (store,) = lobby.world.places["main"].stores
        at_spawn = set(store.ready)
        solo.hold(1, yaw=45)
        await asyncio.sleep(12)
        report = await solo.after(1)
        assert report["player"]["position"][0] > 30
        assert (report["net"]["corrections"], report["net"]["reconnections"], solo.troubles) == (0, 0, [])
        assert solo.room._lobby is lobby
        assert at_spawn < set(store.ready)
        assert len({parcel.region for parcel, _ in store.ready}) <= 4 < len(regions)

    run(story())


def test_a_big_world_that_was_kept_streams_with_no_host():
    release, storage = big_release(2000, 2000), Storage()

    async def story():
        assert await keep_for_offline(Host(release.files, storage).client(release.digest), BUDGET) is Offline.READY
        solo = Solo(release, storage=storage)
        solo.host.files = {}
        await solo.until(bool)
        solo.hold(1, yaw=45)
        await solo.until(lambda report: report["player"]["position"][0] > 15)
        assert not solo.host.log

    run(story())
