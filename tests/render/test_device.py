"""How the real renderer uses the GPU: its calls, its memory, its resolution and its end."""

import numpy as np

from wayfare.player.render.quality import HIGH

from .scenes import at, card, looks, model, poses, scenery


def test_a_frame_makes_as_many_calls_among_a_hundred_thousand_instances_as_among_ten(screen):
    red = screen.add(model(card(color=(1, 0, 0, 1))))

    def stats_among(props, entities):
        behind = np.tile(at(z=500), (props, 1, 1))
        behind[-1] = at()
        moved = poses(dict.fromkeys(range(entities), at(z=500)))
        screen.send(cells={0: scenery(red, behind)}, poses=moved, looks=looks(dict.fromkeys(range(entities), red)))
        screen.picture()
        screen.send(poses=moved)
        assert screen.picture()[32, 32, 1] < 60  # The last prop is the only thing in view.
        return screen.call("stats")

    small, large = stats_among(5, 5), stats_among(100_000, 2000)
    assert (small["instances"], large["instances"]) == (10, 102_000)
    assert small["js_calls"] == large["js_calls"] <= 5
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


def test_a_lost_device_is_reported_closing_frees_everything_and_the_high_tier_can_take_over(screen):
    assert screen.call("lose_device")
    screen.call("close")
    stats = screen.call("stats")
    assert (stats["gpu_objects"], stats["gpu_bytes"]) == (0, 0)

    screen.start(**HIGH._replace(shadow_size=256, occlusion_size=64)._asdict())
    tilted = [[2, -0.5, 0, 0], [0.5, 2, 0, 0], [0, 0, 1, 0]]
    screen.send(cells={0: scenery(screen.add(model(card(color=(1, 0, 0, 1)))), [tilted])})
    green = screen.picture()[34:, :, 1]
    inside, outside = green[0, 32], green[-1, 0]
    assert np.count_nonzero((green > inside + 30) & (green < outside - 30)) > 20  # Its edges are antialiased.
