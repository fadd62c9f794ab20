"""The real player, on a host that counts, alters or withholds what it was given."""

import pytest
from aiohttp import web

from wayfare.server.compiler import compile_world
from wayfare.server.origin import DownloadFaults
from wayfare.shared.admission import Admission
from wayfare.web.bundle import build_bundle

from ..compiler.test_packs import first_play, wanted_in, write_hill
from ..origins import origin_of
from ..product import Server, write_world
from .harm import damage_stored
from .playing import SMALL, until, walk, window_is_open

INDEX_BYTES = 8000  # The manifest, the place and the cell that name a model change with it.


@pytest.fixture
def release(tmp_path):
    return compile_world(write_world(tmp_path / "yard"))


def origin(release, files, line=None, **admission):
    return origin_of(build_bundle(), Admission("yard", "The Yard", release.digest, **admission), files, line)


def hills(folder):
    """Three places in a row, with hills of their own. Only the first two are ever in sight, and hill 9 is in none."""
    text = 'start = "yard"\n'
    for name, numbers, to in (("yard", range(6), "near"), ("near", [6], "far"), ("far", [7, 8], "near")):
        objects = "".join(f', {{ model = "{n}.glb", position = [{4 * n}, 0, -9], collider = "box" }}' for n in numbers)
        text += (
            f"[places.{name}]\nspawns = [{{ position = [0, 0, 0] }}]\n"
            f'portals = [{{ to = "{to}", position = [0, 0, 5] }}]\n'
            f'objects = [{{ shape = "box", size = [60, 1, 60], position = [0, -1, 0] }}{objects}]\n'
        )
    write_world(folder, text)
    for number in range(10):
        write_hill(folder, number)
    return folder


class RequestLog:
    """What a host has been asked for, in units."""

    def __init__(self):
        self.requests = []

    async def note(self, request, handler):
        self.requests.append((request.method, request.match_info["digest"], request.http_range))
        return await handler(request)

    def take(self, release):
        """The digests of the units of which any byte was asked for since the last call."""
        requests, self.requests = self.requests, []
        assert {method for method, _, _ in requests} <= {"GET"}  # No preflight.

        def touches(unit, file, span):
            data = release.files[file]
            start = data.find(unit)
            return start >= 0 and start < (span.stop or len(data)) and start + len(unit) > (span.start or 0)

        return {digest for digest, unit in release.units.items() if any(touches(unit, *r[1:]) for r in requests)}


def digests(references):
    return {reference.unit.digest for reference in references}


def all_is_kept(report):
    return window_is_open(report) and report["content"]["settled"] and not report["content"]["cache"]["memory_bytes"]


def test_a_player_on_a_bad_line_downloads_only_what_is_in_sight_and_only_once(tmp_path, host, new_page, join):
    def publish():
        release = compile_world(world)
        files.update(release.files)
        return release

    def visit(release):
        # The page keeps its origin, and so its storage, from one release to the next.
        admission = Admission("yard", "The Yard", release.digest, f"{cdn}units/", rooms)
        pages[:] = [build_bundle().pages(admission)["index.html"].body]
        return join(link, ada)

    async def index(*_):
        return web.Response(body=pages[0], content_type="text/html")

    world, files, pages, asked = hills(tmp_path / "yard"), {}, [], RequestLog()
    release, ada = publish(), new_page(profile=tmp_path / "profile", **SMALL)
    with Server(tmp_path, world) as server:
        line, rooms = DownloadFaults(cut_after=1000), f"ws://127.0.0.1:{server.port}/rooms/yard"
        cdn = host(origin(release, files, line), {"/units/": asked.note})
        link = host(origin(release, {}), {"/index.html": index}) + "index.html"

        visit(release).goto("about:blank")  # At once.
        assert any(span.start == line.cut_after for _, _, span in asked.requests)
        first, needed = asked.take(release), {release.digest, *digests(first_play(release, "yard"))}
        assert needed <= first

        line.cut_after = None
        until(visit(release), all_is_kept)
        second = asked.take(release)
        assert not second & needed
        in_sight = digests(wanted_in(release, "yard") + wanted_in(release, "near"))
        assert first | second <= {release.digest, *in_sight} < release.units.keys()

        assert (until(visit(release), all_is_kept)["content"]["fetched_bytes"], asked.requests) == (0, [])

        damage_stored(ada, "wayfare-content", damaged := release.manifest.avatar.unit.digest)
        ada.goto("about:blank")
        write_hill(world, 3, seed=33, image=3)
        server.stop()
        server.start()
        content = until(visit(changed := publish()), all_is_kept)["content"]
    fetched = asked.take(changed)
    assert (fetched & release.units.keys(), content["rejected"]) == ({damaged}, 1)
    assert content["fetched_bytes"] == sum(len(changed.units[digest]) for digest in fetched)
    (model,) = {each.model for each in wanted_in(changed, "yard")} - {each.model for each in wanted_in(release, "yard")}
    size = model.unit.size + sum(detail.unit.size for detail in model.details)
    assert model.unit.size < content["fetched_bytes"] - len(release.units[damaged]) < size + INDEX_BYTES


def test_a_full_device_does_not_keep_anyone_from_playing(tmp_path, new_page, join):
    ada = new_page(**SMALL)
    with Server(tmp_path, write_world(tmp_path / "yard")) as server:
        quota = {"origin": f"http://127.0.0.1:{server.port}", "quotaSize": 1}
        ada.context.new_cdp_session(ada).send("Storage.overrideQuotaForOrigin", quota)
        until(join(server.link, ada), lambda report: report["content"]["cache"]["state"] == "QuotaExceededError")
        assert walk(ada)["grounded"]


def test_a_manifest_that_admission_did_not_name_is_refused_before_any_model_or_room(
    release, host, requests, page, arrive
):
    other = release.files[release.digest].replace(b"The Yard", b"The Pond")
    assert arrive(page, host(origin(release, release.files | {release.digest: other}))) == "integrity"
    assert {path for path in requests if path.startswith(("/units/", "/rooms/"))} == {f"/units/{release.digest}"}


def test_a_flipped_byte_is_refused_and_the_room_is_never_joined(release, host, requests, page, arrive):
    digest = release.manifest.avatar.unit.digest
    damaged = bytearray(unit := release.units[digest])
    damaged[len(damaged) // 2] ^= 1
    files = {name: data.replace(unit, damaged) for name, data in release.files.items()}
    assert arrive(page, host(origin(release, files))) == "integrity"
    assert digest[:12] in page.text_content("#report")
    assert not [path for path in requests if path.startswith("/rooms/")]


def test_a_redirect_under_an_allow_list_is_not_followed_and_gets_its_own_page(release, host, requests, page, arrive):
    async def redirect(*_):
        raise web.HTTPFound("/elsewhere", headers={"Access-Control-Allow-Origin": "*"})

    cdn = host(origin(release, release.files), {"/units/": redirect})
    assert arrive(page, host(origin(release, {}, content=f"{cdn}units/", origins=(cdn,)))) == "content"
    assert "redirects" in page.text_content("#report")
    assert "/elsewhere" not in requests
