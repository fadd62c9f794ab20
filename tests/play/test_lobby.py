"""Who gets into which room as whom, and what happens to a client that misbehaves."""

import struct
import subprocess
import sys
from math import dist

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from wayfare.server.kernels import compiled_kernels
from wayfare.server.stepper import Stepper
from wayfare.shared.movement.body import FULL_STICK, RUN, Command
from wayfare.shared.room.connection import MESSAGE_BURST
from wayfare.shared.room.kernels import Kernels
from wayfare.shared.room.kernels.bodies import TICK
from wayfare.shared.room.kernels.columns import Columns
from wayfare.shared.room.lobby import (
    CONGESTED_BYTES,
    CONGESTED_S,
    HELLO_S,
    LANDING_S,
    MAX_BACKLOG_BYTES,
    SILENT_S,
    SLEEP_S,
)
from wayfare.shared.settings import TICK_HZ, TICK_S, Movement, RoomSettings
from wayfare.shared.wire.conditioner import Faults
from wayfare.shared.wire.messages import (
    COMMAND_BYTES,
    COMMAND_WINDOW,
    MAX_REQUEST_BYTES,
    PROTOCOL,
    Enter,
    Hello,
    Kind,
    Ping,
    Pong,
    Reason,
    encode,
    encode_command,
)

SPRINT = Command(FULL_STICK, FULL_STICK, buttons=RUN)


class Stranger:
    """A connection with no client behind it."""

    def __init__(self, stepper, unsent=0):
        self.closed, self.received, self.unsent = None, [], unsent
        self._lobby = stepper.lobby
        self.connection = stepper.lobby.connect(self)

    def say(self, *messages):
        for message in messages:
            self._lobby.receive(self.connection, message if isinstance(message, bytes) else encode(message))

    def send(self, data):
        self.received.append(bytes(data))

    def backlog(self):
        return self.unsent

    def close(self, reason):
        self.closed = reason


def seated(stepper):
    stranger = Stranger(stepper)
    stranger.say(Hello(PROTOCOL, stepper.world.digest, b"s" * 32), Enter())
    return stranger


def walk_away(stepper, player):
    player.hold(forward=1, right=0.3)
    stepper.run(45)
    player.hold()
    stepper.run(15)
    return player.character.member.id, player.position


def test_a_player_who_comes_back_is_the_same_player_in_the_same_place(stepper):
    ada = stepper.join()
    before = walk_away(stepper, ada)
    ada.leave()
    stepper.run(90)
    assert not stepper.lobby.rooms
    again, other = stepper.join(credential=ada.credential), stepper.join()
    assert (again.character.member.id, again.position) == before
    assert other.character.member.id != before[0]


def test_a_reload_takes_over_from_a_socket_that_is_still_open(stepper):
    ada, bo = stepper.join(), stepper.join()
    before = walk_away(stepper, ada)
    again = stepper.join(credential=ada.credential)
    stepper.run(5)
    assert (again.character.member.id, again.position) == before
    assert (ada.closed, len(bo.client.session.members), len(bo.view.slots)) == (Reason.REPLACED, 2, 1)


def test_a_player_who_left_in_mid_fall_comes_back_to_the_last_ground(course, shape):
    stepper = course(shape("box", (9, 1, 9), (0, -1, 0)), floor=False)
    ada = stepper.join()
    ada.hold(forward=1)
    stepper.run(55)
    assert ada.true_position[1] < -1
    ada.leave()
    assert stepper.join(credential=ada.credential).position == approx((0, 0, 4.6), abs=0.3)


@pytest.mark.parametrize("now_there", ["wall", "hole"])
def test_a_saved_position_that_the_edited_world_has_built_over_gives_way_to_a_spawn(stepper, build, shape, now_there):
    ada = stepper.join()
    _, (x, _, z) = walk_away(stepper, ada)
    ada.leave()
    if now_there == "wall":
        edited = Stepper(build(shape("box", (0.2, 3, 3), (x, 0, z))))
    else:
        edited = Stepper(build(shape("box", (5, 1, 5), (0, -1, 0)), floor=False))
    edited.saves.absorb(stepper.save())
    assert edited.join(credential=ada.credential).position == approx((0, 0, 0))


def test_no_credential_is_kept_or_told_to_anyone(stepper):
    credential = bytes(range(100, 132))
    listener, ada = seated(stepper), stepper.join(credential=credential)
    stepper.run(TICK_HZ)
    told, kept = b"".join(listener.received), repr(stepper.saves) + repr(Hello(PROTOCOL, "0" * 64, credential))
    assert ada.character.member.id.encode() in told
    assert not any(secret in told for secret in (credential, credential.hex().encode(), ada.connection.key.encode()))
    assert ada.connection.key in kept
    assert credential.hex() not in kept
    assert repr(credential) not in kept


