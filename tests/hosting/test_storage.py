"""Saves, migrations and backups, on real SQLite and PostgreSQL."""

import json
import sqlite3
import stat
from contextlib import closing
from functools import partial

import msgpack
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import event, text

from wayfare.server.errors import UserError
from wayfare.server.storage import Database, Fenced, NodeInfo, Unavailable, backup, migrations, saving
from wayfare.server.storage.database import FILE_NAME, locate
from wayfare.server.storage.migrations import KNOWN, migrate
from wayfare.server.storage.schema import metadata
from wayfare.shared.room.saves import SavedPlayer
from wayfare.shared.room_codes import NEW_PRIVATE

from ..product import run_here
from .databases import Site, ask, carrying, saves, together
from .databases import site as site

ADA = SavedPlayer("ada", "hall'; DROP TABLE players; -- 100% \\ é", (0.1, -2e-9, 99_999.123456789), 0.75, b"\0\xff")


def test_saves_are_kept_exactly_and_for_one_world_only(site):
    node, odd = site.node("a"), "".join(map(chr, range(0x4E00, 0x5600))) + "\0\ud800"
    many = {f"thing {number}": b"%d" % number for number in range(1200)}
    assert node.join(ask("ada")).saved is None
    node.commit("meadow", saves(carrying("ada", b""), rooms={1: {"": b"old", **many}}))
    erased = dict.fromkeys(list(many)[1:], b"")
    assert node.commit("meadow", saves(ADA, leaving=["ada"], rooms={1: {"": b"new", odd: b"\0", **erased}})) == {1}
    here, there = node.join(ask("ada")), node.join(ask("ada", world="cave"))
    assert (here.saved, here.records) == (ADA, {"": b"new", odd: b"\0", "thing 0": b"0"})
    assert (there.saved, there.records) == (None, {})


