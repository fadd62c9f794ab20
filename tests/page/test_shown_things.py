"""What the renderer is told of things, characters and kinds, by the whole worker in a real room."""

import asyncio
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

from wayfare.server.compiler import compile_world
from wayfare.shared.conversation import Offer
from wayfare.shared.settings import TICK_S
from wayfare.shared.wire.messages import CREDENTIAL_BYTES, PROTOCOL, Enter, Hello, encode
from wayfare.worker.scene.looks import LINGER_S
from wayfare.worker.scene.placeholder import placeholder_of
from wayfare.worker.scene.things import FIRST_ID, IDS_PER_STAGE
from wayfare.worker.solo.host import Outlet

from ..compiler.gltf_files import hill_file, puppet
from .content_host import run
from .visit import Visit, is_in, plays

WORLD = """
[kinds.hill]
model = "hill.glb"

[places.yard]
spawns = [{{ position = [0, 0, 0] }}]
portals = [{{ to = "cave", position = [8, 0, 8] }}]
objects = [
    {{ shape = "box", size = [{width}, 1, 80], position = [0, -1, 0] }},
    {{ shape = "sphere", position = [-5, 1, 0], name = "coin", spin = 90, bob = 0.5 }},
    {{ shape = "sphere", position = [-6, 1, 0], name = "gem", spin = 90, bob = 0.5 }},
    {{ shape = "box", size = [4, 3, 0.2], position = [0, 0, 1.2], name = "gate", prompt = "Open", label = "Keep out" }},
    {{ model = "puppet.glb", position = [0, 0, -9], name = "puppet", clips = ["Bow"], collider = "none" }},
    {{ character = true, position = [-9, 0, 9], name = "smith", scale = 2, label = "Smith", color = "#ff0000" }},
]

[places.cave]
spawns = [{{ position = [0, 0, 0] }}]
objects = [
    {{ shape = "box", size = [80, 1, 80], position = [0, -1, 0] }},
    {{ shape = "cone", position = [3, 0, 3], name = "spike" }},
    {{ character = true, shape = "cylinder", position = [-3, 0, 3], name = "troll" }},
]
"""
RULES = """
from wayfare import Rules
rules = Rules()

@rules.on_tick
def drift():
    if rules.room.state.get("drifting"):
        rules.room.entity("puppet").position += (0.1, 0, 0)

@rules.on_load_failed
def note(player, kind):
    rules.room.state["failed"] = [*rules.room.state.get("failed", []), kind]
"""


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("yard")
    (folder / "puppet.glb").write_bytes(puppet("Bow").glb())
    (folder / "hill.glb").write_bytes(hill_file(60).glb())

    def release(width=80, rules=RULES, top=""):
        (folder / "rules.py").write_text(rules)
        (folder / "world.toml").write_text(top + WORLD.format(width=width))
        return compile_world(folder)

    return release


@pytest.fixture(scope="module")
def release(build):
    return build()


class Watcher(Visit):
    @classmethod
    async def begin(cls, release):
        visit = cls(release)
        await visit.until(lambda report: report["content"]["settled"] and report["travel"]["window"])
        await visit.after(1)
        return visit

    @property
    def room(self):
        """As rules have it."""
        return self.lobby.hosted_rooms[1].game.view

    @property
    def labels(self):
        return {each.text for each in [m.labels for m in self.screen.messages if m.labels is not None][-1].values()}

    def row(self, entity):
        scene = self.simulation.scene
        staged = next(staged for staged in scene.staged_places if staged.place.name == entity.place)
        number = self.release.script.things[entity.place]
        number = next((each.thing.id for each in number if each.name == entity.name), None) or max(
            staged.things.records
        )
        members = self.simulation.connection.client.session.members.values()
        slots = [each.slot for each in members if (each.place, each.thing) == (entity.place, number)]
        return scene.store.row_of(slots[0] if slots else FIRST_ID + staged.stage * IDS_PER_STAGE + number)

    def look(self, entity):
        """Model, tint, clip, its start and stage."""
        return self.screen.looks.get(self.row(entity))

    def pose(self, entity):
        return self.screen.poses[self.row(entity)]

    async def trace(self, ticks, look):
        return np.array([await asyncio.sleep(TICK_S) or look() for _ in range(ticks)])

    def cuts(self, entity, since):
        return sum(self.row(entity) in m.cuts for m in self.screen.messages[since:] if m.cuts is not None)


