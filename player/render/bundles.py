"""The calls that draw every resident batch once. They name no count, so instances come and go without changing them."""

import numpy as np

from .draws import LIST_FIELDS_AT, draw_offset
from .pipelines import Pipelines, Purpose, Variant
from .scene import Scene
from .webgpu import Buffer, Call

# As an indirect record this draws one triangle, and as indices and vertices it stays in bounds and covers nothing.
STAND_IN = np.array([3, 1] + [0] * 62, np.uint32)


def stand_in_calls(stand_in: Buffer, pipelines: Pipelines, purpose: Purpose) -> list[Call]:
    """Draws a buffer that holds STAND_IN as a batch would be drawn."""
    return [
        ("setPipeline", (pipelines.surface(purpose, Variant()),)),
        ("setVertexBuffer", (0, stand_in.handle)),
        ("setVertexBuffer", (1, stand_in.handle, LIST_FIELDS_AT)),
        ("setIndexBuffer", (stand_in.handle, "uint32")),
        ("drawIndexedIndirect", (stand_in.handle, 0)),
    ]


def batch_calls(scene: Scene, pipelines: Pipelines, lens: int, purpose: Purpose) -> list[Call]:
    """The order changes pipeline least, and leaves cutouts until solids have hidden what they can."""
    catalog, meshes, draws = scene.catalog, scene.meshes.by_model, scene.draws.buffer.handle
    batches = sorted(
        (surface.variant, number, int(catalog.first_batches[number]) + index, surface.material)
        for number, mesh in meshes.items()
        for index, surface in enumerate(mesh.surfaces)
    )
    calls: list[Call] = []
    last_variant = last_number = None
    for variant, number, batch, material in batches:
        if variant != last_variant:
            calls.append(("setPipeline", (pipelines.surface(purpose, variant),)))
        if number != last_number:
            calls.append(("setVertexBuffer", (0, meshes[number].vertices.handle)))
            calls.append(("setIndexBuffer", (meshes[number].indices.handle, "uint32")))
        if purpose is Purpose.COLOR or variant.cutout:
            calls.append(("setBindGroup", (1, material)))
        last_variant, last_number = variant, number
        for mirrored in (False,) if purpose is Purpose.SHADOW else (False, True):
            offset = draw_offset(lens, batch, mirrored, len(catalog.batches))
            calls.append(("setVertexBuffer", (1, draws, offset + LIST_FIELDS_AT)))
            calls.append(("drawIndexedIndirect", (draws, offset)))
    return calls
