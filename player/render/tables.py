"""The buffers that the passes share. A buffer that grows is a new one, so whatever bound the old must be made again."""

from typing import TYPE_CHECKING

from .frame import BINDING_ALIGNMENT, LIGHTING_AT, Frame, lens_offset
from .webgpu import MIN_BUFFER_BYTES, Buffer, BufferUsage, Table

if TYPE_CHECKING:
    from .device import Device

MAX_LAMPS, LAMP_CELLS = 1024, 16 * 8 * 24  # As in shaders/lamps.wgsl.
LAMPS_BYTES = 16 + 48 * MAX_LAMPS + LAMP_CELLS * MAX_LAMPS // 8
FIRST_DRAWS_BYTES = 2**17  # Enough for two ordinary places, because every draw is prepared again when this table moves.


class Tables:
    def __init__(self, device: "Device", frame: Frame) -> None:
        self._device, self._frame, table = device, frame, self.table
        self.moved = False
        self.looks, self.entities, self.props = table("looks"), table("entities"), table("props")
        self.items = table("items"), table("items")  # By stage.
        self.parts, self.matrices, self.doorways = table("parts"), table("matrices"), table("doorways")
        self.placed, self.lists, self.morphs = table("placed"), table("lists"), table("morphs")
        self.empty_draws = table("empty draws")
        self.draws = table("draws", BufferUsage.INDIRECT | BufferUsage.VERTEX, FIRST_DRAWS_BYTES)
        self.lamps = device.buffer("lamps", LAMPS_BYTES, BufferUsage.STORAGE)
        self.frame = self._pin_frame()

    def table(self, label: str, usage: int = 0, size: int = MIN_BUFFER_BYTES) -> Table:
        return Table(self._device, label, self._note_move, usage, size)

    def fit_frame(self) -> None:
        self._device.destroy(self.frame)
        self.frame, self.moved, self._frame.grew = self._pin_frame(), True, False

    def uniforms(self) -> object:
        return self.frame.binding(0, LIGHTING_AT)

    def lighting(self, offset: int = 0) -> object:
        return self.frame.binding(LIGHTING_AT + offset, BINDING_ALIGNMENT)

    def lens(self, lens: int) -> object:
        return self.frame.binding(lens_offset(lens), BINDING_ALIGNMENT)

    def _note_move(self) -> None:
        self.moved = True

    def _pin_frame(self) -> Buffer:
        usage = BufferUsage.UNIFORM | BufferUsage.STORAGE | BufferUsage.COPY_DST
        buffer = self._device.buffer("frame", len(self._frame.data), usage)
        self._device.pin(buffer, self._frame.data)
        return buffer
