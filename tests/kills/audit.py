"""Judges the database by itself: it reads the rows as they are, and a trigger notes who writes each."""

from collections import Counter

import msgpack
import psycopg

from wayfare.shared.rules.state_codec import TUPLE

MARK_BYTES = 4

# A write is its holder's if that is the node which is connected, and if the same transaction has updated the holder's
# lease, which no earlier run of the same name can do. The sleep has more kills land in the middle of a commit.
TRIGGERS = """
CREATE TABLE audit (what text, writer text, holder text, is_held boolean);
CREATE FUNCTION note_write() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    written record := CASE WHEN TG_OP = 'DELETE' THEN OLD ELSE NEW END;
    lease bigint;
    what text;
    holder record;
BEGIN
    IF TG_TABLE_NAME = 'players' THEN
        what := 'player ' || left(written.key, 8);
        SELECT s.lease INTO lease FROM seats s WHERE s.world = written.world AND s.key = written.key;
    ELSE
        what := 'room ' || written.room;
        SELECT r.lease INTO lease FROM rooms r WHERE r.world = written.world AND r.number = written.room;
    END IF;
    SELECT l.name, l.xmin = pg_current_xact_id()::xid AS is_locked INTO holder FROM leases l WHERE l.id = lease;
    INSERT INTO audit VALUES (
        what, current_setting('application_name'), holder.name,
        coalesce(holder.is_locked AND holder.name = current_setting('application_name'), false)
    );
    RETURN NULL;
END $$;
CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_sleep(0.05 * random());
    RETURN NULL;
END $$;
CREATE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON players FOR EACH ROW EXECUTE FUNCTION note_write();
CREATE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON records FOR EACH ROW EXECUTE FUNCTION note_write();
CREATE TRIGGER dawdle AFTER INSERT ON players FOR EACH STATEMENT EXECUTE FUNCTION dawdle();
CREATE INDEX ON audit (what) WHERE NOT is_held;
"""


class Audit:
    def __init__(self, url):
        self._connection = psycopg.connect(url, autocommit=True)
        self._connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        self._connection.execute(TRIGGERS)
        self.censuses = self.gems = 0

    def close(self):
        self._connection.close()

    @property
    def writes(self):
        return self._connection.execute("SELECT count(*) FROM audit").fetchone()[0]

    def holds_players(self, node):
        query = "SELECT count(*) FROM seats s JOIN leases l ON l.id = s.lease WHERE l.name = %s"
        return self._connection.execute(query, [node]).fetchone()[0] > 0

    def trespasses(self):
        rows = self._connection.execute("SELECT DISTINCT what, writer, holder FROM audit WHERE NOT is_held")
        return [f"Two owners: {writer} wrote {what}, held by {holder or 'nobody'}" for what, writer, holder in rows]

    def census(self):
        """At any moment, each gem that has been mined is in one place."""
        with self._connection.transaction():
            players = self._players()
            records = self._connection.execute("SELECT name, data FROM records").fetchall()
        found, mined = Counter(), Counter()
        for belongings in players.values():
            found.update({item: n for item, n in belongings.get("inventory", {}).items() if item.startswith("gem ")})
        for name, data in records:
            record = _read(data)
            if name == b" state":
                mined.update(f"gem {record['name']} {number}" for number in range(record["mined"]))
            elif name.startswith(b" timer "):
                found.update(_read(record[2]))
            elif name.startswith(b" entity ") and "state" in record[1]:
                state = _read(record[1]["state"])
                found.update(state["gems"] if "gems" in state else [state["gem"]])
        self.censuses, self.gems = self.censuses + 1, len(mined)
        return [f"Duplicated: {gem}" for gem in found - mined] + [f"Vanished: {gem}" for gem in mined - found]

    def lost(self, deeds_by_key):
        """Those of these deeds that their player's log lacks."""
        players, missing = self._players(), []
        for key, deeds in deeds_by_key.items():
            state = players.get(key, {}).get("state")
            log = _read(state)["log"] if state else b""
            for number, mark in sorted(deeds):
                if log[(number - 1) * MARK_BYTES : number * MARK_BYTES] != mark.to_bytes(MARK_BYTES):
                    missing.append(f"deed {number} of player {key[:8]}")
        return missing

    def _players(self):
        return {key: _read(data) for key, data in self._connection.execute("SELECT key, belongings FROM players")}


def _read(data):
    return msgpack.unpackb(data, ext_hook=lambda code, inner: _read(inner) if code == TUPLE else inner)
