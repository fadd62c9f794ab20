"""What the page and a render worker both need of the browser."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

import js
from pyodide.ffi import JsException as JsException
from pyodide.ffi import create_proxy, to_js

from ..shared.tasks import tended

navigator = js.navigator


def spawn(work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
    """Runs `work` to its end, though nobody keeps the task. What it raises is a crash, though somebody does."""
    return tended(asyncio.create_task(work))


def lasting(function: Callable[..., object]) -> object:
    """A function that JavaScript may keep for as long as the interpreter lives. Make each one once."""
    return create_proxy(function)


def hand_over(ui: Any, scene: Any) -> None:
    """Gives a worker a port that takes the place of its scene's, in order with the notes on `ui`."""
    ui.postMessage(scene, to_js([scene]))


def time_origin_ms() -> float:
    """When this thread's clock was at 0. `performance.timeOrigin` is out by however long the device has slept."""
    return float(js.Date.now() - js.performance.now())


def warn(text: str) -> None:
    js.console.warn(text)


async def request_adapter() -> Any:
    """Gives something false where there is none. An adapter makes one device only."""
    return hasattr(navigator, "gpu") and await navigator.gpu.requestAdapter(powerPreference="high-performance")
