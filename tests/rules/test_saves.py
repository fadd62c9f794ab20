from collections import Counter, OrderedDict, defaultdict, deque

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare import Vec3
from wayfare.shared.rules.state_codec import StateCodec
from wayfare.testing.headless import RulesFailed

OBJECTS = """{ name = "gate", shape = "box", position = [0, 0, 4], data = { uses = 0, price = 5 } },
{ pickup = "key", shape = "sphere", position = [4, 0, 0] }"""
KINDS = 'kinds.block.shape = "box"'
BUSY = """
def chime():
    room.state["chimes"] = room.state.get("chimes", 0) + 1
    room.after(1, chime)

def shut(gate):
    gate.label = "shut"

@rules.on_start
def begin():
    room.spawn("block", (9, 0, 9))
    room.entity("gate").spin = 10
    room.after(1, chime)

@rules.on_join
def arrive(player):
    player.hud.text("keys", player.inventory["key"])
    room.spawn("block", (-9, 0, 9))

@rules.on_command("use")
def use(player, _):
    gate = room.entity("gate")
    gate.move_to((0, 2, 4), 60)
    gate.color = "#ff0000"
    gate.state["uses"] += 1
    player.state["spot"] = player.position
    room.state["by"] = {player: (gate, room.spawn("block", (-4, 0, 0)))}
    room.after(5, shut, gate)
"""


@pytest.mark.parametrize("event", ["restart", "revise"])
def test_a_game_goes_on_with_nothing_lost_and_nothing_doubled(play, event):
    game = play(BUSY, OBJECTS, KINDS)
    ada = game.join("Ada")
    ada.walk_to((4, 0, 0))
    ada.say("/use")
    position, spot = ada.position, ada.player.state["spot"]
    for _ in range(2):
        getattr(game, event)()
    room, gate = game.room, game.room.entity("gate")
    assert (ada.position, ada.inventory, ada.hud) == (pytest.approx(position), {"key": 1}, {"keys": "1"})
    assert (ada.player.state["spot"], ada.player.state["spot"].place) == (spot, "yard")
    assert (gate.position, gate.color, gate.state) == ((0, 2, 4), "#ff0000", {"uses": 1, "price": 5})
    assert sorted(each.position.x for each in room.entities("block")) == [-9, -4, 9]
    assert room.state["by"][ada.player] == (gate, room.entities("block")[0])
    assert len(ada.seat.client.here.things) == 4  # The key is still taken.
    chimes = room.state["chimes"]
    assert gate.label == ""
    game.run(5)
    assert (gate.label, room.state["chimes"] - chimes) == ("shut", 5)


def test_edits_show_through_all_that_play_has_not_changed(play, write):
    game = play(BUSY, OBJECTS, KINDS)
    ada = game.join()
    ada.say("/use")
    write(BUSY.replace(".spin = 10", ".bob = 1"), OBJECTS.replace("price = 5 }", 'price = 6 }, label = "new"'), KINDS)
    game.revise()
    gate = game.room.entity("gate")
    assert (gate.spin, gate.bob, gate.label, gate.color) == (0, 1, "new", "#ff0000")
    assert gate.state == {"uses": 1, "price": 6}


def test_on_join_leaves_position_and_inventory_alone_in_a_revision(play):
    game = play(
        """
        @rules.on_join
        def arrive(player):
            player.teleport((5, 0, 5))
            player.inventory.add("gift")
            player.state["new"] = player.is_new
        """
    )
    ada = game.join()
    assert ada.player.state["new"]
    ada.walk_to((0, 0, 5))
    game.revise()
    assert (ada.position, ada.inventory) == (pytest.approx((0, 0, 5), abs=0.1), {"gift": 1})
    assert not ada.player.state["new"]


def test_what_was_spawned_outlives_a_revision_that_lacks_its_kind(play, write):
    game = play("", "", KINDS)
    game.join()
    game.room.spawn("block", (3, 0, 3))
    for kinds in ("", KINDS):
        write(objects="", top=kinds)
        game.revise()
    assert game.room.entity("block").position == (3, 0, 3)


def test_a_release_that_renames_a_place_and_an_item_keeps_belongings_and_timers(play, tmp_path):
    rules = """
    def grow():
        room.spawn("block", (3, 0, 3))

    @rules.on_command("sow")
    def sow(player, _):
        player.set_checkpoint(player)
        room.after(5, grow)
    """
    game = play(rules, OBJECTS, KINDS)
    ada = game.join()
    ada.walk_to((4, 0, 0))
    ada.say("/sow")
    description = tmp_path / "world.toml"
    description.write_text(description.read_text().replace("yard", "court").replace('"key"', '"latchkey"'))
    game.revise()
    game.restart()
    game.run(5)
    assert (ada.player.place, ada.inventory["key"]) == ("court", 1)
    assert game.room.entity("block").position.place == "court"


