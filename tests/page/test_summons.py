"""Travels that the rules decide: a teleport to another place, and a portal that is locked."""

import asyncio

import pytest
from pytest import approx

from wayfare.server.compiler import Doorway, Layout, Object, Primitive, World, compile_description
from wayfare.shared.content.place import Spawn
from wayfare.shared.conversation import Arrived, Crossing, Reconnecting, Seated
from wayfare.shared.wire.social import Say
from wayfare.worker.scene.staged_place import LOCKED_COLOR

from .visit import has_window, is_in, stories

RULES = """
from wayfare import Rules

rules = Rules()

@rules.on_command("go")
def go(player, place):
    player.teleport((3, 0, 4), yaw=90, place=place)

@rules.on_command("soon")
def soon(player, seconds):
    (rules.room if seconds else player).prefetch("jail", within=float(seconds) if seconds else None)

@rules.on_command("key")
def key(player, _):
    player.inventory.add("key")

@rules.on_command("power")
def power(player, word):
    rules.room.state["power"] = word == "on"
"""


def place(shape, *portals):
    floor = Object(shape=Primitive.BOX, size=(400, 1, 400), position=(0, -1, 0))
    statue = Object(shape=Primitive(shape), position=(-20, 0, -20))
    return Layout(objects=(floor, statue), spawns=(Spawn((0, 0, 0)),), portals=portals)


GATE = Doorway(to="cave", position=(0, 0, 3), has=("key",), otherwise="It needs a key.")
LIFT = Doorway(to="cave", position=(60, 0, 0), when=("power",))
PLACES = {"hub": place("sphere", GATE, LIFT), "cave": place("stairs"), "jail": place("cylinder")}
RELEASE = compile_description(World(places=PLACES), sources={"rules.py": RULES})
story = stories(RELEASE, has_window)


@story
async def test_a_summoned_player_plays_on_until_the_place_is_ready_and_never_rejoins(visit):
    visit.spoil("jail")
    visit.hold(1, yaw=180)
    visit.page.say(Say("/go jail"))
    report = await visit.after(5)
    assert (is_in("hub")(report), report["player"]["position"][2] < -19) == (True, True)
    assert any(note.failure == "integrity" for note in visit.heard(Crossing))
    visit.hold(0)
    visit.host.files |= RELEASE.files
    await visit.until(is_in("jail"), seconds=3)
    report = await visit.after(1)
    assert (report["player"]["position"], visit.yaw) == (approx((3, 0, 4), abs=0.01), approx(90))
    assert (len(visit.heard(Seated)), len(visit.heard(Arrived)), visit.heard(Reconnecting)) == (1, 1, [])
    assert (report["net"]["corrections"], report["content"]["leased"]) == (0, ["jail: ready"])


@pytest.mark.parametrize("seconds", ["", "60"])
@story
async def test_a_place_that_the_rules_foretell_is_downloaded_in_time_and_the_teleport_asks_for_nothing(visit, seconds):
    visit.page.say(Say(f"/soon {seconds}"))
    assert (await visit.after(30))["content"]["prefetch"] == {"jail": "waiting" if seconds else "cached"}
    await visit.after(30)
    requests = len(visit.host.log)
    visit.page.say(Say("/go jail"))
    await visit.until(is_in("jail"))
    assert len(visit.host.log) == requests


@pytest.mark.parametrize("then", ["cave", "hub"])
@story
async def test_a_later_teleport_replaces_a_summons_that_is_still_loading(visit, then):
    visit.spoil("jail")
    visit.page.say(Say("/go jail"))
    await asyncio.sleep(1)
    visit.page.say(Say(f"/go {then}"))
    visit.host.files |= RELEASE.files
    report = await visit.after(6)
    assert (is_in(then)(report), visit.heard(Reconnecting)) == (True, [])
    assert not any(lease.startswith("jail") for lease in report["content"]["leased"])


@story
async def test_a_locked_portal_says_why_asks_seldom_and_opens_as_soon_as_the_key_is_held(visit):
    room, asked = visit.lobby.rooms[1], []
    travel, room.travel = room.travel, lambda *request: (asked.append(request), travel(*request))
    visit.hold(1)
    await visit.after(4.5)
    assert (visit.heard(Crossing)[-1].locked, len(asked)) == ("It needs a key.", 1)
    visit.hold(-1)
    await visit.after(0.5)
    assert visit.heard(Crossing)[-1] == Crossing()
    visit.hold(1)
    await visit.after(1.5)
    assert (visit.heard(Crossing)[-1].locked, len(asked)) == ("It needs a key.", 2)
    visit.page.say(Say("/key"))
    await visit.until(is_in("cave"), seconds=1)


@story
async def test_a_portal_is_dark_and_shows_nothing_for_as_long_as_it_is_locked(visit):
    async def looks_after(line):
        visit.page.say(Say(line))
        await visit.after(3)
        outlook = [message.outlook for message in visit.screen.messages if message.outlook][-1]
        return [each.color == LOCKED_COLOR for each in outlook.doorways], outlook.window and outlook.window.doorway

    assert await looks_after("hello") == ([True, True], None)
    assert await looks_after("/power on") == ([True, False], 1)
    await visit.command("net.rejoin")
    await visit.after(3)
    assert await looks_after("hello again") == ([True, False], 1)
    assert await looks_after("/key") == ([False, False], 0)
    assert await looks_after("/power off") == ([False, True], 0)
