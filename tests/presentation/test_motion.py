import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.shared.presentation.messages import Focus, Presentation
from wayfare.shared.presentation.motion import MotionLayout
from wayfare.shared.records import FormatError, pack

numbers = st.floats(allow_nan=False)
points = st.tuples(numbers, numbers, numbers)
obstacles = st.none() | st.integers(0, 3).map(lambda count: np.arange(9 * count, dtype="f4").reshape(3, 3, count))
focuses = st.none() | st.builds(Focus, st.integers(0, 2**16 - 1), points, numbers, obstacles)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 2**32 - 1), numbers, points, focuses, st.integers(0, 17))
def test_a_message_of_motion_reads_back_as_it_was_written(generation, time, origin, focus, count):
    buffer = bytearray(2048)
    layout = MotionLayout(buffer, 24)
    if poses := layout.poses(count):
        poses.rows[:] = np.arange(count)
        poses.transforms[:] = np.random.default_rng(count).random((count, 3, 4))
    message = Presentation(generation, time, origin=origin, poses=poses, focus=focus)
    end = layout.write(message)
    assert pack(MotionLayout(buffer[:end], 24).read(end)) == pack(message)
    with pytest.raises(FormatError, match="cannot hold"):
        layout.read(end - 4)


@pytest.mark.parametrize("field", sorted({*Presentation.__struct_fields__} - {"generation", "time", "origin", "focus"}))
def test_a_message_with_any_other_field_is_left_to_the_general_codec(field):
    assert MotionLayout(bytearray(1024), 24).write(Presentation(1, 0.0, **{field: True})) is None


def test_more_obstacles_than_fit_are_left_to_the_general_codec():
    focus = Focus(0, (0, 0, 0), 1.7, np.zeros((3, 3, 30), "f4"))
    assert MotionLayout(bytearray(1024), 24).write(Presentation(1, 0.0, focus=focus)) is None


def test_the_layout_knows_every_field_of_the_focus():
    assert Focus.__struct_fields__ == ("row", "position", "height", "obstacles")
