"""Mips and detail levels that come and go while the real renderer plays, and the budgets that bound them."""

import numpy as np
import pytest
from msgspec.structs import replace

from wayfare.player.render.quality import LOW, MIB
from wayfare.shared.content.material import TextureUse
from wayfare.shared.content.model import Detail
from wayfare.shared.content.texture import Mips, TexelFormat
from wayfare.shared.content.units import digest_of

from .conftest import PLAIN
from .pictures import BLUE, GREEN, RED, hue
from .scenes import at, card, model, scenery, texture


def block(format, color):
    """Of one colour, by each format's own way to say so."""
    if format is TexelFormat.BC7:
        ends = sum((part >> 1) * 0x81 << 14 * channel for channel, part in enumerate(color))  # Two of 7 bits each.
        return list((1 << 6 | ends << 7).to_bytes(16, "little"))  # Mode 6.
    if format is TexelFormat.ASTC:
        return [0xFC, 0xFD, *[0xFF] * 6, *np.repeat(color, 2)]
    return color


def mips(format, side, color, whole=False):
    shapes = [format.shape(side, side, level) for level in range(side.bit_length() if whole else 1)]
    return Mips(format, side, side, [np.full(shape, block(format, color), "u1") for shape in shapes])


def show_textured(screen, key):
    number = screen.add(model(card(color_map=TextureUse(key))), {key: texture([[RED]])})
    # The first is so large that it shows the finest mip, and the second so small that it shows a coarse one.
    screen.send(cells={0: scenery(number, [at(scale=100), at(2, z=0.1)])})


def hues(screen):
    picture = screen.picture()
    return hue(picture, -2, 0), hue(picture, 2, 0)


@pytest.mark.parametrize("format", [TexelFormat.RGBA8, TexelFormat.BC7, TexelFormat.ASTC])
def test_a_texture_gains_mips_and_loses_them_again(screen, format):
    key = digest_of(format.encode())
    show_textured(screen, key)
    first, second = mips(format, 128, GREEN, whole=True), mips(format, 256, BLUE)
    screen.send(mips={key: [second]})  # Too soon.
    assert hues(screen) == ("red", "red")
    screen.send(mips={key: [first]})
    assert hues(screen) == ("green", "green")
    screen.send(mips={key: [first, second, second]})
    assert hues(screen) == ("blue", "green")
    assert screen.call("stats")["texture_bytes"] == first.gpu_bytes + second.gpu_bytes
    screen.send(kept_sides={key: 128})
    assert hues(screen) == ("green", "green")
    screen.send(kept_sides={key: 0})
    assert hues(screen) == ("red", "red")
    assert screen.call("stats")["texture_bytes"] == 0


def test_a_mip_or_a_model_that_arrives_costs_no_more_calls_among_many_models_than_among_few(screen):
    def calls_for_arrivals(key):
        show_textured(screen, key)
        screen.picture()
        screen.send(mips={key: [mips(TexelFormat.BC7, 128, GREEN, whole=True)]})
        screen.add(model(card()))
        screen.picture()
        calls = screen.call("stats")["js_calls"]
        screen.send(kept_sides={key: 0})
        return calls

    screen.add(model(*[card()] * 40))
    few = calls_for_arrivals("f1" * 32)
    screen.add(model(*[card()] * 450))
    assert calls_for_arrivals("f2" * 32) <= few < 60


def painted(color, error):
    return replace(card().mesh, colors=np.array([color] * 4, "u1"), error=error)


def test_each_instance_gets_the_coarsest_resident_level_that_looks_right(screen):
    number = screen.add(model(replace(card(), mesh=painted(RED, 0.5))))
    finer, full = Detail(1, [painted(GREEN, 0.1)]), Detail(2, [painted(BLUE, 0)])

    def levels():
        return [hue(screen.picture(eye=(0.0, 0.0, distance)), 0, -0.01) for distance in (2.0, 10.0, 30.0)]

    screen.send(cells={0: scenery(number, [at()])}, details={number: [full]})  # Too soon.
    assert levels() == ["red", "red", "red"]
    screen.send(details={number: [finer, finer, full]})
    assert levels() == ["blue", "green", "red"]
    screen.send(cells={0: scenery(number, [at(scale=3)])})
    assert levels() == ["blue", "blue", "green"]
    screen.send(kept_details={number: 1})
    assert levels() == ["green", "green", "green"]
    screen.send(kept_details={number: 0}, details={number: [finer, full]})
    assert levels() == ["blue", "blue", "green"]
    screen.send(kept_details={number: 0})
    assert screen.call("stats")["detail_bytes"] == 0


def test_streaming_for_what_was_never_sent_is_refused(screen):
    assert "never sent" in screen.send(mips={"9" * 64: [mips(TexelFormat.BC7, 128, RED)]})
    assert "model 60000" in screen.send(details={60_000: [Detail(1, [])]})


def test_the_low_tier_stays_within_its_budgets_whatever_it_is_sent(screen):
    screen.reset(PLAIN._replace(texture_side=LOW.texture_side, texture_budget=2 * MIB, detail_budget=200))
    units = [mips(TexelFormat.BC7, side, GREEN, whole=side == 128) for side in (128, 256, 512, 1024, 2048)]
    for key in ("a1" * 32, "a2" * 32):
        show_textured(screen, key)
        screen.send(mips={key: units})
    number = screen.add(model(replace(card(), mesh=painted(RED, 0.5))))
    screen.send(details={number: [Detail(1, [painted(GREEN, 0.1)]), Detail(2, [painted(BLUE, 0)])]})
    assert hues(screen) == ("green", "green")
    stats, sizes = screen.call("stats"), [unit.gpu_bytes for unit in units]
    assert stats["texture_bytes"] == sum(sizes[:4]) + sum(sizes[:3]) <= 2 * MIB
    assert 0 < stats["detail_bytes"] <= 200

    screen.reset(LOW._replace(frame_s=0))
    screen.call("resize", size=[3000, 2000, 3])
    screen.burst(1)
    assert screen.call("stats")["gpu_bytes"] + LOW.texture_budget + LOW.detail_budget < 0.75 * LOW.memory_budget
