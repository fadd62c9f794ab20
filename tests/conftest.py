"""Fixtures for any test that opens a browser: real servers, and pages that are watched for faults."""

import runpy
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from wayfare.shared.admission import Admission
from wayfare.testing import pages
from wayfare.testing.chromium import launched, watched
from wayfare.web.bundle import build_bundle

from .background import serve_app
from .origins import origin_of
from .services import Postgres

CONFIG = runpy.run_path(str(Path(__file__).parents[1] / "playwright.config.py"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return refuse_skip((yield))


def refuse_skip(report):
    """A test that did not run has not passed."""
    if report.skipped:
        report.outcome, report.longrepr = "failed", f"Tests may not be skipped: {report.longrepr}"
        vars(report).pop("wasxfail", None)
    return report


def pytest_collection_modifyitems(items):
    """The long files go first, so that quick ones are left to keep both processes busy to the end."""
    items.sort(key=lambda item: item.path.parent.name not in ("journeys", "web") and "examples" not in item.nodeid)


@pytest.fixture(scope="module")
def launch():
    return CONFIG["LAUNCH"]


@pytest.fixture(scope="module")
def browser(launch):
    # Not for the whole session: while Playwright runs, its event loop keeps other tests from calling `asyncio.run`.
    with launched(launch) as chromium:
        yield chromium


@pytest.fixture
def faults():
    """Every page's GPU validation errors, policy violations and uncaught errors. Any that are left fail the test."""
    found = []
    yield found
    assert not found, "\n".join(found)


@pytest.fixture
def new_page(browser, faults, serve):
    """Opens a page in a new profile, as another person would. Takes the options of `browser.new_context`.

    A `profile` is a folder that keeps what the browser stores. It asks for `serve` so that pages close before their
    servers do.
    """

    def open_page(profile=None, **options):
        options = CONFIG["CONTEXT"] | options
        on_disk = profile and browser.browser_type.launch_persistent_context(profile, **CONFIG["LAUNCH"], **options)
        return contexts.enter_context(watched(on_disk or browser.new_context(**options), faults)).new_page()

    with ExitStack() as contexts:
        yield open_page


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def serve():
    """Serves an aiohttp application on a free port until the test ends, and returns its URL."""
    with ExitStack() as servers:
        yield lambda app: servers.enter_context(serve_app(app))


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(scope="session")
def closed_port():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(scope="session")
def python_origin():
    """Makes the origin of a player whose page (and worker) run this source, which defines `async def start(host)`."""

    def make(page_source, worker_source=None, *, sources=None, units=None, admission=None):
        entries = {"page_entry.py": page_source, "worker_entry.py": worker_source or ""}
        bundle = build_bundle(
            page_entry="page_entry", worker_entry=worker_source and "worker_entry", sources=entries | (sources or {})
        )
        return origin_of(bundle, admission or Admission("meadow", "The Meadow", "0" * 64), units or {})

    return make


@pytest.fixture(scope="session")
def arrive():
    return pages.arrive
