"""The `walk` command, which creators' browser tests rest on, against a real room on a manual clock."""

from math import dist

from wayfare.server.compiler import Layout, Object, Primitive, World, compile_description
from wayfare.shared.content.place import Spawn

from .content_host import run
from .visit import Visit


def box(size, position):
    return Object(shape=Primitive.BOX, size=size, position=position)


# An island with a wall on it, and a second island beyond a gap of 3.8 m.
ISLANDS = [box((20, 1, 20), (0, -1, 0)), box((4, 3, 1), (0, 0, 5)), box((2, 1, 2), (14.8, -1, 0))]
RELEASE = compile_description(World(places={"isles": Layout(objects=ISLANDS, spawns=[Spawn((0, 0, 0))])}))


def play(story):
    async def begin():
        visit = Visit(RELEASE)
        await visit.until(bool)

        async def walk(x, z, **manner):
            result = await visit.command("walk", x=x, z=z, **manner)
            return result, (await visit.after(0.5))["player"]["position"]

        await story(visit, walk)

    run(begin())


def test_a_walk_stops_on_the_spot_whichever_way_the_camera_looks():
    async def story(visit, walk):
        for yaw, spot, running in ((0, (3, 2), False), (130, (-8, -7), True), (275, (-8.1, -7), True)):
            visit.hold(0, yaw)
            result, (x, _, z) = await walk(*spot, run=running)
            assert result == {"outcome": "arrived"}
            assert dist((x, z), spot) <= 0.05
        assert (await visit.command("report"))["net"]["corrections"] == 0

    play(story)


def test_a_walk_into_a_wall_says_where_it_stuck_unless_that_is_near_enough():
    async def story(_, walk):
        assert "stuck at (0.00, 0.00, 4.15)" in (await walk(0, 8))[0]["error"]
        assert (await walk(0, 5, within=1))[0] == {"outcome": "arrived"}

    play(story)


def test_a_jump_takes_a_run_up_lands_on_the_spot_and_a_fall_ends_with_the_respawn():
    async def story(_, walk):
        result, position = await walk(14.5, 0, run=True, jump=True)
        assert result == {"outcome": "arrived"}
        assert dist(position, (14.5, 0, 0)) <= 0.1
        result, position = await walk(60, 0)
        assert result == {"outcome": "moved"}
        assert dist(position, (0, 0, 0)) < 0.5  # The stick was still held when the room's word came.

    play(story)