def test_a_room_that_empties_keeps_its_state_and_stops_its_clock(play):
    game = play("")
    ada = game.join()
    game.room.state["best"], time = 3, game.room.time
    ada.leave()
    game.run(20)
    game.join()
    assert (game.room.state, game.room.time) == ({"best": 3}, pytest.approx(time, abs=1))


def test_a_value_that_cannot_be_saved_is_named_and_takes_no_other_with_it(play):
    game = play("")
    ada = game.join()
    ada.player.state["score"] = 1
    game.run(1)
    ada.player.state.update(score=object(), level=2)
    with pytest.raises(RulesFailed, match=r"player.state\['score'\] is not being saved: .*object is not plain data"):
        game.run(1)
    ada.reload()
    assert ada.player.state == {"level": 2}


ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
KEYS = ATOMS | st.tuples(ATOMS, ATOMS) | st.frozensets(ATOMS, max_size=3) | st.builds(Vec3, *[st.integers(0, 9)] * 3)


def containers_of(inner):
    lists, dicts = st.lists(inner), st.dictionaries(KEYS, inner)
    special = st.builds(defaultdict, st.sampled_from([int, list]), dicts) | st.builds(OrderedDict, dicts)
    return lists | dicts | st.tuples(inner) | special | st.builds(deque, lists, st.none() | st.integers(0, 9))


DATA = st.recursive(KEYS | st.sets(KEYS) | st.builds(Counter, st.lists(KEYS)), containers_of, max_leaves=12)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(DATA)
def test_plain_data_comes_back_equal_and_of_the_same_type(value):
    codec = StateCodec(None)
    back = codec.decode(codec.encode(value))
    assert (back, type(back)) == (value, type(value))


TALLIES = """
from collections import Counter, defaultdict, deque

@rules.on_command("vote")
def vote(player, text):
    room.state.setdefault("votes", Counter())[text] += 1
    room.state.setdefault("lines", defaultdict(list))[text].append(player.name)
    room.state.setdefault("recent", deque(maxlen=2)).append(text)
    assert text != "spoilt"
"""


def test_the_containers_of_collections_are_saved_and_undone_like_any_other(play):
    game = play(TALLIES)
    ada = game.join("Ada")
    ada.say("/vote red")
    ada.say("/vote blue")
    with pytest.raises(RulesFailed, match="AssertionError"):
        ada.say("/vote spoilt")
    game.restart()
    ada.say("/vote green")
    assert game.room.state["votes"] == {"red": 1, "blue": 1, "green": 1}
    assert game.room.state["lines"] == {"red": ["Ada"], "blue": ["Ada"], "green": ["Ada"]}
    assert list(game.room.state["recent"]) == ["blue", "green"]


def test_what_cannot_be_saved_in_such_a_container_is_named_and_the_rest_is_kept(play):
    game = play("")
    ada = game.join()
    ada.player.state["bag"] = {"odd": defaultdict(lambda: 1), "last": deque([1, object(), 2], 3)}
    with pytest.raises(RulesFailed, match="a defaultdict's default must be one of int, float"):
        game.run(1)
    ada.reload()
    assert ada.player.state == {"bag": {"last": deque([1, 2])}}
    assert ada.player.state["bag"]["last"].maxlen == 3


def test_a_character_that_rules_have_walked_stays_where_it_got_to(play):
    rules = "@rules.on_command('go')\ndef go(player, text): room.entity('guard').walk_to((9, 0, 3))"
    game = play(rules, "{ name = 'guard', character = true, position = [3, 0, 3] }")
    game.join().say("/go")
    game.run(seconds=3)
    game.restart()
    game.revise()
    guard = game.room.entity("guard")
    assert guard.distance_to((9, 0, 3)) < 0.4
    assert abs(guard.yaw - 90) < 1
    guard.reset()
    game.restart()
    assert game.room.entity("guard").distance_to((3, 0, 3)) < 0.1


def test_a_method_is_a_timer_that_outlasts_a_restart_and_can_be_cancelled(play):
    game = play("", '{ name = "boss", shape = "box", position = [5, 0, 5] }')
    ada, room = game.join("Ada"), game.room
    room.after(3, room.entity("boss").remove)
    room.after(3, room.toast, "Time!")
    room.after(2, ada.player.toast, "Never")
    room.after(2, ada.player.toast, "Hurry")
    room.cancel(ada.player.toast, "Never")
    assert room.time_left(room.entity("boss").remove) == pytest.approx(3)
    game.restart()
    game.run(seconds=4)
    assert (ada.toasts, game.room.entity("boss").exists) == (["Hurry", "Time!"], False)


def test_spawned_entities_keep_their_order_over_a_restart(play):
    game = play("", top='kinds.post.shape = "box"')
    game.join()
    for x in range(12):
        game.room.spawn("post", (x, 0, 9))
    game.restart()
    assert [post.position.x for post in game.room.entities("post")] == list(range(12))
