"""meshoptimizer's simplifier, on numpy arrays."""

from contextlib import closing

import numpy as np

from ....shared.records import Array
from .sandbox import MAX_MEMORY_BYTES, Sandbox, SandboxFailure

LOCK_BORDER, ERROR_ABSOLUTE, PERMISSIVE = 1, 4, 32
LOCK, PROTECT = 1, 2


def simplify(
    triangles: Array, positions: Array, attributes: Array, seams: Array, pins: Array, error: float
) -> tuple[Array, float]:
    """The fewest triangles over the same vertices, with the same border, within about `error`; and their error.

    `attributes` has a row for each vertex; a change of one there matters as much as moving by the size of the
    triangles around it. A jump in them is kept where `seams` marks a vertex, and elsewhere only if it matters.
    A vertex that `pins` marks stays.
    """
    with closing(Sandbox("simplifier", "memory")) as box:

        def put(values: Array, dtype: str) -> int:
            data = np.asarray(values, dtype).tobytes()
            size = len(data) + -len(data) % 4
            if size >= MAX_MEMORY_BYTES or (address := int(box.call(box.exports["sbrk"], size))) < 0:
                raise SandboxFailure
            box.write(address, data)
            return address

        box.call(box.exports["__wasm_call_ctors"])
        width = attributes.shape[1]
        indices, reached = put(triangles, "u4"), put(np.zeros(1), "f4")
        count = box.call(
            box.exports["meshopt_simplifyWithAttributes"],
            *(indices, indices, triangles.size),
            *(put(positions, "f4"), len(positions), 12),
            *(put(attributes, "f4"), width * 4, put(np.ones(width), "f4"), width),
            *(
                put(pins * LOCK + seams * PROTECT, "u1"),
                0,
                float(error),
                LOCK_BORDER | ERROR_ABSOLUTE | PERMISSIVE,
                reached,
            ),
        )
        kept = np.frombuffer(box.read(indices, count * 4), "<u4").reshape(-1, 3)
        return kept, float(np.frombuffer(box.read(reached, 4), "<f4")[0])
