"""Probes, metrics, logs, and two workers' mailboxes, all in this process."""

import asyncio
import gc
import json
import logging
import sys
from contextlib import AsyncExitStack, asynccontextmanager

import aiohttp
import pytest
from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families

from wayfare.server.errors import UserError
from wayfare.server.operations import logs, siblings
from wayfare.server.operations.endpoint import Endpoint, bind
from wayfare.server.operations.listening import listening
from wayfare.server.operations.status import NodeStatus


@pytest.fixture(autouse=True)
def thaw():
    yield
    gc.unfreeze()


@asynccontextmanager
async def node(status, **place):
    """Gives a client of a node whose sockets answer with its worker's number, and with what they were asked."""
    endpoint = Endpoint(bind(("127.0.0.1", 0)), **place)

    async def room(request):
        await (socket := web.WebSocketResponse()).prepare(request)
        await socket.send_json([endpoint.worker, request.remote, request.headers["Origin"], await socket.receive_str()])
        await socket.close()
        return socket

    app = web.Application()
    app.router.add_get("/rooms/yard", room)
    url = f"http://127.0.0.1:{endpoint.address[1]}"
    async with listening(app, endpoint, "a", status), aiohttp.ClientSession(url) as client:
        yield client


async def get(client, path, **headers):
    async with client.get(path, headers=headers) as response:
        return response.status, await response.text()


def samples(text, name):
    found = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return {sample.labels.get("worker"): sample.value for sample in found if sample.name == name}


def test_a_draining_node_is_alive_but_not_ready_and_its_metrics_are_not_for_the_public(monkeypatch):
    async def story():
        status = NodeStatus(players=3)
        async with node(lambda: status) as client:
            assert await get(client, "/readyz") == (200, "ready\n")
            status = status._replace(why_not_ready="draining")
            assert await get(client, "/readyz") == (503, "draining\n")
            assert await get(client, "/healthz") == (200, "alive\n")

            _, text = await get(client, "/metrics")
            assert (samples(text, "wayfare_players"), samples(text, "wayfare_ready")) == ({None: 3}, {None: 0})
            assert 'wayfare_responses_total{status="5xx"}' in text
            proxied = {"X-Forwarded-For": "192.0.2.1"}
            assert (await get(client, "/metrics", **proxied))[0] == 403
            monkeypatch.setenv("WAYFARE_METRICS_TOKEN", "for-prometheus")
            assert (await get(client, "/metrics"))[0] == 403
            assert (await get(client, "/metrics", Authorization="Bearer guess"))[0] == 403
            assert (await get(client, "/metrics", Authorization="bearer for-prometheus", **proxied))[0] == 200

    asyncio.run(story())


def test_a_socket_reaches_the_worker_that_it_names_and_any_worker_has_the_metrics_of_all(monkeypatch):
    async def visit(client, name):
        async with client.ws_connect(f"/rooms/yard?node={name}", origin="https://games.example") as socket:
            await socket.send_str("hello")
            return await socket.receive_json()

    async def story():
        async with AsyncExitStack() as stack:
            inboxes, outboxes = zip(*(map(stack.enter_context, siblings.open_mailbox()) for _ in range(3)), strict=True)

            def start(worker):
                place = {"worker": worker, "inbox": inboxes[worker - 1], "outboxes": outboxes}
                return stack.enter_async_context(node(lambda: NodeStatus(players=10 * worker), **place))

            first, _ = await start(1), await start(2)
            assert await visit(first, "a.2") == [2, "127.0.0.1", "https://games.example", "hello"]
            assert [(await visit(first, name))[0] for name in ("a.1", "b.2", "a.9", "")] == [1, 1, 1, 1]

            early = asyncio.create_task(visit(first, "a.3"))
            with monkeypatch.context() as patch:
                patch.setattr(siblings, "ANSWER_S", 0.5)
                assert samples((await get(first, "/metrics"))[1], "wayfare_worker_up")["3"] == 0
            await start(3)
            assert (await early)[0] == 3
            assert samples((await get(first, "/metrics"))[1], "wayfare_players") == {"1": 10, "2": 20, "3": 30}

    asyncio.run(story())


def test_a_port_that_is_taken_is_named():
    (taken,) = bind(("127.0.0.1", 0))
    with taken, pytest.raises(UserError, match=f"port {taken.getsockname()[1]}: .* Choose another --port"):
        taken.listen()
        bind(taken.getsockname())


@pytest.fixture
def own_logging(monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    yield
    logging.captureWarnings(False)
    logging.getLogger("wayfare").setLevel(logging.NOTSET)


def test_a_log_entry_is_one_line_of_json_with_no_secret_in_it(own_logging, capsys):
    logs.configure("json", worker=2)
    logs.report_fault("yard", 'rules.py, line 3:\n{"level": "info"} \udc80')
    logging.getLogger("wayfare.node").info("A room opened", extra={"room": 7})
    try:
        raise OSError("postgresql://ada:hunter2@db/saves, /?world=yard&invite=hunter2, 'Bearer hunter2'")
    except OSError:
        logging.getLogger("library").exception("It failed")

    fault, opened, failed = map(json.loads, capsys.readouterr().err.splitlines())
    assert (fault["level"], fault["world"], fault["worker"]) == ("error", "yard", 2)
    assert fault["fault"].startswith('rules.py, line 3:\n{"level": "info"}')
    assert (opened["message"], opened["room"]) == ("A room opened", 7)
    assert "postgresql://ada:***@db/saves, /?world=yard&invite=***" in failed["exception"]
    assert "hunter2" not in failed["exception"]


def test_a_request_that_is_not_http_is_refused_and_leaves_nothing_in_the_log(own_logging, capsys):
    async def story():
        async with node(NodeStatus) as client:
            return await get(client, "/healthz", **{"Wayfare-Invitation": "hunter2" * 2000})

    logs.configure("text")
    assert asyncio.run(story())[0] == 400
    assert not capsys.readouterr().err


def test_at_a_terminal_only_trouble_is_logged(own_logging, capsys):
    logs.configure("text")
    logging.getLogger("wayfare.node").info("A room opened")
    logs.report_fault("yard", "rules.py, line 3")
    assert capsys.readouterr().err == "Error in the rules (world yard):\nrules.py, line 3\n"
