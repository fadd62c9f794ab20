"""Mips and detail levels that come and go while the real renderer plays, and the budgets that bound them."""

import numpy as np
import pytest
from msgspec.structs import replace

from wayfare.player.render.quality import LOW, MIB
from wayfare.shared.content.material import Alpha, TextureUse
from wayfare.shared.content.mesh import Morphs
from wayfare.shared.content.model import Clip, Detail
from wayfare.shared.content.texture import Mips, TexelFormat
from wayfare.shared.content.units import digest_of
from wayfare.shared.presentation.messages import CELLS_PER_STAGE, NO_MODEL, Outlook

from .conftest import PLAIN
from .pictures import BLUE, GREEN, RED, hue
from .scenes import at, card, looks, model, poses, scenery, texture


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
    def show(arrival):
        screen.send(cells={1: scenery(screen.add(arrival), [at(z=500)])})
        screen.picture()

    def calls_for_arrivals(key):
        show_textured(screen, key)
        screen.picture()
        screen.send(mips={key: [mips(TexelFormat.BC7, 128, GREEN, whole=True)]})
        show(model(card()))
        calls = screen.call("stats")["js_calls"]
        screen.send(kept_sides={key: 0})
        return calls

    show(model(*[card()] * 40))
    few = calls_for_arrivals("f1" * 32)
    show(model(*[card()] * 450))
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


def place(visit):
    """A new texture and models for each visit, with numbers that the visit before last had."""
    stage, key, color = visit % 2, digest_of(b"visit %d" % visit), (RED, GREEN, BLUE)[visit % 3]
    wall, glass, waver = numbers = [1000 + 3 * stage + each for each in range(3)]
    morphing = card(color=(*(part / 255 for part in color[:3]), 1), roughness=1 - visit / 100)
    morphing.mesh.morphs = Morphs(np.full((1, 4, 3), (0, visit % 3 - 1.01, 0), "f4"))
    aside = Clip("aside", 1.0, np.array([[at(2)]] * 2, "f4"))
    return numbers, key, {
        "textures": {key: texture([[(0, 0, 0, 255)]])},
        "mips": {key: [mips(TexelFormat.BC7, 128, color, whole=True)]},
        "models": {
            wall: model(replace(card(color_map=TextureUse(key)), mesh=painted((0, 0, 0, 255), 5))),
            glass: model(*[card(alpha=Alpha.BLEND)] * 70),
            waver: model(morphing, clips=(aside,), weights={0: np.array([2], "f4")}),
        },
        "details": {wall: [Detail(1, [card().mesh])]},
        "cells": {stage * CELLS_PER_STAGE: scenery([wall, glass], [at(-2), at(y=9)])},
        "poses": poses({stage: at()}),
        "looks": looks({stage: waver}, clips=0, stages=stage),
    }  # fmt: skip


def test_after_any_number_of_places_the_gpu_holds_what_it_held_before(screen):
    def held():
        screen.picture()
        return {name: value for name, value in screen.call("stats").items() if name != "js_calls"}

    empty, history, leaving = held(), [], None
    for visit in range(9):
        numbers, key, arrival = place(visit)
        assert screen.send(**arrival) is None
        assert screen.send(outlook=Outlook(visit % 2), **leaving or {}) is None
        picture, color = screen.picture(), ("red", "green", "blue")[visit % 3]
        assert (hue(picture, -2, 0), hue(picture, 2, 2 * (visit % 3 - 1))) == (color, color)
        history.append(held())
        leaving = {
            "cells": dict.fromkeys(arrival["cells"]),
            "looks": looks({visit % 2: NO_MODEL}),
            "dropped_models": numbers,
            "dropped_textures": [key],
        }
    assert history[2:4] * 3 == history[2:8]
    assert (history[0]["models"], history[0]["textures"]) == (empty["models"] + 3, empty["textures"] + 1)
    screen.send(**leaving)
    assert held() | {"gpu_bytes": 0} == empty | {"gpu_bytes": 0}


def test_a_message_that_drops_what_is_still_used_is_refused_whole(screen):
    key = "d0" * 32
    show_textured(screen, key)
    shown, worn = screen.models, screen.add(model(card()))
    screen.send(poses=poses({3: at()}), looks=looks({3: worn}, stages=1))
    before = screen.call("stats")
    newcomer = {"models": {2000: model(card())}, "cells": {0: scenery(2000, [at()])}}
    assert f"model {shown} is dropped" in screen.send(dropped_models=[shown])
    assert f"model {worn} is dropped" in screen.send(dropped_models=[shown, worn], **newcomer)
    assert "model 2000 is dropped" in screen.send(dropped_models=[2000], **newcomer)
    assert "texture d0d0" in screen.send(dropped_textures=[key], **newcomer)
    assert screen.call("stats") == before
    assert hues(screen) == ("red", "red")
    for _ in range(2):  # What has gone already is ignored.
        drops = {"dropped_models": [shown, worn], "dropped_textures": [key], "kept_details": {shown: 0}}
        assert screen.send(baseline=True, **drops) is None
    assert screen.call("stats")["models"] == before["models"] - 2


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
