"""All that changes from frame to frame, in one run of bytes that goes up in one write.

`Frame` of shaders/frame.wgsl | `Lighting` of shaders/sky.wgsl | the latest message's transforms | their rows

It describes one stage at a time. A frame with a window sends it twice, so both views use the same bundles.
"""

from math import tan
from struct import Struct

from ...shared.records import Bytes, Vec3
from .lighting import LIGHTING_BYTES, Daylight
from .quality import MAX_CASCADES, Quality
from .views import Cascade, Matrix, View, basis_along, orthographic, perspective
from .window_view import WindowView

BINDING_ALIGNMENT = 256
MAX_LENSES = 1 + MAX_CASCADES  # A lens is anything that the scene is culled and drawn for. The camera is the first.
LIGHTING_AT = BINDING_ALIGNMENT * (1 + MAX_LENSES)
FRAME_BYTES = LIGHTING_AT + 2 * BINDING_ALIGNMENT
TRANSFORM_BYTES = 48
POSE_BYTES = TRANSFORM_BYTES + 4
# Runs of items' instances: the first, and how many.
ENTITIES, SCENERY, NO_INSTANCES = (0, 2**31), (-(2**31), 2**31), (0, 0)
NO_EXIT, WHOLE_PICTURE = (0.0, 0.0, 0.0, 0.0), (-1.0, -1.0, 1.0, 1.0)
NOWHERE: Cascade = (2.0, 2.0, 0.0, 0.0)  # No point falls within it.

# Runs of fields of `Frame` and `Lens`, and where each starts.
_pack_changes, _CHANGES_AT = Struct("<3iI2I").pack_into, 0  # From `origin` to `look_count`.
_pack_count, _COUNT_AT = Struct("<I").pack_into, 24  # `item_count`.
_pack_moment, _MOMENT_AT = Struct("<f3if3fI3f").pack_into, 28  # From `error_per_metre` to `eye_depth`.
_pack_cascade, _CASCADES_AT, _CASCADE_BYTES = Struct("<4f").pack_into, 80, 16
_pack_stage, _STAGE_AT = Struct("<4f4fI").pack_into, 144  # From `exit` to `stage`.
_pack_window, _WINDOW_AT = Struct("<If").pack_into, 180  # `window` and `opening`.
_pack_lens = Struct("<16fiIf").pack_into
_pack_hidden, _HIDDEN_AT = Struct("<iI").pack_into, 64  # Within a lens.


def lens_offset(lens: int) -> int:
    return BINDING_ALIGNMENT * (1 + lens)


class Frame:
    def __init__(self, quality: Quality) -> None:
        self.lenses = 1 + quality.cascades
        self.data = memoryview(bytearray(2 * FRAME_BYTES))  # Replaced when the poses outgrow it.
        self.grew = False  # Whether that has happened since the GPU's copy was made.
        self.size = FRAME_BYTES  # How much of it is in use.
        self.daylights = Daylight(quality), Daylight(quality)  # By stage.
        self.stage = 0  # The camera's.
        self._detail_pixels = quality.detail_pixels
        self._unseen = SCENERY if quality.kept_shadows else NO_INSTANCES
        self._item_counts = [0, 0]
        self._at_home = False  # Whether the bytes that seldom change are those of the camera's stage.

    def set_changes(self, origin: Vec3, serial: int, transforms: Bytes, rows: Bytes, looks: int) -> None:
        rows_at, moved = FRAME_BYTES + len(transforms), len(transforms) // TRANSFORM_BYTES
        self.size = size = FRAME_BYTES + moved * POSE_BYTES
        if size > len(self.data):
            self.data = memoryview(bytearray(self.data[:FRAME_BYTES]).ljust(1 << (size - 1).bit_length(), b"\0"))
            self.grew = True
        self.data[FRAME_BYTES:rows_at], self.data[rows_at:size] = transforms, rows
        x, y, z = origin
        _pack_changes(self.data, _CHANGES_AT, int(x), int(y), int(z), serial, moved, looks)

    def set_stage(self, stage: int) -> None:
        """Names the camera's, and takes any change to its daylight."""
        self.stage, self._at_home = stage, False

    def set_item_counts(self, counts: list[int]) -> None:
        self._item_counts, self._at_home = counts, False

    def set_window(self, doorway: int, opening: float) -> None:
        _pack_window(self.data, _WINDOW_AT, doorway, opening)

    def set_view(self, view: View, width: int, height: int, time: float, blend: float) -> None:
        if not self._at_home:
            self._enter(self.stage, NO_EXIT, WHOLE_PICTURE)
            self._at_home = True
        eye, fov_y = view.eye, view.fov_y
        camera, daylight = basis_along(view.forward), self.daylights[self.stage]
        error = self._detail_pixels * 2 * tan(fov_y / 2) / height
        cascades, depth = daylight.cascades.fit(daylight.sun, eye, eye, camera[2])
        clip = perspective(camera, fov_y, width / height, view.near)
        self._set_lenses(eye, clip, view.hidden_row, error, daylight, cascades, depth, time, blend)

    def set_window_view(self, through: WindowView, fov_y: float, height: int, time: float, blend: float) -> int:
        """Looks into the other stage. Returns how many cascades it leaves out, as finer than could show from here."""
        stage, self._at_home = 1 - self.stage, False
        self._enter(stage, through.exit, through.bounds)
        self.set_window(0, 0.0)
        daylight = self.daylights[stage]
        error = self._detail_pixels * 2 * tan(fov_y / 2) / height
        cascades, depth = daylight.cascades.fit(daylight.sun, through.eye, through.threshold, through.exit[:3])
        skipped = 0 if daylight.kept else sum(texel < error * through.distance for *_, texel in cascades[1:])
        cascades[:skipped] = [NOWHERE] * skipped
        self._set_lenses(through.eye, through.clip, -1, error, daylight, cascades, depth, time, blend)
        return skipped

    def hide_from_cascades(self, instances: tuple[int, int]) -> None:
        """Until the next view is set, which hides the scenery from those that keep its shadows."""
        for lens in range(1, self.lenses):
            _pack_hidden(self.data, lens_offset(lens) + _HIDDEN_AT, *instances)

    def _enter(self, stage: int, exit: tuple[float, ...], bounds: tuple[float, ...]) -> None:
        left, bottom, right, top = bounds
        _pack_count(self.data, _COUNT_AT, self._item_counts[stage])
        _pack_stage(self.data, _STAGE_AT, *exit, -left, right, -bottom, top, stage)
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
        whole = time // 1
        _pack_moment(
            data, _MOMENT_AT, error, i, j, k, blend, x - i, y - j, z - k, self.lenses, whole, time - whole, depth
        )
        cascade_at, lens_at = _CASCADES_AT, BINDING_ALIGNMENT
        _pack_lens(data, lens_at, *clip, hidden_row, hidden_row >= 0, 0.0)
        for cascade in cascades:
            offset_x, offset_y, scale, texel = cascade
            _pack_cascade(data, cascade_at, offset_x, offset_y, scale, texel)
            cascade_at, lens_at = cascade_at + _CASCADE_BYTES, lens_at + BINDING_ALIGNMENT
            _pack_lens(data, lens_at, *orthographic(sun, cascade, depth), *self._unseen, texel)
