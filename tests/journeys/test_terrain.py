"""Two players on terrain: they walk it, dig it, and come back to it."""

from pytest import approx

from ..product import Server, write_world
from ..terrain.worlds import DIGGING, hills
from .harm import damage_stored
from .playing import RED, at_rest, command, draw_seldom, pixels, share_of, until, until_it_looks, walk_to

# Nothing but the sky is red, and no fog brings that to the ground.
RED_SKY = "fog_distance = 1e6, zenith = '#ff0000', horizon = '#ff0000', ambient = 0, sun_direction = [0.1, -1, 0.1]"


def is_whole(report):
    return not report["terrain"]["waiting"] and not report["terrain"]["cache"]["unwritten_bytes"]


def say(page, text):
    page.keyboard.press("Enter")
    page.keyboard.type(f"{text}\n")


def sky_below_ground(picture):
    """How many red pixels have ground somewhere above them."""
    sky = picture[..., 0] > picture[..., 1] + 100
    return int((sky & ((~sky).cumsum(axis=0) > 2)).sum())


def shows_earth(picture):
    """In the middle of the view, where there was grass."""
    middle = picture[45:65, 85:115].mean(axis=(0, 1))
    return middle[0] > middle[1]


def test_two_players_walk_and_dig_and_find_the_hole_and_their_tiles_when_they_return(tmp_path, join):
    world = write_world(tmp_path / "world", hills(environment=RED_SKY), DIGGING)
    with Server(tmp_path, world) as server:
        ada = join(server.link)
        command(ada, "view", mode="first-person")
        assert len(until(ada, is_whole)["terrain"]["tiles"]) > 5
        for yaw in (20, 140, 260):
            command(ada, "look", yaw=yaw, pitch=-10)
            picture = pixels(ada)
            assert (share_of(picture, RED) > 0.1, sky_below_ground(picture)) == (True, 0)

        draw_seldom(ada)
        bo = draw_seldom(join(server.link))
        for spot in ((-3, 3), (-3, -3), (3, -3), (34, 4)):
            report = walk_to(ada, *spot, run=True)
        assert report["net"]["corrections"] == 0

        command(bo, "view", mode="first-person")
        walk_to(bo, 28, 4)
        command(bo, "debug.kill_worker", worker="terrain")
        x, y, z = at_rest(ada)["position"]
        say(ada, f"/dig {x} {y} {z} 3")
        until(ada, lambda report: report["player"]["position"][1] < y - 2)
        for page in (ada, bo):
            until(page, lambda report: report["terrain"]["edited"] and is_whole(report))
        bottom = at_rest(ada)["position"][1]
        assert (bottom, until(ada, bool)["net"]["corrections"] <= 1) == (approx(y - 3, abs=0.3), True)
        command(ada, "look", pitch=-60)
        until_it_looks(ada, shows_earth)
        ada.close()

        before = until(bo, is_whole)["terrain"]
        damage_stored(bo, "wayfare-tiles", "_0_0_0_0")
        join(server.link, bo)
        after = until(bo, is_whole)["terrain"]
        assert (before["restarts"], after["edits"], after["damaged"]) == (1, 1, 1)
        # A few more may be new, since which are chosen depends on how the page's start is timed. On the manual
        # clock, tests/page has the exact count.
        assert after["cached"] > max(50, 4 * after["generated"]) and after["generated"] >= 1
        report = walk_to(bo, x, z)
        assert (at_rest(bo)["position"][1], report["net"]["corrections"]) == (approx(bottom, abs=0.1), 0)
        command(bo, "view", mode="first-person")
        command(bo, "look", pitch=-60)
        until_it_looks(bo, shows_earth)
