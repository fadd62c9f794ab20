import numpy as np
import pytest

from wayfare.shared.entities.handles import EntityError
from wayfare.shared.entities.hierarchy import MAX_DEPTH, NO_PARENT
from wayfare.shared.entities.journal import MAX_JOURNAL_EDITS, MAX_JOURNAL_ROWS
from wayfare.shared.entities.store import MAX_ENTITIES, EntityStore


@pytest.fixture
def store():
    return EntityStore()


def snapshot(store):
    rows = store.live_rows()
    columns = (store.ids, store.transforms, store.models, store.tints, store.clips, store.hierarchy.parents)
    return len(store), store.journal.head, [column[rows].tolist() for column in columns]


def test_one_value_serves_all_and_an_array_gives_one_each(store, at):
    store.create([30, 10, 2**40], transforms=[at(3), at(1), at(2)], tints=(9, 8, 7, 255))
    store.commit(store.find([2**40, 30]), models=[5, 6])
    rows = store.find([10, 2**40, 30]).rows
    assert store.transforms[rows, 0, 3].tolist() == [1, 2, 3]
    assert store.models[rows].tolist() == [-1, 5, 6]
    assert store.tints[rows].tolist() == [[9, 8, 7, 255]] * 3


def test_a_handle_dies_with_its_entity_even_when_row_and_id_return(store, at):
    old = store.create([7], transforms=at(1), models=3)
    store.commit(old, clips=0)
    store.remove(old)
    new = store.create([7])
    assert new.rows == old.rows
    for edit in (store.remove, lambda stale: store.commit(stale, transforms=at(5))):
        for handle in (old, old[np.array([True])]):
            with pytest.raises(EntityError, match="has been removed"):
                edit(handle)
    assert (store.transforms[new.rows] == at(0)).all()
    assert store.models[new.rows] == store.clips[new.rows] == -1


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"transforms": np.full((3, 4), np.nan)}, "finite"),
        ({"transforms": np.full((3, 4), 1e39)}, "smaller"),
        ({"transforms": np.zeros((4, 4))}, "shape"),
        ({"clip_starts": np.inf}, "finite"),
        ({"models": [1, 2, 3]}, "shape"),
        ({"models": 1.5}, "whole numbers"),
        ({"models": 2**31}, "whole numbers"),
        ({"tints": (256, 0, 0, 0)}, "0 to 255"),
        ({"parents": [NO_PARENT, 99]}, "no entity has the id 99"),
        ({"parents": [2, 1]}, "own ancestor"),
        ({"parents": 1}, "own ancestor"),
        ({"colour": 1}, "no component called colour"),
    ],
)
def test_one_bad_component_refuses_the_whole_edit(store, at, bad, cause):
    store.create([0])
    good = {"transforms": at(4), "models": 1, "parents": 0}
    before = snapshot(store)
    with pytest.raises(EntityError, match=cause):
        store.create([1, 2], **good | bad)
    assert snapshot(store) == before

    pair = store.create([1, 2])
    before = snapshot(store)
    with pytest.raises(EntityError, match=cause):
        store.commit(pair, **good | bad)
    assert snapshot(store) == before


def test_ids_are_unique_and_an_edit_names_an_entity_once(store):
    store.create([1, 2, 3])
    for ids in ([3], [4, 4]):
        with pytest.raises(EntityError, match="no other has"):
            store.create(ids)
    with pytest.raises(EntityError, match="only once"):
        store.remove(store.find([1, 1, 3]))
    assert len(store) == 3


def test_an_edit_of_nobody_is_allowed_and_leaves_no_trace(store):
    nobody = store.create([], transforms=np.zeros((0, 3, 4)), parents=[])
    store.commit(store.find([]), models=0)
    store.remove(nobody)
    assert store.journal.head == 0


def test_a_full_store_refuses_more_until_some_leave(store):
    crowd = store.create(np.arange(MAX_ENTITIES))
    with pytest.raises(EntityError, match="at most 65,536"):
        store.create([MAX_ENTITIES])
    store.remove(crowd[[900, 5]])
    assert store.create([900, 5]).rows.tolist() == [5, 900]


def test_a_turned_child_of_a_stretched_parent_is_sheared(store):
    half = np.sqrt(0.5)
    stretch = [[2, 0, 0, 10_000], [0, 1, 0, 0], [0, 0, 1, 0]]
    turn = [[half, -half, 0, 1e-6], [half, half, 0, 0], [0, 0, 1, 0]]
    child = store.create([2, 1], parents=[1, NO_PARENT], transforms=[turn, stretch])[0]
    assert store.hierarchy.compose(store.transforms, child.rows)[0].tolist() == [
        [2 * half, -2 * half, 0, 10_000 + 2e-6],
        [half, half, 0, 0],
        [0, 0, 1, 0],
    ]


def test_a_subtree_cannot_be_hung_so_that_its_leaf_is_too_deep(store):
    chain = store.create(np.arange(MAX_DEPTH + 1), parents=np.arange(-1, MAX_DEPTH))
    store.create([100])
    with pytest.raises(EntityError, match="at most 32 ancestors"):
        store.commit(chain[0], parents=100)
    store.remove(chain[-1])
    store.commit(chain[0], parents=100)


def test_a_parent_leaves_only_with_its_children_or_after_them(store):
    family = store.create([1, 2, 3], parents=[NO_PARENT, 1, 1])
    with pytest.raises(EntityError, match="without its children"):
        store.remove(family[:2])
    store.commit(family[2], parents=NO_PARENT)
    store.remove(family[:2])
    assert store.ids[store.live_rows()].tolist() == [3]
    assert store.hierarchy.links == 0


def test_readers_keep_their_own_place_in_the_journal(store, at):
    trio = store.create([1, 2, 3])
    early = store.journal.head
    store.commit(trio[2], transforms=at(1))
    late = store.journal.head
    store.commit(trio[0], transforms=at(2), models=0)
    for cursor, expected in ((late, [0]), (early, [0, 2])):
        moved, restyled, cut = store.journal.since(cursor)
        assert (moved.rows.tolist(), restyled.rows.tolist(), cut) == (expected, [0], None)
    assert store.journal.since(store.journal.head) == (None, None, None)


@pytest.mark.parametrize(("size", "edits"), [(1, MAX_JOURNAL_EDITS), (MAX_ENTITIES, MAX_JOURNAL_ROWS // MAX_ENTITIES)])
def test_a_reader_too_far_behind_is_told_to_start_again(store, size, edits):
    crowd = store.create(np.arange(size))
    for _ in range(edits):
        store.commit(crowd, models=0)
    assert store.journal.since(0) is None
    assert store.journal.since(1) == (None, crowd, None)
