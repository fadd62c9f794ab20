"""The tier that a device gets, and the resolution that follows how it keeps up."""

from types import SimpleNamespace

import pytest

from wayfare.player.render import CHOICES, choose_encoding, choose_quality
from wayfare.player.render.dynamic_resolution import MIN_SCALE, DynamicResolution

DESKTOP = {"userAgent": "Mozilla/5.0 (X11; Linux x86_64)", "deviceMemory": 8}
MAC = {"userAgent": "Mozilla/5.0 (Macintosh)", "maxTouchPoints": 0}


@pytest.mark.parametrize(
    ("vendor", "navigator", "tier"),
    [
        ("nvidia", DESKTOP, "high"),
        ("nvidia", DESKTOP | {"deviceMemory": 4}, "low"),
        ("intel", DESKTOP, "medium"),
        ("", DESKTOP, "medium"),
        ("arm", DESKTOP, "low"),
        ("apple", MAC, "high"),
        ("apple", MAC | {"maxTouchPoints": 5}, "low"),
        ("amd", {"userAgent": "Mozilla/5.0 (Linux; Android 10; K) Mobile Safari"}, "low"),
        ("google", DESKTOP, "software"),
    ],
)
def test_a_device_gets_the_tier_that_it_can_afford(vendor, navigator, tier):
    adapter = SimpleNamespace(
        info=SimpleNamespace(vendor=vendor, architecture="", isFallbackAdapter=vendor == "google")
    )
    assert choose_quality(adapter, SimpleNamespace(**navigator)).tier == tier


@pytest.mark.parametrize(("offered", "encoding"), [(("astc", "bc"), "bc"), (("astc",), "astc"), (("etc2",), "rgba")])
def test_an_adapter_gets_an_encoding_that_it_can_sample(offered, encoding):
    features = SimpleNamespace(has=lambda name: name.removeprefix("texture-compression-") in offered)
    assert choose_encoding(SimpleNamespace(features=features)) == encoding


class Player:
    def __init__(self, pixels=1920 * 1080):
        self.pacing, self.now, self.changes = DynamicResolution(frame_s=1 / 45), 0.0, 0
        self.pacing.fit(pixels)

    def play(self, seconds, pixels_s=0.0, fixed_s=0.0):
        """At 60 Hz at best. A frame takes `pixels_s` at full resolution, and `fixed_s` at any."""
        end = self.now + seconds
        while self.now < end:
            self.now += max(fixed_s + pixels_s * self.pacing.scale**2, 1 / 60)
            self.changes += self.pacing.note_frame(self.now)
        return self.pacing.scale


def test_resolution_falls_in_a_heavy_scene_settles_there_and_comes_back_in_a_light_one():
    player = Player()
    assert 0.05 * player.play(3, pixels_s=0.05) ** 2 <= 1 / 45
    settled = player.changes
    assert player.play(60, pixels_s=0.05) > MIN_SCALE
    assert player.changes - settled <= 2
    assert player.play(30, pixels_s=0.01) == 1


def test_a_hitch_or_a_hidden_tab_changes_nothing():
    player = Player()
    for pause in (0.3, 600):
        player.play(2)
        player.play(0.01, fixed_s=pause)
    player.play(2)
    assert player.changes == 0


def test_resolution_comes_back_when_pixels_are_not_what_makes_frames_slow():
    assert Player().play(10, fixed_s=1 / 30) == 1


def test_a_small_picture_is_never_made_smaller():
    assert Player(320 * 180).play(10, pixels_s=1) == 1
    assert Player(640 * 360).play(30, pixels_s=1) == 400 / 640


def test_only_a_player_who_asks_for_the_best_keeps_every_pixel_on_slow_frames():
    assert [tier for tier, quality in CHOICES.items() if not quality.frame_s] == ["high"]