def test_a_lone_lobby_seats_each_player_in_the_room_that_they_name_until_it_is_full(course):
    stepper = course(room=RoomSettings(max_players=2))
    players = [stepper.join(), stepper.join(room=9), stepper.join(), stepper.join(room=1), stepper.join()]
    assert [player.closed or player.client.session.room for player in players] == [1, 9, 1, Reason.FULL, 2]


def test_a_room_lands_a_frozen_tabs_long_jump_before_it_dozes(course):
    stepper = course(movement=Movement(gravity=0.2))
    ada = stepper.join()
    stepper.run(10)
    ada.hold(jump=True)
    stepper.run(10)
    ada.frozen, takeoff = True, ada.true_position
    stepper.run((SLEEP_S + 2) * TICK_HZ)
    assert ada.true_position[1] > takeoff[1]
    assert not stepper.lobby.is_resting
    stepper.run(5 * TICK_HZ)
    assert stepper.lobby.is_resting


def test_a_frozen_tab_that_never_lands_does_not_keep_its_room_awake(stepper):
    ada = stepper.join()
    ada.room.teleport(ada.client.session.slot, (0, 5000, 0), 0)
    ada.frozen = True
    stepper.run((LANDING_S + 2) * TICK_HZ)
    assert 10 < ada.true_position[1] < 5000
    assert stepper.lobby.is_resting


def test_a_room_of_frozen_tabs_is_not_stepped_and_catches_up_when_one_wakes(stepper):
    ada = stepper.join()
    ada.frozen = True
    stepper.run((SLEEP_S + 2) * TICK_HZ)
    dozed_at = ada.room.tick
    stepper.run(10 * TICK_HZ)
    assert (ada.room.tick, stepper.lobby.is_resting) == (dozed_at, True)
    ada.frozen = False
    stepper.run(TICK_HZ)
    assert ada.room.tick == approx(stepper.now * TICK_HZ, abs=2)
    assert dist(walk_away(stepper, ada)[1], (0, 0, 0)) > 3
    assert ada.position == ada.true_position
    ada.frozen = True
    stepper.run((SLEEP_S + 2) * TICK_HZ)
    stepper.lobby.rest(SILENT_S * TICK_HZ)
    stepper.run(1)
    assert (ada.closed, stepper.lobby.hosted_rooms) == (Reason.SILENT, {})


@pytest.mark.parametrize("cheat", ["flood", "replay", "future", "past"])
def test_no_arrangement_of_commands_buys_speed(stepper, cheat):
    cheater = seated(stepper)
    room, slot = cheater.connection.room, cheater.connection.slot
    start = room.body(slot)[:3].copy()
    ticks = {
        "flood": lambda now: [2 * now + 1, 2 * now + 2],
        "replay": lambda now: [now + 1, now + 1],
        "future": lambda now: [now + 1, 2**31 - 1],
        "past": lambda now: [now + 1, -now],
    }[cheat]
    for _ in range(200):
        cheater.say(*(encode_command(tick, SPRINT) for tick in ticks(room.tick)))
        stepper.run(1)
        assert dist(room.body(slot)[:3], start) <= Movement().run_speed * room.tick * TICK_S
    assert dist(room.body(slot)[:3], start) > 10


@pytest.mark.parametrize(
    ("messages", "reason"),
    [
        ([b""], Reason.MALFORMED),
        ([b"\x01" * (COMMAND_BYTES + 1)], Reason.MALFORMED),
        ([b"\x03" + b"\xff" * 40], Reason.MALFORMED),
        ([Ping(float("nan"))], Reason.MALFORMED),
        ([Ping(float("inf"))], Reason.MALFORMED),
        ([Pong(1.0)], Reason.MALFORMED),
        ([Enter()], Reason.MALFORMED),
        ([b"\x03" * (MAX_REQUEST_BYTES + 1)], Reason.OVERSIZED),
        ([encode_command(1, SPRINT)] * MESSAGE_BURST, Reason.FLOODING),
        ([Ping(1.0)] * 100, Reason.FLOODING),
    ],
)
def test_a_bad_message_closes_that_client_alone_with_a_reason(stepper, messages, reason):
    ada, stranger = stepper.join(), seated(stepper)
    stranger.say(*messages)
    ada.hold(forward=1)
    stepper.run(10)
    assert stranger.closed == reason
    assert (ada.closed, ada.character.corrections, len(ada.client.session.members)) == (None, 0, 1)


