"""Leases and the directory of rooms, on real SQLite and PostgreSQL, with races between real connections."""

import os
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from random import Random
from threading import Event

import pytest

from wayfare.server.storage import Elsewhere, Fenced, NodeInfo, Refusal, Seat, Unavailable, holding, saving
from wayfare.server.storage import postgres as postgres_backend
from wayfare.shared.room_codes import NEW_PRIVATE, is_private
from wayfare.shared.wire.messages import MAX_HOPS

from .databases import LEASE, Site, answer_lost, ask, carrying, insist, saves, together
from .databases import site as site


@pytest.fixture
def on_postgres(tmp_path, postgres_url):
    with closing(Site(tmp_path, postgres_url)) as site:
        yield site


def test_players_fill_a_room_before_another_opens_and_return_to_their_last(site):
    node = site.node("a")
    seats = [node.join(ask(key)) for key in ("ada", "bo", "cy")]
    assert [(seat.room, seat.records) for seat in seats] == [(1, {}), (1, None), (2, {})]
    assert node.join(ask("di", room=1)).room == 2  # The one in her link is full.
    assert node.join(ask("ed", may_open=False)) is Refusal.TOO_MANY
    assert node.commit("meadow", saves(carrying("di", b""), leaving=["ada", "di"])) == set()
    assert node.join(ask("di")).room == 2
    assert node.commit("meadow", saves(leaving=["bo", "cy", "di"])) == {1, 2}
    assert site.database.release_of_room("meadow", 1) is None
    assert [node.join(ask("ed", room=7)).room, node.join(ask("flo")).room, node.join(ask("gus")).room] == [7, 7, 1]
    assert node.join(ask("hal", room=999_999)) is Refusal.UNKNOWN_ROOM


def test_a_new_room_opens_on_the_least_loaded_node_of_its_engine_and_region(site):
    west, east, east_2 = site.node("west", region="w"), site.node("east", region="e"), site.node("east-2", region="e")
    old = site.node("old", "e0", "w")
    site.node("apart", region="e", group="another"), site.node("alone", region="e", directed=False)
    assert old.join(ask("ada")) == Elsewhere("west", None)
    assert old.join(ask("ada", engine="e9")) is Refusal.NO_NODE
    assert west.join(ask("ada", region="e")) == Elsewhere("east", None)
    assert east.join(ask("ada", hops=1)).room == 1
    assert west.join(ask("bo")) == Elsewhere("east", 1)  # Company comes before a room of one's own.
    assert east.renew().spare == "east-2"
    assert east.join(ask("bo", room=2)) == Elsewhere("east-2", 2)
    assert west.join(ask("bo", room=2)).room == 2
    assert (old.join(ask("cy")), east_2.join(ask("cy"))) == (Elsewhere("west", 2), Elsewhere("east", 1))
    east.renew(draining=True)
    assert (east_2.join(ask("cy")), east_2.join(ask("cy", room=1))) == (Elsewhere("west", 2), Refusal.WAIT)


def test_a_crowd_that_was_all_sent_to_one_room_opens_the_next_on_another_node(site):
    a, b = site.node("a"), site.node("b")
    a.join(ask("ada"))
    assert [b.join(ask(key)) for key in ("bo", "cy")] == [Elsewhere("a", 1)] * 2
    assert a.join(ask("bo", room=1, hops=1)).room == 1
    assert a.join(ask("cy", room=1, hops=1)) == Elsewhere("b", None)
    assert b.join(ask("cy", hops=2)).room == 2


def test_a_player_who_was_sent_to_open_a_room_takes_a_seat_that_has_come_free_unless_they_will_go_no_further(site):
    a, b = site.node("a"), site.node("b")
    a.join(ask("ada")), a.join(ask("bo"))
    assert a.join(ask("cy")) == Elsewhere("b", None)
    a.commit("meadow", saves(leaving=["bo"]))
    assert b.join(ask("cy", hops=1)) == Elsewhere("a", 1)
    assert b.join(ask("cy", hops=MAX_HOPS)).room == 2


