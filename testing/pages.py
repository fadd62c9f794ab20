"""What tests do with a Playwright page that plays a world. They wait on state, never on time."""

import time
from collections.abc import Callable
from math import atan2, degrees
from typing import TYPE_CHECKING, Any, TypeAlias

from .chromium import TIMEOUT_MS

if TYPE_CHECKING:
    from playwright.sync_api import Page

Report: TypeAlias = dict[str, Any]
MIN_POLL_MS, MAX_POLL_MS = 20, 100


def arrive(page: "Page", link: str) -> str:
    """Opens a link and waits until it plays or fails. Returns "playing", or the reason for the failure."""
    page.goto(link)
    return outcome(page)


def outcome(page: "Page") -> str:
    page.wait_for_selector("html[data-state=playing], html[data-state=failed]", state="attached")
    return page.get_attribute("html", "data-reason") or "playing"


def state(page: "Page", name: str) -> None:
    page.wait_for_selector(f"html[data-state={name}]", state="attached")


def command(page: "Page", name: str, /, **arguments: object) -> Report:
    result: Report = page.evaluate("([name, args]) => wayfare.command(name, args)", [name, arguments])
    return result


def comes_true(page: "Page", condition: Callable[[], object], timeout_s: float = TIMEOUT_MS / 1000) -> bool:
    """A long wait asks less often, since each question takes CPU from whatever is being waited for."""
    start = time.monotonic()
    while not condition():
        if (waited_s := time.monotonic() - start) > timeout_s:
            return False
        page.wait_for_timeout(min(MIN_POLL_MS * (1 + 2 * waited_s), MAX_POLL_MS))
    return True


def until(page: "Page", condition: Callable[[Report], object]) -> Report:
    """Returns the first report that satisfies `condition`."""
    report: Report = {}

    def satisfied() -> object:
        nonlocal report
        if "player" not in (report := command(page, "report")):
            raise AssertionError(f"{report['error']} {page.text_content('#report')}")
        return report["player"] and condition(report)

    if not comes_true(page, satisfied):
        raise AssertionError(f"It never came to that: {report}")
    return report


def ticks_pass(page: "Page", ticks: int) -> Report:
    start = until(page, lambda _: True)["tick"]["count"]
    return until(page, lambda report: report["tick"]["count"] >= start + ticks)


def at_rest(page: "Page") -> Report:
    """Returns the report's `player`."""
    report = until(page, lambda report: report["player"]["grounded"] and not any(report["player"]["velocity"]))
    return dict(report["player"])


def frames_pass(page: "Page") -> None:
    """Afterwards the canvas shows what is true now."""
    start = command(page, "report")["frame"]["count"]
    until(page, lambda report: report["frame"]["count"] > start + 4)


def face(page: "Page", x: float, z: float) -> None:
    here_x, _, here_z = until(page, lambda _: True)["player"]["position"]
    command(page, "look", yaw=degrees(atan2(x - here_x, z - here_z)))


def walk_to(page: "Page", x: float, z: float, **manner: object) -> Report:
    """Goes straight to a spot. The page's own ticks steer, so a slow machine changes nothing."""
    face(page, x, z)
    result = command(page, "walk", x=x, z=z, **manner)
    if "error" in result:
        raise AssertionError(result["error"])
    return until(page, lambda _: True)
