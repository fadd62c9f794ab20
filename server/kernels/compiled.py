"""Gets the compiled kernels: from the user's cache, or else from a process that compiles them and fills it.

numba is imported only by the calls that need it. No caller's interpreter is held up by the compiler.
"""

import asyncio
import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from ...shared.records import Array
from ...shared.room.kernels import Kernels
from ..cache_folder import CacheFolder
from ..compiler.cache import Cache

MAX_CACHE_BYTES = 64 * 2**20
COMPILER = (sys.executable, "-P", "-m", __package__)

log = logging.getLogger("wayfare.kernels")


def flatten(array: Array) -> Array:
    return array.reshape(-1)


def code_folder() -> CacheFolder:
    return CacheFolder("kernels", MAX_CACHE_BYTES)


@cache
def compiled_kernels() -> Kernels:
    """The first call on a machine takes some twenty seconds."""
    if not (code := _cached()):
        with _compiler() as process:
            code = _output_of(process)
    return _load(code)


async def await_compiled() -> Kernels:
    """If this is cancelled, so is the compiler."""
    if not (code := await asyncio.to_thread(_cached)):
        log.info("Compiling the kernels, which takes about half a minute the first time")
        with _compiler() as process:
            code = await asyncio.to_thread(_output_of, process)
    return await asyncio.to_thread(_load, code)


def _cached() -> bytes | None:
    from .machine import code_name

    return Cache(code_folder()).get(code_name())


def _load(code: bytes) -> Kernels:
    from .machine import load

    return Kernels(flatten, *load(code))


@contextmanager
def _compiler() -> Iterator["subprocess.Popen[bytes]"]:
    process = subprocess.Popen(COMPILER, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def _output_of(process: "subprocess.Popen[bytes]") -> bytes:
    code, complaint = process.communicate()
    if process.returncode:
        raise RuntimeError(f"The compiler ended with {process.returncode}: {complaint.decode(errors='replace')}")
    return code