def test_large_records_are_stored_a_few_at_a_time(site):
    node, statements = site.node("a"), []
    large = {f"chest {number}": bytes([number]) * 2**20 for number in range(6)}
    node.join(ask("ada"))
    event.listen(site.database.backend.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    node.commit("meadow", saves(leaving=["ada"], rooms={1: large}))
    assert sum(each.startswith("INSERT INTO records") for each in statements) == 2
    assert node.join(ask("ada")).records == large


def test_any_position_and_belongings_come_back_as_they_were(site):
    node, number = site.node("a"), st.floats(allow_nan=False, allow_infinity=False)

    @settings(derandomize=True, deadline=None, max_examples=15)
    @given(st.tuples(number, number, number), number, st.binary(max_size=300))
    def check(position, facing, belongings):
        player = SavedPlayer("ada", "yard", position, facing, belongings)
        node.commit("meadow", saves(player, leaving=["ada"]))
        assert node.join(ask("ada")).saved == player

    node.join(ask("ada"))
    check()


def test_a_change_set_is_stored_whole_or_not_at_all_and_only_by_the_holder(site):
    node = site.node("a")
    node.join(ask("ada"))
    changes = saves(ADA, leaving=["ada"], rooms={1: {"coin": b"taken"}})
    site.sql("ALTER TABLE records RENAME TO away")
    with pytest.raises(Unavailable, match="records"):
        node.commit("meadow", changes)
    site.sql("ALTER TABLE away RENAME TO records")
    for strange in (saves(ADA, carrying("bo", b"")), saves(ADA, rooms={2: {"": b"x"}})):
        with pytest.raises(Fenced, match="does not hold"):
            node.commit("meadow", strange)
    assert site.sql("SELECT key FROM players") == []
    assert node.commit("meadow", changes) == {1}
    assert node.join(ask("ada")).saved == ADA


def test_sanctions_from_two_nodes_add_up_reach_both_and_are_bounded(site, monkeypatch):
    monkeypatch.setattr(saving, "MAX_SANCTIONS", 2)
    a, b = site.node("a", directed=False), site.node("b", directed=False)
    a.join(ask("ada")), b.join(ask("bo"))
    together(
        partial(a.commit, "meadow", saves(sanctions={("banned", "d1"): "Cy", ("muted", "d2"): "Di"})),
        partial(b.commit, "meadow", saves(sanctions={("banned", "d3"): "Ed"})),
    )
    expected = {"meadow": {"muted": {"d2": "Di"}, "banned": {"d1": "Cy", "d3": "Ed"}}}
    assert a.renew().sanctions == b.renew().sanctions == expected
    assert a.renew().sanctions == {}
    b.commit("meadow", saves(sanctions={("muted", "d2"): None, ("banned", "d4"): "Flo", ("banned", "d5"): "Gus"}))
    assert a.renew().sanctions == {"meadow": {"muted": {}, "banned": {"d4": "Flo", "d5": "Gus"}}}
    assert a.join(ask("ada", world="cave")).sanctions == {"muted": {}, "banned": {}}


def write_revision_2(site):
    backend = locate(site.folder, site.url)
    backend.create()
    migrate(backend, "2")
    sanctions = json.dumps([{"d1": "Cy"}, {"d2": "Di", "d3": "Ed"}]).encode()
    room = msgpack.packb({"tick": 12, "state": [], "timers": [], "pieces": [{}, 0]})
    records = {"room 1": room, "room 1 ground 0": b"dug", "room 12": room, "sanctions": sanctions}
    with backend.session() as connection, connection.begin():
        player = text("INSERT INTO players VALUES ('meadow', 'ada', 'yard', 1, 2, 3, 0.5, :has)")
        connection.execute(player, {"has": msgpack.packb({"state": [], "inventory": {"key": 1}})})
        record = text("INSERT INTO records VALUES ('meadow', :name, :data)")
        connection.execute(record, [{"name": name, "data": data} for name, data in records.items()])


def assert_holds_revision_2(site):
    node = site.node("a")
    seat = node.join(ask("ada"))
    assert (seat.saved.position, msgpack.unpackb(seat.saved.belongings)["inventory"]) == ((1, 2, 3), {"key": 1})
    assert (seat.room, seat.records) == (1, {"": msgpack.packb((12, 0)), " ground 0": b"dug"})
    assert seat.sanctions == {"muted": {"d1": "Cy"}, "banned": {"d2": "Di", "d3": "Ed"}}
    node.commit("meadow", saves(leaving=["ada"], rooms={1: {"": b"later", " ground 0": b""}}))
    assert node.join(ask("ada")).records == {"": b"later"}
    assert node.join(ask("bo", room=12)).records == {"": msgpack.packb((12, 0))}


def test_nodes_that_start_together_bring_older_saves_whole_to_the_schema(site, tmp_path):
    write_revision_2(site)
    run_here("backup", tmp_path / "old", "--data", site.folder, "--database", site.url or "")
    together(site.open, site.open, site.open)
    with site.database.backend.session() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    assert {script.revision for script in ScriptDirectory(migrations.__path__[0]).walk_revisions()} == set(KNOWN)
    assert_holds_revision_2(site)
    run_here("restore", tmp_path / "old", "--data", tmp_path / "restored")
    with closing(Site(tmp_path / "restored", None)) as restored:
        assert_holds_revision_2(restored)


def test_nodes_start_together_on_nothing_and_refuse_what_a_newer_version_wrote(site):
    together(site.open, site.open, site.open)
    site.sql("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(UserError, match="newer Wayfare"):
        site.open()


def test_an_old_engine_restarts_on_a_database_that_a_newer_one_has_added_to(site, tmp_path):
    for table in metadata.tables:
        site.sql(f"ALTER TABLE {table} ADD COLUMN novelty INTEGER")
    site.sql("UPDATE alembic_version SET version_num = '3.1'")
    node = site.open().lease(NodeInfo("old", "e1"))
    node.join(ask("ada"))
    node.commit("meadow", saves(carrying("ada", b""), rooms={1: {"": b"a town"}}, sanctions={("banned", "d"): "Cy"}))
    site.sql("UPDATE players SET novelty = 7")
    node.commit("meadow", saves(ADA, leaving=["ada"]))
    assert (node.join(ask("ada")).saved, site.sql("SELECT novelty FROM players")) == (ADA, [(7,)])
    with pytest.raises(UserError, match="newer Wayfare"):  # It would leave out what it does not know of.
        run_here("backup", tmp_path / "partial", "--data", site.folder, "--database", site.url or "")


def test_a_file_that_is_no_database_is_refused_and_left_as_it_was(tmp_path):
    (path := tmp_path / FILE_NAME).write_text("my shopping list" * 100)
    with pytest.raises(UserError, match=r"not a database.*--data"):
        Database(tmp_path)
    assert path.read_text() == "my shopping list" * 100


def test_urls_are_taken_as_people_type_them(postgres_url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for scheme in ("postgres", "postgresql", "postgresql+psycopg2"):
        url = postgres_url.replace("postgresql://wayfare", f"{scheme}://wayfare:p@ss%2Fword") + "?sslmode=disable"
        with closing(Database(tmp_path / "unused", url=url)) as database:
            assert database.release_of_room("meadow", 1) is None
    for url in ("sqlite:///near.db", f"sqlite:///{tmp_path}/far/away.db"):
        Database(tmp_path / "unused", url=url).close()
    assert [stat.S_IMODE((tmp_path / name).stat().st_mode) for name in ("near.db", "far/away.db")] == [0o600] * 2
    assert not (tmp_path / "unused").exists()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgres://ada:hunter2@127.0.0.1:{closed}/saves", r"127.0.0.1:\d+/saves: .*refused.*--database"),
        ("postgres://ada:x@hunter2@127.0.0.1:{closed}/saves", "refused"),
        ("postgres://wayfare@127.0.0.1:{open}/absent?password=hunter2", '"absent" does not exist'),
        ("postgres://ada:1/hunter2@127.0.0.1:{closed}/saves", "%2F for /"),
        ("postgres://ada:hunter2%zz@127.0.0.1:{closed}/saves", "%25 for %"),
        ("mysql://ada:hunter2@127.0.0.1:{closed}/saves", "Write postgresql://"),
        ("sqlite:///:memory:", "sqlite:///relative/file"),
    ],
)
def test_a_wrong_url_is_explained_without_its_password(url, cause, postgres, closed_port, tmp_path):
    postgres.start()
    with pytest.raises(UserError, match=cause) as raised:
        Database(tmp_path, url=url.format(closed=closed_port, open=postgres.port))
    assert "hunter2" not in str(raised.value)


def test_a_backup_is_one_moment_of_running_nodes_and_moves_to_the_other_database(site, postgres, tmp_path, monkeypatch):
    node, path = site.node("a"), tmp_path / "monday.backup"
    code = node.join(ask("ada", room=NEW_PRIVATE)).room
    node.commit("meadow", saves(ADA, rooms={code: {"coin": b"lying"}}, sanctions={("banned", "d"): "Cy"}))
    copy = backup._copy

    def copy_while_playing(tables, *ends):
        counts = copy(tables[:1], *ends)
        node.commit("meadow", saves(carrying("ada", b"coin"), rooms={code: {"coin": b""}}))
        return counts + copy(tables[1:], *ends)

    with monkeypatch.context() as patch:
        patch.setattr(backup, "_copy", copy_while_playing)
        patch.setenv("WAYFARE_DATABASE", site.url or "")
        run_here("backup", path, "--data", site.folder)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with closing(Site(tmp_path / "other", None if site.url else postgres.new_database())) as other:
        restore = partial(run_here, "restore", path, "--data", other.folder, "--database", other.url or "")
        early = other.node("b")
        with pytest.raises(UserError, match="a node is running"):
            restore()
        early.close()
        restore()
        seat = (later := other.node("b")).join(ask("ada", room=code))
        assert (seat.saved, seat.records, seat.sanctions["banned"]) == (ADA, {"coin": b"lying"}, {"d": "Cy"})
        later.close()
        with pytest.raises(UserError, match="holds saves"):
            restore()


def test_a_mistaken_backup_or_restore_changes_nothing(tmp_path, monkeypatch):
    data, path = tmp_path / "data", tmp_path / "backups" / "saves"
    with pytest.raises(UserError, match="no saves here"):
        run_here("backup", path, "--data", data)
    assert not data.exists()
    Database(data).close()
    with pytest.raises(UserError, match="cannot be written"):
        run_here("backup", path, "--data", data)
    path.parent.mkdir()
    run_here("backup", path, "--data", data)
    whole = path.read_bytes()
    with pytest.raises(UserError, match="--force"):
        run_here("backup", path, "--data", data)
    with pytest.raises(UserError, match="the database itself"):
        run_here("backup", data / FILE_NAME, "--data", data, "--force")
    with closing(sqlite3.connect(data / FILE_NAME)) as connection:
        connection.execute("DROP TABLE worlds")
    with pytest.raises(UserError, match="no such table"):
        run_here("backup", path, "--data", data, "--force")
    assert [each.read_bytes() for each in path.parent.iterdir()] == [whole]
    for damaged in (whole[:-10], whole[: len(whole) // 2], b"", b"my shopping list" * 100):
        path.write_bytes(damaged)
        with pytest.raises(UserError, match="damaged"):
            run_here("restore", path, "--data", tmp_path / "new")
    assert not (tmp_path / "new").exists()
