"""Kernels that are interpreted until the compiled ones are loaded. Both give the same bits, so no player can tell.

The interpreter cannot move a crowd in a tick, so until then only the first few are let in, and the others wait.
"""

import asyncio
import gc
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...shared.room.kernels import Kernels
from .compiled import await_compiled, compiled_kernels, flatten

INTERPRETED_SEATS = 32
LOOK_AGAIN_S = 0.05

log = logging.getLogger("wayfare.kernels")


@dataclass(slots=True)
class _Switch:
    compiled: Kernels | None = None
    is_compiling: bool = False
    seats_given: int = 0


_switch = _Switch()  # Machine code is loaded into a whole process.


def room_kernels() -> Kernels:
    """It returns at once, unless WAYFARE_AWAIT_KERNELS is 1."""
    if os.environ.get("WAYFARE_AWAIT_KERNELS") == "1":
        _switch.compiled = compiled_kernels()
    return _switch.compiled or Kernels(flatten, *(_switchable(name) for name in Kernels._fields[1:]))


def is_compiled() -> bool:
    return _switch.compiled is not None


async def switch_to_compiled() -> None:
    """Returns once all that `room_kernels` has given are compiled, or never will be."""
    if is_compiled():
        return
    _switch.is_compiling = True
    try:
        _switch.compiled = await await_compiled()
        gc.freeze()  # Or a full collection would walk numba's objects in the middle of a tick.
    except Exception:
        log.exception("The kernels could not be compiled, so rooms will be slow")
    finally:
        _switch.is_compiling = False


async def await_seat() -> None:
    """For each player who asks to join."""
    _switch.seats_given += 1
    if _switch.seats_given > INTERPRETED_SEATS:
        while _switch.is_compiling:
            await asyncio.sleep(LOOK_AGAIN_S)


def _switchable(name: str) -> Callable[..., Any]:
    interpreted = getattr(Kernels(), name)

    def kernel(*arguments: Any) -> Any:
        if _switch.compiled:
            return getattr(_switch.compiled, name)(*arguments)
        return interpreted(*map(_viewed, arguments))

    return kernel


def _viewed(value: Any) -> Any:
    """As the interpreter takes it. An ndarray's own items would add up in 32 bits, or in 8."""
    if isinstance(value, np.ndarray):
        return value.data
    return value._make(map(_viewed, value)) if hasattr(value, "_make") else value
