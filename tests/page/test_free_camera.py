"""The free camera and F2's map, with no browser."""

from types import SimpleNamespace

from pytest import approx

from wayfare.player.bindings import Bindings
from wayfare.player.camera import Camera
from wayfare.player.debug.free_camera import HURRY, SPEED, FreeCamera
from wayfare.player.debug.stream_map import map_of
from wayfare.player.input_state import InputState
from wayfare.shared.movement.body import Command

from .test_steering import OPEN_AIR


def test_the_keys_fly_the_camera_with_no_glide_and_the_room_hears_of_no_key():
    camera, controls = Camera(), SimpleNamespace(state=InputState(Bindings((), {})), each_frame=[])
    camera.aim(0, 0)
    camera.view((0, 0, 0), 1.7, 7, OPEN_AIR, 0.1)
    FreeCamera(camera, controls).take_off(SimpleNamespace(x=100, y=50, z=0, speed=None), (0, 0, 0), 1.7)
    for key in ("KeyW", "KeyD", "Space", "ShiftLeft"):
        controls.state.press(key)
    controls.each_frame[0](0.1)
    metres = 0.1 * SPEED * HURRY
    view = camera.view((0, 0, 0), 1.7, 7, OPEN_AIR, 0.1)
    assert (view.eye, view.hidden_row) == (approx((100 - metres, 50 + metres, metres)), -1)
    assert controls.state.command(camera, tapped=0xFF) == Command()


def test_the_map_is_around_the_eye_and_has_only_this_place():
    def cell(x, state, here=True):
        return {"kind": "cell", "state": state, "bounds": ((x, 0, 0), (x + 32, 9, 32)), "here": here, "shown": False}

    streaming = {"bytes": 2e6, "budget_bytes": 3e6, "full": True, "cells": {"no_room": 1}, "install_ms_p99": 1}
    report = {
        "camera": {"eye": (100, 9, 0), "yaw": 90},
        "player": {"position": (0, 0, 0)},
        "content": {"streaming": streaming},
        "terrain": None,
    }
    cells = [cell(96, "loaded"), cell(300, "no_room"), cell(900, "absent"), cell(0, "failed", here=False)]
    drawn = map_of(report, {"cells": cells, "tiles": []}, zoom=1)
    assert (drawn.reach, drawn.paths["loaded"]) == (256, "M-4 0h32v32h-32z")
    assert drawn.paths.keys() == {"loaded", "no_room", "absent"}
    assert "2.0 of 3 MB, full\n1 no room" in drawn.caption
