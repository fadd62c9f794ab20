"""The real player, on a host that alters or withholds what it was given."""

import pytest
from aiohttp import web

from wayfare.server.compiler import compile_world
from wayfare.server.origin import create_app
from wayfare.shared.admission import Admission
from wayfare.web.bundle import build_bundle

from ..product import write_world


@pytest.fixture
def release(tmp_path):
    return compile_world(write_world(tmp_path / "yard"))


def origin(release, units):
    return create_app(build_bundle(), Admission("yard", "The Yard", release.digest), units)


def test_a_manifest_that_admission_did_not_name_is_refused_before_any_model_or_room(
    release, host, requests, page, arrive
):
    other = compile_world(None)
    assert arrive(page, host(origin(release, other.units | {release.digest: other.units[other.digest]}))) == "integrity"
    assert {path for path in requests if path.startswith(("/units/", "/rooms/"))} == {f"/units/{release.digest}"}


def test_a_flipped_byte_is_refused_and_the_room_is_never_joined(release, host, requests, page, arrive):
    digest = release.manifest.avatar.unit.digest
    damaged = bytearray(release.units[digest])
    damaged[len(damaged) // 2] ^= 1
    assert arrive(page, host(origin(release, release.units | {digest: bytes(damaged)}))) == "integrity"
    assert digest[:12] in page.text_content("#report")
    assert not [path for path in requests if path.startswith("/rooms/")]


def test_a_unit_that_never_comes_gets_its_own_page(release, host, page, arrive):
    async def broken(*_):
        raise web.HTTPBadGateway

    link = host(origin(release, release.units), {f"/units/{release.manifest.places['yard'].digest}": broken})
    assert arrive(page, link) == "content"
    assert "502" in page.text_content("#report")