def test_things_spin_bob_change_and_go(release):
    async def story():
        visit = await Watcher.begin(release)
        coin, gem, gate = map(visit.room.entity, ("coin", "gem", "gate"))
        since = len(visit.screen.messages)
        await visit.after(0.5)
        (spin, _, bob, phase), (*_, other_phase) = (visit.screen.sways[visit.row(each)] for each in (coin, gem))
        assert (spin, bob) == (0.25, 0.5) and abs(phase - other_phase) > 0.1
        assert not any(visit.row(coin) in each.poses.rows for each in visit.screen.messages[since:] if each.poses)
        assert (visit.heard(Offer)[-1].prompt, visit.labels) == ("Open", {"Keep out", "Smith"})
        assert np.isclose(visit.screen.obstacles[:, 2], 1.1).any()

        gate.hidden, coin.color, gem.spin, gem.bob = True, "#ff8000", 0, 0
        visit.room.burst((0, 1, 0))
        report = await visit.after(0.5)
        assert (visit.look(gate), visit.heard(Offer)[-1].prompt, visit.labels) == (None, "", {"Smith"})
        assert not np.isclose(visit.screen.obstacles[:, 2], 1.1).any()
        assert visit.look(coin)[1] == [255, 128, 0, 255]
        assert visit.pose(gem) == approx(np.array([[1, 0, 0, -6], [0, 1, 0, 1], [0, 0, 1, 0]]))
        assert visit.screen.sways[visit.row(gem)][:3] == [0, 0, 0]
        assert sum(len(message.bursts or ()) for message in visit.screen.messages) == 1
        assert [thing["prompt"] for thing in report["things"] if thing["hidden"]] == ["Open"]

    run(story())


def test_a_thing_glides_or_is_moved_evenly_and_a_far_jump_is_cut(release):
    async def story():
        visit = await Watcher.begin(release)
        puppet, since = visit.room.entity("puppet"), len(visit.screen.messages)
        puppet.move_to((0, 0, -19), 1)
        depths = await visit.trace(45, lambda: visit.pose(puppet)[2, 3])
        assert all(a >= b for a, b in pairwise(depths)) and len(set(depths)) > 20 and depths[-1] == approx(-19)

        visit.room.state["drifting"] = True
        await visit.after(0.5)
        assert np.diff(await visit.trace(60, lambda: visit.pose(puppet)[0, 3])) == approx(0.1, abs=1e-4)
        assert visit.cuts(puppet, since) == 0
        puppet.position = (-30, 0, 0)
        await visit.after(0.5)
        assert visit.cuts(puppet, since) == 1

    run(story())


def test_a_clip_plays_once_or_is_held_or_loops_on_the_rooms_time(release):
    async def story():
        visit = await Watcher.begin(release)
        puppet, store = visit.room.entity("puppet"), visit.simulation.scene.store
        for repeat, holds, after in (("once", 1, -1), ("hold", 1, 0), ("loop", 0, 0)):
            puppet.play("Bow", repeat)
            await visit.after(0.5)
            _, _, clip, start, _ = visit.look(puppet)
            assert (clip, store.clip_holds[visit.row(puppet)]) == (0, holds)
            assert (visit.screen.messages[-1].time - start) % 1 == approx(0.4, abs=0.1)
            await visit.after(1)
            assert visit.look(puppet)[2] == after

    run(story())


def test_a_player_is_tinted_and_plays_a_clip_and_then_takes_their_stance_again(release):
    async def story():
        visit = await Watcher.begin(release)
        (player,), manifest = visit.room.players, release.manifest
        player.color = "#00ff00"
        player.play("jump")
        await visit.after(0.2)
        assert visit.screen.looks[visit.screen.focus.row][1:3] == ([0, 255, 0, 255], manifest.stances.jump)
        await visit.after(manifest.avatar.clips[manifest.stances.jump].duration + 0.2)
        assert visit.screen.looks[visit.screen.focus.row][2] == manifest.stances.idle

    run(story())


