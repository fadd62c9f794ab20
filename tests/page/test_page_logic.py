"""The parts of the page that decide things, with no browser."""

import asyncio

from wayfare.player.debug.readout import graph_points, parse_line
from wayfare.player.hud.members import MAX_LISTED, MAX_MUTED, Members
from wayfare.player.identity import MAX_SEATS, claim_credential
from wayfare.shared.commands import Commands
from wayfare.shared.plurals import counted
from wayfare.shared.records import Record
from wayfare.shared.settings import Movement
from wayfare.shared.wire.messages import Member, Roster, Welcome


class Storage(dict):
    def get(self, key):
        return super().get(key, "")

    put = dict.__setitem__


class Profile:
    """One browser: its storage, and the locks that its open tabs hold."""

    def __init__(self):
        self.device, self.locks = Storage(), {}

    def open(self, tab, rooms="ws://here/rooms/demo"):
        async def hold_lock(name, _wait_s):
            return self.locks.setdefault(name, tab) is tab

        return asyncio.run(claim_credential(rooms, self.device, tab, hold_lock))

    def close(self, tab):
        self.locks = {name: holder for name, holder in self.locks.items() if holder is not tab}


def test_each_tab_is_its_own_player_and_keeps_them_through_a_reload_and_a_restart():
    profile, first, second = Profile(), Storage(), Storage()
    ada, bo = profile.open(first), profile.open(second)
    assert ada != bo
    assert profile.open(Storage(second)) not in (ada, bo)  # A duplicated tab copies its storage but not its lock.
    profile.close(first)
    profile.close(second)
    assert profile.open(second) == bo
    assert profile.open(Storage()) == ada


def test_another_server_is_shown_another_credential():
    profile, tab = Profile(), Storage()
    assert profile.open(tab) != profile.open(tab, rooms="ws://elsewhere/rooms/demo")


def test_damaged_storage_or_too_many_tabs_still_give_a_whole_credential():
    profile = Profile()
    profile.device["wayfare ws://here/rooms/demo 0"] = "not hex"
    credentials = {profile.open(Storage()) for _ in range(MAX_SEATS + 2)}
    assert [len(credential) for credential in credentials] == [32] * (MAX_SEATS + 2)


def test_a_typed_line_becomes_typed_arguments_and_a_mistake_says_how_to_mend_it():
    class Look(Record):
        yaw: float = 0
        slowly: bool = False

    async def look(arguments):
        return {"yaw": arguments.yaw, "slowly": arguments.slowly}

    commands = Commands()
    commands.add("look", "yaw=DEGREES: aims.", Look, look)
    good, typo, unknown = (
        asyncio.run(commands.run(*parse_line(line))) for line in (" look  yaw=-9.5 slowly", "look jaw=1", "lok")
    )
    assert good == {"yaw": -9.5, "slowly": True}
    assert "`jaw`" in typo["error"]
    assert "yaw=DEGREES" in typo["error"]
    assert "`help`" in unknown["error"]


def test_only_a_count_of_one_is_singular():
    assert [counted(count, "tile") for count in (0, 1, 1200)] == ["0 tiles", "1 tile", "1,200 tiles"]
    assert [counted(count, "retry", "retries") for count in (1, 2)] == ["1 retry", "2 retries"]


def test_a_graph_puts_its_newest_value_at_the_right_and_its_largest_at_the_top():
    assert graph_points([0, 8, 4]) == ("147,40.0 148,0.0 149,20.0", 8)


def test_the_tabs_of_one_browser_can_be_banned_together_and_no_other_with_them():
    home, other = Profile(), Profile()
    first, second, stranger = home.open(Storage()), home.open(Storage()), other.open(Storage())
    assert first != second
    assert first[:16] == second[:16] != stranger[:16]


def member(slot, **fields):
    return Member(slot, f"id{slot}", (0, 0, 0), Movement(), "yard", **{"name": f"Guest {slot}"} | fields)


def test_a_crowd_is_counted_without_characters_listed_in_part_and_found_by_name():
    members = Members(Storage())
    members.hear(Welcome(1, 3, [*map(member, range(1000)), member(1000, thing=7)]))
    assert (len(members.players), members.own.id, len(members.others(""))) == (1000, "id3", MAX_LISTED)
    assert members.own not in members.others("")
    members.hear(Roster([0, 1000], [member(999, name="Ada")]))
    assert (len(members.players), [one.id for one in members.others(" aD")]) == (999, ["id999"])
    members.hear(Welcome(2, 0, [member(0)]))
    assert (len(members.players), members.others("")) == (1, [])


def test_mutes_are_remembered_shared_by_tabs_and_bounded():
    device = Storage()
    one, other = Members(device), Members(device)
    one.toggle_mute("a")
    other.toggle_mute("b")
    assert Members(device).muted == ["a", "b"]
    one.toggle_mute("a")
    assert Members(device).muted == ["b"]
    for number in range(MAX_MUTED):
        one.toggle_mute(str(number))
    assert len(one.muted) == MAX_MUTED and "b" not in one.muted
