"""Through portals, in the real player, on a real server."""

from math import dist

import pytest
from playwright.sync_api import expect

from wayfare.server.compiler import compile_world
from wayfare.shared.content.place import Cell, Place
from wayfare.shared.content.units import unseal

from ..product import Server, write_world
from .playing import RED, at_rest, command, share_of, touch_portal, travel, until, until_it_looks, walk, window_is_open

# The meadow is green, the furnace red and the sea blue. Nothing leads out of the sea.
THREE_PLACES = """
title = "Three places"
ui.name_tags = false  # The first label makes buffers that stay, and a page that has met nobody lacks them.

[places.meadow]
spawns = [{ position = [0, 0, 0] }]
objects = [{ shape = "box", size = [60, 1, 60], position = [0, -1, 0], color = "#30a030" }]
portals = [{ to = "furnace", position = [0, 0, 4], yaw = 180, size = [4, 3], color = "#ffffff" }]

[places.furnace]
title = "The <b>Furnace</b>"
spawns = [{ position = [904, 0, 6] }]
objects = [
    { shape = "cylinder", size = [60, 1, 60], position = [900, -1, 0], color = "#e02010" },
    { shape = "sphere", size = [16, 16, 16], position = [922, 0, 0], color = "#e02010" },
]
portals = [
    { to = "meadow", position = [900, 0, 0], yaw = 90, color = "#ffffff" },
    { to = "sea", position = [904, 0, -5], yaw = 0, color = "#ffffff" },
]

[places.sea]
spawns = [{ position = [0, 0, 0] }]
objects = [{ shape = "ramp", size = [60, 0.01, 60], position = [0, -0.02, 0], color = "#1030e0" }]
"""


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return write_world(tmp_path_factory.mktemp("travel") / "three", THREE_PLACES)


@pytest.fixture(scope="module")
def server(world):
    with Server(world.parent, world) as server:
        yield server


def test_a_window_shows_the_next_place_and_a_friend_in_it_and_leaving_frees_everything(server, join):
    ada, bo = join(server.link), join(server.link)
    before = until(ada, lambda report: window_is_open(report) and report["content"]["settled"])
    assert [lease.partition(":")[0] for lease in before["content"]["leased"]] == ["meadow", "furnace"]
    until_it_looks(ada, lambda picture: share_of(picture, RED) > 0.02)

    arrived = travel(ada, "furnace")
    assert arrived["content"]["queue"]["requests"] == before["content"]["queue"]["requests"]
    expect(ada.locator("#arrival-title")).to_have_text("The <b>Furnace</b>")
    assert until(ada, lambda report: abs(report["camera"]["yaw"] - 90) < 30)["net"]["corrections"] == 0
    there = at_rest(ada)
    seen = until(bo, lambda r: [p for p in r["peers_beyond"] if dist(p["position"], there["position"]) < 0.05])
    assert (seen["peers"], seen["peers_beyond"][0]["id"]) == ([], there["id"])
    bo.close()

    travel(ada, "sea")
    walk(ada)
    after = until(ada, lambda report: report["content"]["leases"] == 1 and report["renderer"]["models"] == 2)
    join(ada.url, ada)
    fresh = until(ada, lambda report: report["content"]["leases"] == 1 and report["renderer"]["models"] == 2)
    assert fresh["player"]["place"] == "sea"
    assert after["content"]["reserved_bytes"] == fresh["content"]["reserved_bytes"]
    assert after["memory"]["entities"] == 1
    until(ada, lambda report: report["renderer"]["gpu_objects"] == after["renderer"]["gpu_objects"])


def test_a_damaged_destination_leaves_the_player_standing_and_a_good_one_lets_them_through(
    world, server, join, new_page
):
    release = compile_world(world)
    place = unseal(ref := release.manifest.places["furnace"], release.units[ref.digest], Place)
    cell = unseal(ref := place.cells[0].unit, release.units[ref.digest], Cell)
    files = [pack.digest for pack in cell.packs] or [cell.models[0].unit.digest]

    def damage(route):
        response = route.fetch()
        route.fulfill(response=response, body=bytes(byte ^ 1 for byte in response.body()))

    page = new_page(viewport={"width": 400, "height": 225})
    page.context.route(lambda url: url.rpartition("/")[2] in files, damage)
    join(server.link, page)
    touch_portal(page, "furnace")
    expect(page.locator("#crossing-text")).to_contain_text("The <b>Furnace</b> arrived damaged")
    report = until(page, lambda report: report["travel"]["failures"] and report["content"]["leases"] == 1)
    assert (report["player"]["place"], report["player"]["grounded"]) == ("meadow", True)
    page.keyboard.press("F2")
    expect(page.locator("[data-fact=leases]")).to_contain_text("meadow: ready")
    expect(page.locator("[data-fact=portals]")).to_contain_text("furnace")

    page.context.unroute_all()
    until(page, lambda report: report["player"]["place"] == "furnace")
    expect(page.locator("#crossing")).to_be_hidden()
    plan = command(page, "plan", place="furnace")
    assert (plan["total_bytes"] > 0, plan["missing_bytes"]) == (True, 0)
    assert "no place" in command(page, "plan", place="moon")["error"]
