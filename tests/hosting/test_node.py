"""Where a node puts a player, and what becomes of them when it stops, is fenced, or their world is withdrawn."""

import asyncio
import threading
from functools import wraps
from inspect import signature

import pytest
from msgspec.structs import replace
from picows import ws_connect

from wayfare.server import bots
from wayfare.server.access.invitations import new_secret, with_invitation, with_revoked
from wayfare.server.errors import UserError
from wayfare.server.node import keepalive, lease_keeper, matchmaker, node, open_releases
from wayfare.server.operations.endpoint import Endpoint
from wayfare.server.publishing.records import Access, Invitation
from wayfare.server.rooms import intake
from wayfare.server.rooms.ticker import Ticker
from wayfare.server.serve import NodeServer, Setup
from wayfare.server.storage import Lease
from wayfare.server.storage.schema import players
from wayfare.shared.admission import Admission
from wayfare.shared.room import lobby
from wayfare.shared.room_codes import NEW_PRIVATE, is_private
from wayfare.shared.rules import game
from wayfare.shared.wire.messages import Busy, Reason, Spare
from wayfare.shared.wire.social import Durability, Saving

from .nodes import PATIENCE_S, release, site_in, until


@pytest.fixture(autouse=True)
def haste(monkeypatch, caplog):
    for module, name in (
        (node, "RENEW_S"),
        (node, "REVIEW_S"),
        (matchmaker, "ASK_AGAIN_S"),
        (matchmaker, "HEAD_LAG_S"),
    ):
        monkeypatch.setattr(module, name, 0.03)
    monkeypatch.setattr(matchmaker, "PATIENCE_S", 60)
    yield
    assert not [record.message for record in caplog.get_records("call") if record.levelname == "ERROR"]


def story(tell):
    """Runs it with a site that has the node "a" and the world "yard"."""

    @wraps(tell)
    def test(tmp_path, **fixtures):
        async def run():
            async with site_in(tmp_path) as site:
                site.worlds.publish("yard")
                await site.start("a")
                await tell(site, **fixtures)

        asyncio.run(run())

    site, *fixtures = signature(tell).parameters.values()
    test.__signature__ = signature(tell).replace(parameters=[site.replace(name="tmp_path"), *fixtures])
    return test


@story
async def test_a_full_room_overflows_onto_the_idler_node_and_any_node_leads_to_a_room_that_is_named(site):
    ada, bo = await site.join("a"), await site.join("a")
    await site.start("b")
    cy = await site.join("a")
    di = await site.join("a", room=1)
    ada.give_up("left")
    await until(lambda: site.nodes["a"].status().players == 1)
    await site.nodes["a"]._keeper.saver.flush()
    ed = await site.join("b", room=1)
    found = [(guest.session.room, "".join(guest.visited)) for guest in (bo, cy, di, ed)]
    assert found == [(1, "a"), (2, "ab"), (2, "ab"), (1, "ba")]


@story
async def test_a_private_room_is_made_where_there_is_least_load_and_found_only_by_its_code(site):
    await site.join("a")
    await site.start("b")
    ada = await site.join("a", room=NEW_PRIVATE)
    code = ada.session.room
    bo, guesser, stranger = await site.join("a", room=code), await site.join("a", room=code ^ 1), await site.join("b")
    assert (is_private(code), ada.visited, bo.session.room) == (True, ["a", "b"], code)
    assert (guesser.lost, stranger.session.room) == (Reason.UNKNOWN_ROOM, 1)


@story
async def test_a_player_who_joins_again_takes_their_belongings_from_the_old_socket_on_any_node(site):
    first = await site.join("a")
    await site.start("b")
    assert await first.say("/count") == "1 of 1"
    second = await site.join("a", room=1, credential=first.credential)
    assert await second.say("/count") == "2 of 2"
    third = await site.join("b", room=2, credential=first.credential)
    assert await third.say("/count") == "3 of 1"
    assert (first.lost, second.lost) == (Reason.REPLACED, Reason.REPLACED)