@pytest.fixture(scope="module")
def busy(course):
    stepper = course()
    return stepper, stepper.join()


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.binary(max_size=40) | st.binary(min_size=12, max_size=12).map(b"\x01".__add__), max_size=4), st.data()
)
def test_no_bytes_from_a_client_disturb_the_room(busy, messages, data):
    stepper, ada = busy
    hello = bytearray(encode(Hello(PROTOCOL, stepper.world.digest, b"h" * 32)))
    hello[data.draw(st.integers(0, len(hello) - 1))] ^= data.draw(st.integers(0, 255))
    strangers = Stranger(stepper), seated(stepper)
    strangers[0].say(bytes(hello), Enter())
    strangers[1].say(*messages)
    stepper.run(1)
    for stranger in strangers:
        stepper.lobby.close(stranger.connection)
    assert (ada.closed, ada.character.corrections, ada.true_position) == (None, 0, (0, 0, 0))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 2**31 - 100), st.integers(-2, COMMAND_WINDOW + 2), st.binary(min_size=8, max_size=8))
def test_a_command_is_filed_as_it_was_sent_if_it_is_timely(now, ahead, bits):
    command = Command(*struct.unpack("<bbHhH", bits))
    inbox = np.frombuffer(bytearray(struct.pack("<HH", 1, COMMAND_BYTES) + encode_command(now + ahead, command)), "u1")
    for kernels in (Kernels(), compiled_kernels()):
        columns = Columns(2, kernels.flatten)
        columns.status[1, TICK] = now
        kernels.file_commands(columns.bodies.status, columns.bodies.commands, kernels.flatten(inbox))
        filed = columns.commands[1][columns.commands[1].any(axis=1)].tolist()
        assert filed == [[now + ahead, *command]] * (0 < ahead <= COMMAND_WINDOW)


def test_a_client_of_another_release_or_one_that_never_speaks_is_turned_away(stepper):
    stale, mute = Stranger(stepper), Stranger(stepper)
    stale.say(Hello(PROTOCOL, "0" * 64, b"s" * 32))
    stepper.run((HELLO_S + 1) * TICK_HZ)
    assert (stale.closed, mute.closed, stepper.lobby.connections) == (Reason.OUTDATED, Reason.SILENT, set())


@pytest.mark.parametrize(("unsent", "seconds"), [(CONGESTED_BYTES + 1, CONGESTED_S + 1), (MAX_BACKLOG_BYTES + 1, 1)])
def test_a_client_that_stops_reading_gets_no_more_snapshots_and_is_then_dropped(stepper, unsent, seconds):
    stranger = seated(stepper)
    stranger.unsent = unsent
    for tick in range(1, seconds * TICK_HZ + 1):
        stranger.say(encode_command(tick, SPRINT))
        stepper.run(1)
    assert sum(data[0] == Kind.SNAPSHOT for data in stranger.received) <= TICK_HZ
    assert stranger.closed == Reason.NOT_READING


def test_a_client_that_was_congested_gets_a_baseline_and_plays_on(stepper, monkeypatch):
    ada, bo = stepper.join(), stepper.join()
    bo.hold(forward=1, right=1)
    with monkeypatch.context() as patch:
        patch.setattr(ada, "backlog", lambda: CONGESTED_BYTES + 1)
        stepper.run(3 * TICK_HZ)
    bo.hold()
    stepper.run(2 * TICK_HZ)
    assert ada.view.poses[0, :3] == approx(bo.true_position, abs=0.01)


def test_prediction_and_input_load_neither_the_room_nor_rules():
    code = (
        "import sys, wayfare.worker.debugging, wayfare.player.input_state, wayfare.player.camera;"
        "print(*(name for name in sys.modules if name.startswith('wayfare.')))"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "wayfare.shared.client.predictor" in loaded
    assert not [
        name for name in loaded if name.startswith(("wayfare.shared.room.", "wayfare.shared.rules", "wayfare.server"))
    ]


def test_in_a_crowd_commands_share_messages_and_still_come_in_time(stepper, monkeypatch, trace):
    ada, messages = stepper.join(Faults(0.05)), []
    for number in range(130):
        Stranger(stepper).say(Hello(PROTOCOL, stepper.world.digest, bytes([number + 1]) * 32), Enter())
    ada.hold(forward=1)
    stepper.run(90)
    monkeypatch.setattr(
        ada.room, "submit", lambda *sent, submit=ada.room.submit: (messages.append(sent), submit(*sent))
    )
    path = trace(stepper, 60, lambda: ada.true_position[2])
    assert len(messages) == 20
    assert np.diff(path) == approx(Movement().walk_speed * TICK_S)
