"""The one configuration of our own tests and benchmarks that open a browser: what creators get, and one more flag."""

from wayfare.testing import chromium

# A name for this machine that browsers do not trust as they do localhost.
OTHER_MACHINE_FLAG = "--host-resolver-rules=MAP another-machine.test 127.0.0.1"

# Arguments of `playwright.chromium.launch`, and of `browser.new_context`.
LAUNCH = chromium.launch_options(OTHER_MACHINE_FLAG, *chromium.QUICK_START_FLAGS)
OPTIMIZED_LAUNCH = chromium.launch_options()  # As players' browsers run the interpreter.
CONTEXT = {"viewport": chromium.VIEWPORT}
TIMEOUT_MS = chromium.TIMEOUT_MS
