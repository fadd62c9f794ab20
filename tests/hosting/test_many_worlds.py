"""One origin gives each link the page of its own world and release, and says nothing of a world that is not public."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import msgspec
import pytest
from aiohttp.test_utils import TestClient, TestServer
from msgspec.structs import replace

from wayfare.server.access.control import AccessControl
from wayfare.server.access.invitations import with_invitation
from wayfare.server.errors import UserError
from wayfare.server.links import PlayLink
from wayfare.server.origin import routes
from wayfare.server.publishing.records import Access, Invitation
from wayfare.server.publishing.worlds import StoreError
from wayfare.shared.admission import Admission
from wayfare.shared.room_codes import parse_code
from wayfare.web.runtime.files import StaticFile

from ..origins import HandmadeWorlds

OLD, NEW = (Admission("yard", f"Yard <{digit}>", digit * 64, release=digit * 16) for digit in "12")
CAVE = Admission("cave", "The Cave", "3" * 64)


def pages_of(admission):
    file = StaticFile.compress(msgspec.json.encode(admission))
    return dict.fromkeys(("index.html", "embed.html", f"admission/{admission.deployment}.json"), file)


@pytest.fixture
def worlds():
    worlds = HandmadeWorlds(SimpleNamespace(files={}, pages=pages_of), {})
    for admission in (OLD, NEW, CAVE):
        worlds.add(admission)
    return worlds


@asynccontextmanager
async def visiting(worlds):
    async def release_of_room(world, room):
        return {("yard", 1): OLD.release, ("yard", parse_code("BCDF-GHJK")): OLD.release}.get((world, room))

    async with TestClient(TestServer(routes.create_app(worlds, AccessControl(""), release_of_room))) as client:
        yield client


def read(worlds, *paths):
    async def story():
        async with visiting(worlds) as client:
            return [((response := await client.get(path)).status, await response.text()) for path in paths]

    return asyncio.run(story())


def test_a_link_gets_the_release_of_its_running_room_or_else_the_newest(worlds):
    expected = {
        "/?world=cave&room=1": CAVE,
        "/?world=yard": NEW,
        "/?world=yard&room=2": NEW,
        "/?world=yard&room=nonsense": NEW,
        "/?world=yard&room=1": OLD,
        "/embed.html?world=yard&room=bcdfghjk": OLD,
        "/admission/yard.json?room=1": OLD,
    }
    assert [msgspec.json.decode(text, type=Admission) for _, text in read(worlds, *expected)] == [*expected.values()]


def test_a_link_with_no_world_lists_the_public_ones_or_plays_the_only_one(worlds):
    (_, listing), (status, unknown) = read(worlds, "/", "/?world=<nowhere>")
    assert 'href="./?world=yard">Yard &lt;2&gt;<' in listing
    assert "The Cave" in listing
    assert (status, 'data-reason="unknown"' in unknown, "nowhere" in unknown) == (404, True, False)
    worlds.heads["cave"] = replace(worlds.heads["cave"], access=Access.INVITATION)
    assert read(worlds, "/") == read(worlds, "/?world=yard")
    del worlds.heads["yard"]
    assert "None is public" in read(worlds, "/")[0][1]


def test_without_an_invitation_nothing_is_told_and_with_one_a_link_leads_to_the_rooms(worlds):
    head = with_invitation(replace(worlds.heads["yard"], access=Access.INVITATION), "ours", Invitation(0))
    worlds.heads["yard"] = with_invitation(head, "stale", Invitation(0, expires=1))
    answers = read(worlds, "/?world=yard", "/embed.html?world=yard&room=1", "/admission/yard.json")
    assert [status for status, _ in answers] == [200, 200, 403]
    assert not any(secret in str(answers) for secret in ("Yard", "1111", "2222"))

    async def story():
        async with visiting(worlds) as client:
            link = str(client.make_url("/?world=yard&room=BCDF-GHJK"))
            admission = await PlayLink.parse(f"{link}#invite=ours").admission(60)
            assert (admission.release, admission.invitation, admission.restricted) == (OLD.release, "ours", True)
            response = await client.get("/admission/yard.json", headers={"Wayfare-Invitation": "ours"})
            assert response.headers["Cache-Control"] == "no-store"  # Or a CDN would give it to the next to ask.
            for fragment, cause in (("", "needs an invitation"), ("#invite=stale", "has expired")):
                with pytest.raises(UserError, match=cause) as refusal:
                    await PlayLink.parse(link + fragment).admission(60)
                assert "stale" not in str(refusal.value)

    asyncio.run(story())


def test_a_slow_store_is_read_a_few_at_a_time_while_pages_go_on_and_a_failing_one_is_told_of(worlds, monkeypatch):
    monkeypatch.setattr(routes, "READS_AT_ONCE", 2)
    monkeypatch.setattr(routes, "MAX_RESPONSES", 3)

    async def story():
        asked, answering = [], asyncio.Event()

        async def slow(digest):
            asked.append(digest)
            await answering.wait()
            return b"a floor"

        async def failing(_):
            raise StoreError("The store is away.")

        worlds.unit = slow
        async with visiting(worlds) as client:
            crowd = [asyncio.ensure_future(client.get(f"/units/{number}")) for number in range(6)]
            assert (await next(asyncio.as_completed(crowd))).status == 503
            assert (await client.get("/?world=cave")).status == 200
            assert len(asked) == 2
            answering.set()
            assert sorted(each.status for each in await asyncio.gather(*crowd)) == [200] * 5 + [503]
            worlds.unit = worlds.head = failing
            assert [(await client.get(path)).status for path in ("/units/1", "/?world=cave")] == [503, 503]

    asyncio.run(story())
