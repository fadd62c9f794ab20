"""The kernels as machine code, which numba makes from the very source that the browser interprets.

There is no fastmath: fused or reordered arithmetic would give other bits than the browser's. numba's own cache goes by
a file's path, misses a change to a function that a kernel calls, and sets up the whole compiler before it loads
anything. So this keeps the same bytes itself, through two methods that are not public: numba's version is pinned.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numba
from numba.core import compiler, compiler_lock, registry, serialize
from numba.cpython import slicing
from numba.extending import register_jitable

from ...shared import settings
from ...shared.movement import angles, body, capsule, character, paths, probe, query, rays, triangles, volumes
from ...shared.room.kernels import Kernels, bodies, columns, contacts, replication
from ...shared.room.simulation import warming
from ...shared.wire import messages, snapshots

KERNEL_MODULES = (
    angles,
    paths,
    triangles,
    query,
    capsule,
    character,
    probe,
    rays,
    volumes,
    bodies,
    contacts,
    replication,
)
# These have the constants that are compiled in, or decide the types that kernels are compiled for.
OTHER_MODULES = (settings, body, messages, snapshots, columns, warming, sys.modules[__name__])

# The kernels allocate nothing. Without numba's runtime they do not count references either, which is most of a call.
# Most of the rest is copying the description of each array in its arguments, so every call is inlined.
_OPTIONS: dict[str, Any] = {"_nrt": False, "forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_TARGET: Any = registry.cpu_target.target_context


@cache
def dispatchers() -> tuple[Any, ...]:
    """One for each kernel. Called with types for which it has no code, it compiles some."""
    for module in KERNEL_MODULES:
        for _, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == module.__name__:
                register_jitable(**_OPTIONS)(function)
    return tuple(map(numba.njit(**_OPTIONS), Kernels()[1:]))


@cache
def code_name() -> str:
    """It changes with the source, the libraries and the processor, and not with where any of them is installed."""
    libraries = sys.implementation.cache_tag, *map(version, ("wayfare", "numba", "llvmlite", "numpy"))
    digest = hashlib.sha256(repr((libraries, _TARGET.codegen().magic_tuple(), Kernels._fields)).encode())
    for module in KERNEL_MODULES + OTHER_MODULES:
        digest.update(Path(inspect.getfile(module)).read_bytes())
    return digest.hexdigest()


def count_no_index_from_the_end() -> None:
    """No kernel does, and testing each index is a fifth of their time. It holds for all that this process compiles."""
    slicing.fix_index = lambda builder, idx, size: idx


def dump() -> bytes:
    """All that the dispatchers have compiled."""
    results = [[result._reduce() for result in each.overloads.values()] for each in dispatchers()]
    return bytes(serialize.dumps(results))  # type: ignore[no-untyped-call]


def load(code: bytes) -> tuple[Callable[..., Any], ...]:
    """Gives the dispatchers what `dump` took from another process's."""
    with compiler_lock.global_compiler_lock:
        for dispatcher, results in zip(dispatchers(), pickle.loads(code), strict=True):
            for result in results if not dispatcher.overloads else ():
                rebuilt = compiler.CompileResult._rebuild(_TARGET, *result)  # type: ignore[no-untyped-call]
                dispatcher.add_overload(rebuilt)
    return dispatchers()
