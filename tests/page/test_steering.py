"""Keys, fingers, sticks and settings, with no browser."""

import json
from math import atan2, cos, degrees, hypot, radians, sin, tau

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from wayfare.player.bindings import BUILT_IN, Bindings
from wayfare.player.camera import EYE, GLIDE_S, LIFT, Camera
from wayfare.player.input_state import InputState, Lean
from wayfare.player.obstacles import Obstacles
from wayfare.player.preferences import STORAGE_KEY, Preferences, load_preferences, save_preferences
from wayfare.player.steering.fingers import STICK_RADIUS, Fingers
from wayfare.player.steering.labels import Device, Labels
from wayfare.player.steering.sticks import MenuSteps, Reading, read_standard
from wayfare.shared.content.interface import Action, Switches
from wayfare.shared.content.place import Viewpoint
from wayfare.shared.movement.body import FACE_AIM, FIRST_ACTION, FULL_STICK, FULL_TURN, INTERACT, JUMP, RUN
from wayfare.shared.settings import View as Mode

THROW = Action("throw", "Throw", ("KeyF",), "left", "rt")
WAVE = Action("wave", "Wave", ("KeyC",), gamepad="up")
OPEN_AIR = Obstacles(np.zeros((3, 3, 0), "f4"), (0, 0, 0))
PHONE = (390, 844)


class Storage(dict):
    put = dict.__setitem__


def holding(*sources, actions=(THROW, WAVE), chosen=None):
    state = InputState(Bindings(actions, chosen or {}))
    for source in sources:
        state.press(source)
    return state


def names(bindings, source):
    return [control.name for control in bindings.controls.values() if source in control.keys + control.pad]


def test_keys_and_sticks_combine_cancel_and_let_go():
    state, camera = holding("KeyW", "ArrowUp", "KeyA", "KeyD", "ShiftLeft", "KeyZ"), Camera()
    state.release("KeyW".__eq__)
    state.lean("pad:stick", Lean(0.5, 1.0))
    command = state.command(camera)
    assert (command.right, command.forward, command.buttons) == (64, FULL_STICK, RUN)
    state.release(lambda _: True)
    assert state.command(camera) == holding().command(camera)


@pytest.mark.parametrize("source", ["KeyF", "mouse:left", "pad:rt", "touch:action:throw"])
def test_an_action_is_the_same_bit_on_every_device_and_turns_the_player_to_its_aim(source):
    assert (
        holding(source, "KeyE", "pad:x", "pad:a").command(Camera()).buttons == FIRST_ACTION | FACE_AIM | INTERACT | JUMP
    )


def test_a_revision_that_renumbers_actions_does_not_fire_another_but_the_walk_goes_on():
    state = holding("KeyF", "KeyW")
    state.bindings = Bindings((WAVE, THROW), {})
    assert (state.command(Camera()).buttons, state.command(Camera()).forward) == (0, FULL_STICK)


def test_the_players_choice_of_a_key_comes_before_the_worlds_and_that_before_ours():
    bindings = Bindings((THROW, WAVE), {"jump": ("KeyF",)})
    assert names(bindings, "KeyC") == names(bindings, "pad:up") == ["action:wave"]
    assert (names(bindings, "KeyF"), names(bindings, "mouse:left")) == (["jump"], ["action:throw"])
    assert names(Bindings((THROW,), {"jump": ("KeyJ",), "action:throw": ("KeyJ",)}), "KeyJ") == ["jump"]


