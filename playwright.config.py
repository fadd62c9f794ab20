"""The one configuration of every test and benchmark that opens a browser."""

import os
import shutil

# WebGPU on a software GPU needs all five. With fewer, an adapter is granted, the device is lost and pictures are blank.
WEBGPU_FLAGS = [
    "--enable-unsafe-webgpu",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-webgpu-adapter=swiftshader",
    "--use-angle=swiftshader",
]
# A name for this machine that browsers do not trust as they do localhost.
OTHER_MACHINE_FLAG = "--host-resolver-rules=MAP another-machine.test 127.0.0.1"
BROWSER_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")

# The CHROMIUM setting, else a browser on PATH, else (None) the one that Playwright has downloaded.
CHROMIUM = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSER_NAMES)), None)

# Arguments of `playwright.chromium.launch`.
LAUNCH = {"channel": "chromium", "executable_path": CHROMIUM, "args": [*WEBGPU_FLAGS, OTHER_MACHINE_FLAG]}

# Arguments of `browser.new_context`. The viewport is small because every pixel is drawn by the CPU.
CONTEXT = {"viewport": {"width": 480, "height": 270}}

# Journeys wait on state and never on time, so this only bounds a failure.
TIMEOUT_MS = 90_000
