"""The binary container: what is packed comes back, and damage gives FormatError and nothing else."""

import contextlib

import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from wayfare.shared.records import ALIGNMENT, Array, FormatError, Record, pack, unpack

quick = settings(derandomize=True, deadline=None, max_examples=100)


class Sample(Record):
    name: str
    numbers: dict[int, float]
    arrays: list[Array]


any_array = arrays(
    st.sampled_from(["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8"]), array_shapes(min_side=0, max_side=4)
)
numbers = st.dictionaries(st.integers(-(2**31), 2**31), st.floats(allow_nan=False), max_size=3)
samples = st.builds(Sample, st.text(max_size=9), numbers, st.lists(any_array, max_size=3))


@quick
@given(samples)
def test_a_record_comes_back_with_aligned_views_of_its_bytes(sample):
    data = np.frombuffer(pack(sample), "u1")
    back = unpack(data.data, Sample)
    assert (back.name, back.numbers) == (sample.name, sample.numbers)
    for array, original in zip(back.arrays, sample.arrays, strict=True):
        assert (array.dtype, array.shape, array.tobytes()) == (original.dtype, original.shape, original.tobytes())
        if array.size:
            assert np.shares_memory(array, data)
            assert (array.ctypes.data - data.ctypes.data) % ALIGNMENT == 0


def test_the_layout_of_an_array_in_memory_does_not_change_its_bytes():
    array = np.arange(12, dtype="f4").reshape(3, 4)
    assert pack(Sample("", {}, [array])) == pack(Sample("", {}, [np.asfortranarray(array)]))


@quick
@given(samples, st.data())
def test_any_truncation_is_refused(sample, data):
    packed = pack(sample)
    with pytest.raises(FormatError):
        unpack(packed[: data.draw(st.integers(0, len(packed) - 1))], Sample)


@quick
@given(samples, st.data(), st.integers(1, 255))
def test_a_flipped_byte_gives_a_record_or_a_format_error(sample, data, bits):
    packed = bytearray(pack(sample))
    packed[data.draw(st.integers(0, len(packed) - 1))] ^= bits
    with contextlib.suppress(FormatError):
        assert isinstance(unpack(packed, Sample), Sample)


@pytest.mark.parametrize(
    "description",
    [["f4", [-1], 0], ["f4", [1], -8], ["O", [1], 0], ["u1", [2**40] * 2, 0], ["u1", [1], 2**63], ["u1", [1.5], 0], 7],
)
def test_an_array_cannot_be_described_outside_the_bytes(description):
    header = msgpack.packb({"name": "", "numbers": {}, "arrays": [description]})
    with pytest.raises(FormatError):
        unpack(len(header).to_bytes(4, "little") + header + bytes(64), Sample)
