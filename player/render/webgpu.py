"""WebGPU's vocabulary in plain Python, and a buffer that grows."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ...shared.records import Array

if TYPE_CHECKING:
    from .device import Device

Handle: TypeAlias = Any  # A JavaScript object.
Call: TypeAlias = tuple[Any, ...]  # A method's name, its arguments, and perhaps the calls to make on its result.

MIN_BUFFER_BYTES = 1024
END: Call = ("end", ())


class BufferUsage:
    COPY_SRC, COPY_DST, INDEX, VERTEX, UNIFORM, STORAGE, INDIRECT = 4, 8, 16, 32, 64, 128, 256


class TextureUsage:
    COPY_SRC, COPY_DST, TEXTURE_BINDING, STORAGE_BINDING, RENDER_ATTACHMENT = 1, 2, 4, 8, 16


class ShaderStage:
    VERTEX, FRAGMENT = 1, 2


class Buffer(NamedTuple):
    handle: Handle
    size: int

    def binding(self, offset: int = 0, size: int | None = None) -> dict[str, object]:
        return {"buffer": self.handle, "offset": offset, "size": size}


class Texture(NamedTuple):
    handle: Handle
    view: Handle
    size: int


def bind_group(device: "Device", layout: Handle, resources: Mapping[int, object]) -> Handle:
    entries = [{"binding": index, "resource": resource} for index, resource in resources.items()]
    return device.create("BindGroup", layout=layout, entries=entries)


def use(device: "Device", pipeline: Handle, resources: Mapping[int, object]) -> list[Call]:
    """The calls that set a pipeline whose one bind group has an automatic layout."""
    group = bind_group(device, pipeline.getBindGroupLayout(0), resources)
    return [("setPipeline", (pipeline,)), ("setBindGroup", (0, group))]


def upload(device: "Device", label: str, data: Array, usage: int) -> Buffer:
    buffer = device.buffer(label, data.nbytes, usage | BufferUsage.COPY_DST)
    device.write(buffer, 0, data)
    return buffer


class Table:
    """A storage buffer that doubles when it must, and keeps what it held. `on_moved` says to bind it again."""

    def __init__(self, device: "Device", label: str, on_moved: Callable[[], None], usage: int, size: int) -> None:
        self._device, self._label, self._on_moved = device, label, on_moved
        self._usage = usage | BufferUsage.STORAGE | BufferUsage.COPY_SRC | BufferUsage.COPY_DST
        self.buffer = device.buffer(label, size, self._usage)

    def reserve(self, size: int) -> None:
        if size > self.buffer.size:
            device, old = self._device, self.buffer
            self.buffer = device.buffer(self._label, 1 << (size - 1).bit_length(), self._usage)
            device.submit(device.prepare([("copyBufferToBuffer", (old.handle, 0, self.buffer.handle, 0, old.size))]))
            device.destroy(old)
            self._on_moved()

    def write(self, offset: int, array: Array) -> None:
        self.reserve(offset + array.nbytes)
        self._device.write(self.buffer, offset, array.ravel())
