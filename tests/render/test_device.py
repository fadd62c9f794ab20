"""How the real renderer uses the GPU: its calls, its memory, its resolution and its end."""

import numpy as np
import pytest
from msgspec.structs import astuple, replace
from playwright.sync_api import Error

from wayfare.player.render.draws import DRAW
from wayfare.player.render.quality import HIGH
from wayfare.player.render.tables import FIRST_DRAWS_BYTES
from wayfare.shared.content.material import Alpha
from wayfare.shared.content.place import Spawn
from wayfare.shared.presentation.messages import CELLS_PER_STAGE, Doorway, Outlook, Window
from wayfare.shared.settings import Environment

from .conftest import FRONT, PLAIN, STUDIO, decode
from .pictures import in_shadow, red_span
from .scenes import at, card, cube, looks, model, poses, scenery, tile


def test_a_frame_makes_as_many_calls_among_a_hundred_thousand_instances_as_among_ten(screen):
    red = screen.add(model(card(color=(1, 0, 0, 1))))

    def stats_among(props, entities):
        behind = np.tile(at(z=500), (props, 1, 1))
        behind[-1] = at()
        moved = poses(dict.fromkeys(range(entities), at(z=500)))
        screen.send(cells={0: scenery(red, behind)}, poses=moved, looks=looks(dict.fromkeys(range(entities), red)))
        screen.picture()
        screen.send(poses=moved)
        assert np.ptp(screen.picture()[32, 32]) > 60  # The last prop, which is red, is the only thing in view.
        return screen.call("stats")

    small, large = stats_among(5, 5), stats_among(100_000, 2000)
    assert (small["instances"], large["instances"]) == (10, 102_000)
    assert small["js_calls"] == large["js_calls"] <= 2
    assert (small["draws"], small["gpu_objects"]) == (large["draws"], large["gpu_objects"])


def test_the_canvas_follows_its_size_and_the_pixel_ratio(screen):
    screen.picture()
    before = screen.call("stats")["gpu_objects"]
    screen.call("resize", size=[50, 20, 2.5])
    assert screen.picture().shape == (50, 125, 3)
    assert screen.call("stats")["gpu_objects"] == before


def test_frames_are_skipped_while_the_gpu_is_behind(screen):
    assert screen.burst(4) == [True, True, False, False]
    assert screen.burst(1) == [True]


def test_the_high_tier_smooths_edges_shades_corners_and_casts_shadows_far_away(screen):
    screen.reset(HIGH._replace(shadow_size=512, occlusion_size=128, frame_s=0))
    tilted = [[2, -0.5, 0, 0], [0.5, 2, 0, 0], [0, 0, 1, 0]]
    screen.send(cells={0: scenery(screen.add(model(card(color=(1, 0, 0, 1)))), [tilted])})
    green = screen.picture()[34:, :, 1]
    inside, outside = green[0, 32], green[-1, 0]
    assert np.count_nonzero((green > inside + 10) & (green < outside - 10)) > 20  # Pixels that are partly covered.

    floor, box = screen.add(model(tile())), screen.add(model(cube()))
    screen.send(cells={0: scenery([floor, box], [at(scale=200), at(0, 8, -100, 8)])})
    from_afar = screen.picture(eye=(60.0, 80.0, -120.0), forward=(-3.0, -4.0, 0.0))[:, :, 1]
    assert from_afar[32, 32] < 0.75 * from_afar[32, 56]

    screen.send(environment=Environment(sun_intensity=0))
    toward_the_wall = screen.picture(eye=(0.0, 4.0, -88.0), forward=(0.0, -1.0, -1.0))[:, 32, 1]
    assert toward_the_wall[33] < 0.9 * toward_the_wall[56]


