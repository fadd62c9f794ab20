"""Whatever goes wrong once the engine is loading, the player gets a page that says so, and never a dead canvas."""

from pathlib import Path

import pytest
from aiohttp import web

from wayfare.shared.admission import Admission

from .harm import hang_up
from .playing import CLIPBOARD, state

# The world's title says which side misbehaves, and how.
ENTRY = """
import asyncio, json
import js
from pyodide.ffi import create_once_callable, create_proxy

def stumble(*_):
    return {}["lantern"]

async def stumble_later():
    stumble()

async def start(host):
    side, how = json.loads(host.admission)["title"].split()
    if side != __name__.removesuffix("_entry"):
        return
    if how == "start":
        stumble()
    elif how == "task":
        start.kept = asyncio.create_task(stumble_later())
    elif how == "callback":
        js.setTimeout(create_once_callable(stumble), 0)
    elif how == "frame":
        host.everyFrame(create_proxy(stumble))
    elif how == "gpu":
        device = await host.adapter.requestDevice()
        device.createBuffer(size=4, usage=0)
        await device.queue.onSubmittedWorkDone()
        host.setState("playing")
    elif how == "recovering":
        host.setState(how)
    else:
        host.fail(how, "<b>lantern</b>")
        host.setState("playing")
"""


@pytest.fixture
def misbehaving(serve, python_origin):
    return lambda title: serve(python_origin(ENTRY, ENTRY, admission=Admission("meadow", title, "0" * 64)))


@pytest.fixture
def expected_crash(page, faults):
    yield
    page.close()
    faults.clear()


@pytest.mark.parametrize("fault", ["page start", "page task", "page frame", "worker start", "worker callback"])
def test_an_uncaught_python_error_shows_its_traceback(page, misbehaving, arrive, expected_crash, fault):
    assert arrive(page, misbehaving(fault)) == "crash"
    report = page.inner_text("#report")
    assert 'return {}["lantern"]' in report
    assert "KeyError: 'lantern'" in report


@pytest.mark.parametrize("side", ["page", "worker"])
def test_recovering_ends_in_a_crash_if_nobody_catches_a_rejected_promise(page, misbehaving, expected_crash, side):
    with page.expect_worker() as worker:
        page.goto(misbehaving("page recovering"))
    page.get_by_text("Reconnecting…").wait_for()
    assert page.locator(".cover:visible").count() == 0  # It is a banner over the live canvas.
    (page if side == "page" else worker.value).evaluate("() => void setTimeout(async () => null.lantern)")
    page.wait_for_selector("html[data-reason=crash]", state="attached")
    assert "lantern" in page.inner_text("#report")


async def not_found(*_):
    raise web.HTTPNotFound


async def cut_short(*_):
    return web.Response(body=b"PK")


@pytest.mark.parametrize(
    ("file", "answer"),
    [("python-", not_found), ("library-", cut_short), ("page-", not_found), ("pyscript-", not_found)],
)
def test_a_runtime_file_does_not_arrive(page, host, python_origin, arrive, expected_crash, file, answer):
    assert arrive(page, host(python_origin(ENTRY, ENTRY), {f"/static/{file}": answer})) == "crash"
    assert f"static/{file}" in page.inner_text("#report")


def test_a_connection_that_stays_down_during_the_download_offers_to_try_again(page, host, python_origin, faults):
    page.clock.install()
    page.goto(host(python_origin(ENTRY, ENTRY), {"/static/library-": hang_up}))
    state(page, "loading")
    while page.get_attribute("html", "data-state") == "loading":
        page.clock.fast_forward(10_000)
    assert page.get_attribute("html", "data-reason") == "offline"
    page.close()
    faults.clear()


def test_runtime_files_that_fail_at_first_are_asked_for_again(page, host, python_origin, arrive):
    async def busy(*_):
        raise web.HTTPServiceUnavailable

    async def cut_midway(request, _):
        response = web.StreamResponse(headers={"Content-Type": "application/wasm", "Content-Length": "100"})
        await response.prepare(request)
        await response.write(b"\0asm")
        return await hang_up(request, _)

    def once(file, mishap):
        return lambda request, handler: answers.pop(file) and mishap(request, handler)

    mishaps = {"/static/python-": cut_midway, "/static/library-": busy, "/static/pyscript-": busy}
    answers = {file: once(file, mishap) for file, mishap in mishaps.items()}
    link = host(python_origin("async def start(host): host.setState('playing')"), answers)
    assert (arrive(page, link), answers) == ("playing", {})


def test_an_error_in_a_script_that_is_not_ours_does_not_end_the_game(page, serve, python_origin, arrive, faults):
    assert arrive(page, serve(python_origin("async def start(host): host.setState('playing')"))) == "playing"
    with page.expect_event("pageerror"):
        page.evaluate("() => void setTimeout(async () => null.lantern)")
    assert page.get_attribute("html", "data-state") == "playing"
    faults.clear()


def test_the_report_can_be_copied_and_saved_and_holds_no_link(page, host, python_origin, arrive, expected_crash):
    page.context.grant_permissions(CLIPBOARD)
    link = host(python_origin(ENTRY, ENTRY), {"/static/python-": not_found})
    assert arrive(page, link + "?world=meadow&invite=open-sesame") == "crash"
    report = page.text_content("#report")
    assert "open-sesame" not in report

    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("() => navigator.clipboard.readText()") == report
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert Path(download.value.path()).read_text() == report


def test_a_failure_that_python_raises_is_final_and_stops_the_worker(page, misbehaving, arrive):
    assert arrive(page, misbehaving("page integrity")) == "integrity"
    assert page.inner_text("h1:visible") == "The world arrived damaged"
    assert page.text_content("#report").startswith("<b>lantern</b>")
    for worker in page.workers:
        worker.wait_for_event("close")
    assert page.get_attribute("html", "data-state") == "failed"


def test_journeys_notice_a_gpu_validation_error(page, misbehaving, faults):
    with page.expect_console_message(lambda message: "CreateBuffer" in message.text):
        page.goto(misbehaving("page gpu"))
    assert "CreateBuffer" in faults.pop()