def arrive_together(nodes, players, capacity, random):
    """Each knocks at any node, and their next Hellos come in any order. Gives the node, room and hops of each."""
    on_their_way, seated = [(str(key), random.choice(list(nodes)), None, 0) for key in range(players)], []
    while on_their_way:
        key, node, room, hops = on_their_way.pop(random.randrange(len(on_their_way)))
        match nodes[node].join(ask(key, capacity=capacity, room=room, hops=hops)):
            case Elsewhere(node, room):
                on_their_way.append((key, node, room, hops + 1))
            case seat:
                seated.append((node, seat.room, hops))
    for node in nodes.values():
        node.close()
    return zip(*seated, strict=True)


def test_in_whatever_order_a_party_arrives_it_fills_its_rooms_and_they_spread_over_the_nodes(site):
    for seed in range(10):
        nodes, rooms, _ = arrive_together({name: site.node(name, resumes=False) for name in "ab"}, 16, 4, Random(seed))
        assert (Counter(nodes), Counter(rooms)) == ({"a": 8, "b": 8}, {1: 4, 2: 4, 3: 4, 4: 4})


def test_nobody_in_a_crowd_is_sent_on_more_often_than_they_will_follow(site):
    _, rooms, hops = arrive_together({name: site.node(name) for name in "abcd"}, 200, 2, Random(0))
    assert (max(hops), max(Counter(rooms).values())) == (MAX_HOPS, 2)


def test_a_running_room_keeps_its_release_and_only_the_head_opens_rooms(site):
    node = site.node("a")
    node.join(ask("ada", capacity=3))
    old = {"is_head": False, "capacity": 3}
    assert node.join(ask("bo", release="r2")).room == 2
    assert node.join(ask("cy", release="r2", room=1)) is Refusal.OUTDATED
    assert site.database.release_of_room("meadow", 1) == "r1"
    assert node.join(ask("cy", room=1, **old)).room == 1
    assert {node.join(ask("di", room=room, **old)) for room in (None, 3, NEW_PRIVATE)} == {Refusal.OUTDATED}


def test_those_put_aside_while_their_room_finishes_an_old_release_come_back_to_what_was_built_there(site):
    node, new = site.node("a"), {"release": "r2", "capacity": 8}
    node.join(ask("ada")), node.join(ask("bo"))
    node.commit("meadow", saves(carrying("bo", b""), leaving=["bo"], rooms={1: {"": b"a fort"}}))
    assert [node.join(ask(key, **new)).room for key in ("bo", "cy", "di")] == [2, 2, 2]
    node.commit("meadow", saves(carrying("bo", b""), carrying("cy", b""), leaving=["ada", "bo", "cy"]))
    seat = node.join(ask("ed", **new))  # Room 2 still has Di, and seats to spare.
    assert (seat.room, seat.records) == (1, {"": b"a fort"})
    assert [node.join(ask(key, **new)).room for key in ("bo", "cy")] == [1, 1]


def test_a_private_room_is_found_only_by_its_code_and_lasts_for_ever_unless_it_saved_nothing(site):
    node = site.node("a")
    built, blank, busy = (node.join(ask(key, room=NEW_PRIVATE)).room for key in ("ada", "bo", "cy"))
    assert all(map(is_private, (built, blank, busy)))
    assert node.join(ask("di")).room == 1
    assert node.join(ask("ed", room=built ^ 1)) is Refusal.UNKNOWN_ROOM
    assert (node.join(ask("ed", room=busy)).room, node.join(ask("flo", room=busy))) == (busy, Refusal.FULL)
    node.commit("meadow", saves(leaving=["ada", "bo", "di"], rooms={built: {"": b"a fort"}, 1: {"": b"a town"}}))
    for days, kept in ((6, {built, blank}), (2, {built}), (3650, {built})):
        site.skip(days * holding.DAY_S)
        site.node("sweeper").renew()
        assert {number for (number,) in site.sql("SELECT number FROM rooms")} == {1, busy} | kept
    assert site.node("b").join(ask("ada", room=built)).records == {"": b"a fort"}