def test_choosing_a_key_that_is_in_use_swaps_the_two():
    chosen = Bindings((THROW,), {}).choosing("forward", "KeyF")
    controls = Bindings((THROW,), chosen).controls
    assert controls["forward"].keys == ("KeyF", "ArrowUp")
    assert controls["action:throw"].keys == ("KeyW", "mouse:left")
    assert Bindings((), chosen).controls["forward"].keys == ("KeyF", "ArrowUp")  # In a world without the action.


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.data())
def test_no_run_of_choices_leaves_a_key_with_two_controls_or_a_control_with_none(data):
    bindings = Bindings((THROW,), {})
    keys = sorted({key for control in BUILT_IN for key in control.keys} | {"KeyF", "KeyZ", "mouse:left"})
    choices = st.lists(st.tuples(st.sampled_from(list(bindings.controls)), st.sampled_from(keys)), max_size=12)
    for name, key in data.draw(choices):
        bindings = Bindings((THROW,), bindings.choosing(name, key))
        assert names(bindings, key) == [name]
        assert max(len(names(bindings, key)) for key in keys) == 1
        assert all(control.keys for control in bindings.controls.values())


def test_settings_come_back_and_damage_costs_only_what_it_touched():
    storage, chosen = Storage(), Preferences(2.0, True, 0.5, "low", False, Mode.OVERHEAD, {"jump": ("KeyJ",)})
    save_preferences(storage, chosen)
    assert load_preferences(storage) == chosen
    harm = {"sensitivity": 900, "view": "isometric", "haptics": True, "keys": {"jump": ["KeyJ"], "run": 7}}
    storage[STORAGE_KEY] = json.dumps(json.loads(storage[STORAGE_KEY]) | harm)
    assert load_preferences(storage) == Preferences(1.0, True, 0.5, "low", False, None, {"jump": ("KeyJ",)})


@pytest.mark.parametrize("text", ["", "{", "[]", "null", '{"keys": 3}', '{"volume": 1e999}', '{"a":' + "[" * 50_000])
def test_settings_that_are_no_settings_give_the_defaults(text):
    assert load_preferences(Storage({STORAGE_KEY: text})) == Preferences()


@pytest.mark.parametrize("pitch", [-70, -30, -12, -3, 0, 25])
def test_in_third_person_the_aim_from_the_eyes_meets_the_line_of_the_crosshair(pitch):
    camera = Camera()
    camera.armed = True
    camera.aim(0, radians(pitch))
    view = camera.view((0, 0, 0), 1.0, 3, OPEN_AIR, 1)
    aim = holding().command(camera).pitch / FULL_TURN * tau

    def heights_at(z):
        return view.eye[1] + (z - view.eye[2]) * view.forward[1] / view.forward[2], EYE + z * sin(aim) / cos(aim)

    assert heights_at(0) == approx((EYE + LIFT, EYE))  # Over the head.
    meeting = min(8 * cos(radians(pitch)), (EYE + LIFT) / np.tan(radians(-pitch)) if pitch < 0 else 8)
    assert heights_at(meeting)[0] == approx(heights_at(meeting)[1], abs=0.005)
    camera.aim_from_eyes(0, aim)
    assert degrees(camera.pitch) == approx(pitch, abs=0.02)


