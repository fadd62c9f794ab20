"""Labels are state and bursts are events, on their way through the bridge."""

import numpy as np

from wayfare.shared.entities.journal import MAX_JOURNAL_EDITS
from wayfare.shared.presentation.messages import MAX_BURST_DELAY_S, MAX_BURSTS, MAX_LABELS, Label, Outlook
from wayfare.shared.wire.cues import Burst
from wayfare.worker.presentation.bridge import Subject

ADA = Label("Ada")


def texts(message):
    return [label.text for label in message.labels.values()]


def test_a_label_comes_and_goes_with_its_entity_and_never_passes_to_the_next_in_that_row(stage):
    stage.bridge.set_label(7, ADA)
    assert stage.show() is None
    ada = stage.store.create([7])
    assert stage.show().labels == {0: ADA}
    stage.bridge.set_label(7, Label("Ada"))
    assert stage.show() is None
    stage.store.remove(ada)
    stage.store.create([8])
    assert stage.show().labels == {}
    stage.store.create([7])
    assert stage.show().labels == {1: ADA}
    stage.bridge.set_label(7, None)
    assert stage.show().labels == {}


def test_of_a_thousand_names_the_nearest_on_this_stage_are_shown(stage, at):
    ids = np.arange(1000)
    stage.store.create(ids, transforms=[at(x / 5) for x in ids], stages=ids % 2)
    for number in range(1000):
        stage.bridge.set_label(number, Label(str(number)))
    assert texts(stage.show(Subject(0, (0, 0, 0), 1.7))) == [str(2 * n) for n in range(MAX_LABELS)]
    stage.tick(Subject(0, (250, 0, 0), 1.7), seconds=1)
    assert texts(stage.frame()) == [str(n) for n in range(998, 975, -2)]
    stage.bridge.set_outlook(Outlook(1))
    assert texts(stage.show())[0] == "999"


def test_a_new_renderer_gets_the_labels_again_and_no_old_burst(stage):
    stage.store.create([7])
    stage.bridge.set_label(7, ADA)
    stage.bridge.burst(Burst((0, 0, 0)))
    assert len(stage.show().bursts) == 1
    stage.bridge.burst(Burst((0, 0, 0)))
    stage.replace_renderer()
    message = stage.show()
    assert (message.baseline, message.labels, message.bursts) == (True, {0: ADA}, None)


def test_bursts_wait_for_a_busy_renderer_even_through_a_baseline(stage, at):
    cart = stage.store.create([1])
    stage.tick()
    for x in range(3):
        stage.bridge.burst(Burst((x, 0, 0)))
        stage.tick()
    for _ in range(MAX_JOURNAL_EDITS + 1):
        stage.store.commit(cart, transforms=at(1))
    stage.frame()
    message = stage.frame()
    assert message.baseline
    assert [sparks.position[0] for sparks in message.bursts] == [0, 1, 2]
    assert stage.show() is None


def test_a_tab_that_was_hidden_gets_only_recent_bursts_and_not_too_many(stage):
    stage.bridge.burst(Burst((0, 0, 0)))
    stage.tick(seconds=MAX_BURST_DELAY_S + 1)
    assert not stage.frame().bursts
    for _ in range(10 * MAX_BURSTS):
        stage.bridge.burst(Burst((0, 0, 0)))
    assert len(stage.show().bursts) == MAX_BURSTS
