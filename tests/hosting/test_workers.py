"""`wayfare serve --workers 2`, with real processes, one port and SQLite."""

import asyncio
import json
import os
import re
import signal
import time
from contextlib import suppress
from importlib import import_module
from urllib.request import urlopen

import psutil
import pytest

from wayfare.server.bots import run_bots
from wayfare.server.commands import options
from wayfare.server.operations import workers

from ..product import YARD, Server, run_here, wayfare, write_world

PATIENCE_S = 90
HUNG = "A worker hung, and was killed"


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

        children = parent.children()
        server.stop()
        assert server.process.returncode == 0
        assert all(map(has_ended, children))

        server.start()
        children = psutil.Process(server.process.pid).children()
        server.process.kill()
        until(lambda: all(map(has_ended, children)))
    events = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
    assert sorted(event["worker"] for event in events if event["message"] == "Draining") == [1, 1, 2, 2]


def test_a_worker_that_hangs_is_killed_and_replaced(tmp_path, monkeypatch, caplog):
    def be_impatient():
        monkeypatch.setattr(workers, "HEARTBEAT_S", 0.01)
        monkeypatch.setattr(workers, "MAX_MISSED_HEARTBEATS", 3)

    async def story():
        supervising = asyncio.create_task(workers._supervise(import_module("hanger").hang, (), 1, "text", be_impatient))
        async with asyncio.timeout(PATIENCE_S):
            while caplog.messages.count(HUNG) < 2:
                await asyncio.wait([supervising], timeout=0.01)
        supervising.cancel()
        await asyncio.wait([supervising])

    (tmp_path / "hanger.py").write_text("async def hang(endpoint):\n    endpoint.opened()\n    while True: pass\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    asyncio.run(story())
    assert caplog.records[1].status == -signal.SIGKILL


def test_a_parent_stops_though_a_heartbeat_comes_at_the_same_moment():
    async def story():
        worker = workers._Worker(None)
        listening = asyncio.create_task(worker._listen(None))
        await asyncio.sleep(0)
        worker._reader.feed_data(workers.HEARTBEAT)
        worker._reader.feed_eof()
        listening.cancel()
        await asyncio.wait([listening])
        assert listening.cancelled()

    asyncio.run(story())


def test_what_stops_every_worker_from_starting_is_said_once(tmp_path, closed_port):
    database = f"postgresql://ada:hunter2@127.0.0.1:{closed_port}/saves"
    done = wayfare("host", "--workers=3", "--port=0", f"--data={tmp_path}", f"--database={database}")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert "hunter2" not in done.stderr


def test_the_number_of_workers_is_checked_and_auto_fits_a_containers_quota(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(options, "CPU_QUOTA", tmp_path / "cpu.max")
    for quota, cores in (("250000 100000\n", 3), ("max 100000\n", 64)):
        options.CPU_QUOTA.write_text(quota)
        assert options._usable_cores() == cores
    with pytest.raises(SystemExit):
        run_here("host", "--workers=0")
    assert "from 1 to 128" in capsys.readouterr().err
