"""The only module that touches JavaScript. It owns every buffer and texture, so that closing it frees them all."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from typing import Any

import wayfare_direct
import wayfare_gpu
from js import Intl, OffscreenCanvas, console, navigator
from pyodide.ffi import JsException, create_proxy, to_js

from ...shared.records import Array, Bytes
from .frames_in_flight import FramesInFlight
from .head_start import script
from .webgpu import Buffer, Call, Handle, Texture


def convert(value: object) -> Handle:
    """Copies plain data to JavaScript; it never makes a proxy."""
    return to_js(value, create_pyproxies=False)


class Device:
    def __init__(self, opened: Handle, canvas: Handle, on_lost: Callable[[str], None]) -> None:
        device = opened.device
        self.first_pipeline: Callable[[str], Handle] = opened.pipeline  # The promise of one that head_start.py began.
        self.format: str = navigator.gpu.getPreferredCanvasFormat()
        self.max_side: int = device.limits.maxTextureDimension2D
        self.calls = 0  # Into JavaScript.
        self.ended = asyncio.Future[str]()  # Why, once it is lost or closed.
        self.is_live = True
        self._closed, self._on_lost = False, on_lost
        self._device, self._canvas, self._context = device, canvas, canvas.getContext("webgpu")
        self._context.configure(convert({"device": device, "format": self.format, "alphaMode": "opaque"}))
        self._owned: dict[int, Buffer | Texture] = {}
        self._in_flight = FramesInFlight()

        # Saved, because looking a method up costs several times as much as calling it.
        shim = wayfare_gpu.bind(device, self._context)
        self._write_buffer, self._write_texture = shim.writeBuffer, shim.writeTexture
        self._pin, self._unpin, self._destroy = shim.pin, shim.unpin, shim.destroy
        self._submit, self._presenter, self._last_finished = shim.submit, shim.presenter, shim.finishedFrame

        self._on_error = create_proxy(lambda event: self.report(event.error.message))
        device.addEventListener("uncapturederror", self._on_error)
        device.lost.then(self._note_loss)  # Closing settles it too, which frees the proxy that this makes.

    @classmethod
    async def open(cls, adapter: Handle, canvas: Handle, on_lost: Callable[[str], None]) -> "Device":
        opened = await (wayfare_gpu.openedBy(adapter) or wayfare_gpu.open(adapter, script()))
        return cls(opened, canvas, on_lost)

    @property
    def live_objects(self) -> int:
        return len(self._owned)

    @property
    def live_bytes(self) -> int:
        return sum(resource.size for resource in self._owned.values())

    def report(self, error: str) -> None:
        console.error(f"WebGPU: {error}")

    def has(self, feature: str) -> bool:
        return bool(self._device.features.has(feature))

    def create(self, kind: str, **descriptor: object) -> Handle:
        """Calls `GPUDevice.create<kind>`, for objects that hold no memory of their own."""
        self.calls += 1
        return getattr(self._device, f"create{kind}")(convert(descriptor))

    def buffer(self, label: str, size: int, usage: int) -> Buffer:
        buffer = Buffer(self.create("Buffer", label=label, size=size, usage=usage), size)
        self._owned[id(buffer)] = buffer
        return buffer

    def texture(self, label: str, nbytes: int, view: str = "2d", **descriptor: object) -> Texture:
        handle = self.create("Texture", label=label, **descriptor)
        texture = Texture(handle, handle.createView(dimension=view), nbytes)
        self._owned[id(texture)] = texture
        return texture

    def write_level(self, texture: Texture, mip: int, blocks: Array, block_side: int) -> None:
        """`blocks` is `u1[rows, columns, bytes]`."""
        rows, columns, size = blocks.shape
        target, extent = {"texture": texture.handle, "mipLevel": mip}, [columns * block_side, rows * block_side]
        self.calls += 1
        self._write_texture(blocks.ravel(), convert([target, {"bytesPerRow": columns * size}, extent]))

    def destroy(self, resource: Buffer | Texture) -> None:
        self.calls += 1
        self._owned.pop(id(resource)).handle.destroy()

    def write(self, buffer: Buffer, offset: int, data: Array | Bytes) -> None:
        """Uploads straight from the wasm heap. `data` must be contiguous."""
        if len(data):
            self.calls += 1
            self._write_buffer(buffer.handle, offset, data)

    def bundle(self, runs: Sequence[Handle], **descriptor: object) -> Handle:
        """Records runs of prepared calls, one after another."""
        encoder = self.create("RenderBundleEncoder", **descriptor)
        self.calls += 2
        wayfare_gpu.replayRuns(encoder, convert(runs))
        return encoder.finish()

    def prepare(self, value: Sequence[object] | dict[str, Any]) -> Handle:
        """Converts once what `bundle` or `submit` will be given many times."""
        self.calls += 1
        return convert(value)

    def refill(self, array: Handle, values: Sequence[object]) -> None:
        """Replaces all of a prepared array, such as the arguments of a call."""
        self.calls += 1
        array.splice(0, sys.maxsize, *values)

    def pin(self, buffer: Buffer, data: memoryview) -> None:
        """Names the bytes that `submit` and `present` upload, and their buffer. It saves a proxy on every frame."""
        self.calls += 1
        self._pin(buffer.handle, data)

    def submit(self, calls: Handle, pinned_bytes: int = 0) -> None:
        """Uploads the first of the pinned bytes, makes prepared calls on a command encoder, and submits it."""
        self.calls += 1
        self._submit(calls, pinned_bytes)

    def plan(self, calls: Sequence[Call], attachment: Handle, slot: str) -> Handle:
        """Prepares a frame for `present`. Its calls draw to the canvas, which is put in this slot of `attachment`."""
        plan = self.prepare({"calls": calls, "attachment": attachment, "slot": slot})
        return wayfare_direct.builtin(self._presenter(plan))

    def present(self, plan: Handle, pinned_bytes: int) -> None:
        self.calls += 1
        self._in_flight.finished = plan(pinned_bytes, self._in_flight.launch())

    def is_behind(self) -> bool:
        """Whether the GPU has too many presented frames yet to finish."""
        frames = self._in_flight
        if frames.has_room():
            return False
        self.calls += 1
        frames.finished = self._last_finished()
        if frames.has_room():
            return False
        frames.watch_closely()
        return True

    async def idle(self) -> None:
        try:
            await self._device.queue.onSubmittedWorkDone()
        except JsException:  # Only a loss does this, and the news of that may come a little later.
            await asyncio.shield(self.ended)

    def set_resolution(self, width: int, height: int) -> None:
        self._canvas.width, self._canvas.height = width, height

    def context_2d(self) -> Handle:
        """A 2D context in main memory, which outlives a GPU process."""
        return OffscreenCanvas.new(1, 1).getContext("2d", willReadFrequently=True)

    def graphemes(self, text: str) -> list[str]:
        return [each.segment for each in Intl.Segmenter.new().segment(text)]

    def lose(self) -> None:
        self._destroy()

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self._end("the renderer was closed")
        for resource in list(self._owned.values()):
            self.destroy(resource)
        self._device.removeEventListener("uncapturederror", self._on_error)
        self._on_error.destroy()
        self._unpin()
        self._context.unconfigure()
        self._destroy()

    def _note_loss(self, info: Handle) -> None:
        if self.is_live:
            reason = info.message or info.reason
            self._end(reason)
            self._on_lost(reason)

    def _end(self, reason: str) -> None:
        if self.is_live:
            self.is_live = False
            self.ended.set_result(reason)