def test_from_overhead_the_aim_is_level_and_goes_the_way_that_the_player_last_walked():
    state, camera = holding("KeyD"), Camera()
    camera.set_mode(Mode.OVERHEAD)
    assert state.command(camera)[:4] == (0, FULL_STICK, FULL_TURN * 3 // 4, 0)  # Facing +z, the right is -x.
    state.release(lambda _: True)
    assert state.command(camera)[:4] == (0, 0, FULL_TURN * 3 // 4, 0)


@pytest.mark.parametrize("calm", [False, True])
def test_the_camera_glides_to_a_viewpoint_the_short_way_round_and_back_unless_motion_is_reduced(calm):
    camera = Camera()
    camera.calm = calm

    def after(seconds):
        return camera.view((0, 0, 0), 1.7, 3, OPEN_AIR, seconds)

    home = after(1)
    camera.viewpoint = Viewpoint("Porch", (10, 4, 0), yaw=340, pitch=0, fov=40)
    midway = after(GLIDE_S / 2)
    assert (midway.eye[0], degrees(atan2(midway.forward[0], midway.forward[2]))) == approx(
        (10, -20) if calm else (5, -10)
    )
    there = after(GLIDE_S)
    assert (*there.eye, degrees(there.fov_y), there.hidden_row) == approx((10, 4, 0, 40, 3))
    camera.look(100, 0)
    assert (after(0).eye, camera.yaw) == (there.eye, 0)
    assert after(0).forward != there.forward
    camera.viewpoint = None
    assert after(GLIDE_S) == home


@pytest.fixture
def glass():
    looked, zoomed = [], []
    return Fingers(lambda *by: looked.append(by), zoomed.append), looked, zoomed


def test_one_thumb_walks_then_runs_while_another_looks_and_a_third_jumps(glass):
    fingers, looked, zoomed = glass
    fingers.land(1, (80, 700), PHONE)
    fingers.land(2, (100, 600), PHONE)  # There is only one stick.
    fingers.land(3, (340, 780), PHONE, "jump")
    fingers.move(1, (83, 700))
    assert fingers.lean == Lean()
    fingers.move(1, (80, 700 - STICK_RADIUS / 2))
    assert (0.3 < fingers.lean.forward < 0.7, fingers.lean.running) == (True, False)
    fingers.move(1, (80, 400))
    fingers.move(2, (110, 600))
    assert (fingers.lean, fingers.buttons, looked, zoomed) == (Lean(0, 1, True), {"jump"}, [(20, 0)], [])
    fingers.move(1, (80, 400 + 3 * STICK_RADIUS))  # The stick came along, so turning back is a short way.
    assert fingers.lean.forward == -1
    fingers.lift_all()
    fingers.move(1, (0, 0))
    assert (fingers.lean, fingers.buttons, fingers.stick) == (Lean(), set(), None)


def test_spreading_two_fingers_zooms_in_and_does_not_look(glass):
    fingers, looked, zoomed = glass
    fingers.land(1, (80, 700), None)  # Where the stick would be, in a world that has one.
    fingers.land(2, (180, 700), None)
    fingers.move(2, (280, 700))
    fingers.move(1, (180, 700))
    assert (zoomed[0] < 0, sum(zoomed), looked) == (True, approx(0), [])


def test_a_worn_gamepad_rests_and_reaches_full_speed_and_looks_as_far_at_any_frame_rate():
    assert read_standard([0.1, -0.12, 0.15, 0], [False] * 17) == read_standard([], []) == Reading()
    reading = read_standard([0.62, -0.62, 1, 0], [True, False, True] + [False] * 13 + [True])
    assert (hypot(*reading.move[:2]), reading.move.running, reading.buttons) == (approx(1), False, {"a", "x"})
    assert 4 * reading.look_pixels(1 / 120)[0] == approx(reading.look_pixels(1 / 30)[0])


def test_in_a_menu_a_held_direction_repeats_and_a_held_button_does_not():
    steps, held = MenuSteps(), Reading(Lean(0.2, -0.9), buttons=frozenset("a"))
    assert [steps.take(held, now) for now in (0, 0.2, 0.45, 0.5, 0.6)] == [["a", "down"], [], ["down"], [], ["down"]]


def test_hints_follow_the_device_the_layout_the_players_keys_and_the_world():
    labels, bindings = Labels(Device.KEYBOARD), Bindings((THROW, WAVE), {"jump": ("Digit1",), "run": ("Numpad0",)})
    labels.letter_on = {"KeyW": "z", "KeyA": "q", "Digit1": "&"}.get

    def hints(**switches):
        shown = labels.hints(bindings, Switches(**switches), {"interact"})
        return ", ".join(f"{''.join(keys)} {does}" for keys, does in shown)

    assert (
        hints(menu=False, debug=False)
        == "ZQSD move, Mouse look, Numpad 0 run, 1 jump, E interact, F Throw, C Wave, V view"
    )
    labels.device = Device.GAMEPAD
    assert (
        hints() == "Left stick move, Right stick look, L3 run, A jump, X interact, RT Throw, ↑ Wave, Y view, Start menu"
    )
    labels.device = Device.TOUCH
    assert (hints(), labels.of_control(bindings, "interact")) == ("Drag look, Pinch zoom", "")
