"""`wayfare serve --workers 2`, with real processes, one port and SQLite."""

import asyncio
import json
import re
import time
from contextlib import suppress
from urllib.request import urlopen

import psutil
import pytest

from wayfare.server.bots import run_bots

from ..product import YARD, Server, run_here, wayfare, write_world

PATIENCE_S = 90


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def by_worker(server, name):
    with urlopen(f"http://127.0.0.1:{server.port}/metrics") as answer:
        found = re.findall(rf'^wayfare_{name}{{.*worker="(\d)"}} (\S+)', answer.read().decode(), re.MULTILINE)
    return {int(worker): float(value) for worker, value in found}


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_workers_share_rooms_a_dead_one_is_replaced_and_none_outlives_its_parent(tmp_path):
    world = write_world(tmp_path / "yard", f"room.max_players = 4\n{YARD}")
    with Server(tmp_path, world, "--workers=2", "--log=json") as server:
        report = asyncio.run(run_bots(server.link, 16, 0.1))
        assert (report.joined, report.rooms) == (16, 4)
        assert set(by_worker(server, "tick_seconds_count").values()) != {0}

        parent = psutil.Process(server.process.pid)
        killed, _ = parent.children()
        killed.kill()
        until(lambda: has_ended(killed) and by_worker(server, "ready") == {1: 1, 2: 1})
        report = asyncio.run(run_bots(f"{server.link}&room=1", 4, 0.1))
        assert (report.joined, report.rooms) == (4, 1)

        workers = parent.children()
        server.stop()
        assert server.process.returncode == 0
        assert all(map(has_ended, workers))

        server.start()
        workers = psutil.Process(server.process.pid).children()
        server.process.kill()
        until(lambda: all(map(has_ended, workers)))
    events = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
    assert sorted(event["worker"] for event in events if event["message"] == "Draining") == [1, 1, 2, 2]


def test_what_stops_every_worker_from_starting_is_said_once(tmp_path, closed_port):
    database = f"postgresql://ada:hunter2@127.0.0.1:{closed_port}/saves"
    done = wayfare("host", "--workers=3", "--port=0", f"--data={tmp_path}", f"--database={database}")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert "hunter2" not in done.stderr


def test_the_number_of_workers_is_checked(capsys):
    with pytest.raises(SystemExit):
        run_here("host", "--workers=0")
    assert "from 1 to 128" in capsys.readouterr().err
