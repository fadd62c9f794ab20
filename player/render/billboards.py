"""Labels and sparks. The GPU moves both, so this has work only when some come or go, and is made only when first used.

A label is drawn pixel for pixel and needs no filtering, so its pixels are one run of a buffer, not part of a texture.
"""

import math
from collections.abc import Iterable
from struct import Struct
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...shared.presentation.messages import MAX_BURST_DELAY_S, MAX_BURSTS, MAX_LABELS, Label, Presentation, Sparks
from .allocator import Allocator
from .bundles import Bundles
from .lettering import letter
from .pipelines import Pipelines
from .tables import Tables
from .webgpu import BufferUsage, Call, Handle, bind_group

if TYPE_CHECKING:
    from .device import Device

FONT_CSS_PIXELS, MIN_FONT_PIXELS, MAX_FONT_PIXELS = 13, 11, 52
MAX_LABEL_PIXELS = 2**22  # Of all labels together, at 4 bytes each. The farthest go without.
LETTERED_PER_FRAME = 6

_LABEL, _BURST = Struct("<4f4I"), Struct("<3iI3f4B2f2I4f")  # As in shaders/billboards.wgsl.
_PICTURE, _DRAW = Struct("<2f"), Struct("<4I")
_DRAW_AT = {"spark": 16, "label": 32}  # In the buffer that starts with the picture's size.
_QUAD = 6


class Plate(NamedTuple):
    run: range  # Of pixels. It is empty if there was no room.
    width: int
    height: int


class LiveBurst(NamedTuple):
    end: float
    sparks: int
    record: bytes


