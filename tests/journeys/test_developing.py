"""A developer and a friend on another device play on through a good, a broken and a held revision."""

import re
from math import dist

import numpy as np
from playwright.sync_api import expect

from ..compiler.gltf_files import encode_image, hill_file
from ..product import Server, write_world
from .playing import GREEN, RED, at_rest, command, draw_seldom, sees, share_of, until, until_it_looks, walk

WORLD = """
title = "The Meadow"

[places.meadow]
spawns = [{ position = [0, 0, 0] }]
objects = [
    { shape = "box", size = [200, 1, 200], position = [0, -1, 0] },
    { model = "lawn.glb", position = [-50, 0.02, -50], scale = [50, 0.1, 50], collider = "none" },
    { shape = "sphere", size = [1, 1, 1], position = [0, 0, 1.5], pickup = "coin" },
]
"""
RULES = """
from wayfare import Rules

rules = Rules()

@rules.on_join
def greet(player):
    player.hud.text("edition", "{} edition")
"""
NOTE_STATES = """window.states = [];
new MutationObserver(() => states.push(document.documentElement.dataset.state))
  .observe(document.documentElement, { attributeFilter: ["data-state"] });"""


def paint(world, channel):
    (world / "lawn.glb").write_bytes(hill_file(4, encode_image(np.full((4, 4, 3), 220 * np.eye(3)[channel]))).glb())


def looks(page, channel):
    until_it_looks(page, lambda picture: share_of(picture, channel) > 0.25)


def manifest(page):
    return command(page, "report")["content"]["manifest"]


def test_two_players_keep_their_place_and_inventory_through_good_broken_and_held_revisions(tmp_path, join):
    world = write_world(tmp_path / "meadow", WORLD, RULES.format("First"))
    paint(world, GREEN)
    with Server(tmp_path, world, "--https", "--host=127.0.0.1", command="dev") as server:
        ada = draw_seldom(join(f"{server.link}#key={server.key}"))
        bob = draw_seldom(join(re.search(r"https://\S+", server.log)[0], ignore_https_errors=True))
        players, coins = [walk(ada, metres=3), at_rest(bob)], ada.locator("#inventory [data-item=coin]")
        expect(coins).to_have_attribute("data-count", "1")
        for page in (ada, bob):
            page.evaluate(NOTE_STATES)

        paint(world, RED)
        (world / "rules.py").write_text(RULES.format("Second"))
        for page in (ada, bob):
            expect(page.locator("#hud")).to_contain_text("Second edition")
            looks(page, RED)

        good = manifest(ada)
        write_world(world, WORLD.replace("lawn.glb", "<b>lawn.glb"))
        expect(ada.locator("#trouble")).to_contain_text(re.compile(r"world\.toml:8.*<b>lawn\.glb", re.DOTALL))
        assert "<b>lawn.glb" in server.log
        assert (manifest(ada), manifest(bob), bob.locator("#trouble").is_visible()) == (good, good, False)

        stalled = []
        bob.context.route("**/units/*", lambda route: stalled.append(route))
        write_world(world, WORLD.replace("The Meadow", "The Field") + "[movement]\nwalk_speed = 6\n")
        head = until(ada, lambda report: report["content"]["manifest"] != good)["content"]["manifest"]
        expect(ada.locator("#troubles")).to_be_empty()
        expect(ada).to_have_title("The Field")
        expect(bob.locator("#revising")).to_contain_text("Catching up")
        assert (manifest(bob), dist(at_rest(ada)["position"], players[0]["position"]) < 0.01) == (good, True)
        players[0] = walk(ada)
        bob.context.unroute("**/units/*")
        until(bob, lambda report: report["content"]["manifest"] == head)
        sees(bob, players[0])

        for page, before in zip((ada, bob), players, strict=True):
            report = until(page, bool)
            assert dist(report["player"]["position"], before["position"]) < 0.01
            assert (report["net"]["reconnections"], set(page.evaluate("states")) - {"playing"}) == (0, set())
        expect(coins).to_have_attribute("data-count", "1")
        bob.close()
        ada.reload()
        assert until(ada, bool)["content"]["manifest"] == head
        expect(coins).to_have_attribute("data-count", "1")
