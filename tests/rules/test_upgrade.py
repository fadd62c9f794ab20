"""Saves from when a room was one record play on, from a database and from a solo game's browser."""

import base64
import zlib
from contextlib import closing

import msgpack
import msgspec
import pytest
from sqlalchemy import text

from wayfare.server.storage import Database
from wayfare.server.storage.answers import Join, NodeInfo
from wayfare.server.storage.database import locate
from wayfare.server.storage.migrations import migrate
from wayfare.shared.room.saves import ChangeSet
from wayfare.shared.room.upgrading import renew_solo

OBJECTS = """{ name = "gate", shape = "box", position = [0, 0, 4], data = { uses = 0, price = 5 } },
{ pickup = "key", shape = "sphere", position = [4, 0, 0] }"""
# The first player took the key, set a checkpoint, used the gate, spawned a block and set a timer to shut the gate.
SAVE = zlib.decompress(
    base64.b64decode(
        "eNqlkr2LE0EYxicXw4GH3CGclYh6io1oskn24ywu/gXaWh2zs+8mS7I7y87kZAuL1QhWQj4sbe7yYVKJhZ0QZGWUHNgJ/g8WtoIQJxsT0Ygc"
        "ONXMM+/zzm+emYcDv4ZDCFj0uaSqqq5hbNm6qpiWpqlEt0lON3UwbB2UbFY3tFxBL6oASj5v5o2sgotGzspaRVsxlOLjoyqE/9+mJ4kIdEMc"
        "WC98yhzuUK89KW1+u/B85/L+BP0ckzd3rze+37lV7tuYOF55svdxOp1+eWaOTKhRrywlFj9t9BjHHJriBmrFmS7zKY+viEvpzj8aJkePSAVI"
        "1aeOx6W3nWjiPJIgi/Klb6ksCAas7rrUY+Oh4x2Ax2kQRrNsUoMACA0sFvUDSt2LuXdr240ud0j13hyzJc5IzPU+qTgusDi1JnblOn1ohrES"
        "iXOnWi8LJrahCFhVNN1WCD66bWGxjVpiI9MczhhvlmWfT5nm4U6+z2WXgDXFNdQ5/jAK6jVgu6xS5/FZsYmav1uSC/Z9Bwiw96kHqPXodbLH"
        "/AoEUFKwoRVMoqq5+HQ0MDGp7mM+/mWPX80uIrNal2dNETqeDnmAPWbTwBUhaourqDPZ+/pndCuTpG6prhpKf61bNZS25pOeSw+AvV38go3k"
        "F9TZLNyUjCjuRAPm4/seWOIJavfMGiXV+VufAHq8dTJodELohZL+AcyWKuY="
    )
)


def from_a_browser(_):
    return msgspec.msgpack.decode(renew_solo(SAVE), type=ChangeSet)


def from_a_database(folder):
    old = msgpack.unpackb(SAVE)
    ((key, player),) = old["players"].items()
    with closing(locate(folder, None)) as backend:
        backend.create()
        migrate(backend, "2")
        with backend.call() as connection, backend.writing(connection):
            row = player | dict(zip("xyz", player["position"], strict=True))
            values = "'yard', :key, :place, :x, :y, :z, :facing, :belongings"
            connection.execute(text(f"INSERT INTO players VALUES ({values})"), row)
            rows = [{"name": name, "data": data} for name, data in old["records"].items()]
            connection.execute(text("INSERT INTO records VALUES ('yard', :name, :data)"), rows)
    with closing(Database(folder)) as database:
        seat = database.lease(NodeInfo("a", "engine")).join(Join("yard", key, "release", "engine", 8))
    return ChangeSet({key: seat.saved}, rooms={seat.room: seat.records})


@pytest.mark.parametrize("load", [from_a_browser, from_a_database])
def test_nothing_of_an_older_save_is_lost(play, tmp_path_factory, load):
    game = play("def shut(gate): gate.label = 'shut'", OBJECTS, 'kinds.block.shape = "box"')
    game.stepper.saves.absorb(load(tmp_path_factory.mktemp("data")))
    game.restart()
    ada, room = game.join(), game.room
    gate = room.entity("gate")
    assert (ada.inventory, ada.position) == ({"key": 1}, pytest.approx(ada.player.state["spot"], abs=0.3))
    assert (gate.position, gate.color, gate.state) == ((0, 2, 4), "#ff0000", {"uses": 1, "price": 5})
    assert room.state["by"][ada.player] == (gate, room.entity("block"))
    ada.player.respawn()
    game.run(5)
    assert (gate.label, ada.position) == ("shut", pytest.approx((2, 0, 2), abs=0.1))
    room.entity("block").remove()
    game.restart()
    assert not game.room.entities("block")
