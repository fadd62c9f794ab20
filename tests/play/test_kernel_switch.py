"""A server's rooms play from the first moment, whether or not numba has compiled their kernels yet."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wayfare
from wayfare.server.kernels import (
    await_seat,
    compiled,
    compiled_kernels,
    is_compiled,
    room_kernels,
    switch_to_compiled,
    switching,
)
from wayfare.server.kernels.machine import code_name
from wayfare.server.stepper import Stepper
from wayfare.shared.settings import RoomSettings

from .test_peers import crowd


@pytest.fixture(autouse=True)
def new_process(monkeypatch):
    compiled_kernels()
    monkeypatch.setattr(switching, "_switch", switching._Switch())
    monkeypatch.setattr(switching.gc, "freeze", lambda: None)


@pytest.fixture
def compiler(monkeypatch, tmp_path):
    """Empties the cache, and puts a program in the compiler's place."""
    monkeypatch.setenv("WAYFARE_CACHE", str(tmp_path))
    return lambda program: monkeypatch.setattr(compiled, "COMPILER", (sys.executable, "-c", program))


def test_a_room_that_changes_kernels_in_the_middle_of_play_writes_the_same_bytes(build, shape):
    release = build(shape("stairs", (9, 2, 4), (0, 0, 4), steps=8), room=RoomSettings(pushing=True))
    (_, steady), (_, changing) = (crowd(Stepper(release, kernels), 12) for kernels in (None, room_kernels()))
    assert [steady() for _ in range(30)] == [changing() for _ in range(30)]
    assert not is_compiled()
    asyncio.run(switch_to_compiled())
    assert is_compiled()
    assert [steady() for _ in range(30)] == [changing() for _ in range(30)]


def test_a_few_play_while_the_compiler_runs_and_a_crowd_waits_until_it_is_stopped(compiler, tmp_path):
    compiler(f"import os, time; os.makedirs({str(tmp_path)!r} + f'/pid/{{os.getpid()}}'); time.sleep(600)")

    async def story():
        switch = asyncio.create_task(switch_to_compiled())
        while not (started := list(tmp_path.glob("pid/*"))):
            await asyncio.sleep(0.01)
        *few, late = (asyncio.create_task(await_seat()) for _ in range(switching.INTERPRETED_SEATS + 1))
        await asyncio.gather(*few)
        assert not late.done()
        switch.cancel()
        await late
        return int(started[0].name)

    process = asyncio.run(story())
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)


def test_if_the_compiler_fails_the_log_says_why_and_rooms_go_on(compiler, caplog, build):
    compiler("raise SystemExit('out of memory')")
    _, tick = crowd(Stepper(build(), room_kernels()), 2)
    asyncio.run(switch_to_compiled())
    assert "out of memory" in caplog.text
    assert tick()
    assert not is_compiled()


def test_an_installation_in_another_folder_finds_the_same_code_until_a_kernel_is_changed(tmp_path):
    source, copy = Path(wayfare.__file__).parent, tmp_path / "wayfare"
    for folder in ("shared", "server"):
        shutil.copytree(source / folder, copy / folder, copy_function=shutil.copyfile)
    (copy / "__init__.py").touch()
    program = """if True:
        from wayfare.server.kernels import machine
        print(machine.code_name.__wrapped__())
        with open(machine.angles.__file__, "a") as file:
            file.write("#")
        print(machine.code_name.__wrapped__())
    """
    # Only the copy may be written to.
    guard = f"import wayfare; assert wayfare.__file__.startswith({str(copy)!r})\n"
    moved, changed = subprocess.check_output([sys.executable, "-c", guard + program], cwd=tmp_path, text=True).split()
    assert moved == code_name() != changed
