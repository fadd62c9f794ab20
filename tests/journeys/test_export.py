"""An export on real file hosts, with rooms on a real server elsewhere, through visits, revisits and updates."""

import os
import shutil
from urllib.request import Request, urlopen

from wayfare.server.export import immutable_files, write_site
from wayfare.shared.admission import Admission
from wayfare.web.bundle import build_bundle

from ..product import YARD, Server, wayfare, write_world
from .file_hosts import http_server, nginx
from .playing import SMALL, command, empty_http_cache, eventually, state, travel, until, walk

KEPT = """async (folder) => {
  const scope = new URL(folder, location).href;
  const name = (await caches.keys()).find((name) => name === `wayfare-runtime ${scope}`);
  return name ? (await (await caches.open(name)).keys()).map(({ url }) => url.slice(scope.length)) : [];
}"""
FLIP_A_BYTE = """async (url) => {
  const cache = await caches.open(`wayfare-runtime ${new URL(".", location)}`);
  const response = await cache.match(url);
  const bytes = new Uint8Array(await response.arrayBuffer());
  bytes[0] ^= 1;
  await cache.put(url, new Response(bytes, response));
}"""


def export(world, out, rooms, *options):
    result = wayfare("export", world, out, "--rooms", rooms, *options)
    assert result.returncode == 0, result.stderr
    return result


def age(folder):
    """Where a host sends no cache headers, browsers take an old file to be good for days without asking."""
    for path in folder.rglob("*"):
        os.utime(path, (1e9, 1e9))


def until_kept(page, lacking=()):
    """Waits for the service worker to hold this page's runtime and no other."""
    wanted = page.evaluate("JSON.parse(document.getElementById('config').text).files").keys() - lacking
    eventually(page, lambda: set(page.evaluate(KEPT, ".")) ^ wanted, lambda differing: not differing)
    page.evaluate("navigator.serviceWorker.ready.then(() => {})")


def downloads(host):
    return [path for path in host.requests() if "/static/" in path or "/units/" in path]


def test_on_a_host_with_no_headers_a_revisit_downloads_nothing_and_an_update_takes_one_load(tmp_path, new_page, arrive):
    world, out = write_world(tmp_path / "yard"), tmp_path / "www/a/b"
    with Server(tmp_path, world) as server, http_server(tmp_path / "www") as host:
        assert export(world, out, server.link).stderr == ""
        age(out)
        ada, link = new_page(profile=tmp_path / "profile", **SMALL), f"{host.url}a/b/?world=yard&room=1"
        assert arrive(ada, link) == "playing"
        first, stood = command(ada, "report")["content"]["manifest"], walk(ada)
        until_kept(ada)
        until(ada, lambda report: report["content"]["settled"] and not report["content"]["cache"]["memory_bytes"])
        assert len(fetched := downloads(host)) == len(set(fetched))

        ada.goto("about:blank")
        empty_http_cache(ada)
        assert arrive(ada, link) == "playing"
        assert command(ada, "report")["player"]["id"] == stood["id"]
        assert downloads(host) == []

        write_world(world, YARD.replace("#30a030", "#a03030"))
        assert "runs another version" in export(world, out, server.link).stderr
        ada.goto("about:blank")
        assert arrive(ada, link) == "mismatch"
        server.stop()
        server.start()
        ada.get_by_role("button", name="Try again").click()
        state(ada, "playing")
        assert command(ada, "report")["content"]["manifest"] != first
        assert not [path for path in downloads(host) if "/static/" in path]


def corridor(colour):
    """Four places in a row. Each portal is to one side, so that nobody who arrives walks on into it."""
    names = ["hall", "court", "grove", "shore"]
    places = (
        f"[[places.{name}.spawns]]\nposition = [0, 0, 0]\n"
        f'[[places.{name}.objects]]\nshape = "box"\nsize = [{40 + index}, 1, 40]\nposition = [0, -1, 0]\n'
        f'color = "{colour}"\n'
        + "".join(
            f'[[places.{name}.portals]]\nto = "{to}"\nposition = [3, 0, 0]\nyaw = 90\n' for to in names[index + 1 :][:1]
        )
        for index, name in enumerate(names)
    )
    return 'title = "The Corridor"\nstart = "hall"\n' + "".join(places)


def test_behind_nginx_a_player_keeps_streaming_after_an_export_over_their_version(tmp_path, join):
    world, out = write_world(tmp_path / "garden", corridor("#30a030")), tmp_path / "www/games/garden"
    with Server(tmp_path, world) as server, nginx(tmp_path / "www", server.port) as host:
        link, rooms = f"{host.url}games/garden/", f"{host.proxy}play/?world=garden"
        cdn = link.replace("127.0.0.1", "localhost")
        assert export(world, out, rooms, "--content", f"{cdn}units", "--allow-origin", cdn).stderr == ""
        ada = join(link)
        export(write_world(world, corridor("#a03030")), out, rooms)
        host.requests()
        for place in ("court", "grove", "shore"):
            travel(ada, place)
        assert any("/units/" in path for path in host.requests())

        wasm = next(out.glob("static/*.wasm")).relative_to(out)
        headers = urlopen(Request(f"{link}{wasm}", method="HEAD", headers={"Accept-Encoding": "gzip"})).headers
        assert (headers["Content-Encoding"], headers["Cache-Control"].split()[-1]) == ("gzip", "immutable")
        assert urlopen(link).headers["Cache-Control"] == "no-cache"


def publish(out, version):
    """A player that only says which version of the runtime and of the page it is."""
    source = f"async def start(host):\n    host.canvas.dataset.version = '{version}'\n    host.setState('playing')"
    bundle = build_bundle(page_entry="entry", worker_entry=None, sources={"entry.py": source})
    write_site(out, immutable_files(bundle, []), bundle.pages(Admission("meadow", version, "0" * 64)), keep=5)
    return bundle.boot["downloads"]


def test_the_service_worker_keeps_one_sound_runtime_for_its_own_folder(tmp_path, page, arrive, faults):
    site, neighbour = tmp_path / "www/meadow", tmp_path / "www/meadow/annex"
    wasm = publish(site, "old")["python.wasm"]["url"]
    publish(neighbour, "old")
    (site / "about.html").write_text("About")
    age(site)
    with http_server(tmp_path / "www") as host:
        for folder in ("meadow/annex/", "meadow/"):
            assert arrive(page, host.url + folder) == "playing"
            until_kept(page)
        theirs = page.evaluate(KEPT, "annex/")
        page.evaluate(FLIP_A_BYTE, wasm)
        assert not page.goto(f"{host.url}meadow/about.html").from_service_worker

        code = publish(site, "new")["code.zip"]["url"]
        shutil.copy(site / "about.html", site / code)  # Some hosts answer 200 with a page for a file that they lack.
        assert arrive(page, f"{host.url}meadow/") == "crash"
        until_kept(page, lacking={code})
        assert all(code in fault for fault in faults)
        faults.clear()

        publish(site, "new")
        host.requests()
        assert arrive(page, f"{host.url}meadow/") == "playing"
        assert page.title() == page.get_attribute("#view", "data-version") == "new"
        until_kept(page)
        assert set(downloads(host)) <= {f"/meadow/{code}"}
        assert page.evaluate(KEPT, "annex/") == theirs
