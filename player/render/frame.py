"""All that changes from frame to frame, in one run of bytes that goes up in one write.

`Frame` of shaders/frame.wgsl | the latest message's transforms | their rows
"""

from struct import Struct

from ...shared.presentation.messages import Poses
from ...shared.records import Vec3
from ...shared.settings import Environment
from .quality import MAX_CASCADES, Quality
from .views import SHADOW_REACH, View, basis_along, fit_cascades, orthographic, perspective

BINDING_ALIGNMENT = 256
MAX_LENSES = 1 + MAX_CASCADES  # A lens is anything that the scene is culled and drawn for. The camera is the first.
FRAME_BYTES = BINDING_ALIGNMENT * (1 + MAX_LENSES)
TRANSFORM_BYTES = 48
POSE_BYTES = TRANSFORM_BYTES + 4
NO_ROW = -1

_CHANGES = Struct("<3iI2I")
_COUNTS = Struct("<2I")
_MOMENT = Struct("<3if3fI2f")
_CASCADE = Struct("<4f")
_LENS = Struct("<16fiI")
_COUNTS_AT, _MOMENT_AT, _CASCADES_AT = 24, 32, 80
LIGHTING = Struct("<28f")


def lens_offset(lens: int) -> int:
    return BINDING_ALIGNMENT * (1 + lens)


class Frame:
    def __init__(self, quality: Quality) -> None:
        self.lenses = 1 + quality.cascades
        self.data = memoryview(bytearray(2 * FRAME_BYTES))  # Replaced when the poses outgrow it.
        self.size = FRAME_BYTES  # How much of it is in use.
        self._quality = quality
        self.set_environment(Environment())

    def set_environment(self, environment: Environment) -> None:
        self._sun = right, up, along = basis_along(environment.sun_direction)
        self.lighting = LIGHTING.pack(
            *right, 0.5 / SHADOW_REACH,
            *up, 1 / self._quality.shadow_size,
            *along, 1 / environment.fog_distance,
            *environment.sun_color, environment.sun_intensity,
            *environment.zenith, environment.ambient,
            *environment.horizon, 0.0,
            *environment.ground, 0.0,
        )  # fmt: skip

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

    def set_counts(self, items: int, batches: int) -> None:
        _COUNTS.pack_into(self.data, _COUNTS_AT, items, batches)

    def set_view(self, view: View, aspect: float, time: float, blend: float) -> None:
        data, sun = self.data, self._sun
        eye, forward, fov_y, near, hidden_row = view
        x, y, z = eye
        i, j, k = int(x), int(y), int(z)
        _MOMENT.pack_into(data, _MOMENT_AT, i, j, k, blend, x - i, y - j, z - k, self.lenses, time // 1, time % 1)
        camera = basis_along(forward)
        _LENS.pack_into(data, lens_offset(0), *perspective(camera, fov_y, aspect, near), hidden_row, True)
        for index, cascade in enumerate(fit_cascades(sun, eye, camera[2], self._quality)):
            _CASCADE.pack_into(data, _CASCADES_AT + _CASCADE.size * index, *cascade)
            _LENS.pack_into(data, lens_offset(1 + index), *orthographic(sun, cascade), NO_ROW, False)
