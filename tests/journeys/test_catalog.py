"""A site of several worlds on a plain file host: its list, and catalogs that must not be believed."""

import re

import pytest
from aiohttp import web
from playwright.sync_api import expect

from wayfare.server.catalog.document import MAX_CATALOG_BYTES, open_catalog, seal_catalog
from wayfare.server.catalog.keys import make_key, public_half

from ..product import YARD, Server, run_here, write_world
from .playing import empty_http_cache, state, until

TITLE = "<img src=x> & Court"
PHONE = {"viewport": {"width": 320, "height": 240}, "has_touch": True}
GATE = re.compile(r"/a/(|catalog\.txt|static/((gate|download|screen|catalog)-\w+\.js|styles-\w+\.css|icon-\w+\.svg))")
LIST = re.compile(r"/a/static/(listing|cache)-\w+\.(js|css)")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("catalog")


@pytest.fixture(scope="module")
def key(home):
    return make_key(home / "key.pem")


@pytest.fixture(scope="module")
def write(home):
    """Writes a site. The yard, and its rooms, come from a zip."""
    run_here("zip", write_world(home / "yard"), home / "gift.zip")
    worlds = home / "gift.zip", write_world(home / "court", YARD.replace("The Yard", TITLE).replace("400", "90"))
    with Server(home, home / "gift.zip") as server:

        def write_site(name, *signing):
            run_here("catalog", home / name, *worlds, "--rooms", server.link.partition("?")[0], *signing)
            return home / name

        yield write_site


@pytest.fixture(scope="module")
def site(home, key, write):
    return write("site", "--key", home / "key.pem")


@pytest.fixture
def publish(host):
    """Serves a folder under /a/. What `replaced` has by name is served in place of that file."""

    def start(folder, replaced):
        async def get(request):
            name = request.match_info["name"] or "index.html"
            return web.Response(body=replaced[name]) if name in replaced else web.FileResponse(folder / name)

        app = web.Application()
        app.router.add_get("/a/{name:.*}", get)
        return host(app) + "a/"

    return start


def test_a_player_picks_a_world_by_keyboard_and_comes_back_to_find_it_on_the_device(
    new_page, site, key, publish, requests
):
    page, replaced = new_page(**PHONE), {}
    listed = open_catalog((site / "catalog.txt").read_bytes(), public_half(key)).worlds
    page.goto(publish(site, replaced))
    state(page, "listing")
    yard, court = page.locator("#worlds li").all()
    assert page.get_by_role("link").all_inner_texts() == ["The Yard", TITLE]
    expect(yard).to_contain_text(re.compile(r"1 place ·\s+[\d.]+ kB.*\s+Not on this device yet"))
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    assert not page.is_visible("#unsigned")
    assert [path for path in requests if not GATE.fullmatch(path) and not LIST.fullmatch(path)] == []

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    state(page, "playing")
    until(page, lambda report: report["content"]["cache"]["held_bytes"] >= listed[0].size)
    page.go_back()
    yard.scroll_into_view_if_needed()
    expect(yard).to_contain_text("All on this device")
    court.scroll_into_view_if_needed()
    expect(court).to_contain_text(re.compile(r"[1-9]\d?% on this device"))  # The two have the same avatar.

    replaced[f"units/{listed[1].inventory}"] = b"{}"
    empty_http_cache(page)
    page.reload()
    court.scroll_into_view_if_needed()
    expect(court).to_contain_text("Cannot tell")


def test_a_catalog_that_is_not_the_signed_one_admits_and_lists_nothing(
    page, site, key, publish, arrive, requests, tmp_path
):
    signed, replaced = (site / "catalog.txt").read_bytes(), {}
    link = publish(site, replaced)
    padded = signed.partition(b"\n")[2] + b" " * MAX_CATALOG_BYTES
    forgeries = {
        "a flipped byte": signed.replace(b"The Yard", b"The Xard"),
        "another key": seal_catalog(open_catalog(signed, public_half(key)), make_key(tmp_path / "other.pem")),
        "a stripped signature": signed.partition(b"\n")[2],
        "signed, but too long": key.sign(padded).hex().encode() + b"\n" + padded,
    }
    for name, replaced["catalog.txt"] in forgeries.items():
        for query in ("", "?world=yard"):
            assert arrive(page, link + query) == "signature", name
    assert "cannot be trusted" in page.inner_text("#failure")

    replaced.clear()
    replaced["admission/cave.json"] = b'{"deployment": "cave"}'
    assert arrive(page, link + "?world=cave") == "unknown"
    assert arrive(page, link.replace("127.0.0.1", "another-machine.test")) == "insecure"
    page.add_init_script("SubtleCrypto.prototype.importKey = async () => { throw new Error('Unrecognized name') }")
    assert arrive(page, link + "?world=yard") == "no-signatures"
    assert [path for path in requests if not GATE.fullmatch(path)] == []


def test_an_unsigned_catalog_says_so_and_opens_only_on_this_machine(page, write, publish, arrive):
    link = publish(write("draft", "--unsigned"), {})
    page.goto(link)
    state(page, "listing")
    expect(page.get_by_text("Unsigned catalog")).to_be_visible()
    assert arrive(page, link.replace("127.0.0.1", "another-machine.test") + "?world=yard") == "unsigned"