class Billboards:
    def __init__(self, device: "Device", pipelines: Pipelines, tables: Tables, bundles: Bundles) -> None:
        self.due = math.inf  # The scene time from which `update` has something to do.
        self.texts: list[str] = []  # Of the labels that the GPU has, nearest first.
        self.bursts = 0  # How many have ever been shown.
        self._device, self._pipelines, self._tables, self._bundles = device, pipelines, tables, bundles
        stored = BufferUsage.STORAGE | BufferUsage.COPY_DST
        self._label_buffer = device.buffer("labels", MAX_LABELS * _LABEL.size, stored)
        self._burst_buffer = device.buffer("bursts", MAX_BURSTS * _BURST.size, stored)
        self._draws = device.buffer("billboards", 48, BufferUsage.UNIFORM | BufferUsage.INDIRECT | BufferUsage.COPY_DST)
        self._pixels, self._runs = tables.table("label pixels"), Allocator()
        self._context_2d: Handle = None
        self._font = 0
        self._labels: dict[int, Label] = {}
        self._plates: dict[tuple[str, tuple[int, int, int]], Plate] = {}
        self._listed = True
        self._arrived: list[tuple[float, int, Sparks]] = []  # Each with its message's time, and its stage.
        self._waiting: list[tuple[int, Sparks]] = []  # For their pipeline.
        self._live: list[LiveBurst] = []
        bundles.billboards = self._calls

    def take(self, message: Presentation, stage: int) -> None:
        if message.baseline:
            self._labels, self._listed = {}, False
            self._set_live([])
        if message.labels is not None:
            self._labels, self._listed = message.labels, False
        arrived = [(message.time, stage, sparks) for sparks in message.bursts or ()]
        self._arrived, self.due = (self._arrived + arrived)[-MAX_BURSTS:], -math.inf

    def fit(self, size: tuple[int, int], pixels_per_css: float) -> None:
        font = min(max(round(FONT_CSS_PIXELS * pixels_per_css), MIN_FONT_PIXELS), MAX_FONT_PIXELS)
        if font != self._font:
            self._font, self._plates, self._runs, self._listed, self.due = font, {}, Allocator(), False, -math.inf
        self._device.write(self._draws, 0, _PICTURE.pack(*size))

    def compile(self) -> None:
        if self._labels:
            self._pipelines.compile_billboard("label")
        if self._arrived:
            self._pipelines.compile_billboard("spark")

    def update(self, time: float) -> None:
        """A burst starts with the first frame that can show it, so a slow one misses nothing."""
        self.compile()
        if not self._listed:
            self._list_labels()
        self._waiting += [(stage, sparks) for sent, stage, sparks in self._arrived if time - sent < MAX_BURST_DELAY_S]
        self._arrived, self._waiting = [], self._waiting[-MAX_BURSTS:]
        live = [burst for burst in self._live if time < burst.end]
        if self._waiting and self._pipelines.named("spark"):
            live += [self._launch(stage, sparks, time) for stage, sparks in self._waiting]
            self._waiting = []
        if live != self._live:
            self._set_live(live[-MAX_BURSTS:])
        busy = self._waiting or not self._listed
        self.due = -math.inf if busy else min((burst.end for burst in live), default=math.inf)

    def _launch(self, stage: int, sparks: Sparks, time: float) -> LiveBurst:
        self.bursts += 1
        whole, fraction = [math.floor(part) for part in sparks.position], [part % 1 for part in sparks.position]
        motion = sparks.count, self.bursts, sparks.speed, sparks.size, sparks.seconds, sparks.gravity
        record = _BURST.pack(*whole, stage, *fraction, *sparks.color, time // 1, time % 1, *motion)
        return LiveBurst(time + sparks.seconds, sparks.count, record)

    def _set_live(self, live: list[LiveBurst]) -> None:
        self._live = live
        self._device.write(self._burst_buffer, 0, b"".join(burst.record for burst in live))
        self._set_draw("spark", max((burst.sparks for burst in live), default=0), len(live))

    def _list_labels(self) -> None:
        wanted = {(label.text, label.color): None for label in self._labels.values()}
        for key in self._plates.keys() - wanted:
            self._runs.free(self._plates.pop(key).run)
        missing = [key for key in wanted if key not in self._plates]
        for text, color in missing[:LETTERED_PER_FRAME]:
            self._plates[text, color] = self._letter(text, color)
        self._listed = len(missing) <= LETTERED_PER_FRAME
        records, self.texts = [], []
        for row, label in self._labels.items():
            if (plate := self._plates.get((label.text, label.color))) and plate.run:
                records.append(_LABEL.pack(*label.anchor, label.reach, row, plate.run.start, plate.width, plate.height))
                self.texts.append(label.text)
        if self._listed:  # Those that found no room try again when the labels next change.
            self._plates = {key: plate for key, plate in self._plates.items() if plate.run}
        self._device.write(self._label_buffer, 0, b"".join(records))
        self._set_draw("label", 1, len(records))

    def _letter(self, text: str, color: Iterable[int]) -> Plate:
        self._context_2d = self._context_2d or self._device.context_2d()
        ink = f"#{bytes(color).hex()}"
        width, height, pixels = letter(self._context_2d, self._device.graphemes, text, ink, self._font)
        run = self._runs.allocate(width * height)
        if run.stop > MAX_LABEL_PIXELS:
            self._runs.free(run)
            return Plate(range(0), 0, 0)
        self._pixels.write(4 * run.start, np.frombuffer(pixels, np.uint8))
        return Plate(run, width, height)

    def _set_draw(self, name: str, quads: int, instances: int) -> None:
        self._device.write(self._draws, _DRAW_AT[name], _DRAW.pack(_QUAD * quads, instances, 0, 0))

    def _calls(self) -> list[Call]:
        pipelines, draws = self._pipelines, self._draws
        buffers = self._tables.entities.buffer, self._label_buffer, self._burst_buffer, self._pixels.buffer, draws
        group = bind_group(self._device, pipelines.billboard_layout, dict(enumerate(b.binding() for b in buffers)))
        calls: list[Call] = [("setBindGroup", (1, group))]
        for name, offset in _DRAW_AT.items():
            if pipeline := pipelines.named(name):
                calls += ("setPipeline", (pipeline,)), ("drawIndirect", (draws.handle, offset))
        return calls
