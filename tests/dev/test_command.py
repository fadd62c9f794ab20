"""The real `wayfare dev`, over real sockets, with no browser."""

import asyncio
import json
import re
import ssl
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urljoin
from urllib.request import urlopen

import aiohttp
import psutil
import pytest

from wayfare.server.dev.https import keep_certificate
from wayfare.server.errors import UserError
from wayfare.server.keys import keep_key
from wayfare.server.storage import Database, Join, NodeInfo
from wayfare.shared.room.saves import ChangeSet
from wayfare.shared.wire.messages import Ping, Pong, decode_event, encode

from ..product import YARD, Server, run_here, write_world

PATIENCE_S = 60


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    return write_world(tmp_path_factory.mktemp("dev") / "yard", YARD.replace("stairs", "stares"))


@contextmanager
def in_the_yard(folder):
    with closing(Database(folder)) as database, closing(database.lease(NodeInfo("test", "engine"))) as lease:
        yield lease, lease.join(Join("yard", "ada", "release", "engine", 8))


@pytest.fixture(scope="module")
def server(world):
    """It starts on a broken world with old saves, and has to wait for the mend."""
    data, log = world.parent / "data", world.parent / "serve.log"
    for folder in (data, data / "dev/yard"):
        with in_the_yard(folder) as (lease, seat):
            lease.commit("yard", ChangeSet(rooms={seat.room: {"old": b"save"}}))
    with ThreadPoolExecutor() as pool:
        starting = pool.submit(Server, world.parent, world, "--https", "--host=127.0.0.1", "--fresh", command="dev")
        try:
            eventually(lambda: starting.done() or (log.exists() and "stares" in log.read_text()))
        finally:
            write_world(world)
    yield (running := starting.result())
    helpers = psutil.Process(running.process.pid).children()
    running.stop()
    assert running.process.returncode == 0
    eventually(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in helpers))


def get(server, path):
    with urlopen(urljoin(server.link, path)) as response:
        return response.read()


def head(server):
    return json.loads(get(server, "admission/yard.json"))


def retitle(server, world, title):
    write_world(world, YARD.replace("The Yard", title))
    return eventually(lambda: (admission := head(server))["title"] == title and admission)


def test_a_world_that_is_broken_at_the_start_is_waited_for_and_the_first_link_has_the_key(server):
    key = server.data / "dev/developer.key"
    assert re.search(r"world\.toml:\d+.*stares.*stairs", server.log, re.DOTALL)
    assert re.search(r"https?://\S+", server.log)[0] == f"{server.link}#key={key.read_text()}"
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert key.read_bytes() not in get(server, "/") + get(server, "admission/yard.json")


def test_starting_afresh_leaves_the_saves_of_serve_alone(server):
    for folder, expected in ((server.data, {"old": b"save"}), (server.data / "dev/yard", {})):
        with in_the_yard(folder) as (_, seat):
            assert seat.records == expected


def test_the_pages_follow_each_save_and_the_last_revision_can_still_be_downloaded(server, world):
    before, after = retitle(server, world, "First"), retitle(server, world, "Second")
    assert after["manifest"].encode() in get(server, "/")
    assert [json.loads(get(server, f"units/{each['manifest']}"))["title"] for each in (before, after)] == [
        "First",
        "Second",
    ]


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("world.toml", "title = \n", "line 1, column 9"),
        ("rules.py", "def (", "rules.py:1: SyntaxError"),
        ("rules.py", "\n1 / 0", "ZeroDivisionError"),
        ("rules.py", "import os\nos._exit(7)", "ended with status 7"),
    ],
)
def test_a_broken_save_changes_nothing_and_is_told_until_it_is_mended(server, world, name, text, told):
    before, start = retitle(server, world, told), len(server.log)
    (world / name).write_text(text)
    eventually(lambda: told in server.log[start:])
    assert head(server) == before
    (world / "rules.py").unlink(missing_ok=True)
    write_world(world, YARD.replace("The Yard", told))
    eventually(lambda: "Mended" in server.log[start:])


def test_a_generator_that_never_returns_gives_way_to_the_next_save(server, world):
    spinning = world.parent / "spinning"
    (world / "maze.py").write_text(f"def build():\n    open({str(spinning)!r}, 'w')\n    while True: pass\n")
    write_world(world, YARD + '[places.maze]\ngenerate = "maze.py:build"\n')
    eventually(spinning.exists)
    assert head(server)["deployment"] == "yard"
    retitle(server, world, "Saved")


def test_https_carries_the_page_and_the_socket_and_only_our_own_page_may_join_or_edit(server):
    link = re.search(r"https://\S+", server.log)[0]
    trust = ssl.create_default_context(cafile=server.data / "dev/certificate.pem")

    async def visit():
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=trust)) as http:
            async with http.get(link) as page:
                assert (page.status, "#key" in link) == (200, False)
                assert "frame-ancestors 'self'" in page.headers["Content-Security-Policy"]
            rooms = urljoin(link, "rooms/yard")
            async with http.ws_connect(rooms, origin=link.partition("/?")[0]) as socket:
                await socket.send_bytes(encode(Ping(1.5)))
                assert decode_event(await socket.receive_bytes()) == Pong(1.5)
            for origin in ("https://a-page.example", "http://127.0.0.1:1", "null"):
                with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                    await http.ws_connect(rooms, origin=origin)
            for origin, status in ((link.partition("/?")[0], 200), ("https://a-page.example", 403)):
                headers = {"Origin": origin, "Authorization": f"Bearer {server.key}"}
                async with http.post(urljoin(link, "edit"), json={"line": "help"}, headers=headers) as answer:
                    assert answer.status == status

    asyncio.run(visit())


def test_a_certificate_and_a_key_are_kept_until_they_no_longer_serve(tmp_path):
    path, made = tmp_path / "certificate.pem", []
    path.write_text("damaged")
    for hosts in (["192.168.1.5"], ["192.168.1.5"], ["192.168.1.9", "laptop.local"], ["laptop.local"]):
        keep_certificate(path, hosts)
        made.append(path.read_bytes())
    assert made[0] == made[1] != made[2] == made[3]
    assert keep_key(tmp_path / "a.key") == keep_key(tmp_path / "a.key") != keep_key(tmp_path / "b.key")


def test_what_cannot_be_developed_is_refused_with_a_remedy(tmp_path):
    (tmp_path / "release.zip").touch()
    for name, remedy in (("absent", "wayfare new"), ("release.zip", "wayfare serve")):
        with pytest.raises(UserError, match=f"{name}.*{remedy}"):
            run_here("dev", tmp_path / name)


def test_check_starts_the_rules_and_keeps_their_words_out_of_its_report(tmp_path, capfd):
    world = write_world(tmp_path / "yard")
    (world / "rules.py").write_text("from wayfare import Rules\nrules = Rules()\nprint('hello')\n")
    run_here("check", world, "--json")
    assert json.loads(capfd.readouterr().out)["triangles"] > 0
    (world / "rules.py").write_text("import math\nmath.sqroot(2)\n")
    with pytest.raises(UserError, match=r'(?s)"rules\.py", line 2.*sqroot'):
        run_here("check", world)


def test_in_a_worlds_folder_commands_need_not_be_told_which(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UserError, match="wayfare export yard site"):
        run_here("export", "yard", "--solo")
    monkeypatch.chdir(write_world(tmp_path / "yard"))
    run_here("check")
    assert "The Yard" in capfd.readouterr().out
    with pytest.raises(UserError, match="name the folder to write"):
        run_here("export", ".", "--solo")
    with Server(tmp_path) as server:
        assert server.link.endswith("?world=yard")