@story
async def test_a_node_that_drains_saves_and_its_room_resumes_elsewhere_on_the_release_that_it_began_with(site):
    old = site.worlds.heads["yard"].release
    ada = await site.join("a")
    await site.start("b")
    await until(lambda: Spare("b") in ada.heard)
    site.worlds.publish("yard")
    newcomer, latecomer = await site.join("b"), await site.join("b", room=7, release=old)
    assert (newcomer.session.room, latecomer.lost) == (2, Reason.OUTDATED)
    await ada.say("/count")
    await site.stop("a")
    assert await until(lambda: ada.lost) == Reason.MOVED
    assert (ada.route.fail(ada.lost, was_steady=True), ada.route.url) == (0, "rooms/yard?node=b")
    again = await site.join("b", room=1, release=old, credential=ada.credential)
    assert await again.say("/count") == "2 of 2"


@story
async def test_bots_come_back_when_their_node_goes_but_not_when_their_world_does(site, monkeypatch):
    async def admission(*_):
        return Admission("yard", "Yard", release().digest, rooms="ws://proxy/rooms/yard")

    def through_proxy(bot, url, **options):
        name = url.partition("?node=")[2] or min(site.nodes)
        return ws_connect(bot, f"ws://127.0.0.1:{site.ports[name]}/rooms/yard", **options)

    def is_played(name):
        return any(room.tick > 2 for each in site.nodes[name].releases for room in each.lobby.rooms.values())

    monkeypatch.setattr(bots.PlayLink, "admission", admission)
    monkeypatch.setattr(bots, "ws_connect", through_proxy)
    monkeypatch.setattr(bots, "SETTLE_S", 0)
    running = asyncio.create_task(bots.run_bots("http://proxy/", 1, PATIENCE_S))
    await until(lambda: is_played("a"))
    await site.start("b")
    await site.stop("a")
    await until(lambda: is_played("b"))
    del site.worlds.heads["yard"]
    report = await running
    assert (report.reconnections, report.joined, report.lost) == (1, 0, {Reason.UNKNOWN_WORLD: 1})


@story
async def test_a_fenced_node_drops_its_rooms_with_what_was_unsaved_and_starts_afresh(site):
    ada, a = await site.join("a"), site.nodes["a"]
    await ada.say("/count")
    await until(lambda: Saving(Durability.SAVED) in ada.heard)
    a._keeper.saver.call((woken := threading.Event()).wait)  # None of its calls gets through meanwhile.
    try:
        site.database.lease(site.info("a")).close()
        assert await ada.say("/count") == "2 of 2"
    finally:
        woken.set()
    assert await until(lambda: ada.lost) == Reason.UNAVAILABLE
    await until(lambda: a.status().ready)
    again = await site.join("a", room=1, credential=ada.credential)
    assert await again.say("/count") == "2 of 2"
    assert len(site.worlds.opened) == 1


@story
async def test_rules_that_load_slowly_cost_a_node_neither_its_lease_nor_its_players_and_are_stopped_in_the_end(
    site, monkeypatch, caplog
):
    def renew_and_end_the_loading(*given, renew=Lease.renew, **named):
        renewals.append(renew(*given, **named))
        if len(renewals) == 10:
            monkeypatch.delenv("TEST_RULES_ARE_LOADING")
        return renewals[-1]

    monkeypatch.setattr(node.Node, "_renew", lambda _: asyncio.sleep(0))  # The event loop renews nothing.
    site.worlds.publish("cave")
    await site.stop("a")
    monkeypatch.setattr(keepalive, "EVERY_S", 0.02)
    await site.start("a")
    ada, renewals = await site.join("a"), []
    monkeypatch.setattr(Lease, "renew", renew_and_end_the_loading)
    monkeypatch.setenv("TEST_RULES_ARE_LOADING", "")
    caver = await site.join("a", "cave")
    await until(lambda: min(guest.heard.count(Busy()) for guest in (ada, caver)) >= 10)
    assert await caver.say("/count") == "1 of 1"

    monkeypatch.setattr(game, "LOADING_S", 0.1)
    monkeypatch.setattr(keepalive, "HANDLER_S", 0)
    monkeypatch.setenv("TEST_RULES_ARE_LOADING", "")
    await site.join("a", "cave", room=2)
    assert "did not return within 0.1 s" in caplog.records[-1].fault
    caplog.clear()


