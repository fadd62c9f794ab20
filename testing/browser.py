"""Players in a real browser. What they read is read from the page, and what they do goes to the room as anyone's."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import asdict

from ..player.identity import NAME_KEY
from ..shared.rules.api.values import Vec3
from ..worker.autopilot import Walk
from . import pages
from .chromium import VIEWPORT, watched
from .players import Tester
from .server import Server

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Page

TAP_TICKS = 4  # So that the room sees a release between two presses.

# A toast may come and go between two looks of a slow machine.
KEEP_TOASTS = """window.toastsSeen = [];
addEventListener("DOMContentLoaded", () => new MutationObserver((changes) => {
  for (const { addedNodes } of changes) for (const toast of addedNodes) toastsSeen.push(toast.textContent);
}).observe(document.getElementById("toasts"), { childList: true }));"""
READ_WIDGETS = """(widgets) => Object.fromEntries(widgets.map((widget) => [widget.dataset.widget, {
  text: widget.querySelector(".words").textContent,
  fraction: widget.querySelector("progress")?.value,
  rows: [...widget.querySelectorAll("li")].map((row) => [...row.children].map((cell) => cell.textContent)),
}]))"""


class BrowserGame:
    def __init__(self, server: Server, browser: "Browser") -> None:
        self.server, self._browser = server, browser
        self._faults: list[str] = []
        self._contexts = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._contexts.close()
        self.check()

    def join(self, name: str = "", *, moderator: bool = False, **options: Any) -> "BrowserPlayer":
        """Opens the play link in a new profile. `options` are those of Playwright's `new_context`."""
        options.setdefault("viewport", VIEWPORT)
        context = self._browser.new_context(**options)
        self._contexts.enter_context(watched(context, self._faults))
        player = BrowserPlayer(context.new_page(), self.check)
        player.page.add_init_script(f"localStorage[{json.dumps(NAME_KEY)}] ??= {json.dumps(name)};")
        player.open(self.server.link + (f"#key={self.server.key}" if moderator else ""))
        return player

    def check(self) -> None:
        """Raises AssertionError if the rules or a page have met an error."""
        self.server.check()
        if self._faults:
            raise AssertionError("\n".join(["A page reported an error:", *self._faults]))


class BrowserPlayer(Tester):
    def __init__(self, page: "Page", check: Callable[[], None]) -> None:
        self.page, self._check = page, check
        page.add_init_script(KEEP_TOASTS)

    @property
    def report(self) -> pages.Report:
        return pages.until(self.page, lambda _: True)

    @property
    def position(self) -> Vec3:
        player = self.report["player"]
        x, y, z = player["position"]
        return Vec3(x, y, z, player["place"])

    @property
    def name(self) -> str:
        return self.page.get_attribute("#own-name", "value") or ""

    @property
    def hud(self) -> dict[str, str]:
        return {name: widget["text"] for name, widget in self._widgets().items()}

    @property
    def inventory(self) -> Counter[str]:
        read = "(items) => Object.fromEntries(items.map(({ dataset }) => [dataset.item, Number(dataset.count)]))"
        return Counter(self.page.locator("#inventory [data-item]").evaluate_all(read))

    @property
    def prompt(self) -> str:
        return self.page.text_content("#prompt-text") or ""

    @property
    def chat(self) -> list[str]:
        return self.page.locator("#chat-log li").all_text_contents()

    @property
    def toasts(self) -> list[str]:
        """Every one since the page was opened."""
        return list(self.page.evaluate("toastsSeen"))

    def bar(self, name: str) -> float:
        return float(self._widgets()[name]["fraction"])

    def board(self, name: str) -> list[tuple[str, str]]:
        return [(who, score) for who, score in self._widgets()[name]["rows"]]

    def act(self, action: str) -> None:
        if error := pages.command(self.page, "tap", control=action).get("error"):
            raise AssertionError(error)
        pages.ticks_pass(self.page, TAP_TICKS)

    def say(self, text: str) -> None:
        """Types a line of chat, or after a slash a command."""
        if not self.page.is_visible("#chat-open"):
            raise AssertionError("This world's chat is switched off.")
        self.page.click("#chat-open")
        self.page.fill("#chat-line", text)
        self.page.keyboard.press("Enter")

    def screenshot(self, path: str | Path | None = None) -> bytes:
        """A PNG of the page, once it shows what is true now."""
        pages.frames_pass(self.page)
        return self.page.screenshot(path=path)

    def open(self, link: str) -> None:
        if (outcome := pages.arrive(self.page, link)) != "playing":
            raise AssertionError(f"The world did not open ({outcome}). {self.page.text_content('#report')}")
        self.page.wait_for_selector("#hud:not([hidden])", state="attached")

    def reload(self) -> None:
        """Comes back as the same player."""
        self.open(self.page.url)

    def leave(self) -> None:
        self.page.close()

    def _widgets(self) -> dict[str, dict[str, Any]]:
        return dict(self.page.locator("#hud [data-widget]").evaluate_all(READ_WIDGETS))

    @property
    def _height(self) -> float:
        return float(self.report["player"]["height"])

    def _go(self, walk: Walk) -> None:
        pages.walk_to(self.page, **asdict(walk))
        self._check()

    def _look(self, yaw: float, pitch: float) -> None:
        pages.command(self.page, "look", yaw=yaw, pitch=pitch)

    def _press(self, button: str) -> None:
        self.page.locator(f"button[data-widget={json.dumps(button, ensure_ascii=False)}]").dispatch_event("click")

    def _comes_true(self, condition: Callable[[], object], timeout: float) -> bool:
        def checked() -> object:
            self._check()
            return condition()

        return bool(pages.comes_true(self.page, checked, timeout))
