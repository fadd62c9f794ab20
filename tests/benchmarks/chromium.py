"""A new Chromium profile, configured as the journeys are, tabs in it that fail on any error, and its traces."""

import json
import runpy
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from wayfare.testing.pages import outcome

CONFIG = runpy.run_path(str(Path(__file__).parents[2] / "playwright.config.py"))
SETTLE_S = 1.0  # For the browser to finish starting.


@contextmanager
def new_profile(width=160, height=90, flags=()):
    """Gives a persistent context, because only that has a disk cache."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        viewport = {"width": width, "height": height}
        launch = CONFIG["OPTIMIZED_LAUNCH"] | {"args": [*CONFIG["OPTIMIZED_LAUNCH"]["args"], *flags]}
        with playwright.chromium.launch_persistent_context(folder, **launch, viewport=viewport) as context:
            context.set_default_timeout(CONFIG["TIMEOUT_MS"])
            time.sleep(SETTLE_S)
            yield context


@contextmanager
def visit(context, url, script=None):
    """Gives a new tab at `url`, in which `script` ran before the page's own."""
    faults = []
    with context.new_page() as page:
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: line.type in ("error", "warning") and faults.append(line.text))
        if script:
            page.add_init_script(script)
        page.goto(url, wait_until="commit")
        try:
            yield page
        finally:
            if faults:
                raise RuntimeError(f"{url} reported:\n" + "\n".join(faults[:5]))


def wait_until_playing(page):
    if (reason := outcome(page)) != "playing":
        raise RuntimeError(f"The player failed ({reason}): {page.text_content('#report')}")


def idle_gpu(page):
    """From now on it gets no work. A software GPU would set the pace, and take cores from what is being timed."""
    for thread in (page, *page.workers):
        thread.evaluate("() => { GPUQueue.prototype.submit = () => {} }")


def trace(page, seconds, categories=("toplevel",)):
    """Returns the events of Chromium's trace."""
    page.context.browser.start_tracing(page=page, categories=list(categories))
    time.sleep(seconds)
    return json.loads(page.context.browser.stop_tracing())["traceEvents"]


def threads_named(events, name):
    """The process and thread ids of those that have this in their names."""
    return {(e["pid"], e["tid"]) for e in events if e["name"] == "thread_name" and name in e["args"]["name"]}


def tasks_of(events, threads):
    return [e for e in events if e["name"] == "ThreadControllerImpl::RunTask" and (e["pid"], e["tid"]) in threads]


def cpu_ms(tasks):
    return sum(task.get("tdur", 0) for task in tasks) / 1000
