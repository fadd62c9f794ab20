"""What a change set holds and costs, what players are told of it, and that no item is ever in two places."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.shared.room.saves import ChangeSet
from wayfare.shared.rules import state_codec
from wayfare.shared.rules.game_object import GameObject
from wayfare.shared.rules.seats import Seat
from wayfare.shared.wire.messages import encode
from wayfare.shared.wire.social import Holdings, Rename, Saving, Say
from wayfare.testing.headless import RulesFailed

CHEST = '{ name = "chest", shape = "box", position = [0, 0, 4], data = { gems = 2, shelf = [] } }'
GEM = 'kinds.gem = { shape = "sphere", collider = "none" }'
CAVE = """
[places.cave]
spawns = [{ position = [0, 0, 0] }]
objects = [{ shape = "box", size = [40, 1, 40], position = [0, -1, 0] }]
"""
MOVES = """
def pay(player):
    player.inventory.add("gem")

def gem_to(where, player):
    if where == "own":
        player.inventory.add("gem")
    elif where == "other":
        room.players[-1].inventory.add("gem")
    elif where == "chest":
        room.entity("chest").state["gems"] += 1
    elif where == "vault":
        room.state.setdefault("vault", {}).setdefault("shelf", []).append("gem")
    elif where == "pocket":
        player.state["gems"] = player.state.get("gems", 0) + 1
    elif where == "floor":
        room.spawn("gem", (9, 0, 9))
    elif where == "post":
        room.after(999, pay, player)

def gem_from(where, player):
    if where in ("own", "other"):
        assert (player if where == "own" else room.players[-1]).inventory.take("gem")
    elif where == "chest":
        room.entity("chest").state["gems"] -= 1
        assert room.entity("chest").state["gems"] >= 0
    elif where == "vault":
        room.state["vault"]["shelf"].pop()
    elif where == "pocket":
        player.state["gems"] -= 1
        assert player.state["gems"] >= 0
    elif where == "floor":
        room.entities("gem")[0].remove()
    elif where == "post":
        timers = room._game.timers
        assert (found := timers.find(pay, ()))
        timers.cancel(found[:1])

@rules.on_command("move")
def move(player, text):
    source, goal, how = text.split()
    steps = [(gem_from, source), (gem_to, goal)]
    for step, where in steps[::-1] if "backwards" in how else steps:
        step(where, player)
        player.toast(f"Moved {how}")
        assert "fails" not in how
