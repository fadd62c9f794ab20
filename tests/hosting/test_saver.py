"""A real lobby's saver on a real database, through an outage, a commit that hangs and a lost lease."""

import asyncio
import threading
from contextlib import asynccontextmanager
from functools import partial

import pytest

from wayfare.server.rooms import saver as saving
from wayfare.shared.rules.seats import Belongings
from wayfare.shared.wire.messages import Reason
from wayfare.shared.wire.social import Saving
from wayfare.testing.headless import HeadlessGame

from ..product import write_world
from .databases import Site, ask

PATIENCE_S = 30


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(saving, "SAVE_S", 0.02)
    monkeypatch.setattr(saving, "NOTICE_S", 0.5)


class Scene:
    def __init__(self, game, site):
        game.stepper.save = lambda: None
        self.game, self.site, self.lease, self.ada = game, site, site.node("a"), game.join()
        self.told, self.fencings, self.gate = [], [], threading.Event()
        self.ada.seat.client.session.listeners.append(lambda e: type(e) is Saving and self.told.append(e.state))
        self.lease.join(ask(self.ada.seat.connection.key))
        self.saver = saving.Saver(partial(self.fencings.append, True))
        self.saver.add(game.stepper.lobby, self._commit, lambda rooms: None)
        self.saver.wake()
        self.gate.set()

    @property
    def stored(self):
        ((belongings,),) = self.site.sql("SELECT belongings FROM players")
        return Belongings.of(belongings).inventory

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE_S):
            while not condition():
                self.game.tick()
                await asyncio.sleep(0.005)

    async def hears(self, state):
        self.game.tick(2)
        await self.until(lambda: self.told[-1:] == [state])

    def _commit(self, changes):
        self.gate.wait(PATIENCE_S)
        return self.lease.commit("meadow", changes)


@asynccontextmanager
async def playing(folder, url=None):
    site = Site(folder / "data", url)
    with HeadlessGame(write_world(folder / "yard")) as game:
        scene = Scene(game, site)
        try:
            await scene.hears("saved")
            yield scene
        finally:
            scene.saver.close()
            site.close()


def test_in_an_outage_play_goes_on_for_a_while_and_nothing_is_lost(tmp_path, postgres, postgres_url, monkeypatch):
    async def story():
        async with playing(tmp_path, postgres_url) as scene:
            ada, lobby = scene.ada, scene.game.stepper.lobby
            postgres.stop()
            ada.player.inventory.add("gem")
            await scene.hears("failing")
            ada.player.inventory.add("gem")
            await scene.until(lambda: ada.inventory == {"gem": 2})
            assert (scene.told[-1], scene.saver.is_failing) == ("failing", True)
            monkeypatch.setattr(saving, "OUTAGE_S", 0.5)
            await scene.until(lambda: ada.seat.closed)
            assert (ada.seat.closed, scene.saver.is_settled(lobby)) == (Reason.NOT_SAVING, False)
            postgres.start()
            await scene.until(lambda: scene.saver.is_settled(lobby))
            assert (scene.stored, scene.saver.is_failing) == ({"gem": 2}, False)

    asyncio.run(story())


def test_a_commit_that_hangs_holds_up_no_tick_and_is_never_called_saved(tmp_path):
    async def story():
        async with playing(tmp_path) as scene:
            scene.gate.clear()
            scene.told.clear()
            scene.ada.player.inventory.add("gem")
            await scene.hears("failing")
            scene.ada.player.inventory.add("cup")
            assert (scene.told, scene.stored) == (["saving", "failing"], {})
            scene.gate.set()
            await scene.hears("saved")
            assert scene.stored == {"gem": 1, "cup": 1}

    asyncio.run(story())


def test_a_node_that_has_lost_its_lease_writes_nothing_and_calls_nothing_saved(tmp_path):
    async def story():
        async with playing(tmp_path) as scene:
            scene.site.node("a")
            scene.ada.player.inventory.add("gem")
            await scene.until(lambda: scene.fencings)
            scene.game.tick(3)
            assert (scene.told[-1] != "saved", scene.stored) == (True, {})

    asyncio.run(story())
