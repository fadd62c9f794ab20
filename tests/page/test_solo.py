"""A solo room and the whole simulation worker, joined as in a browser, on a manual clock."""

import asyncio
from functools import partial

import msgspec
import pytest

from wayfare.server.compiler import compile_world
from wayfare.shared.content.texture import Encoding
from wayfare.shared.conversation import RenderBudget
from wayfare.shared.room.hosting import Hosting
from wayfare.shared.room.saves import ChangeSet
from wayfare.shared.rules.seats import Belongings
from wayfare.shared.wire.social import Holdings, Saving
from wayfare.worker.solo import offline
from wayfare.worker.solo.host import PLAYER, Game, SoloHost
from wayfare.worker.solo.offline import Offline, keep_for_offline
from wayfare.worker.solo.platform import SoloPlatform

from ..presentation.stand_ins import Pipe
from ..product import write_world
from .content_host import Host, Storage, run
from .visit import Visit, is_in, later

PLACES = 12
BUDGET = RenderBudget(Encoding.BC, 4096, 2**30, 2**30, 1e-3)
RULES = """
from wayfare import Rules

rules = Rules()

@rules.every(1)
def count():
    for player in rules.room.players:
        player.inventory.add("second")

@rules.on_touch("trapdoor")
def drop(player, trapdoor):
    player.teleport(place="p11")
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """Places in a row, each with a floor of its own. In the first, the portal is ahead and a trapdoor behind."""
    places = (
        f"[[places.p{n}.spawns]]\nposition = [0, 0, 0]\n"
        f'[[places.p{n}.objects]]\nshape = "box"\nsize = [{90 + n}, 1, 90]\nposition = [0, -1, 0]\n'
        f'[[places.p{n}.portals]]\nto = "p{(n + 1) % PLACES}"\nposition = [{20 * bool(n)}, 0, 4]\nyaw = 180\n'
        for n in range(PLACES)
    )
    more = '[[places.p0.objects]]\nname = "trapdoor"\ntrigger = true\nsize = [2, 2, 1]\nposition = [0, 0, -1.5]\n'
    more += '[items.second]\n[kinds.crate]\nshape = "stairs"\n'
    folder = write_world(tmp_path_factory.mktemp("row"), 'start = "p0"\n' + "".join(places) + more)
    (folder / "rules.py").write_text(RULES)
    return compile_world(folder)


class Port(Pipe):
    """What is sent arrives in a later turn, and only if the two ends are still joined."""

    def __init__(self):
        super().__init__(self)
        self.outgoing = []

    def join(self, other):
        self.other, other.other = other, self
        self.outgoing, other.outgoing = [], []

    def send(self, *parts):
        self.outgoing.append(b"".join(parts))
        later(0.0002, lambda: self.outgoing and Pipe.send(self, self.outgoing.pop(0)))


class Solo(Visit):
    def __init__(self, release, **host):
        self.stored, self.troubles, self.room_port = msgspec.msgpack.encode(ChangeSet()), [], None
        self.is_full = False
        super().__init__(release, **host)
        self.start_room()

    def start_worker(self):
        super().start_worker()
        self.port = Port()
        self.platform = SoloPlatform(
            self, self.simulation.content, self.port, lambda *failure: self.troubles.append(failure)
        )
        self.simulation.platform = self.platform
        if self.room_port:
            self.port.join(self.room_port)
            self.room.lose_client()

    def start_room(self):
        def save(saved):
            self.stored = self.stored if self.is_full else msgspec.msgpack.encode(saved)
            later(0.01, partial(self.room.hear_stored, not self.is_full))

        self.room_port = Port()
        self.port.join(self.room_port)
        hosting = Hosting(report=self.troubles.append)
        game = Game(self.release.digest, self.release.script, hosting, save)
        self.room = SoloHost(self, self.room_port, game, self.saved)

    @property
    def saved(self):
        return msgspec.msgpack.decode(self.stored, type=ChangeSet)

    @property
    def seconds(self):
        """As the rules have counted them."""
        counts = [note.counts.get("second", 0) for note in self.heard(Holdings)]
        return counts[-1] if counts else 0

    def has_asked_for(self, place):
        return any(exchange.file == self.release.manifest.places[place].digest for exchange in self.host.log)


def story(tell):
    def test(release):
        async def begin():
            solo = Solo(release)
            await solo.until(bool)
            await tell(solo)
            assert not solo.troubles

        run(begin())

    return test


@story
async def test_play_begins_with_one_place_and_a_portal_is_crossed_with_no_correction(solo):
    assert not solo.has_asked_for("p5")
    solo.hold(1)
    report = await solo.until(is_in("p1"))
    assert (report["net"]["corrections"], report["net"]["reconnections"]) == (0, 0)
    await solo.after(10)
    assert solo.has_asked_for("p5")
    assert len({(exchange.file, exchange.range) for exchange in solo.host.log}) == len(solo.host.log)


@story
async def test_rules_can_reach_a_place_that_has_not_come(solo):
    assert not solo.has_asked_for("p11")
    solo.hold(1, yaw=180)
    await solo.until(is_in("p11"))


@story
async def test_a_hidden_game_stands_still_and_goes_on_where_it_was(solo):
    solo.hold(1, yaw=90)
    before, seconds = await solo.after(2.5), solo.seconds
    solo.room.set_hidden(True)
    await asyncio.sleep(90)
    assert solo.seconds == seconds > 0
    solo.room.set_hidden(False)
    after = await solo.after(1)
    assert solo.seconds == seconds + 1
    assert 2 < after["player"]["position"][0] - before["player"]["position"][0] < 8
    assert (after["net"]["corrections"], after["net"]["reconnections"]) == (0, 0)


@story
async def test_the_player_is_told_while_storage_is_full_and_nothing_is_lost_once_it_is_not(solo):
    await solo.after(2.5)
    assert solo.heard(Saving)[-1] == Saving("saved")
    solo.is_full = True
    await solo.after(1)
    told = len(solo.heard(Saving))
    await solo.after(2)
    assert solo.heard(Saving)[told - 1 :] == [Saving("failing")]
    solo.is_full = False
    await solo.after(1)
    assert solo.heard(Saving)[-1] == Saving("saved")
    assert Belongings.of(solo.saved.players[PLAYER].belongings).inventory["second"] == solo.seconds


@story
async def test_either_worker_can_be_replaced_and_nothing_is_lost(solo):
    solo.hold(1)
    await solo.until(is_in("p1"))
    solo.hold(0)
    stood, seconds = (await solo.after(5))["player"]["position"], solo.seconds
    solo.kill_worker()
    solo.start_worker()
    assert (await solo.after(2))["player"]["position"] == pytest.approx(stood, abs=0.01)

    solo.room.set_hidden(True)  # No more is heard of it.
    solo.start_room()
    solo.platform.lose_room()
    assert (await solo.after(3))["player"]["position"] == pytest.approx(stood, abs=0.01)
    assert solo.seconds > seconds + 2


def test_a_world_that_was_kept_needs_no_host(release):
    async def tell():
        storage = Storage()
        assert await keep_for_offline(Host(release.files, storage).client(release.digest), BUDGET) is Offline.READY
        assert release.manifest.kinds["crate"].unit.digest in storage.bytes
        solo = Solo(release, storage=storage)
        solo.host.files = {}
        await solo.until(bool)
        solo.hold(1, yaw=180)
        await solo.until(is_in("p11"))
        assert not solo.host.log

    run(tell())


def test_a_world_that_cannot_be_kept_is_not_called_ready(release, monkeypatch):
    async def keep(storage):
        return await keep_for_offline(Host(release.files, storage).client(release.digest), BUDGET)

    assert run(keep(Storage(quota=2000))) is Offline.NO_STORAGE
    monkeypatch.setattr(offline, "OFFLINE_BYTES", 2000)
    assert run(keep(Storage())) is Offline.TOO_LARGE
