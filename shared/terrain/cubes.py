"""Marching cubes over one tile's corners. Which corners are solid is all that decides the triangles.

A vertex lies on each edge between a solid corner and an empty one. The table is derived from one rule for a face,
which two cubes that share the face apply alike, so the surface has no holes.
"""

from itertools import product

import numpy as np

from ..records import Array
from .keys import CELLS

SIDE = CELLS + 1
CORNERS = SIDE**3  # Numbered in [y, x, z] order. An edge is `axis * CORNERS + its lesser corner`.
STRIDES = (SIDE, SIDE * SIDE, 1)  # Along x, y and z.
_SLOTS = 8  # For each case in the table. None has more than five triangles, but eight flags make one word.

COORDINATES = np.ascontiguousarray(np.indices((SIDE,) * 3, "u2").reshape(3, -1)[[1, 0, 2]].T)  # Of each corner.
_WORDS = -(-CORNERS // 8)
_SEVEN_BITS = np.uint64(0x7F7F7F7F7F7F7F7F)


def _words(values: Array, start: int = 0) -> Array:
    """A byte for each corner from `start` on, eight to a word, because numpy in a browser takes one item at a time."""
    padded = np.zeros(8 * _WORDS, "u1")
    padded[: len(values) * values.itemsize - start] = values.view("u1")[start:]
    return padded.view("<u8")


_HAS_EDGE = [_words(COORDINATES[:, axis] < CELLS) for axis in range(3)]
_HAS_CUBE = _HAS_EDGE[0] & _HAS_EDGE[1] & _HAS_EDGE[2]


def face_ring(axis: int, side: int) -> list[int]:
    """The corners of a cube's face, counter-clockwise from outside. Bit 0 of a corner is its x, 1 its y, 2 its z."""
    u, v = 1 << (axis + 1) % 3, 1 << (axis + 2) % 3
    return [side << axis | corner for corner in ((0, u, u | v, v) if side else (0, v, u | v, u))]


def offset_of(corner: int) -> int:
    return sum(stride for axis, stride in enumerate(STRIDES) if corner >> axis & 1)


def edge_between(a: int, b: int) -> int:
    return ((a ^ b) >> 1) * CORNERS + offset_of(a & b)


def solid_runs(solid: list[bool]) -> list[list[int]]:
    """The runs of solid corners around a face that has an empty one. Two that only a diagonal joins stay apart."""
    runs = [[first] for first in range(4) if solid[first] and not solid[first - 1]]
    for run in runs:
        while solid[(run[-1] + 1) % 4]:
            run.append((run[-1] + 1) % 4)
    return runs


def _table() -> tuple[Array, Array]:
    """`intp[3, cases * _SLOTS]`: triangles, as edges from their cube's least corner. And each case's used slots."""
    rings = [face_ring(axis, side) for axis, side in product(range(3), range(2))]
    sides = [[edge_between(ring[at - 1], ring[at]) for at in range(4)] for ring in rings]
    table, used = np.zeros((256, _SLOTS, 3), np.intp), np.zeros((256, _SLOTS), "?")
    for case in range(1, 255):
        following = {
            edges[run[0]]: edges[(run[-1] + 1) % 4]
            for ring, edges in zip(rings, sides, strict=True)
            for run in solid_runs([bool(case >> corner & 1) for corner in ring])
        }
        triangles: list[tuple[int, int, int]] = []
        while following:
            loop = [min(following)]
            while (edge := following.pop(loop[-1])) != loop[0]:
                loop.append(edge)
            # A fan's spoke must not lie in a face, where the next cube could have the same one.
            while any(loop[0] in edges and spoke in edges for spoke in loop[2:-1] for edges in sides):
                loop.append(loop.pop(0))
            triangles += ((loop[0], loop[at], loop[at + 1]) for at in range(1, len(loop) - 1))
        table[case, : len(triangles)], used[case, : len(triangles)] = triangles, True
    return np.ascontiguousarray(table.reshape(-1, 3).T), used.view("<u8").reshape(-1)


_TRIANGLES, _USED = _table()


def crossed_edges(solid: Array) -> Array:
    """The edges that have a vertex, in order, given `bool[CORNERS]`."""
    crossed, here = np.empty((3, CORNERS), "?"), _words(solid)
    for axis, stride in enumerate(STRIDES):
        crossed[axis] = ((here ^ _words(solid, stride)) & _HAS_EDGE[axis]).view("?")[:CORNERS]
    return crossed.reshape(-1).nonzero()[0]


def triangles_of(solid: Array, edges: Array) -> Array:
    """`u4[triangles, 3]` into `edges`, counter-clockwise from the air."""
    cases = _words(solid)
    for axis, stride in enumerate(STRIDES):
        cases |= _words(cases, stride) << np.uint64(1 << axis)
    # A cube is cut if two adjacent bits of its case differ. The sum carries any such difference to the top bit.
    cut = (((cases ^ cases >> np.uint64(1)) & _SEVEN_BITS) + _SEVEN_BITS) >> np.uint64(7) & _HAS_CUBE
    cubes = cut.view("?").nonzero()[0]
    cases = cases.view("u1")[cubes].astype(np.intp)
    slots = _USED[cases].view("?").nonzero()[0]
    owners = slots // _SLOTS
    # No index is out of range. In a browser, "wrap" takes half the time of the mode that checks.
    corners = _TRIANGLES.take(slots + ((cases - np.arange(len(cases))) * _SLOTS)[owners], axis=1, mode="wrap")
    corners += cubes[owners]
    vertex_of = np.empty(3 * CORNERS, "u4")
    vertex_of[edges] = np.arange(len(edges), dtype="u4")
    return np.asarray(vertex_of.take(corners, mode="wrap").T)
