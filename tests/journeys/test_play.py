"""People play: the real command, Chromium, sockets and a database."""

import json
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from ..product import YARD, Server, wayfare, write_world
from .playing import (
    BLUE,
    CLIPBOARD,
    GREEN,
    RED,
    SMALL,
    at_rest,
    command,
    copy_link,
    draw_seldom,
    enter_in_f2,
    pixels,
    sees,
    share_of,
    state,
    ticks_pass,
    until,
    walk,
)

ROOMY = {"viewport": {"width": 480, "height": 480}, "device_scale_factor": 0.3}  # For F2, with few pixels to draw.


@pytest.fixture(scope="module")
def room_links(tmp_path_factory):
    folder = tmp_path_factory.mktemp("play")
    with Server(folder, write_world(folder / "yard")) as server:
        yield (f"{server.link}&room={number}" for number in count(1))


@pytest.fixture
def link(room_links):
    """To an empty room of a server that the tests share."""
    return next(room_links)


@pytest.fixture
def yard(tmp_path):
    with Server(tmp_path, write_world(tmp_path / "yard")) as server:
        yield server


def test_two_players_meet_and_see_each_other_walk_and_jump(link, join):
    ada = join(link)
    assert "error" not in command(ada, "look pitch=-45")  # So that no sky is in the picture.
    alone = pixels(ada)
    bo = join(ada.url)
    assert at_rest(ada)["position"] == [0, 0, 0]
    sees(ada, at_rest(bo))
    expect(ada.locator("#company")).to_have_text("2 players")
    together = pixels(ada)
    assert share_of(alone, GREEN) > 0.6  # The lawn,
    assert share_of(alone, RED) > 0.003  # Ada in red,
    assert share_of(together, BLUE) > share_of(alone, BLUE) + 0.001  # and Bo in blue.

    ada.keyboard.down("Shift")
    arrived = walk(ada)
    assert arrived["position"][2] > 2
    sees(bo, arrived)
    until(bo, lambda report: ada.keyboard.press("Space") or report["peers"][0]["position"][1] > 0.3)
    sees(bo, at_rest(ada))
    report = command(ada, "report")
    assert (report["net"]["corrections"], report["player"]["place"]) == (0, "yard")
    assert report["content"]["fetched_bytes"] > 0 < report["frame"]["cpu_ms_p50"]
    bo.close()
    until(ada, lambda report: not report["peers"])


