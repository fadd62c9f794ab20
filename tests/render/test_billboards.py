"""Labels and sparks, as the real renderer draws them."""

import numpy as np
import pytest
from msgspec.structs import replace

from wayfare.player.render.billboards import LETTERED_PER_FRAME, MAX_LABEL_PIXELS
from wayfare.player.render.lettering import MAX_LINES, wrap
from wayfare.shared.presentation.messages import MAX_BURSTS, MAX_LABELS, NO_MODEL, Label, Outlook, Sparks

from .pictures import BLUE, RED, red_span
from .scenes import at, card, looks, model, poses, scenery

SPARKS = Sparks((0.0, 0.0, 0.0), RED, count=100, speed=4.0, size=0.3, seconds=1.0, gravity=0.0)


def box_of(picture, plain):
    """Left, top, right and bottom of what differs, in pixels."""
    rows, columns = np.nonzero(np.abs(picture - plain).max(axis=2) > 12)
    return (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) if len(rows) else None


def label(screen, text="Ada", place=None, **options):
    """Puts it on an entity that has no model."""
    bearer = {"poses": poses({3: at() if place is None else place}), "looks": looks({3: NO_MODEL})}
    assert screen.send(**bearer, labels={3: Label(text, **options)}) is None


def test_a_label_stands_on_its_anchor_and_keeps_up_with_the_blended_pose(screen):
    plain = screen.picture()
    label(screen, place=at(-1, scale=2), anchor=(0.0, 0.5, 0.0), color=(255, 0, 0))
    left, _, right, bottom = box_of(picture := screen.picture(), plain)
    assert ((left + right) / 2, bottom) == pytest.approx((24, 23), abs=1)
    assert red_span(picture)
    screen.send(poses=poses({3: at(1, scale=2)}))
    assert [box_of(screen.picture(blend=blend), plain)[0] - left for blend in (0.0, 0.25, 1.0)] == [0, 4, 16]
    assert screen.call("stats")["js_calls"] == 1
    screen.send(looks=looks({3: NO_MODEL}, sways=(0, 0, 1, 0.25)))  # At the top of a bob.
    assert box_of(screen.picture(time=0.0), plain)[3] == bottom - 8
    screen.send(labels={})
    assert box_of(screen.picture(), plain) is None


def test_a_label_is_hidden_by_a_wall_by_distance_behind_the_eye_and_with_its_hidden_entity(screen):
    screen.send(cells={0: scenery(screen.add(model(card())), [at(scale=4)], BLUE)})
    plain = screen.picture()
    label(screen, place=at(z=0.1))
    assert box_of(near := screen.picture(), plain)
    assert box_of(screen.picture(hidden_row=3), plain) is None
    label(screen, place=at(z=0.1), reach=9.0)
    assert 0 < np.abs(screen.picture() - plain).sum() < np.abs(near - plain).sum() / 2
    for place, reach in ((at(z=-1), 40.0), (at(z=9), 40.0), (at(z=0.1), 7.0)):
        label(screen, place=place, reach=reach)
        assert box_of(screen.picture(), plain) is None


def test_a_label_has_lines_is_only_text_and_is_lettered_again_for_a_denser_screen(screen):
    def size(text, ratio=1):
        screen.call("resize", size=[200, 120, ratio])
        screen.send(labels={})
        plain = screen.picture()
        label(screen, text)
        left, top, right, bottom = box_of(screen.picture(), plain)
        return np.array([right - left, bottom - top])

    one = size("Ada")
    assert size("Ada\nAda")[0] == one[0]
    assert size("Ada\nAda")[1] > 1.6 * one[1]
    assert size("<b>Ada</b>")[0] > 2 * one[0]
    assert size("Ada", ratio=2) == pytest.approx(2 * one, abs=3)


def test_many_long_labels_come_over_several_frames_and_the_nearest_fit_the_bound(screen):
    screen.call("resize", size=[16, 16, 4])
    screen.picture()
    before = screen.call("stats")["gpu_bytes"]
    texts = [
        f"{number} " + "\N{PARTY POPPER}\N{HIRAGANA LETTER A}" * 98 for number in range(2 * LETTERED_PER_FRAME + 1)
    ]
    screen.send(poses=poses(dict.fromkeys(range(len(texts)), at())), labels=dict(enumerate(map(Label, texts))))
    screen.picture()
    assert screen.call("stats")["labels"] == texts[:LETTERED_PER_FRAME]
    for _ in range(2):
        screen.picture()
    stats = screen.call("stats")
    assert LETTERED_PER_FRAME <= len(stats["labels"]) < len(texts)
    assert stats["labels"] == texts[: len(stats["labels"])]
    assert stats["gpu_bytes"] - before <= 4 * MAX_LABEL_PIXELS + 2**14
    assert "at most" in screen.send(labels=dict.fromkeys(range(MAX_LABELS + 1), Label("x")))
    screen.send(baseline=True)
    screen.picture()
    assert screen.call("stats")["labels"] == []


def test_sparks_start_with_their_first_frame_spread_fall_and_leave_nothing(screen):
    plain = screen.picture()
    screen.send(bursts=[replace(SPARKS, position=(-1.0, 1.0, 0.0), gravity=12.0)])
    screen.send(1.0)  # No frame was drawn of the last message.
    boxes = [box_of(screen.picture(time), plain) for time in (2.0, 2.2, 2.55, 3.01)]
    (left, top, right, bottom), spread, fallen, gone = boxes
    assert ((left + right) / 2, (top + bottom) / 2) == pytest.approx((24, 24), abs=1)
    assert spread[2] - spread[0] > 2 * (right - left)
    assert fallen[3] > spread[3] + 6
    assert gone is None
    screen.picture(4.0)
    assert screen.call("stats")["js_calls"] == 1


def test_sparks_are_bounded_stay_on_their_stage_and_are_not_shown_when_stale(screen):
    plain, before = screen.picture(), screen.call("stats")["bursts"]
    screen.send(bursts=[SPARKS])
    assert box_of(screen.picture(60.0), plain) is None
    screen.send(60.0, bursts=[replace(SPARKS, count=3)] * 10 * MAX_BURSTS)
    screen.picture(60.0)
    assert red_span(screen.picture(60.3))
    assert screen.call("stats")["bursts"] - before == MAX_BURSTS
    screen.send(60.0, outlook=Outlook(1))
    assert red_span(screen.picture(60.3)) is None


def test_lines_break_between_words_and_only_then_within_them():
    def lines(text):
        return wrap(text, lambda line: len(line) <= 7, list)

    assert lines(" the red key \n\nopens") == ["the red", "key", "", "opens"]
    assert lines("a bcdefghijk l") == ["a bcdef", "ghijk l"]
    assert lines("x\n" * 100) == [*"x" * (MAX_LINES - 1), "\N{HORIZONTAL ELLIPSIS}"]
