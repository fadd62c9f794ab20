"""All that changes from frame to frame, in one run of bytes that goes up in one write.

`Frame` of shaders/frame.wgsl | `Lighting` of shaders/sky.wgsl | the latest message's transforms | their rows

It describes one stage at a time. A frame with a window sends it twice, so both views use the same bundles.
"""

from math import tan
from struct import Struct

from ...shared.records import Bytes, Vec3
from .lighting import LIGHTING_BYTES, Daylight
from .quality import MAX_CASCADES, Quality
from .sight import Sight
from .views import Cascade, Matrix, View, basis_along, orthographic, perspective

BINDING_ALIGNMENT = 256
MAX_LENSES = 1 + MAX_CASCADES  # A lens is anything that the scene is culled and drawn for. The camera is the first.
LIGHTING_AT = BINDING_ALIGNMENT * (1 + MAX_LENSES)
FRAME_BYTES = LIGHTING_AT + 2 * BINDING_ALIGNMENT
TRANSFORM_BYTES = 48
POSE_BYTES = TRANSFORM_BYTES + 4
ENTITIES, SCENERY, NO_INSTANCES = (0, 2**31), (-(2**31), 2**31), (0, 0)  # Runs of items' instances: first and count.
NO_EXIT, WHOLE_PICTURE = (0.0, 0.0, 0.0, 0.0), (-1.0, -1.0, 1.0, 1.0)
NOWHERE: Cascade = (2.0, 2.0, 0.0, 0.0)  # No point falls within it.

_CHANGES = Struct("<3iI2I")
_COUNT = Struct("<I")
_MOMENT = Struct("<f3if3fI3f")
_CASCADE = Struct("<4f")
_STAGE = Struct("<4f4fI")
_WINDOW = Struct("<If")
_LENS = Struct("<16fiIf")
_HIDDEN = Struct("<iI")
_COUNT_AT, _MOMENT_AT, _CASCADES_AT, _STAGE_AT, _WINDOW_AT, _HIDDEN_AT = 24, 28, 80, 144, 180, 64


def lens_offset(lens: int) -> int:
    return BINDING_ALIGNMENT * (1 + lens)


class Frame:
    def __init__(self, quality: Quality) -> None:
        self.lenses = 1 + quality.cascades
        self.data = memoryview(bytearray(2 * FRAME_BYTES))  # Replaced when the poses outgrow it.
        self.size = FRAME_BYTES  # How much of it is in use.
        self.daylights = Daylight(quality), Daylight(quality)  # By stage.
        self.stage = 0  # The camera's.
        self._quality = quality
        self._unseen = SCENERY if quality.kept_shadows else NO_INSTANCES
        self._item_counts = [0, 0]
        self._at_home = False  # Whether the bytes that seldom change are those of the camera's stage.

    def set_changes(self, origin: Vec3, serial: int, transforms: Bytes, rows: Bytes, looks: int) -> None:
        rows_at, moved = FRAME_BYTES + len(transforms), len(transforms) // TRANSFORM_BYTES
        self.size = size = FRAME_BYTES + moved * POSE_BYTES
        if size > len(self.data):
            self.data = memoryview(bytearray(self.data[:FRAME_BYTES]).ljust(1 << (size - 1).bit_length(), b"\0"))
        self.data[FRAME_BYTES:rows_at], self.data[rows_at:size] = transforms, rows
        x, y, z = origin
        _CHANGES.pack_into(self.data, 0, int(x), int(y), int(z), serial, moved, looks)

    def set_stage(self, stage: int) -> None:
        """Names the camera's, and takes any change to its daylight."""
        self.stage, self._at_home = stage, False

    def set_item_counts(self, counts: list[int]) -> None:
        self._item_counts, self._at_home = counts, False

    def set_window(self, doorway: int, opening: float) -> None:
        _WINDOW.pack_into(self.data, _WINDOW_AT, doorway, opening)

    def set_view(self, view: View, width: int, height: int, time: float, blend: float) -> None:
        if not self._at_home:
            self._enter(self.stage, NO_EXIT, WHOLE_PICTURE)
            self._at_home = True
        eye, forward, fov_y, near, hidden_row = view
        camera, daylight = basis_along(forward), self.daylights[self.stage]
        error = self._quality.detail_pixels * 2 * tan(fov_y / 2) / height
        cascades, depth = daylight.cascades(eye, eye, camera[2])
        clip = perspective(camera, fov_y, width / height, near)
        self._set_lenses(eye, clip, hidden_row, error, daylight, cascades, depth, time, blend)

    def set_sight(self, sight: Sight, fov_y: float, height: int, time: float, blend: float) -> int:
        """Looks into the other stage. Returns how many cascades it leaves out, as finer than could show from here."""
        stage, self._at_home = 1 - self.stage, False
        self._enter(stage, sight.exit, sight.bounds)
        self.set_window(0, 0.0)
        daylight = self.daylights[stage]
        error = self._quality.detail_pixels * 2 * tan(fov_y / 2) / height
        cascades, depth = daylight.cascades(sight.eye, sight.threshold, sight.exit[:3])
        skipped = 0 if daylight.kept else sum(texel < error * sight.distance for *_, texel in cascades[1:])
        cascades[:skipped] = [NOWHERE] * skipped
        self._set_lenses(sight.eye, sight.clip, -1, error, daylight, cascades, depth, time, blend)
        return skipped

    def hide_from_cascades(self, instances: tuple[int, int]) -> None:
        """Until the next view is set, which hides the scenery from those that keep its shadows."""
        for lens in range(1, self.lenses):
            _HIDDEN.pack_into(self.data, lens_offset(lens) + _HIDDEN_AT, *instances)

    def _enter(self, stage: int, exit: tuple[float, ...], bounds: tuple[float, ...]) -> None:
        left, bottom, right, top = bounds
        _COUNT.pack_into(self.data, _COUNT_AT, self._item_counts[stage])
        _STAGE.pack_into(self.data, _STAGE_AT, *exit, -left, right, -bottom, top, stage)
        self.data[LIGHTING_AT : LIGHTING_AT + LIGHTING_BYTES] = self.daylights[stage].lighting

    def _set_lenses(
        self,
        eye: Vec3,
        clip: Matrix,
        hidden_row: int,
        error: float,
        daylight: Daylight,
        cascades: list[Cascade],
        depth: float,
        time: float,
        blend: float,
    ) -> None:
        data, sun = self.data, daylight.sun
        x, y, z = eye
        i, j, k = int(x), int(y), int(z)
        moment = error, i, j, k, blend, x - i, y - j, z - k, self.lenses, time // 1, time % 1, depth
        _MOMENT.pack_into(data, _MOMENT_AT, *moment)
        _LENS.pack_into(data, lens_offset(0), *clip, hidden_row, hidden_row >= 0, 0)
        for index, cascade in enumerate(cascades):
            _CASCADE.pack_into(data, _CASCADES_AT + _CASCADE.size * index, *cascade)
            _LENS.pack_into(data, lens_offset(1 + index), *orthographic(sun, cascade, depth), *self._unseen, cascade[3])