"""


def crash(game):
    """Restarts from what had been taken so far, with no last save."""
    game.stepper.lobby.ledger.take = ChangeSet
    game.restart()


def take(game, positions=False):
    game.stepper.saves.store(changes := game.stepper.lobby.ledger.take(positions=positions))
    return changes


def ignoring_faults(action, *arguments):
    with suppress(RulesFailed):
        action(*arguments)


def listen(player):
    heard = []
    player.seat.client.session.listeners.append(lambda event: type(event) in (Saving, Holdings) and heard.append(event))
    return heard


def test_a_player_hears_saving_before_a_gain_and_saved_only_once_every_gain_is_durable(play):
    game = play("")
    ada, bo = game.join(), game.join()
    game.run(2)
    ledger, heard, bystander = game.stepper.lobby.ledger, listen(ada), listen(bo)
    confirm, ledger.confirm = ledger.confirm, lambda: None
    ada.player.inventory.add("gem")
    game.run(2)  # It is taken, and the commit is slow.
    ada.player.inventory.add("gem")
    confirm()
    game.tick(3)
    assert heard == [Saving("saving"), Holdings({"gem": 1}), Holdings({"gem": 2})]
    take(game)
    confirm()
    game.tick(3)
    assert (heard[3:], bystander) == ([Saving("saved")], [])


@pytest.mark.parametrize(
    ("line", "is_lasting"),
    [
        ("player.state['level'] = 2", True),
        ("room.state['open'] = True", True),
        ("room.entity('chest').state['shelf'].append(1)", True),
        ("room.entity('chest').color = 'red'", True),
        ("room.after(9, player.toast, 'Time')", True),
        ("player.teleport(place='cave')", True),
        ("player.toast(room.entity('chest').state, 1 + len(room.state) + len(player.state))", False),
    ],
)
def test_whatever_a_handler_changes_for_a_player_is_shown_as_being_saved(play, line, is_lasting):
    game = play(f"@rules.on_command('do')\ndef do(player, _): {line}", CHEST, rest=CAVE)
    ada = game.join()
    game.run(2)
    heard = listen(ada)
    ada.say("/do")
    game.run(2)
    assert heard[:1] + heard[-1:] == [Saving("saving"), Saving("saved")] * is_lasting


def test_a_travel_is_in_the_next_change_set_and_a_walk_can_wait(play):
    game = play("", rest='portals = [{ to = "cave", position = [0, 0, 6] }]' + CAVE)
    ada, ledger = game.join(), game.stepper.lobby.ledger
    take(game)
    taking, ledger.take = ledger.take, lambda: taking(positions=False)
    ada.walk_to((0, 0, 3))
    game.run(1)
    assert [each.position for each in game.stepper.saves.players.values()] == [pytest.approx((0, 0, 0), abs=0.1)]
    ada.walk_to((0, 0, 7))
    game.run(1)
    assert [each.place for each in game.stepper.saves.players.values()] == ["cave"]


def test_a_chosen_name_is_saved_and_a_given_one_is_not(play):
    game = play()
    first, ada, nameless = game.join("Ada"), game.join("Ada"), game.join()
    nameless.ask(Rename("Bo"))
    assert ada.name == "Ada 2"
    first.leave()
    ada._name = ""  # As from a browser that has forgotten it.
    take(game)
    crash(game)
    assert (ada.name, nameless.name) == ("Ada", "Bo")


def test_a_change_set_costs_what_has_changed(play, monkeypatch):
    game = play("", top=GEM)
    ada, _ = game.join(), game.join()
    gems = [game.room.spawn("gem", (9, y, 9)) for y in range(200)]
    for gem in gems:
        gem.state.update(worth=[1], patrol=((0, 0, 0), (5, 0, 5)))  # All share that tuple, which cannot change.
        game.room.after(60, gem.remove)
    assert len(take(game).rooms[1]) == 401
    encoded = []
    for kind, name, old in ((GameObject, "save", GameObject.save), (Seat, "belongings", Seat.belongings)):
        monkeypatch.setattr(kind, name, lambda self, old=old: encoded.append(self) or old(self))
    assert (bool(take(game)), encoded) == (False, [])
    gems[0].state["worth"].append(2)
    gems[1].remove()
    assert gems[2].state
    game.room.cancel(gems[3].remove)
    ada.player.inventory.add("gem")
    changes = take(game)
    assert (len(encoded), len(changes.players)) == (3, 1)
    assert sorted(bool(data) for data in changes.rooms[1].values()) == [False, False, True]


@pytest.mark.parametrize(
    ("kept", "change"),
    [
        ("room.state", "kept['n'] = [1]"),
        ("room.state.setdefault('n', [])", "kept.append(1)"),
        ("room.state.setdefault('n', []).append", "kept(1)"),
        ("room.state.setdefault('deep', {'n': (room.state.setdefault('n', []),)})['n']", "kept[0].append(1)"),
    ],
)
def test_a_change_through_a_variable_of_the_rules_is_saved_and_undone_too(play, kept, change):
    body = f"@rules.on_command('do')\ndef do(player, fail):\n    {change}\n    assert not fail"
    game = play(f"kept = {kept}\n{body}")
    ada = game.join()
    game.run(3)
    ignoring_faults(ada.say, "/do fail")
    ada.say("/do")
    game.run(1)
    crash(game)
    assert game.room.state["n"] == [1]


def count_gems(game, players):
    room, rules = game.room, game.room._game
    held = sum(each.player.inventory["gem"] + each.player.state.get("gems", 0) for each in players)
    stored = room.entity("chest").state["gems"] + len(room.state.get("vault", {}).get("shelf", ()))
    return held + stored + len(room.entities("gem")) + len(rules.timers.find(rules.modules.find("rules:pay"), ()))


def test_gems_are_conserved_through_failing_handlers_and_crashes(play):
    game = play(MOVES, CHEST.replace("gems = 2", "gems = 9"), GEM)
    players = [game.join(moderator=True), game.join(moderator=True)]
    where = st.sampled_from(["own", "other", "chest", "vault", "pocket", "floor", "post"])
    move = st.tuples(where, where, st.sampled_from(["well", "backwards", "fails", "fails-backwards"]))

    @settings(derandomize=True, max_examples=25, deadline=None)
    @given(st.lists(move, min_size=12, max_size=24), st.integers(0, 24))
    def check(moves, saved_after):
        for number, words in enumerate(moves):
            game.stepper.lobby.receive(players[number % 2].seat.connection, encode(Say(f"/move {' '.join(words)}")))
            assert count_gems(game, players) == 9
            if number == saved_after:
                take(game)
        ignoring_faults(game.check)
        game.tick(3)
        assert [each.inventory for each in players] == [dict(each.player.inventory) for each in players]
        assert len(players[0].seat.client.here.things) == 1 + len(game.room.entities("gem"))
        crash(game)
        assert count_gems(game, players) == 9

    check()
    assert {toast for each in players for toast in each.toasts} == {"Moved well", "Moved backwards"}


@pytest.mark.parametrize("words", ["own vault fails-backwards", "vault own fails", "chest floor fails-backwards"])
def test_a_failure_is_undone_however_large_the_states_and_however_many_are_used_or_held(play, words):
    rules = MOVES.replace("    source, goal", "    [each.state for each in room.entities()]\n    source, goal")
    game = play(rules, CHEST, GEM)
    ada, room = game.join(), game.room
    ada.player.inventory.add("gem")
    room.state["vault"] = {"shelf": ["gem"] * 20_000, "tags": [{"n": n} for n in range(2000)]}
    held = [room.spawn("gem", (9, 0, 9)).state for _ in range(1100)][:100]
    take(game)
    ignoring_faults(ada.say, f"/move {words}")
    assert (count_gems(game, [ada]), ada.player.inventory["gem"], len(held)) == (21_103, 1, 100)


def test_a_change_through_a_variable_that_the_last_handler_set_is_undone(play):
    game = play("""
