"""All that the JavaScript offers to Python: the `host` that an entry module's `start` is given.

page.js builds the page's, and worker.js a worker's. A port is a MessagePort that has not been started.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol


class Host(Protocol):
    admission: str  # An Admission as JSON, with absolute URLs.
    scene: Any  # The port from the simulation to the renderer.
    ui: Any  # The port between the page and a worker. The page's is that of its first simulation.
    fail: Callable[[str, str], None]  # Takes a reason and its detail. A page shows it for good; a worker ends with it.
    census: Callable[[], Any]  # The heap's size and the counts of proxies.
    everyFrame: Callable[[Any], None]  # Has a function called with the seconds in each animation frame.


class Worker(Protocol):
    """The page's handle. It also has the other ports that bundle.py names, and they work at once."""

    ui: Any
    ended: Awaitable[Any]  # Gives `reason` and `detail`. The reason is empty if it was stopped.
    stop: Callable[[], None]
    kill: Callable[[], None]  # Ends it as a browser might, for a test of recovery.


class PageHost(Host, Protocol):
    key: str  # A moderator's or the developer's, from this link or an earlier one in this tab.
    canvas: Any
    adapter: Any
    simulation: Any  # This and the next three are the Workers that were started with the page, or None.
    renderer: Any
    terrain: Any
    room: Any
    startWorker: Callable[..., Worker]  # Takes a name, seconds to wait, and perhaps more for the worker's host.
    startRenderer: Callable[[Any, float], Worker] | None  # Takes a scene's port, and seconds to wait.
    terrainCode: Callable[[], Awaitable[Any]]  # The bytes of terrain.zip, which it downloads if it has to.
    progress: Callable[[float, str], None]  # The world's share of the loading bar, and a label.
    setState: Callable[[str], None]  # Sets `<html data-state>`.
    setCommand: Callable[[Any], None]  # Backs `wayfare.command` with a function from a name and JSON to JSON.
    failed: Awaitable[None]  # Done once a failure page is shown. Every worker is stopped then.
    kept: Awaitable[bool]  # Whether the service worker holds all of this page. Done once the snapshot is stored too.


class WorkerHost(Host, Protocol):
    """It also has what bundle.py and the page add for that kind of worker."""

    transport: Any  # The module transport.js.
    cache: Any  # The module cache.js.
    hostname: str  # The page's.
    files: Sequence[Any]  # A solo game's own, for its room.
    interruptEvery: Callable[[float], None]  # Has SIGINT raised every so many seconds while Python runs.