def test_the_demo_plays_and_follows_the_size_and_density_of_the_screen(tmp_path, join):
    with Server(tmp_path) as server:
        ada = join(server.link, device_scale_factor=2)
        assert at_rest(ada)["grounded"]
        assert len(np.unique(pixels(ada).reshape(-1, 3) // 16, axis=0)) > 60
        assert [command(ada, "report")["renderer"][side] for side in ("width", "height")] == [400, 224]
        ada.set_viewport_size({"width": 90, "height": 150})
        until(ada, lambda report: (report["renderer"]["width"], report["renderer"]["height"]) == (180, 300))


def test_keys_go_by_position_are_hinted_by_their_letters_and_let_go_when_focus_does(link, new_page, join):
    ada, bo = draw_seldom(join(link, **ROOMY)), draw_seldom(new_page(**SMALL))
    bo.add_init_script("navigator.keyboard.getLayoutMap = async () => new Map([['KeyW', 'z'], ['KeyA', 'q']])")
    expect(join(link, bo).locator("#hints li").first).to_have_text("ZQSD move")
    ada.evaluate("dispatchEvent(new KeyboardEvent('keydown', {code: 'KeyW', key: 'ц'}))")
    until(ada, lambda report: report["player"]["position"][2] > 1)
    ada.evaluate("dispatchEvent(new Event('blur'))")
    sees(bo, stopped := at_rest(ada))

    ada.keyboard.press("F2")
    ada.focus("#debug-line")
    ada.keyboard.down("w")
    assert ticks_pass(ada, 10)["player"] == stopped
    assert ada.input_value("#debug-line") == "w"
    ada.keyboard.up("w")
    ada.keyboard.press("F2")

    ada.mouse.move(200, 200)
    ada.mouse.down()
    ada.mouse.move(300, 200, steps=4)
    assert 330 < command(ada, "report")["camera"]["yaw"] < 350
    views = [ada.keyboard.press("v") or command(ada, "report")["camera"]["view"] for _ in range(3)]
    assert views == ["first-person", "overhead", "third-person"]


def test_a_player_is_the_same_after_a_reload_and_after_the_server_restarts(yard, join):
    ada = draw_seldom(join(yard.link))
    before = walk(ada)
    ticks_pass(ada, 20)
    join(ada.url, ada)
    assert at_rest(ada) == before
    assert command(ada, "report")["content"]["fetched_bytes"] == 0

    before = walk(ada, "d")
    ticks_pass(ada, 20)
    yard.stop()
    state(ada, "recovering")
    yard.start()
    state(ada, "playing")
    assert at_rest(ada) == before
    assert walk(ada)["position"] != before["position"]

    (credential,) = ada.evaluate("Object.values(localStorage)")
    shown = ada.url + json.dumps(command(ada, "report")) + yard.log
    stored = b"".join(path.read_bytes() for path in yard.data.rglob("*") if path.is_file())
    assert len(credential) == 64
    assert credential not in shown
    assert credential.encode() not in stored
    assert bytes.fromhex(credential) not in stored

    yard.stop()
    write_world(yard.data.parent / "yard", YARD.replace("30a030", "a03030"))
    yard.start()
    ada.wait_for_selector("html[data-reason=outdated]", state="attached")


def test_a_second_tab_is_a_second_player_and_an_invitation_leads_to_its_room(tmp_path, join):
    with Server(tmp_path, write_world(tmp_path / "yard", YARD + "[room]\nmax_players = 2\n")) as server:
        ada = join(server.link + "&room=5", permissions=CLIPBOARD)
        invitation = copy_link(draw_seldom(ada))
        bo = join(invitation, ada.context.new_page())
        sees(bo, at_rest(ada))
        assert join(invitation).url == server.link + "&room=1"


def test_f2_shows_graphs_takes_commands_and_saves_a_report(link, join):
    ada = join(link, **ROOMY)
    ada.keyboard.press("F2")
    expect(ada.locator("[data-fact=corrections]")).to_have_text("0")
    for fact in ("round-trip", "bytes", "draws", "memory"):
        assert any(character.isdigit() for character in ada.text_content(f"[data-fact={fact}]"))
    assert all(line.get_attribute("points") for line in ada.locator("#debug polyline").all()[::2])
    enter_in_f2(ada, "help", "record.start")
    enter_in_f2(ada, "view mode=overhead", "mode: overhead")
    enter_in_f2(ada, "<b>x</b>", "'<b>x</b>'")
    assert "error" in command(ada, "look", yaw="north")
    with ada.expect_download() as download:
        ada.click("#debug-save")
    saved = json.loads(Path(download.value.path()).read_text())
    assert (saved["camera"]["view"], saved["player"]["place"]) == ("overhead", "yard")
    assert saved["graphs"]["tick_ms"]


def test_on_a_slow_link_the_ghost_trails_and_a_recording_replays_to_the_same_hash(tmp_path, join):
    world = write_world(tmp_path / "yard")
    with Server(tmp_path, world, "--latency=200", "--jitter=30") as server:
        ada, bo = draw_seldom(join(server.link, **ROOMY)), draw_seldom(join(server.link))
        ada.keyboard.press("F2")
        ada.check("#debug-ghost")
        until(ada, lambda report: report["memory"]["entities"] == 3)
        ada.click("#debug-record")
        until(ada, lambda report: report["recording"] and report["recording"]["ticks"])
        walk(bo)
        ada.keyboard.press("Space")
        end = walk(ada, "a", metres=4)
        with ada.expect_download() as download:
            stopped = command(ada, "record.stop")
        assert command(ada, "report")["net"]["rtt_ms"] >= 198
    replayed = json.loads(wayfare("replay", download.value.path(), world, "--json").stdout)
    assert replayed == stopped | {"position": end["position"], "corrections": replayed["corrections"]}
    assert "another world" in wayfare("replay", download.value.path()).stderr