def test_a_player_is_handed_over_with_their_last_save(site):
    a, b = site.node("a", directed=False), site.node("b", directed=False)
    a.join(ask("ada"))
    assert (a.join(ask("ada")), a.renew().wanted) == (Refusal.WAIT, [])
    assert (b.join(ask("ada")), a.renew().wanted) == (Refusal.WAIT, [("meadow", "ada")])
    a.commit("meadow", saves(carrying("ada", b"coin"), leaving=["ada"]))
    assert b.join(ask("ada")).saved == carrying("ada", b"coin")
    assert a.renew().wanted == b.renew().wanted == []


def test_nodes_that_race_never_share_a_player_or_a_room(site):
    nodes = [site.node(name) for name in "abc"]
    for world in "uvwxyz":
        for keys, room in ((["ada"] * 3, NEW_PRIVATE), (["bo", "cy", "di"], 1)):
            joins = [ask(key, world=world, room=room, hops=1) for key in keys]
            answers = together(*(partial(insist, node.join, join) for node, join in zip(nodes, joins, strict=True)))
            (winner,) = (node for node, answer in zip(nodes, answers, strict=True) if isinstance(answer, Seat))
            assert answers.count(Elsewhere(winner.info.name, 1) if room else Refusal.WAIT) == 2
    assert site.sql("SELECT count(*), sum(taken) FROM rooms") == [(12, 12)]


def test_a_dead_node_s_room_resumes_once_on_its_own_release_and_the_node_cannot_write(site):
    a, b, c = (site.node(name) for name in "abc")
    a.join(ask("ada")), a.join(ask("bo"))
    a.commit("meadow", saves(carrying("ada", b"coin"), rooms={1: {"coin": b"taken"}}))
    site.wait(0.75 * LEASE, b, c)
    assert b.join(ask("cy", room=1)) is Refusal.WAIT
    site.skip(0.3 * LEASE)
    together(partial(insist, b.renew), partial(insist, c.renew))
    assert site.sql("SELECT name FROM leases ORDER BY name") == [("b",), ("c",)]
    assert b.join(ask("cy", release="r2")).room == 2  # A newcomer does not take it for the new release.
    assert site.database.release_of_room("meadow", 1) == "r1"
    for call in (a.renew, partial(a.join, ask("di")), partial(a.commit, "meadow", saves(carrying("ada", b"stale")))):
        with pytest.raises(Fenced):
            call()
    seat = c.join(ask("ada", is_head=False, may_open=False))
    assert (seat.room, seat.saved, seat.records) == (1, carrying("ada", b"coin"), {"coin": b"taken"})
    assert b.join(ask("bo", room=1, is_head=False)) == Elsewhere("c", 1)


def test_a_drained_room_waits_a_while_for_its_players_and_a_restart_waits_for_nothing(site):
    a, b = site.node("a"), site.node("b")
    a.join(ask("ada"))
    a.renew(draining=True)
    a.commit("meadow", saves(leaving=["ada"]))
    a.close()
    assert site.database.release_of_room("meadow", 1) == "r1"
    site.wait(holding.RESUME_S + LEASE, b)
    assert b.join(ask("ada", room=1, is_head=False)) is Refusal.OUTDATED
    assert (site.database.is_renewing("a"), site.database.is_renewing("b")) == (False, True)
    site.skip(0.6 * LEASE)
    assert not site.database.is_renewing("b")
    killed = site.node("serve", directed=False, resumes=False)
    assert killed.join(ask("ada")).room == 1
    assert site.node("serve", directed=False, resumes=False).join(ask("ada", release="edited")).room == 1
    with pytest.raises(Fenced):
        killed.renew()


