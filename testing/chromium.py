"""A Chromium that draws with WebGPU on any machine, and pages in it that are watched for faults.

Only the standard library is imported until a browser is launched.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playwright.sync_api import Browser, BrowserContext, ConsoleMessage

# WebGPU on a software GPU needs all five. With fewer, an adapter is granted, the device is lost and pictures are blank.
WEBGPU_FLAGS = (
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-webgpu-adapter=swiftshader",
    "--use-angle=swiftshader",
)

# The browser's own toolbar pages cost each new profile almost a second of CPU. This flag replaces Playwright's, so it
# repeats those of its features that a page could notice.
UNWANTED_FEATURES = (
    "InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIOmniboxPopup,WebUIReloadButton,"
    "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,"
    "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,PaintHolding,"
    "OptimizationHints,PreconnectToSearch,SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning"
)

QUICK_START_FLAGS = (
    # Optimizing the interpreter's WebAssembly takes a third of a new page's CPU, which a short test never earns back.
    "--js-flags=--no-wasm-tier-up --no-wasm-dynamic-tiering",
    # A software GPU takes seconds to compile the shaders that paint text and boxes. The world is still drawn on it.
    "--disable-gpu-rasterization",
)

BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
TIMEOUT_MS = 90_000  # Tests wait on state and never on time, so this only bounds a failure.
VIEWPORT = {"width": 480, "height": 270}  # Small, because every pixel is drawn by the CPU.

# A software GPU draws as fast as it can, on the cores that the page, the server and other tests need.
FEWER_FRAMES = """{
  const request = requestAnimationFrame;
  window.requestAnimationFrame = (callback) => setTimeout(request, 50, callback);
}"""

# Chromium reports an uncaptured WebGPU error as a console warning, and a refusal by the page's policy as an error.
# A worker that crashes is restarted, and leaves only a warning.
FAULT = re.compile(
    r"Content Security Policy|WGSL|\bWhile \w+ing\b|\[Invalid \w+|GPU\w*Error|WebGPU: too many"
    r"|Traceback|restarts after a crash"
)


class NoBrowserError(Exception):
    """Its message says what to install."""


def find_chromium() -> str | None:
    """The CHROMIUM setting, else a browser on PATH, else (None) the one that Playwright has downloaded."""
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSER_NAMES)), None)


def launch_options(*flags: str) -> dict[str, Any]:
    """Arguments of `playwright.chromium.launch`."""
    flags = (*WEBGPU_FLAGS, f"--disable-features={UNWANTED_FEATURES}", *flags)
    return {"channel": "chromium", "executable_path": find_chromium(), "args": list(flags)}


@contextmanager
def launched(options: dict[str, Any]) -> Iterator["Browser"]:
    """While it runs, Playwright's event loop keeps this thread from calling `asyncio.run`."""
    try:
        from playwright.sync_api import expect, sync_playwright
    except ImportError:
        raise NoBrowserError(
            "Browser tests need Playwright. Install wayfare[test], or run: pip install playwright"
        ) from None
    with sync_playwright() as playwright:
        path = options["executable_path"] or playwright.chromium.executable_path
        if not Path(path).is_file():
            raise NoBrowserError(
                f"Browser tests need Chromium, and there is none at {path}. Put one on PATH or its path in CHROMIUM, "
                "or run: playwright install --no-shell chromium"
            )
        expect.set_options(timeout=TIMEOUT_MS)
        with playwright.chromium.launch(**options) as browser:
            yield browser


@contextmanager
def watched(context: "BrowserContext", faults: list[str]) -> Iterator["BrowserContext"]:
    """Adds its pages' GPU validation errors, policy violations and uncaught errors to `faults`, and then closes it."""

    def note(message: "ConsoleMessage") -> None:
        if message.type in ("warning", "error") and FAULT.search(message.text):
            faults.append(message.text)

    with context:
        context.set_default_timeout(TIMEOUT_MS)
        context.add_init_script(FEWER_FRAMES)
        context.on("console", note)
        context.on("weberror", lambda event: faults.append(event.error.stack or event.error.message))
        yield context
        crashed = [page for page in context.pages if page.locator("html[data-reason=crash]").count()]
        faults.extend(page.text_content("#report") or "" for page in crashed)
