import numpy as np
import pytest

from wayfare.shared.content.place import Scenery
from wayfare.shared.content.texture import Texture
from wayfare.shared.entities.journal import MAX_JOURNAL_EDITS
from wayfare.shared.settings import Environment
from wayfare.worker.presentation.bridge import Subject
from wayfare.worker.presentation.uploads import BATCH_BYTES, PublicationError

WALL = np.arange(9.0).reshape(3, 3, 1)


def scenery(*models):
    return Scenery.of(np.array(models, "u4"), np.zeros((len(models), 3, 4)), np.zeros((len(models), 4), "u1"))


def test_a_still_scene_sends_nothing(stage):
    stage.store.create([1], models=0)
    assert stage.show(Subject(1, (0, 0, 0), 1.7, WALL))
    stage.bridge.set_environment(Environment())
    assert stage.show(Subject(1, (0, 0, 0), 1.7)) is None


def test_moving_a_parent_sends_its_subtree_and_no_more(stage, at):
    cart = stage.store.create([1, 2, 3, 4], parents=[-1, 1, 2, -1], transforms=at(1), models=0)[0]
    stage.show()
    stage.store.commit(cart, transforms=at(10), cut=True)
    message = stage.show()
    assert message.poses.transforms[:, 0, 3].tolist() == [10, 11, 12]
    assert message.cuts.tolist() == message.poses.rows.tolist() == [0, 1, 2]
    assert message.looks is None


def test_a_change_of_look_composes_nothing(stage):
    cart = stage.store.create([1, 2], parents=[-1, 1], models=0)[0]
    stage.show()
    stage.store.commit(cart, tints=(255, 0, 0, 255), clips=0, clip_starts=2.5)
    message = stage.show()
    assert message.poses is None
    assert message.looks.rows.tolist() == [0]
    assert stage.screen.looks[0] == (0, [255, 0, 0, 255], 0, 2.5, 0)


def test_a_newcomer_in_a_leavers_row_does_not_slide_from_where_the_leaver_stood(stage, at):
    leaver = stage.store.create([1], models=0)
    stage.show()
    stage.store.remove(leaver)
    newcomer = stage.store.create([2], models=0, transforms=at(50))
    assert stage.show().cuts.tolist() == newcomer.rows.tolist() == leaver.rows.tolist()


def test_an_unknown_model_holds_the_scene_back_until_it_is_added(stage, at):
    walker = stage.store.create([1], models=0)
    stage.show()
    stage.store.commit(walker, transforms=at(3))
    stage.store.create([2], models=1)
    with pytest.raises(PublicationError, match="model 1 has not been added"):
        stage.tick()
    assert stage.frame() is None
    stage.add_model()
    assert not stage.show().baseline
    assert stage.screen.poses[0][0, 3] == 3
    assert stage.screen.looks[1][0] == 1


def test_what_cannot_be_drawn_is_refused_by_name(stage, at):
    with pytest.raises(PublicationError, match="texture aaaa"):
        stage.add_model(texture="a" * 64)
    with pytest.raises(PublicationError, match="model 4"):
        stage.bridge.load_cell(0, scenery(0, 4))
    with pytest.raises(PublicationError, match="entity 1, which is not in the store"):
        stage.tick(Subject(1, (0, 0, 0), 1.7))
    pair = stage.store.create([1, 2], parents=[-1, 1], models=0, clips=1)
    with pytest.raises(PublicationError, match="model 0 has no clip 1"):
        stage.tick()
    stage.store.commit(pair, clips=0, transforms=1e25 * at(0))
    with pytest.raises(PublicationError, match="too far to draw"):
        stage.tick()


def test_positions_keep_a_tenth_of_a_millimetre_ten_kilometres_out(stage, at):
    far = (10_000.1234, 5.0, -9_999.4321)
    walker = stage.store.create([1, 2], transforms=[at(0), at(10_001.0003)], models=0)[0]
    stage.show(Subject(1, (0, 0, 0), 1.7, WALL + 10_000.0003))
    stage.store.commit(walker, transforms=at(*far), cut=True)
    assert stage.show(Subject(1, far, 1.7)).origin == (10_000, 5, -9_999)
    assert stage.screen.poses[0][:, 3] == pytest.approx(far, abs=1e-4)
    assert stage.screen.poses[1][0, 3] == pytest.approx(10_001.0003, abs=1e-4)
    assert stage.screen.obstacles[:, 0] == pytest.approx(WALL[:, 0] + 10_000.0003, abs=1e-4)


def test_a_thousand_edits_behind_a_stalled_renderer_arrive_as_the_latest_state(stage, at):
    walker = stage.store.create([1], models=0)
    stage.tick()
    for step in range(1000):
        stage.store.commit(walker, transforms=at(step / 4), cut=step == 5)
        stage.tick(Subject(1, (step / 4, 0, 0), 1.7, WALL if step == 7 else None), seconds=0.001)
    assert len(stage.page_end.waiting) == 1
    stage.frame()
    latest = stage.frame()  # The receipt alone brought it, with no further tick.
    assert not latest.baseline
    assert latest.cuts.tolist() == [0]
    assert latest.poses.transforms[0, 0, 3] == latest.focus.position[0] == 999 / 4
    assert (stage.screen.obstacles == WALL).all()
    assert stage.frame() is None


def test_a_receipt_wakes_the_simulation_only_if_something_waits(stage, at):
    walker = stage.store.create([1])
    stage.tick()
    stage.tick()
    assert stage.worker_end.waking is None
    stage.store.commit(walker, transforms=at(1))
    stage.tick()
    assert stage.worker_end.waking


def test_a_removal_that_the_journal_forgot_arrives_in_a_baseline(stage):
    pair = stage.store.create([1, 2], models=0)
    stage.bridge.load_cell(3, scenery(0))
    first = stage.show(Subject(1, (0, 0, 0), 1.7, WALL))
    stage.store.remove(pair[1])
    for _ in range(MAX_JOURNAL_EDITS):
        stage.store.commit(pair[0], clips=0)
    message = stage.show()
    assert (message.baseline, message.generation, message.models) == (True, first.generation + 1, None)
    assert (list(stage.screen.looks), stage.screen.cells) == ([0], {3: [0]})
    assert (stage.screen.obstacles == WALL).all()


def test_a_cell_that_came_and_went_between_messages_is_never_mentioned(stage):
    stage.bridge.load_cell(1, scenery(0))
    stage.show()
    stage.bridge.load_cell(2, scenery(0))
    stage.bridge.unload_cell(2)
    stage.bridge.unload_cell(1)
    assert stage.show().cells == {1: None}


def test_a_large_world_arrives_in_bounded_pieces_and_again_for_a_new_renderer(stage):
    texture = Texture([np.zeros((side, side, 4), "u1") for side in 2 ** np.arange(6, -1, -1)])
    for number in range(30):
        stage.bridge.add_texture(f"{number:064x}", texture)
        stage.store.create([number], models=stage.add_model(texture=f"{number:064x}", triangles=120_000))
    for _ in range(2):
        stage.tick()
        sizes = []
        while stage.page_end.waiting:
            sizes.append(len(stage.page_end.waiting[0]))
            stage.frame()
        assert sum(sizes) > 40e6
        assert max(sizes) < BATCH_BYTES
        assert (len(stage.screen.textures), len(stage.screen.models), len(stage.screen.looks)) == (30, 31, 30)
        stage.replace_renderer()
