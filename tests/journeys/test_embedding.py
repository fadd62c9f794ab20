"""A world in a frame of another site's page, put there by the snippet that an export prints."""

import re

import pytest
from aiohttp import web
from playwright.sync_api import expect

from wayfare.server.export.world import SNIPPET

from ..product import Server, wayfare, write_world
from .file_hosts import http_server
from .playing import CLIPBOARD, at_rest, draw_seldom, state, ticks_pass, until

ARTICLE = '<!doctype html><body style="margin: 0; height: 3000px"><input><div style="width: 240px">{}</div>'


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedding")
    with Server(folder, write_world(folder / "yard"), "--allow-origin=null") as running:
        yield running


@pytest.fixture
def read(serve, server):
    """Opens an article on another site, and returns its frame."""

    def open_article(page, site=None, sandbox=None):
        frame = SNIPPET.format(site=site or server.link.split("?")[0], title="The Yard")
        if sandbox:
            frame = re.sub('allow=".*?"', f'sandbox="{sandbox}"', frame)

        async def article(_):
            return web.Response(text=ARTICLE.format(frame), content_type="text/html")

        app = web.Application()
        app.router.add_get("/", article)
        draw_seldom(page).goto(serve(app).replace("127.0.0.1", "localhost"))
        game = page.query_selector("iframe").content_frame()
        expect(game.get_by_role("button")).to_contain_text("The Yard")
        return game

    return open_article


def start_moving(page, game, key):
    page.keyboard.down(key)
    until(game, lambda report: any(report["player"]["velocity"]))


def wheel_scrolls(page):
    page.mouse.move(120, 100)
    page.mouse.wheel(0, 10)
    page.wait_for_function("() => scrollY === 10")
    page.evaluate("scrollTo(0, 0)")


def test_a_poster_becomes_a_game_that_shares_keys_and_mouse_with_the_page_around_it(new_page, read, server):
    page, requests = new_page(viewport={"width": 280, "height": 180}, permissions=CLIPBOARD), []
    page.on("request", lambda request: requests.append(request.url))
    game = read(page)
    wheel_scrolls(page)
    assert [url for url in requests[1:] if not re.search(r"/(embed|icon)[^/]*$", url)] == []

    steps = page.evaluate("history.length")
    game.get_by_role("button").click()
    state(game, "playing")
    start_moving(page, game, "ArrowDown")
    page.keyboard.press("Space")
    page.mouse.wheel(0, 10)
    ticks_pass(game, 10)
    assert page.evaluate("[scrollY, history.length]") == [0, steps]

    page.click("input")  # With the key still down.
    at_rest(game)
    page.keyboard.up("ArrowDown")
    wheel_scrolls(page)

    game.click("#invite")
    expect(game.locator("#invite")).to_have_text("Link copied")
    assert page.evaluate("navigator.clipboard.readText()") == server.link.replace("?", "index.html?") + "&room=1"

    game.click("#fullscreen")
    page.wait_for_function("() => document.fullscreenElement?.tagName === 'IFRAME'")
    game.click("#view")
    game.wait_for_function("() => document.pointerLockElement")
    start_moving(page, game, "w")


def test_it_starts_from_the_keyboard_and_plays_in_a_sandbox_with_all_storage_denied(page, read, server):
    game = read(page, sandbox="allow-scripts")
    page.focus("input")
    page.keyboard.press("Tab")
    expect(game.get_by_role("button")).to_be_focused()
    page.keyboard.press("Enter")
    state(game, "playing")
    start_moving(page, game, "w")
    page.keyboard.up("w")
    denied = """() => Promise.allSettled([
      () => localStorage, () => sessionStorage, () => caches.keys(), () => indexedDB.open("a"),
      () => navigator.locks.request("a", () => {}), () => navigator.serviceWorker.register("service-worker.js"),
    ].map(async (use) => use())).then((results) => results.map(({ status }) => status))"""
    assert set(game.evaluate(denied)) == {"rejected"}

    expect(game.locator("#fullscreen")).to_be_hidden()
    game.click("#invite")
    expect(game.locator("#invitation")).to_have_value(re.compile(rf"{server.port}/index.html\?world=yard&room=1$"))


def test_a_sandbox_that_cannot_read_its_host_says_where_to_play(page, read, server, tmp_path):
    assert wayfare("export", write_world(tmp_path / "yard"), tmp_path / "www", "--rooms", server.link).returncode == 0
    with http_server(tmp_path / "www") as host:
        game = read(page, host.url, sandbox="allow-scripts")
        game.get_by_role("button").click()
        expect(game.get_by_role("alert")).to_contain_text(f"{host.url}index.html")
