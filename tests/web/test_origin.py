"""The origin over real HTTP."""

import gzip
import hashlib
import json
import mimetypes
from http.client import HTTPConnection
from urllib.parse import urlsplit

import brotli
import pytest

from wayfare.shared.admission import Admission
from wayfare.web.bundle import build_bundle

from ..origins import origin_of

UNIT = b"a floor"
DIGEST = hashlib.sha256(UNIT).hexdigest()


@pytest.fixture(scope="module")
def bundle():
    return build_bundle()


@pytest.fixture
def ask(serve, bundle):
    """Sends one request. `Accept_Encoding=...` stands for the header Accept-Encoding."""
    connection = HTTPConnection(
        urlsplit(serve(origin_of(bundle, Admission("meadow", "Ä", DIGEST), {DIGEST: UNIT}))).netloc
    )

    def send(path, method="GET", **headers):
        connection.request(method, f"/{path}", headers={name.replace("_", "-"): text for name, text in headers.items()})
        response = connection.getresponse()
        response.body = response.read()
        return response

    yield send
    connection.close()


@pytest.fixture
def script(bundle):
    return bundle.boot["downloads"]["loader.mjs"]["url"]


def test_the_page_and_the_admission_are_checked_at_every_visit(ask):
    page, admission = ask("?world=meadow"), ask("admission/meadow.json")
    assert page.headers["Cache-Control"] == admission.headers["Cache-Control"] == "no-cache"
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert json.loads(admission.body) == {
        "deployment": "meadow",
        "title": "Ä",
        "manifest": DIGEST,
        "content": "units/",
        "rooms": "rooms/meadow",
        "origins": [],
        "solo": False,
        "terrain": False,
        "release": "",
        "restricted": False,
        "invitation": "",
    }


def test_hashed_files_and_units_may_be_kept_for_ever(ask, script):
    assert ask(f"units/{DIGEST}").body == UNIT
    for path in (script, f"units/{DIGEST}"):
        assert "immutable" in ask(path).headers["Cache-Control"]


@pytest.mark.parametrize("path", ["admission/cave.json", f"units/{'0' * 64}", "static/gate.js", "static/../index.html"])
def test_an_unknown_name_is_not_found(ask, path):
    response = ask(path)
    assert response.status == 404
    assert "immutable" not in response.headers.get("Cache-Control", "")


@pytest.mark.parametrize(
    ("offered", "chosen", "expand"),
    [
        ("gzip, deflate, br, zstd", "br", brotli.decompress),
        ("GZIP", "gzip", gzip.decompress),
        ("br; q=0.0, gzip;q=0.5", "gzip", gzip.decompress),
        ("br;q=0.2, gzip;q=0.9", "gzip", gzip.decompress),
        ("br;q=0, *", "gzip", gzip.decompress),
        ("identity, br;q=0.5", None, bytes),
        ("zstd, br;q=nonsense", None, bytes),
    ],
)
def test_a_client_gets_the_smallest_of_the_encodings_that_it_likes_best(ask, bundle, script, offered, chosen, expand):
    response = ask(script, Accept_Encoding=offered)
    assert (response.headers["Content-Encoding"], response.headers["Vary"]) == (chosen, "Accept-Encoding")
    assert expand(response.body) == bundle.files[script].body


def test_a_client_that_has_the_file_is_not_sent_it_again(ask, script):
    tag = ask(script).headers["ETag"]
    again = ask(script, If_None_Match=f'"other", W/{tag}')
    assert (again.status, again.body, again.headers["ETag"], again.headers["Content-Length"]) == (304, b"", tag, None)
    assert ("immutable" in again.headers["Cache-Control"], again.headers["Vary"]) == (True, "Accept-Encoding")
    assert ask(script, If_None_Match=tag, Accept_Encoding="br").status == 200


def test_head_describes_without_sending_and_nothing_can_be_written(ask):
    response = ask(f"units/{DIGEST}", "HEAD")
    assert (response.status, response.headers["Content-Length"], response.body) == (200, str(len(UNIT)), b"")
    assert ask(f"units/{DIGEST}", "PUT").status == 405


def test_types_come_from_our_own_table_whatever_the_system_says(request, monkeypatch, bundle):
    mimetypes.init()
    for suffix in (".js", ".mjs", ".wasm"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    ask = request.getfixturevalue("ask")
    types = {path.rpartition(".")[2]: ask(path, "HEAD").headers.get_content_type() for path in bundle.files}
    assert (types["js"], types["mjs"], types["wasm"]) == ("text/javascript", "text/javascript", "application/wasm")


@pytest.mark.parametrize(
    ("wanted", "status", "described", "body"),
    [
        ("bytes=2-4", 206, "bytes 2-4/7", b"flo"),
        ("BYTES=2-", 206, "bytes 2-6/7", b"floor"),
        ("bytes=6-99999999999999999999", 206, "bytes 6-6/7", b"r"),
        ("bytes=-2", 206, "bytes 5-6/7", b"or"),
        ("bytes=-8", 206, "bytes 0-6/7", UNIT),
        ("bytes=7-", 416, "bytes */7", b""),
        ("bytes=-0", 416, "bytes */7", b""),
        *((other, 200, None, UNIT) for other in ("bytes=4-2", "bytes=0-1,3-4", "bytes=-", "lines=1-2")),
    ],
)
def test_one_range_is_honoured_and_anything_else_gets_the_whole(ask, wanted, status, described, body):
    response = ask(f"units/{DIGEST}", Range=wanted)
    assert (response.status, response.headers["Content-Range"], response.body) == (status, described, body)
    assert ("immutable" in response.headers["Cache-Control"]) == (status != 416)


def test_a_download_is_resumed_only_if_it_is_of_the_same_bytes(ask):
    path = f"units/{DIGEST}"
    tag = ask(path).headers["ETag"]
    assert ask(path, Range="bytes=2-", If_Range=tag).body == b"floor"
    for other in ('"other"', f"W/{tag}", "Sat, 01 Jan 2000 00:00:00 GMT"):
        assert ask(path, Range="bytes=99-", If_Range=other).body == UNIT
    assert ask(path, Range="bytes=2-", If_None_Match=tag).status == 304
    assert [ask(path, If_Match=known).status for known in (tag, '"other"')] == [200, 412]
    assert ask(path, "HEAD", Range="bytes=2-").headers["Content-Length"] == "7"


def test_a_page_elsewhere_may_read_content_and_why_it_got_none(ask, script):
    assert ask(script).headers["Access-Control-Allow-Origin"] == "*"
    for response in (
        ask(f"units/{DIGEST}", Range="bytes=1-"),
        ask(f"units/{DIGEST}", Range="bytes=9-"),
        ask("units/x"),
    ):
        assert response.headers["Access-Control-Allow-Origin"] == "*"
        assert "Content-Range" in response.headers["Access-Control-Expose-Headers"]
    assert "If-Range" in ask(f"units/{DIGEST}", "OPTIONS").headers["Access-Control-Allow-Headers"]
