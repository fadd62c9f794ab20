"""Python starts in the page and in the worker, on the real runtime, and is given what it needs."""

import asyncio
from collections import Counter

from aiohttp import web

from wayfare.shared.admission import Admission
from wayfare.web.bundle import build_bundle

PAGE = """
import asyncio, json
import numpy as np
from pyodide.ffi import create_once_callable
from pyscript import document

async def start(host):
    heard = asyncio.Future()
    host.ui.onmessage = create_once_callable(lambda event: heard.set_result(event.data))
    worker = json.loads(await heard)

    async def command(name, arguments):
        mine = {"det": round(np.linalg.det(np.eye(3) * 2)), "canvas": host.canvas.id, "title": document.title}
        return json.dumps({"name": name, "arguments": json.loads(arguments), "page": mine, "worker": worker})

    host.setCommand(command)
    host.setState("playing")
"""
WORKER = """
import json
import numpy as np
from wayfare.shared.records import Record, pack, unpack

class Sample(Record):
    values: np.ndarray

async def start(host):
    values = unpack(pack(Sample(np.array([3, 1, 3], "u1"))), Sample).values
    host.ui.postMessage(json.dumps({"unique": np.unique(values).tolist(), "admission": json.loads(host.admission)}))
"""


def test_page_and_worker_start_from_one_download_even_with_no_cache(page, host, python_origin, requests):
    async def forbid_caching(request, handler):
        response = await handler(request)
        response.headers["Cache-Control"] = "no-store"
        return response

    link = host(python_origin(PAGE, WORKER), {"/": forbid_caching})
    page.goto(link)
    answer = page.evaluate("() => wayfare.command('echo', {early: true})")  # Asked before Python is there.

    assert (answer["name"], answer["arguments"]) == ("echo", {"early": True})
    assert answer["page"] == {"det": 8, "canvas": "view", "title": "The Meadow"}
    assert answer["worker"]["unique"] == [1, 3]
    assert answer["worker"]["admission"]["content"] == f"{link}units/"
    assert answer["worker"]["admission"]["rooms"] == f"{link.replace('http', 'ws')}rooms/meadow"
    assert any(path.endswith(".wasm") for path in requests)
    assert [path for path, count in Counter(requests).items() if count > 1 and "icon" not in path] == []


def test_it_plays_from_a_sub_path_of_a_plain_file_server(page, serve, arrive, tmp_path):
    bundle = build_bundle(page_entry="here", worker_entry="there", sources={"here.py": PAGE, "there.py": WORKER})
    for path, file in bundle.files.items():
        file.write(tmp_path / path)
    (tmp_path / "index.html").write_bytes(bundle.index(Admission("meadow", "</script> $hud & co", "0" * 64)))
    app = web.Application()
    app.router.add_static("/a/b/", tmp_path)
    base = serve(app) + "a/b/"

    assert arrive(page, base + "index.html") == "playing"
    answer = page.evaluate("() => wayfare.command('echo')")
    assert answer["worker"]["admission"]["content"] == f"{base}units/"
    assert answer["page"]["title"] == "</script> $hud & co"


def test_a_revisit_starts_from_the_first_visits_snapshot_while_that_is_sound(page, serve, python_origin, arrive):
    # The seed of `hash` is chosen once, when Python starts from nothing.
    source = """
import json, random

async def start(host):
    async def command(*_):
        await host.kept
        return json.dumps([hash("seed"), random.random()])

    host.setCommand(command)
    host.setState("playing")
"""
    flip_a_byte = """async () => {
      const cache = await caches.open(`wayfare-snapshot ${new URL(".", location)}`);
      const bytes = await (await cache.match("memory")).bytes();
      bytes[bytes.length >> 1] ^= 1;
      await cache.put("memory", new Response(bytes));
    }"""
    link = serve(python_origin(source))

    def visit():
        assert arrive(page, link) == "playing"
        return page.evaluate("() => wayfare.command('tell')")

    (first_seed, first_number), (seed, number) = visit(), visit()
    assert seed == first_seed
    assert number != first_number
    page.evaluate(flip_a_byte)
    assert visit()[0] != first_seed


def test_the_loading_bar_follows_the_bytes(page, host, python_origin):
    async def stall(*_):
        await asyncio.Future()

    page.goto(host(python_origin(PAGE, WORKER), {"/static/python-": stall}))
    downloads = page.evaluate("() => JSON.parse(document.getElementById('config').text).boot.downloads")
    share = 1 - downloads["python.wasm"]["size"] / sum(file["size"] for file in downloads.values())
    page.wait_for_function("at => Math.abs(document.getElementById('progress').value - at) < 1e-6", arg=0.8 * share)
    assert page.get_attribute("html", "data-state") == "loading"
    assert page.inner_text("#stage") == "Downloading the engine"


def test_neither_page_nor_worker_may_evaluate_text(page, serve, python_origin, arrive, faults):
    attempt = """
import js
def attempt():
    try:
        return str(js.eval("1 + 1"))
    except Exception as error:
        return error.name
"""
    here = f"""{attempt}
from pyodide.ffi import create_once_callable
async def start(host):
    host.ui.onmessage = create_once_callable(lambda event: host.fail("content", attempt() + " " + event.data))
"""
    there = f"{attempt}\nasync def start(host): host.ui.postMessage(attempt())"
    assert arrive(page, serve(python_origin(here, there))) == "content"
    assert page.text_content("#report").startswith("EvalError EvalError")
    faults.clear()
