"""A link that cannot be played gets a page that says why, and costs no download of the engine."""

import re

import pytest
from aiohttp import web
from playwright.sync_api import expect

from wayfare.shared.admission import Admission
from wayfare.web.bundle import build_bundle

from ..origins import origin_of
from .harm import hang_up

MEADOW = Admission("meadow", "The Meadow", "0" * 64)
GATE = re.compile(r"/|/admission/.*|/static/((gate|download|screen)-\w+\.js|styles-\w+\.css|icon-\w+\.svg)")
PLAYER = """
async def start(host):
    host.canvas.dataset.admission = host.admission
    host.setState("playing")
"""


@pytest.fixture(scope="module")
def bundle():
    return build_bundle(page_entry="entry", worker_entry=None, sources={"entry.py": PLAYER})


@pytest.fixture
def origin(bundle):
    """As a static host does, it gives the one page that it has whichever world a link names."""

    @web.middleware
    async def ignore_query(request, handler):
        return await handler(request.clone(rel_url=request.path))

    app = origin_of(bundle, MEADOW, {})
    app.middlewares.append(ignore_query)
    return app


@pytest.fixture
def refusal(page, arrive, requests):
    """Opens a link, checks that one page explains and that no engine was fetched, and returns the reason."""

    def open_link(link):
        reason = arrive(page, link)
        assert page.locator("h1:visible").count() == page.locator(f"[data-page={reason}] h1:visible").count() == 1
        assert [path for path in requests if not GATE.fullmatch(path)] == []
        return reason

    return open_link


def answer(**response):
    async def handler(*_):
        return web.Response(**response)

    return handler


def test_a_link_that_names_no_world(bundle, origin, host, refusal):
    anonymous_index = answer(body=bundle.index(), content_type="text/html")

    async def only_index(request, handler):
        return await (anonymous_index if request.path == "/" else handler)(request)

    assert refusal(host(origin, {"/": only_index})) == "missing"


@pytest.mark.parametrize("world", ["elsewhere", "../units/x", "<b>"])
def test_a_link_to_a_world_that_is_not_here(origin, host, refusal, world):
    assert refusal(f"{host(origin)}?world={world}") == "unknown"


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ({"status": 401}, "unauthorized"),
        ({"status": 403}, "forbidden"),
        *(({"status": 403, "headers": {"Wayfare-Refusal": why}}, why) for why in ("expired", "closed", "too-many")),
        ({"status": 503}, "offline"),
        ({"text": '{"deployment": "another"}'}, "unknown"),
        ({"text": "<!doctype html>A host's own page for any path"}, "unknown"),
    ],
)
def test_the_server_does_not_admit_the_link(origin, host, refusal, response, reason):
    assert refusal(host(origin, {"/admission/": answer(**response)}) + "?world=cave") == reason


def test_a_code_that_is_no_rooms_offers_a_public_one(page, origin, host, refusal):
    link = host(origin, {"/admission/": answer(status=403, headers={"Wayfare-Refusal": "unknown-room"})})
    assert refusal(link + "?world=cave&room=BCDF-GHJK") == "unknown-room"
    assert page.get_by_role("link", name="Join a public room").get_attribute("href") == link + "?world=cave"


def test_the_network_drops_and_trying_again_plays(page, origin, host, refusal):
    answers = {"/admission/": hang_up}
    link = host(origin, answers)
    assert refusal(link + "?world=cave") == "offline"

    cave = f'{{"deployment": "cave", "title": "<i>Cave</i>", "manifest": "{"1" * 64}", "content": "c/", "rooms": "r"}}'
    answers["/admission/"] = answer(text=cave[:-1] + ', "origins": ["https://elsewhere.example"]}')
    page.get_by_role("button", name="Try again").click()
    page.wait_for_selector("html[data-state=playing]", state="attached")
    assert page.title() == page.text_content("#world-title") == "<i>Cave</i>"
    assert f'"content":"{link}c/","rooms":"{link.replace("http", "ws")}r"' in page.get_attribute(
        "#view", "data-admission"
    )
    assert '"origins":[]' in page.get_attribute("#view", "data-admission")  # Only the page's own config gives them.


def test_plain_http_from_another_machine(page, origin, host, refusal):
    assert refusal(host(origin).replace("127.0.0.1", "another-machine.test")) == "insecure"
    assert "HTTPS" in page.inner_text("#failure")


@pytest.mark.parametrize(
    "browser_lacking_it",
    [
        "delete Navigator.prototype.gpu; delete Promise.withResolvers",
        "delete GPUAdapter.prototype.info",
        "navigator.gpu.requestAdapter = async () => null",
        "navigator.gpu.requestAdapter = async () => { throw new Error('blocked') }",
    ],
)
def test_a_browser_without_webgpu(page, origin, host, refusal, browser_lacking_it):
    page.add_init_script(browser_lacking_it)
    assert refusal(host(origin)) == "no-webgpu"
    assert "Chrome" in page.inner_text("#failure")


def test_an_adapter_that_does_not_answer_gets_a_page_and_plays_if_it_comes_after_all(page, origin, host):
    page.clock.install()
    page.add_init_script("""const request = navigator.gpu.requestAdapter();
      navigator.gpu.requestAdapter = () => new Promise((resolve) => (window.answer = () => resolve(request)))""")
    page.goto(host(origin))
    page.wait_for_function("() => window.answer")
    page.clock.fast_forward("01:00")
    expect(page.locator(".cover:visible")).to_contain_text(re.compile("not answered yet.*Chrome", re.DOTALL))
    page.evaluate("() => answer()")
    page.wait_for_selector("html[data-state=playing]", state="attached")


def test_the_injected_world_plays_without_asking_for_admission(page, origin, host, arrive, requests):
    assert arrive(page, host(origin) + "?world=meadow") == "playing"
    assert not any(path.startswith("/admission/") for path in requests)