def test_kept_shadows_stay_put_as_the_eye_moves_and_follow_entities_scenery_and_the_sun(screen):
    screen.reset(PLAIN._replace(kept_shadows=True))
    floor = screen.add(model(tile()))

    def shadows(x=0.0, height=8.0):
        picture = screen.picture(eye=(x, height, 0.0), forward=(0.0, -1.0, 0.0), fov_y=2 * np.arctan(4 / height))
        return [in_shadow(picture, spot - x, 2) for spot in (-2, 0, 2)]

    screen.send(cells={0: scenery([floor, floor], [at(scale=100), at(-2, 30, 38, 0.5)])})
    screen.send(poses=poses({0: at(0, 30, 38, 0.5)}), looks=looks({0: floor}))
    assert shadows() == shadows(0.5) == shadows(1.0, 8.5) == [True, True, False]
    assert screen.call("stats")["js_calls"] <= 2  # The scenery was not drawn into them again.
    screen.send(poses=poses({0: at(2, 30, 38, 0.5)}))
    assert shadows(1.0, 8.5) == shadows(0.0, 16.0) == [True, False, True]
    screen.send(cells={0: scenery([floor, floor], [at(scale=100), at(0, 30, 38, 0.5)])})
    assert shadows(0.0, 16.0) == [False, True, True]
    screen.send(environment=replace(STUDIO, sun_direction=(0.0, -0.6, 0.8)))
    assert shadows(0.0, 16.0) == [False, False, False]


def test_models_may_outgrow_the_draws_in_messages_that_are_never_drawn(screen):
    screen.reset(PLAIN._replace(kept_shadows=True))
    number = screen.add(model(card(color=(1, 0, 0, 1))))
    screen.send(cells={0: scenery(number, [at()])})
    screen.picture()
    many = model(*[card()] * (FIRST_DRAWS_BYTES // (3 * DRAW.itemsize)))
    screen.send(models={999: many}, cells={1: scenery(999, [at(z=500)])}, poses=poses({0: at()}))
    screen.send(poses=poses({0: at()}))
    assert red_span(screen.picture()) == (-1, 1)


def test_only_a_frame_that_follows_a_baseline_counts_as_the_first_and_it_needs_no_further_pipeline(screen):
    screen.close()
    screen.quality = PLAIN._replace(frame_s=60, pixel_budget=10**6)
    screen.call("create", quality=list(screen.quality))
    screen.call("resize", size=[640, 640, 1])
    number = screen.add(model(card(color=(1, 0, 0, 1), double_sided=True, unlit=True)))
    assert screen.call("first_picture", view=astuple(FRONT)) is None
    screen.send(baseline=True, environment=STUDIO, poses=poses({0: at(2)}), looks=looks({0: number}))
    assert red_span(decode(screen.call("first_picture", view=astuple(FRONT)))[2::5, 2::5]) == (1, 3)  # At half size.
    assert screen.call("stats")["width"] == 640


def test_a_lost_device_ends_all_waiting_and_a_new_renderer_draws_the_same_pixels(screen):
    doorway = Doorway(0, Spawn((-2.0, -1.0, 2.0)), (2.0, 3.0), (0.2, 0.5, 1.0))
    world = {
        "models": {900: model(cube(color=(1, 0, 0, 1))), 901: model(tile())},
        "cells": {0: scenery([900, 901], [at(2), at(y=-1, scale=9)]), CELLS_PER_STAGE: scenery(900, [at(z=5)])},
        "outlook": Outlook(0, (doorway,), Window(0, Spawn((0.0, -1.0, 0.0)), Environment())),
    }
    screen.send(1.0, **world)
    before = screen.picture(5.0)
    screen.close()
    screen.call("create", quality=list(PLAIN))  # It has yet to draw, so a wait for its first frame would never end.
    screen.send(baseline=True, **world)
    reason, (_, finished) = screen.call("lose_device")
    assert reason
    assert finished == "DeviceLostError"
    with pytest.raises(Error, match="DeviceLostError"):
        screen.picture()
    screen.call("close")
    screen.reset()
    screen.send(5.0, baseline=True, environment=STUDIO, **world)
    assert np.array_equal(screen.picture(5.0), before)

    screen.send(models={2: model(card(alpha=Alpha.MASK))})  # Its pipelines begin to compile.
    screen.quality = None
    assert screen.call("remains") == {"tasks": 0, "held": False, "gpu": [0, 0]}


def test_a_device_that_is_closed_in_mid_frame_ends_only_once_that_frame_is_done(screen):
    screen.page.evaluate("""() => {
        const { device } = document.getElementById("view").getContext("webgpu").getConfiguration();
        const frame = Promise.withResolvers();
        device.queue.onSubmittedWorkDone = () => frame.promise;
        device.destroy = () => ((window.destroyed = true), GPUDevice.prototype.destroy.call(device));
        window.finishFrame = frame.resolve;
    }""")
    screen.close()
    assert not screen.page.evaluate("() => window.destroyed")
    assert screen.page.evaluate("async () => (await finishFrame(), window.destroyed)")
