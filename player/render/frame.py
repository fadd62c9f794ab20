"""All that changes from frame to frame, in one run of bytes that goes up in one write.

`Frame` of shaders/frame.wgsl | the latest message's transforms | their rows
"""

from math import tan
from struct import Struct

from ...shared.presentation.messages import Poses
from ...shared.records import Vec3
from ...shared.settings import Environment
from .quality import MAX_CASCADES, Quality
from .views import KeptCascades, View, basis_along, fit_cascades, orthographic, perspective

BINDING_ALIGNMENT = 256
MAX_LENSES = 1 + MAX_CASCADES  # A lens is anything that the scene is culled and drawn for. The camera is the first.
FRAME_BYTES = BINDING_ALIGNMENT * (1 + MAX_LENSES)
TRANSFORM_BYTES = 48
POSE_BYTES = TRANSFORM_BYTES + 4
ENTITIES, SCENERY, NO_INSTANCES = (0, 2**31), (-(2**31), 2**31), (0, 0)  # Runs of items' instances: first and count.

_CHANGES = Struct("<3iI2I")
_COUNT = Struct("<I")
_MOMENT = Struct("<f3if3fI3f")
_CASCADE = Struct("<4f")
_LENS = Struct("<16fiIf")
_HIDDEN = Struct("<iI")
_COUNT_AT, _MOMENT_AT, _CASCADES_AT, _HIDDEN_AT = 24, 28, 80, 64


def lens_offset(lens: int) -> int:
    return BINDING_ALIGNMENT * (1 + lens)


class Frame:
    def __init__(self, quality: Quality) -> None:
        self.lenses = 1 + quality.cascades
        self.data = memoryview(bytearray(2 * FRAME_BYTES))  # Replaced when the poses outgrow it.
        self.size = FRAME_BYTES  # How much of it is in use.
        self._quality = quality
        self.kept = KeptCascades(quality) if quality.kept_shadows else None
        self._unseen = SCENERY if self.kept else NO_INSTANCES
        self.set_sun(Environment().sun_direction)

    def set_changes(self, origin: Vec3, serial: int, poses: Poses | None, looks: int) -> None:
        moved = 0 if poses is None else len(poses.rows)
        self.size = size = FRAME_BYTES + moved * POSE_BYTES
        if size > len(self.data):
            self.data = memoryview(bytearray(self.data[:FRAME_BYTES]).ljust(1 << (size - 1).bit_length(), b"\0"))
        if poses is not None and moved:
            rows_at = FRAME_BYTES + moved * TRANSFORM_BYTES
            self.data[FRAME_BYTES:rows_at] = poses.transforms.data.cast("B")
            self.data[rows_at:size] = poses.rows.data.cast("B")
        x, y, z = origin
        _CHANGES.pack_into(self.data, 0, int(x), int(y), int(z), serial, moved, looks)

    def set_sun(self, direction: Vec3) -> None:
        self._sun = basis_along(direction)
        self.forget_shadows()

    def forget_shadows(self) -> None:
        if self.kept:
            self.kept.stale = True

    def set_item_count(self, items: int) -> None:
        _COUNT.pack_into(self.data, _COUNT_AT, items)

    def set_view(self, view: View, width: int, height: int, time: float, blend: float) -> None:
        data, sun = self.data, self._sun
        eye, forward, fov_y, near, hidden_row = view
        x, y, z = eye
        i, j, k = int(x), int(y), int(z)
        camera = basis_along(forward)
        error = self._quality.detail_pixels * 2 * tan(fov_y / 2) / height
        cascades, depth = (
            self.kept.follow(sun, eye, camera[2])
            if self.kept
            else (fit_cascades(sun, eye, camera[2], self._quality), 0.5)
        )
        moment = error, i, j, k, blend, x - i, y - j, z - k, self.lenses, time // 1, time % 1, depth
        _MOMENT.pack_into(data, _MOMENT_AT, *moment)
        clip = perspective(camera, fov_y, width / height, near)
        _LENS.pack_into(data, lens_offset(0), *clip, hidden_row, hidden_row >= 0, 0)
        for index, cascade in enumerate(cascades):
            _CASCADE.pack_into(data, _CASCADES_AT + _CASCADE.size * index, *cascade)
            _LENS.pack_into(data, lens_offset(1 + index), *orthographic(sun, cascade, depth), *self._unseen, cascade[3])

    def hide_from_cascades(self, instances: tuple[int, int]) -> None:
        """Until the next `set_view`, which hides the scenery from those that keep its shadows."""
        for lens in range(1, self.lenses):
            _HIDDEN.pack_into(self.data, lens_offset(lens) + _HIDDEN_AT, *instances)
