"""A first-fit allocator of runs of a table's rows. Freed rows are used again, so the table stays short."""

from bisect import bisect

import numpy as np

from ...shared.records import Array


class Allocator:
    def __init__(self) -> None:
        self.end = 0  # One past the last row that is taken.
        self._gaps: list[range] = []  # In order. None touches another, or the end.

    def copy(self) -> "Allocator":
        copy = Allocator()
        copy.end, copy._gaps = self.end, self._gaps.copy()
        return copy

    def allocate(self, size: int) -> range:
        """From the first gap that fits, or else from the end."""
        for index, gap in enumerate(self._gaps):
            if len(gap) >= size:
                self._gaps[index : index + 1] = [gap[size:]] * (len(gap) > size)
                return gap[:size]
        self.end += size
        return range(self.end - size, self.end)

    def free(self, run: range) -> None:
        if not run:
            return
        gaps, start, stop = self._gaps, run.start, run.stop
        index = bisect(gaps, start, key=lambda gap: gap.start)
        if index < len(gaps) and gaps[index].start == stop:
            stop = gaps.pop(index).stop
        if index and gaps[index - 1].stop == start:
            index -= 1
            start = gaps.pop(index).start
        if stop == self.end:
            self.end = start
        else:
            gaps.insert(index, range(start, stop))


def with_run(table: Array, run: range, rows: Array | int) -> Array:
    """Sets `run` of `table` to `rows`, and returns it, or a longer copy if it was too short."""
    if run.stop > len(table):
        longer = np.zeros((1 << (run.stop - 1).bit_length(), *table.shape[1:]), table.dtype)
        longer[: len(table)] = table
        table = longer
    table[run.start : run.stop] = rows
    return table
