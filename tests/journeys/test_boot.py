"""Python starts in the page and in the worker, on the real runtime, and is given what it needs."""

from collections import Counter

from aiohttp import web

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


def test_page_and_worker_run_python_and_talk(page, serve, python_origin, arrive):
    link = serve(python_origin(PAGE, WORKER))
    assert arrive(page, link) == "playing", page.text_content("#report")
    print(page.evaluate("() => wayfare.command('echo', {a: 1})"), page.evaluate("performance.now()"))
