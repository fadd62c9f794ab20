"""The real command, over real sockets."""

import asyncio
import json
import socket
from contextlib import closing
from http.client import HTTPConnection, IncompleteRead
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

import aiohttp
import pytest
from picows import WSListener, WSMsgType, ws_connect

from wayfare.server.releases.opening import deployment_of
from wayfare.shared.wire.messages import Ping, Pong, decode_event, encode

from ..product import YARD, Server, wayfare, write_world


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    with Server(folder, write_world(folder / "yard", YARD + "[room]\nmax_players = 12\n")) as running:
        yield running


def bots(link, count):
    result = wayfare("bots", link, "--count", count, "--seconds", 1, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_bots_join_play_and_overflow_into_a_second_room(server):
    report = bots(server.link, 20)
    assert (report["joined"], report["rooms"], report["lost"]) == (20, 2, {})
    assert min(report["tick_hz"], report["bytes_down_per_s"], report["bytes_up_per_s"]) > 0


def test_what_is_served_cannot_be_edited(server):
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", "/edit", b'{"line": "remove #1"}')
        assert connection.getresponse().status in (404, 405)


def test_the_fault_flags_slow_the_socket_and_cut_downloads(tmp_path):
    flags = "--latency=200", "--jitter=20", "--stall=100", "--throttle=1000", "--cut-after=100", "--offline-after=150"
    with Server(tmp_path, write_world(tmp_path / "yard"), *flags) as slow:
        with socket.create_connection(("127.0.0.1", slow.port)) as impatient:
            impatient.sendall(b"GET / HTTP/1.1\r\nHost: here\r\n\r\n")
        report = bots(slow.link, 2)
        with urlopen(urljoin(slow.link, "admission/yard.json")) as response:
            manifest = urljoin(slow.link, f"units/{json.load(response)['manifest']}")
        for size in (100, 50):
            with urlopen(manifest) as response, pytest.raises(IncompleteRead, match=f"{size} bytes read"):
                response.read()
    assert report["joined"] == 2
    assert report["rtt_ms"] >= 198


@pytest.mark.parametrize(
    ("message", "code", "reason"),
    [
        ("hello", 1008, "malformed"),
        (b"\x09", 1008, "malformed"),
        (b"\x03" * 3000, 1009, "oversized"),
        (b"\x03" * 5000, 1009, "size"),
    ],
    ids=["text", "unknown", "long", "longer than a frame"],
)
def test_a_bad_frame_is_answered_with_a_close_that_says_why(server, message, code, reason):
    async def send():
        async with aiohttp.ClientSession() as http, http.ws_connect(f"http://127.0.0.1:{server.port}/rooms/yard") as ws:
            await (ws.send_str if isinstance(message, str) else ws.send_bytes)(message)
            return await ws.receive(timeout=60)

    answer = asyncio.run(send())
    assert (answer.type, answer.data) == (aiohttp.WSMsgType.CLOSE, code)
    assert reason in answer.extra.lower()


def test_a_message_in_fragments_is_understood_and_a_flood_of_pings_is_not_put_up_with(server):
    async def talk():
        frames = asyncio.Queue()

        class Listener(WSListener):
            def on_ws_frame(self, transport, frame):
                frames.put_nowait((frame.msg_type, frame.get_payload_as_bytes()))

        transport, _ = await ws_connect(Listener, f"ws://127.0.0.1:{server.port}/rooms/yard")
        ping = encode(Ping(1.5))
        transport.send(WSMsgType.BINARY, ping[:4], fin=False)
        transport.send(WSMsgType.CONTINUATION, ping[4:])
        assert decode_event((await frames.get())[1]) == Pong(1.5)
        for _ in range(400):
            transport.send_ping()
        while (frame := await frames.get())[0] == WSMsgType.PONG:
            pass
        transport.disconnect()
        return frame

    assert asyncio.run(asyncio.wait_for(talk(), 60)) == (WSMsgType.CLOSE, (1008).to_bytes(2) + b"flooding")


def test_a_connection_that_a_proxy_has_used_before_can_become_the_room_socket_of_its_own_pages(server):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
    upgrade = {
        "Connection": "upgrade",
        "Origin": f"http://127.0.0.1:{server.port}",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    foreign, statuses = upgrade | {"Origin": "https://a-page.example"}, []
    odd = upgrade | {"Sec-WebSocket-Key": "é"}
    for path, headers in (("/", {}), *(("/rooms/yard", each) for each in ({}, odd, foreign, upgrade))):
        connection.request("GET", path, headers=headers)
        with connection.getresponse() as response:
            response.read()
            statuses.append(response.status)
    connection.close()
    assert statuses == [200, 426, 426, 403, 101]


def test_each_mistake_gets_one_message_with_a_remedy_and_no_traceback(server, tmp_path):
    world, junk = write_world(tmp_path / "yard"), tmp_path / "junk.recording"
    junk.write_text("junk")
    mistakes = {
        ("serve", world, "--port", server.port, "--data", tmp_path): "--port",
        ("serve", world, "--port", 0, "--data", junk): "--data",
        ("serve", tmp_path / "absent.glb"): "absent.glb",
        ("serve", "--latency", "nan"): "--latency",
        ("serve", "--offline-for", 5): "--offline-after",
        ("bots", "yard"): "not a play link",
        ("bots", server.link.replace("=yard", "=cave")): "admits nobody",
        ("bots", server.link, "--count", 0): "--count",
        ("replay", junk, world): "junk.recording is not a whole recording",
        ("replay", tmp_path / "absent", world): "cannot be read",
    }
    for arguments, expected in mistakes.items():
        result = wayfare(*arguments)
        assert result.returncode != 0, arguments
        assert expected in result.stderr, (arguments, result.stderr)
        assert "Traceback" not in result.stderr


def test_check_reports_a_world_as_json_or_text(tmp_path):
    world = write_world(tmp_path / "yard")
    assert json.loads(wayfare("check", world, "--json").stdout)["bounds"] == [[-200, -1, -200], [200, 1.5, 200]]
    assert "The Yard" in wayfare("check", world).stdout


def test_json_keeps_its_text_on_a_terminal_that_has_only_ascii(tmp_path, monkeypatch):
    world = write_world(tmp_path / "yard", YARD.replace("The Yard", r"Ni\u00eb"))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert json.loads(wayfare("check", world, "--json").stdout)["title"] == "Ni\u00eb"


def test_a_worlds_name_gives_its_link():
    names = [deployment_of(Path(name)) for name in ("maps/old town (2).glb", "замок.glb", "башня.glb", "?.glb")]
    assert names[0] == "old-town-2"
    assert len(set(names)) == 4
    assert all(name.isascii() and name[0].isalnum() for name in names)
    assert deployment_of(Path("maps/garden/world.toml")) == "garden"