@story
async def test_of_two_nodes_with_one_name_the_one_that_is_renewing_keeps_it_and_the_other_stops(site, monkeypatch):
    monkeypatch.setattr(lease_keeper, "SAME_NAME_LEASES", 0)
    ada, a = await site.join("a"), site.nodes["a"]
    with pytest.raises(UserError, match=r"Another node named 'a'.*--node"):
        async with node.Node(site.worlds, site.database, site.info("a"), site.access).running():
            pass
    assert await ada.say("/count") == "1 of 1"
    successor = site.database.lease(site.info("a"))  # As one that started while "a" was paused would.
    with pytest.raises(UserError, match="Another node named 'a'"):
        await a.run_forever()
    assert successor.renew().wanted == []


@story
async def test_pages_that_wait_for_a_hung_database_leave_threads_for_content(site, monkeypatch):
    monkeypatch.setattr(site.database, "release_of_room", lambda *_: back.wait())
    back = threading.Event()
    pages = asyncio.gather(*(site.nodes["a"].release_of_room("yard", 1) for _ in range(40)))
    try:
        await asyncio.sleep(0)
        assert await asyncio.wait_for(asyncio.to_thread(str, "a unit"), PATIENCE_S)
    finally:
        back.set()
    await pages


@story
async def test_a_save_that_this_engine_cannot_read_turns_its_player_away_and_leaves_no_room_open(site, caplog):
    ada, a = await site.join("a"), site.nodes["a"]
    ada.give_up("left")
    await until(lambda: all(opened.is_unused for opened in a.releases))
    with site.database.backend.session() as connection, connection.begin():
        connection.execute(players.update().values(belongings=b"of a later engine"))
    again = await site.join("a", credential=ada.credential)
    assert (again.lost, a.status().rooms, "cannot be read" in caplog.records[-1].fault) == (Reason.OUTDATED, 0, True)
    caplog.clear()


@story
async def test_named_servers_of_different_worlds_send_each_other_nobody(site, tmp_path_factory):
    def lease(name, only):
        setup, endpoint = Setup(tmp_path_factory.getbasetemp(), node=name), Endpoint(())
        return site.database.lease(
            NodeServer(site.worlds, site.database, site.access, setup, endpoint, only=only).node._info
        )

    yard, _cave, _yard_too = lease("b", "yard"), lease("c", "cave"), lease("d", "yard")
    assert yard.renew().spare == "d"


@story
async def test_a_seat_whose_socket_closes_while_it_is_being_found_is_given_back(site, monkeypatch):
    asked, answered, join = threading.Event(), threading.Event(), Lease.join
    monkeypatch.setattr(Lease, "join", lambda *given: (asked.set(), answered.wait(), join(*given))[-1])
    joining = asyncio.create_task(site.join("a"))
    try:
        await until(asked.is_set)
        site.guests[0].give_up("impatient")
        await until(lambda: not site.nodes["a"]._handshakes._waiting)
    finally:
        answered.set()
    again = await site.join("a", credential=(await joining).credential)
    assert (again.session.room, (await site.join("a")).session.room) == (1, 1)


@story
async def test_players_are_ejected_as_their_invitation_is_revoked_and_their_world_closed_or_unpublished(site):
    heads, secret = site.worlds.heads, new_secret()
    site.worlds.publish("cave")
    heads["yard"] = with_invitation(replace(heads["yard"], access=Access.INVITATION), secret, Invitation(0.0))
    guest, stranger = await site.join("a", invitation=secret), await site.join("a")
    caver, moderator = (
        await site.join("a", "cave"),
        await site.join("a", "cave", key=site.access.moderator_key("cave")),
    )
    assert (guest.lost, stranger.lost) == (None, Reason.NO_INVITATION)
    heads["yard"], heads["cave"] = with_revoked(heads["yard"], None), replace(heads["cave"], access=Access.CLOSED)
    await until(lambda: guest.lost and caver.lost)
    assert (guest.lost, caver.lost, moderator.lost) == (Reason.REVOKED, Reason.CLOSED, None)
    del heads["cave"]
    assert await until(lambda: moderator.lost) == (await site.join("a", "cave")).lost == Reason.UNKNOWN_WORLD