def test_after_an_outage_owners_have_a_lease_s_time_to_renew(site):
    slow, quick, dead = (site.node(name) for name in ("slow", "quick", "dead"))
    site.wait(2 * LEASE, slow, quick, dead)
    site.skip(10 * LEASE)
    quick.renew()
    site.wait(0.5 * LEASE, quick, site.node("new"))
    slow.renew()
    site.wait(0.75 * LEASE, slow, quick)
    assert site.sql("SELECT name FROM leases ORDER BY name") == [("new",), ("quick",), ("slow",)]


def test_a_commit_whose_answer_was_lost_is_repeated_without_undoing_what_came_after(site):
    a, b = site.node("a", directed=False), site.node("b", directed=False)
    a.join(ask("ada")), a.join(ask("bo", room=2))
    changes = saves(carrying("ada", b"coin"), leaving=["ada"], rooms={1: {"chest": b"empty"}})
    with answer_lost(site.database):
        a.commit("meadow", changes)
    b.join(ask("ada"))
    b.commit("meadow", saves(carrying("ada", b""), leaving=["ada"], rooms={1: {"chest": b"coin"}}))
    assert a.join(ask("cy", room=1)) is Refusal.WAIT
    changes.absorb(saves(carrying("bo", b"gem")))
    assert a.commit("meadow", changes) == {1}
    seat = a.join(ask("ada", room=1))
    assert (seat.saved.belongings, seat.records) == (b"", {"chest": b"coin"})
    assert bytes(site.sql("SELECT belongings FROM players WHERE key = 'bo'")[0][0]) == b"gem"


def test_a_join_whose_answer_was_lost_keeps_no_seat(site):
    node = site.node("a")
    for key in ("ada", "bo"):
        with answer_lost(site.database):
            node.join(ask(key))
    assert node.join(ask("bo")).records == {}
    assert site.sql("SELECT key, taken FROM seats, rooms") == [("bo", 1)]


def test_a_node_that_is_paused_inside_a_commit_holds_up_no_takeover(on_postgres, monkeypatch):
    site, paused, woken = on_postgres, Event(), Event()
    b = site.node("b")
    site.wait(LEASE, b)
    a = insist(site.open(lease_s=2).lease, NodeInfo("a", "e1"))
    insist(a.join, ask("ada"))
    site.sql("UPDATE leases SET expires = 0 WHERE name = 'a'")
    monkeypatch.setattr(saving, "store_records", lambda *_: (paused.set(), woken.wait(60)))
    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(insist, a.commit, "meadow", saves(carrying("ada", b"stale")))
        assert paused.wait(60)
        while (seat := b.join(ask("ada"))) is Refusal.WAIT and not writing.done():
            b.renew()
            woken.wait(0.05)
        woken.set()
        assert isinstance(writing.exception(), Fenced)
    assert (seat.room, site.sql("SELECT key FROM players")) == (1, [])


def test_a_node_outlasts_a_server_that_restarts_or_freezes(on_postgres, postgres, monkeypatch):
    node, changes = on_postgres.node("a"), saves(carrying("ada", b"coin"))
    node.join(ask("ada"))
    postgres.stop()
    for _ in range(2):  # On the connection that was cut, and on a new one.
        with pytest.raises(Unavailable, match=r"postgresql://127\.0\.0\.1"):
            node.commit("meadow", changes)
    postgres.start()
    node.commit("meadow", changes)
    with on_postgres.database.backend.call() as connection:
        process = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
    os.kill(process, signal.SIGSTOP)
    try:
        with monkeypatch.context() as patch, pytest.raises(Unavailable, match="no answer"):
            patch.setattr(postgres_backend, "ANSWER_S", 0.2)
            node.renew()
    finally:
        os.kill(process, signal.SIGCONT)
    node.commit("meadow", saves(leaving=["ada"]))
    assert node.join(ask("ada")).saved == carrying("ada", b"coin")
