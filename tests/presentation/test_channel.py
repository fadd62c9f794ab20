import pytest

from wayfare.shared.presentation import channel
from wayfare.shared.presentation.channel import FIRST_PROBE_S, RUN, ChannelError
from wayfare.shared.records import FormatError

LATE_S = FIRST_PROBE_S + 0.1


def test_a_repeated_receipt_does_not_release_a_newer_message(stage):
    (receipt,) = stage.worker_end.waiting
    stage.store.create([1])
    stage.tick()
    stage.worker_end.waiting.append(receipt)
    stage.store.create([2])
    stage.tick()
    assert len(stage.page_end.waiting) == 1


def test_a_receipt_from_the_last_renderer_does_not_release_the_new_ones_message(stage):
    (receipt,) = stage.worker_end.waiting
    stage.replace_renderer()
    stage.tick()  # This message has the old receipt's sequence, in a new epoch.
    stage.worker_end.waiting.append(receipt)
    stage.store.create([1])
    stage.tick()
    assert len(stage.page_end.waiting) == 1


def test_a_repeated_message_is_applied_once(stage):
    stage.store.create([1])
    stage.tick()
    stage.page_end.waiting.append(stage.page_end.waiting[0])
    assert stage.frame()
    assert stage.frame() is None


def test_a_new_renderer_never_sees_a_message_meant_for_the_last(stage):
    stage.store.create([1], models=0)
    stage.tick()
    stage.replace_renderer()
    assert stage.frame() is None
    message = stage.show()
    assert message.baseline
    assert list(message.models) == list(stage.screen.looks) == [0]


def test_a_lost_message_is_made_good_with_the_model_that_it_carried(stage):
    stage.store.create([1], models=stage.add_model())
    stage.tick()
    stage.page_end.waiting.clear()
    stage.tick(seconds=LATE_S)
    stage.frame()
    message = stage.show()
    assert message.baseline
    assert list(message.models) == [1]
    assert stage.screen.looks[0][0] == 1


def test_a_lost_receipt_is_asked_for_again(stage):
    stage.worker_end.waiting.clear()
    stage.store.create([1])
    stage.tick(seconds=LATE_S)
    assert not stage.frame().baseline


def walk(stage, walker, at, steps, drawn=True):
    """Returns how many receipts the page sent."""
    receipts = 0
    for x in steps:
        stage.store.commit(walker, transforms=at(x))
        stage.tick()
        if drawn:
            stage.frame()
            receipts += len(stage.worker_end.waiting)
    return receipts


def test_a_page_that_keeps_up_sends_few_receipts_and_one_that_stalls_gets_one_run_and_then_the_latest(stage, at):
    walker = stage.store.create([1], models=0)
    walk(stage, walker, at, range(RUN))
    assert walk(stage, walker, at, range(4 * RUN)) == 4
    walk(stage, walker, at, range(50), drawn=False)
    assert 1 < len(stage.page_end.waiting) <= RUN
    while stage.frame():
        pass
    assert stage.screen.poses[0][0, 3] == 49
    assert walk(stage, walker, at, range(RUN - 1)) == RUN - 1


def test_a_lost_motion_that_asked_for_no_receipt_is_made_good_though_nothing_follows_it(stage, at):
    walker = stage.store.create([1], models=0)
    walk(stage, walker, at, range(2 * RUN))
    walk(stage, walker, at, [99], drawn=False)
    stage.page_end.waiting.clear()
    stage.tick(seconds=LATE_S)
    stage.frame()
    assert stage.show().baseline
    assert stage.screen.poses[0][0, 3] == 99


def test_a_tab_hidden_for_an_hour_collects_only_a_few_probes(stage):
    stage.store.create([1])
    for _ in range(3600):
        stage.tick(seconds=1)
    assert len(stage.page_end.waiting) <= 12


def test_a_damaged_message_is_reported_and_a_baseline_follows(stage):
    stage.store.create([1], models=0)
    stage.tick()
    packet = stage.page_end.waiting.pop()
    stage.page_end.waiting.append(packet[:28] + bytes(len(packet) - 28))
    with pytest.raises(FormatError):
        stage.frame()
    assert stage.show().baseline
    assert list(stage.screen.looks) == [0]


def test_an_oversized_message_uses_up_nothing(stage, monkeypatch):
    monkeypatch.setattr(channel, "MAX_MESSAGE_BYTES", 1000)
    crowd = stage.store.create(range(100), models=0)
    with pytest.raises(ChannelError, match="at most 1,000 bytes"):
        stage.tick()
    monkeypatch.undo()
    assert not stage.show().baseline
    assert len(stage.screen.looks) == len(crowd)