@rules.on_command("open")
def open_bag(player, _):
    global bag
    bag = player.state["bag"] = []

@rules.on_command("stow")
def stow(player, _):
    bag.append("gem")
    assert player.inventory.take("gem")
""")
    ada = game.join()
    for line in ("/open", "/stow"):
        game.stepper.lobby.receive(ada.seat.connection, encode(Say(line)))
    ignoring_faults(game.check)
    assert ada.player.state == {"bag": []}


def test_a_gem_that_leaves_a_chest_with_an_unsaveable_value_is_not_also_saved_there(play):
    game = play("", CHEST)
    ada = game.join()
    game.room.entity("chest").state["shelf"] += ["gem", "cup"]
    game.run(2)
    heard, shelf = listen(ada), game.room.entity("chest").state["shelf"]
    shelf += [print, shelf]
    ada.player.inventory.add(shelf.pop(0))
    with pytest.raises(RulesFailed, match=r"entity.state\['shelf'\] is not being saved"):
        game.run(2)
    game.tick(3)
    assert heard[-1] == Saving("partly")
    crash(game)
    assert (ada.inventory, game.room.entity("chest").state["shelf"]) == ({"gem": 1}, ["cup"])


def test_a_state_that_outgrows_its_limit_keeps_all_that_fits(play, monkeypatch):
    monkeypatch.setattr(state_codec, "MAX_STATE_BYTES", 1000)
    game = play("")
    game.join()
    game.room.state.update(log=list(range(1000)), best=7)
    with pytest.raises(RulesFailed, match=r"room.state\['log'\] is not being saved: .* over 1,000 bytes"):
        game.run(2)
    crash(game)
    log = game.room.state["log"]
    assert (game.room.state["best"], log, len(log) > 300) == (7, list(range(len(log))), True)
