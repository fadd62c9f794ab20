"""Keys, and the sites that `wayfare catalog` writes."""

import asyncio
import json
import stat

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.server.catalog.document import open_catalog
from wayfare.server.catalog.keys import load_key, make_key, public_half
from wayfare.server.compiler import compile_world, describe
from wayfare.server.errors import UserError
from wayfare.server.links import PlayLink
from wayfare.shared.records import FormatError

from ..product import YARD, run_here, write_world


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalog")
    write_world(folder / "yard")
    write_world(folder / "court", YARD.replace("The Yard", "The Court").replace("400", "90"))
    make_key(folder / "key.pem")
    return folder


@pytest.fixture(scope="module")
def rooms(closed_port):
    return f"http://127.0.0.1:{closed_port}/"


@pytest.fixture(scope="module")
def site(home, rooms):
    worlds, links = (home / "yard", home / "court"), ("--rooms", rooms, "--rooms", f"{rooms}a/?world=court")
    run_here("catalog", home / "site", *worlds, *links, "--key", home / "key.pem")
    return home / "site"


@pytest.fixture(scope="module")
def pinned(home, site):
    return public_half(load_key(home / "key.pem", site))


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_key_is_private_and_is_never_replaced_or_published(site, tmp_path, capsys):
    run_here("keygen", key := tmp_path / "key.pem")
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    with pytest.raises(UserError, match="never replaced"):
        run_here("keygen", key)
    assert public_half(load_key(key, site)) in capsys.readouterr().out
    with pytest.raises(UserError, match="would be published"):
        run_here("keygen", site / "units/.key")
    with pytest.raises(UserError, match="would be published"):
        load_key(key, tmp_path)


def test_a_site_lists_its_worlds_in_order_and_holds_the_public_key_alone(home, site, pinned, rooms):
    files = files_of(site)
    yard, court = open_catalog(files["catalog.txt"], pinned).worlds
    socket = rooms.replace("http", "ws")
    assert (yard.admission.title, yard.admission.rooms) == ("The Yard", f"{socket}rooms/yard")
    assert (court.admission.title, court.admission.rooms) == ("The Court", f"{socket}a/rooms/court")
    assert pinned.encode() in files["index.html"]
    secret = (home / "key.pem").read_bytes().splitlines()[1]
    assert not any(secret in data or name.startswith("admission/") for name, data in files.items())

    release, inventory = compile_world(home / "yard"), json.loads(files[f"units/{yard.inventory}"])
    assert all(release.units[unit] in files[f"units/{file}"] for file, units in inventory.items() for unit in units)
    report = describe(release)
    assert yard.size == sum(len(release.units[unit]) for units in inventory.values() for unit in units)
    assert yard.full_size - yard.size == report.download_bytes - report.first_play_bytes


def test_the_catalog_is_replaced_without_the_pages(home, rooms, tmp_path):
    run_here("zip", home / "court", tmp_path / "gift.zip")
    states = []
    for worlds in ([home / "yard"], [tmp_path / "gift.zip", home / "yard"]):
        run_here("catalog", tmp_path / "site", *worlds, "--rooms", rooms, "--key", home / "key.pem")
        states.append(files_of(tmp_path / "site"))
    before, after = states
    changed = {name for name in after if after[name] != before.get(name) and not name.startswith(("units/", "."))}
    assert changed == {"catalog.txt"}
    assert b'"deployment":"court"' in after["catalog.txt"]


@settings(derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_a_catalog_with_any_byte_changed_or_either_end_cut_off_is_refused(site, pinned, data):
    signed = (site / "catalog.txt").read_bytes()
    at, flip = data.draw(st.integers(1, len(signed) - 1)), data.draw(st.integers(1, 255))
    for damaged in (
        signed[:at],
        signed[at:],
        signed[129:],
        signed[:at] + bytes([signed[at] ^ flip]) + signed[at + 1 :],
    ):
        with pytest.raises(FormatError):
            open_catalog(damaged, pinned)


def test_bots_are_admitted_by_the_link_of_a_catalog_or_an_export(home, site, rooms, serve):
    run_here("export", home / "yard", home / "alone", "--rooms", rooms)

    async def get(request):
        path = home / request.path[1:]
        if path.is_dir() and not request.path.endswith("/"):
            raise web.HTTPMovedPermanently(request.rel_url.with_path(request.path + "/", keep_query=True))
        return web.FileResponse(path / "index.html" if path.is_dir() else path)

    app = web.Application()
    app.router.add_get("/{path:.*}", get)
    url, socket = serve(app), rooms.replace("http", "ws")

    def socket_of(link):
        return asyncio.run(PlayLink.parse(url + link).admission(60)).rooms

    assert socket_of("alone") == socket_of("alone/?room=2") == socket_of("site?world=yard") == f"{socket}rooms/yard"
    with pytest.raises(UserError, match="one of: yard, court"):
        socket_of("site/")


def test_each_mistake_is_named_and_writes_nothing(home, rooms, tmp_path):
    yard, key, anywhere = home / "yard", ("--key", home / "key.pem"), ("--rooms", rooms)
    mistakes = {
        (*key, *anywhere): "Name the worlds",
        (yard, *anywhere): "either --key",
        (yard, *key, "--unsigned", *anywhere): "either --key",
        (yard, "--key", yard / "world.toml", *anywhere): "not an Ed25519 private key",
        (yard, "--key", home / "absent", *anywhere): "absent cannot be read",
        (yard, yard, *key, *anywhere): "also named 'yard'",
        (yard, *key, "--rooms", f"{rooms}?world=court"): "no server hosts its rooms",
        (yard, *key, *anywhere, "--rooms", f"{rooms}?world=cave"): "names none of the worlds",
        (yard, *key, *anywhere, "--rooms", f"{rooms}other/"): "for the same worlds",
    }
    for arguments, expected in mistakes.items():
        with pytest.raises(UserError, match=expected):
            run_here("catalog", tmp_path / "site", *arguments)
    assert not list(tmp_path.iterdir())