def test_others_have_name_tags_until_the_world_switches_them_off(release, build):
    async def story():
        visit = await Watcher.begin(release)
        bo = visit.lobby.connect(Outlet(lambda data: None, lambda reason: None))
        for request in (Hello(PROTOCOL, release.digest, b"b" * CREDENTIAL_BYTES, "Bo"), Enter()):
            visit.lobby.receive(bo, encode(request))
        await visit.after(0.5)
        assert "Bo" in visit.labels
        visit.propose(untagged)
        await visit.until(plays(untagged))
        await visit.after(0.5)
        assert ("Bo" in visit.labels, len(visit.room.players)) == (False, 2)

    untagged = build(top="ui.name_tags = false\n")
    run(story())


def test_characters_and_things_are_shown_on_both_sides_of_a_window(release, build):
    async def story():
        visit = await Watcher.begin(release)
        smith, spike, troll = map(visit.room.entity, ("smith", "spike", "troll"))
        here = visit.simulation.scene.here.stage
        assert [visit.look(each)[4] for each in (smith, spike, troll)] == [here, 1 - here, 1 - here]
        _, tint, idle, *_ = visit.look(smith)
        smith.walk_to((-9, 0, -9))
        spike.hidden = True
        report = await visit.after(2)
        assert tint == [255, 0, 0, 255] and visit.look(smith)[2] != idle and visit.look(spike) is None
        assert visit.pose(smith)[:, 3] == approx(np.array(smith.position), abs=1)
        assert (report["peers"], len(report["characters"]), report["net"]["players"]) == ([], 1, 1)

        visit.propose(build(rules=RULES + "unused = 1"))
        await visit.after(1)
        spike, troll = map(visit.room.entity, ("spike", "troll"))
        troll.hidden = True
        await visit.after(1)
        assert visit.look(troll) is None
        troll.hidden = False

        visit.room.players[0].teleport(place="cave")
        await visit.until(is_in("cave"))
        await visit.after(1)
        assert (visit.look(spike), visit.look(troll)[4]) == (None, 1 - here)

    run(story())


def test_a_kind_is_a_placeholder_until_it_loads_and_is_let_go_after_use(release, build):
    def refuse(exchange):
        exchange.status = 404

    async def story():
        visit = await Watcher.begin(release)
        before, visit.host.tamper = await visit.command("report"), refuse
        models, hill = set(visit.screen.models), visit.room.spawn("hill", (0, 0, -4))
        report = await visit.after(0.2)
        assert [thing["look"] for thing in report["things"] if thing["placeholder"]] == ["hill"]
        assert visit.screen.models[visit.look(hill)[0]].names == [""]
        await visit.after(10)
        assert visit.room.state["failed"] == ["hill"]

        visit.host.tamper = None
        await visit.until(lambda report: report["content"]["kinds"] == {"hill": "ready"})
        visit.room.players[0].teleport((0, 3, -4))
        report = await visit.after(3)
        assert set(visit.screen.models) == {*models, visit.look(hill)[0]}
        assert any(visit.look(hill)[0] in (message.details or ()) for message in visit.screen.messages)
        assert report["player"]["position"][1] > 0.01 and report["net"]["corrections"] == 0

        since = len(visit.screen.messages)
        visit.propose(revised)
        await visit.until(plays(revised))
        assert (await visit.after(1))["net"]["corrections"] == 0
        looks = [message.looks for message in visit.screen.messages[since:] if message.looks]
        assert {model for each in looks for model in each.models.tolist()} <= {-1, *visit.screen.models}

        hill = visit.room.entity("hill")
        number = visit.look(hill)[0]
        hill.remove()
        report = await visit.after(LINGER_S + 1)
        assert number not in visit.screen.models
        assert (report["content"]["kinds"], report["content"]["units"]) == ({}, before["content"]["units"])

    revised = build(width=90)
    run(story())


def test_a_placeholder_fills_its_bounds_and_faces_outwards():
    (geometry,) = placeholder_of(((-1, 0, -0.5), (1, 3, 0.5))).geometries
    points = geometry.mesh.positions.decode()
    a, b, c = points[geometry.mesh.indices.T]
    assert np.array([points.min(axis=0), points.max(axis=0)]) == approx(
        np.array([[-1, 0, -0.5], [1, 3, 0.5]]), abs=1e-3
    )
    assert (np.cross(b - a, c - a) * (a - (0, 1.5, 0))).sum(axis=1).min() >= 0
