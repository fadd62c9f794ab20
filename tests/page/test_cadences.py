"""Input, ticks and drawing each keep their own time in the whole worker, and none leaves a backlog for another."""

import asyncio
import gc
import sys

import pytest
from pytest import approx

from wayfare.server.compiler import Layout, Object, Primitive, World, compile_description
from wayfare.shared.content.place import Spawn
from wayfare.shared.conversation import Controls
from wayfare.shared.movement.body import FULL_STICK, JUMP, Command
from wayfare.shared.settings import TICK_HZ, TICK_S

from .visit import Alarm, stories

FLOOR = Object(shape=Primitive.BOX, size=(400, 1, 400), position=(0, -1, 0))
RELEASE = compile_description(World(places={"yard": Layout(objects=(FLOOR,), spawns=(Spawn((0, 0, 0)),))}))
story = stories(RELEASE)


@story
async def test_late_timers_and_a_page_that_draws_nothing_cost_no_tick(visit, monkeypatch):
    monkeypatch.setattr(Alarm, "set", lambda alarm, seconds, on_time=Alarm.set: on_time(alarm, seconds + 1.4 * TICK_S))
    visit.drawing = False
    visit.hold(1)
    before, after = await visit.after(1), await visit.after(10)
    assert after["tick"]["count"] - before["tick"]["count"] == approx(10 * TICK_HZ, abs=2)
    assert after["player"]["position"][2] - before["player"]["position"][2] == approx(40, abs=0.3)
    assert (after["net"]["corrections"], after["net"]["absences"]) == (0, 0)


@pytest.mark.parametrize("lost", ["socket", "worker"])
@story
async def test_a_jump_pressed_while_play_is_interrupted_is_not_made_later_but_a_held_stick_counts(visit, lost):
    await visit.after(1)
    if lost == "socket":
        visit.simulation.rejoin()
    else:
        visit.kill_worker()
        visit.start_worker()
    visit.page.say(Controls(Command(forward=FULL_STICK, buttons=JUMP), 2.5))
    await asyncio.sleep(2)
    assert max(message.focus.position[1] for message in visit.screen.messages if message.focus) < 0.01
    assert (await visit.until(bool))["player"]["position"][2] > 4


@story
async def test_a_minute_of_running_in_circles_leaves_nothing_on_the_heap(visit):
    async def blocks_after(seconds):
        for second in range(seconds):
            visit.hold(1, yaw=90 * second)
            await asyncio.sleep(1)
        visit.screen.messages.clear()
        visit.notes.clear()
        gc.collect()
        return sys.getallocatedblocks()

    warm = await blocks_after(40)  # The journal and every graph have filled.
    assert await blocks_after(60) - warm < 60 * TICK_HZ / 2