@story
async def test_a_ban_reaches_a_room_on_another_node(site):
    moderator = await site.join("a", key=site.access.moderator_key("yard"))
    bo = await site.join("a", name="Bo")
    await site.start("b")
    other_tab = await site.join("b", credential=bo.credential[:16] + bytes(16))
    assert (other_tab.visited, await moderator.say("/ban Bo")) == (["b"], "Bo is banned.")
    assert await until(lambda: other_tab.lost) == Reason.BANNED


@story
async def test_a_release_of_another_engine_is_never_opened_here_and_goes_to_a_node_that_runs_it(site, caplog):
    site.worlds.publish("relic", engine="0.9")
    assert ((await site.join("a", "relic")).lost, site.worlds.opened) == (Reason.NO_NODE, [])
    await site.join("a", "relic")
    assert caplog.text.count("wayfare republish") == 1
    await site.start("old", engine="0.9")
    assert ((await site.join("a", "relic")).visited, len(site.worlds.opened)) == (["a", "old"], 1)


@story
async def test_a_crowd_is_read_in_rounds_until_it_thins_and_whoever_goes_is_still_missed(site, monkeypatch):
    monkeypatch.setattr(intake, "CROWD", 3)
    monkeypatch.setattr(lobby, "SLEEP_S", 2 * PATIENCE_S)
    a = site.nodes["a"]
    ada, bo, cy, di, ed = [await site.join("a") for _ in range(5)]

    def read_by_loop():
        sockets = [connection.outlet for opened in a.releases for connection in opened.lobby.connections]
        return [socket._transport.underlying_transport.is_reading() for socket in sockets]

    await until(lambda: read_by_loop() == [False] * 5)
    assert await ada.say("/count") == "1 of 1"
    cy._transport.disconnect(graceful=False)
    di._send(b"nonsense")
    assert await until(lambda: di.lost) == Reason.MALFORMED
    await until(lambda: read_by_loop() == [False] * 3)
    ed.give_up("left")
    await until(lambda: read_by_loop() == [True] * 2)
    assert await bo.say("/count") == "1 of 2"


@story
async def test_a_release_opens_once_for_a_crowd_and_only_an_unused_one_makes_way_for_another(site, monkeypatch):
    monkeypatch.setattr(open_releases, "MAX_OPEN", 1)
    worlds, a = site.worlds, site.nodes["a"]
    cave = worlds.publish("cave")
    worlds.fetched.clear()
    crowd = asyncio.gather(*(site.join("a") for _ in range(5)))
    await until(lambda: len(a._handshakes._answers) == 5)
    worlds.fetched.set()
    assert sorted(guest.session.room for guest in await crowd) == [1, 1, 2, 2, 3]
    assert (len(worlds.opened), (await site.join("a", "cave")).lost) == (1, Reason.FULL)
    for guest in site.guests:
        guest.give_up("left")
    await until(lambda: all(opened.is_unused for opened in a.releases))
    caver = await site.join("a", "cave")
    assert (caver.lost, worlds.held) == (None, {cave: 1})
    monkeypatch.setattr(open_releases, "UNUSED_S", 0)
    caver.give_up("left")
    await until(lambda: not worlds.held)


@story
async def test_the_timer_slows_for_frozen_tabs_quickens_when_one_wakes_and_stops_when_all_have_left(site, monkeypatch):
    monkeypatch.setattr(lobby, "SLEEP_S", 1)
    ada, ticker = await site.join("a"), site.nodes["a"]._ticker
    await until(lambda: ticker._is_resting)
    rings, dozed_at = [], ada.session.tick
    monkeypatch.setattr(Ticker, "_ring", lambda *given, ring=Ticker._ring: rings.append(ring(*given)))
    await until(lambda: rings)
    assert await ada.say("/count") == "1 of 1"
    await until(lambda: ada.session.tick > dozed_at + 50)
    assert len(rings) < ada.session.tick - dozed_at - 25
    ada.give_up("left")
    await until(lambda: ticker._timer is None)
