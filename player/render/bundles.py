"""The render bundles of each stage's batches. They name no count, so instances come and go without changing them.

There is a bundle for each lens and *group*, a few dozen batches that share a stage and a pipeline, and one for all of a
stage that is sorted. A batch is in a stage's groups from its first instance there until it is removed. A change drops
only the bundles that it touches, and recording one again replays calls that were converted for JavaScript when their
batch was first drawn.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from ...shared.content.material import Material
from ...shared.records import Array
from .allocator import with_run
from .draws import DRAW, LIST_FIELDS_AT
from .materials import Materials
from .pipelines import DEPTH_FORMAT, Pipelines
from .quality import Quality
from .stages import STAGES
from .tables import Tables
from .targets import Targets
from .textures import Textures
from .variants import Purpose, Variant
from .vertices import LIST_SLOT
from .webgpu import Buffer, Call, Handle, bind_group

if TYPE_CHECKING:
    from .device import Device

CAMERA = 0  # The first lens; the cascades follow it.
GROUP_DRAWS = 192
DOORWAY_VERTICES = {"face": 12, "halo": 6}

PipelineKey: TypeAlias = tuple[Purpose, Variant]


class BatchGroup(NamedTuple):
    """Names the batches of one bundle. Groups sort in the order in which they are drawn."""

    purpose: Purpose
    variant: Variant
    stage: int
    number: int

    @property
    def is_shaded(self) -> bool:
        return self.purpose is Purpose.COLOR or self.variant.reads_material


@dataclass(slots=True, eq=False)
class Batch:
    """One geometry at one detail level."""

    buffer: Buffer
    sizes: list[int]  # Of its indices, and then of its streams of vertices.
    index_format: str
    material: Handle  # The arguments that bind it.
    pipeline_keys: list[PipelineKey]
    draws: range
    morphs: range = range(0)
    prepared: dict[object, Handle] = field(default_factory=dict)  # Runs of calls.


def _draw_calls(draws: Buffer, numbers: Iterable[int]) -> list[Call]:
    calls: list[Call] = []
    for offset in (number * DRAW.itemsize for number in numbers):
        calls.append(("setVertexBuffer", (LIST_SLOT, draws.handle, offset + LIST_FIELDS_AT)))
        calls.append(("drawIndexedIndirect", (draws.handle, offset)))
    return calls


def _mesh_calls(batch: Batch, variant: Variant) -> list[Call]:
    handle, starts = batch.buffer.handle, [*accumulate(batch.sizes)]
    further = [1] * variant.extras + [len(batch.sizes) - 2] * variant.deformed
    return [
        ("setIndexBuffer", (handle, batch.index_format, 0, starts[0])),
        ("setVertexBuffer", (0, handle, starts[0])),
        *(("setVertexBuffer", (slot, handle, starts[stream])) for slot, stream in enumerate(further, LIST_SLOT + 1)),
    ]


class Bundles:
    def __init__(
        self,
        device: "Device",
        pipelines: Pipelines,
        tables: Tables,
        targets: Targets,
        textures: Textures,
        quality: Quality,
    ) -> None:
        self.changed = False  # Whether the passes must be prepared again.
        self.regrouped = False  # Whether they only need other bundles.
        self.pipeline_keys = Counter[PipelineKey]()  # Of every resident batch.
        self.materials = Materials(device, pipelines.material_layout, textures, quality.anisotropy)
        self._device, self._pipelines, self._tables, self._targets = device, pipelines, tables, targets
        self._quality, self._white = quality, textures.white
        self._comparison = device.create("Sampler", compare="less-equal", magFilter="linear", minFilter="linear")
        self._batches: dict[BatchGroup, dict[Batch, None]] = {}
        self._recorded: dict[BatchGroup, dict[int, tuple[Handle, Handle]]] = {}  # By lens: pipeline and bundle.
        self._residents: dict[int, Batch] = {}  # By first draw.
        self._grouped = np.zeros((0, len(STAGES)), np.bool_)  # By draw and stage.
        self._sorted: dict[int, Handle] = {}  # By stage.
        self.doorways = 0
        self._doorways: dict[bool, tuple[Handle, Handle]] = {}  # By whether in the window: its picture, and the bundle.
        self._sky: Handle = None
        self.billboards: Callable[[], list[Call]] | None = None  # The calls that draw them.
        self._billboards: Handle = None
        self._bindings: dict[tuple[int, Purpose], Handle] = {}
        self._draws = tables.draws.buffer
        self._bound: list[Buffer] = []
        self._no_material = self.materials.hold(Material())

    def draws(self, stage: int) -> int:
        """How many indirect draws a frame of this stage makes, over all passes."""
        solid = {Purpose.SHADOW: self._quality.cascades, Purpose.DEPTH: 2, Purpose.COLOR: 2}
        return sum(
            len(batches) * (1 + self._quality.blend_layers if variant.is_sorted else solid[purpose])
            for (purpose, variant, owner, _), batches in self._batches.items()
            if owner == stage
        )

    def add(self, batch: Batch) -> None:
        self._residents[batch.draws.start] = batch
        self._grouped = with_run(self._grouped, batch.draws, False)
        self.pipeline_keys.update(self._keys_of(batch))

    def remove(self, batch: Batch) -> None:
        del self._residents[batch.draws.start]
        self.pipeline_keys -= Counter(self._keys_of(batch))
        for stage in STAGES:
            for group in self._groups(batch, stage) if self._grouped[batch.draws.start, stage] else ():
                del self._batches[group][batch]
                if not self._batches[group]:
                    del self._batches[group]
                self._drop(group)

    def show(self, stage: int, used: Array) -> None:
        """Groups the batches that are new to a stage, given whether it uses each draw."""
        grouped = self._grouped[: len(used), stage]
        new = np.flatnonzero(used[: len(grouped)] & ~grouped)
        grouped[new] = True
        for batch in filter(None, map(self._residents.get, new.tolist())):
            for group in self._groups(batch, stage):
                self._batches.setdefault(group, {})[batch] = None
                self._drop(group)

    def set_doorways(self, count: int) -> None:
        if count != self.doorways:
            self.doorways, self._doorways, self.changed = count, {}, True

    def follow_textures(self, textures: set[str]) -> None:
        bindings = set(map(id, self.materials.rebind(textures)))
        for group, batches in self._batches.items():
            if group.is_shaded and any(id(batch.material) in bindings for batch in batches):
                self._drop(group)

    def follow_pipelines(self) -> None:
        self._sorted, self._sky, self._billboards, self.changed = {}, None, None, True

    def follow_tables(self) -> None:
        """Records everything again only if a table that drawing reads has moved."""
        tables, self._billboards, self.changed = self._tables, None, True
        read = tables.placed, tables.lists, tables.morphs, tables.draws, tables.doorways
        bound = [tables.frame, *(table.buffer for table in read)]
        if list(map(id, bound)) != list(map(id, self._bound)):
            self._bound, self._sky = bound, None
            self._recorded, self._bindings, self._sorted, self._doorways = {}, {}, {}, {}
        if self._draws is not self._tables.draws.buffer:
            self._draws = self._tables.draws.buffer
            for batch in self._residents.values():
                batch.prepared.clear()

    def of(self, stage: int, in_window: bool, lens: int, purpose: Purpose) -> list[Handle]:
        """Solids, then cutouts, the sky in what is left, doorways, all that is seen through, and billboards."""
        groups = sorted(each for each in self._batches if each.purpose is purpose and each.stage == stage)
        bundles = [bundle for group in groups if not group.variant.is_sorted and (bundle := self._solid(lens, group))]
        if purpose is Purpose.COLOR:
            bundles.append(self._sky_bundle())
            if self.doorways and self._pipelines.has_doorways:
                bundles.append(self._doorway_bundle(in_window))
            if see_through := [group for group in groups if group.variant.is_sorted]:
                if stage not in self._sorted:
                    self._sorted[stage] = self._record(CAMERA, purpose, self._layers(see_through))
                bundles.append(self._sorted[stage])
            if self.billboards and not in_window:
                if self._billboards is None:
                    self._billboards = self._record(CAMERA, purpose, [self._device.prepare(self.billboards())])
                bundles.append(self._billboards)
        return bundles

    def _keys_of(self, batch: Batch) -> list[PipelineKey]:
        return [key for key in batch.pipeline_keys if key[0] is not Purpose.DEPTH or self._quality.occlusion_size]

    def _groups(self, batch: Batch, stage: int) -> list[BatchGroup]:
        return [BatchGroup(*key, stage, batch.draws.start // GROUP_DRAWS) for key in self._keys_of(batch)]

    def _drop(self, group: BatchGroup) -> None:
        self._recorded.pop(group, None)
        self.regrouped = True
        if group.variant.is_sorted:
            self._sorted.pop(group.stage, None)

    def _solid(self, lens: int, group: BatchGroup) -> Handle:
        if (pipeline := self._pipelines.surface(group.purpose, group.variant)) is None:
            return None
        recorded = self._recorded.setdefault(group, {})
        if lens not in recorded or recorded[lens][0] is not pipeline:
            runs = self._runs(pipeline, group, (0, 1) if lens == CAMERA else (1 + lens,))
            recorded[lens] = pipeline, self._record(lens, group.purpose, runs)
        return recorded[lens][1]

    def _layers(self, groups: list[BatchGroup]) -> list[Handle]:
        first = 2 + self._quality.cascades
        return [
            run
            for slot in (0, *range(first, first + self._quality.blend_layers))
            for group in groups
            if (pipeline := self._pipelines.surface(group.purpose, group.variant)) is not None
            for run in self._runs(pipeline, group, (slot,))
        ]

    def _runs(self, pipeline: Handle, group: BatchGroup, slots: tuple[int, ...]) -> list[Handle]:
        """The calls that draw the group. `slots` picks from each batch's run of draws."""
        prepare, shaded = self._device.prepare, group.is_shaded
        runs = [prepare([("setPipeline", (pipeline,))])]
        for batch in self._batches[group]:
            prepared = batch.prepared
            if shaded not in prepared:
                material = [("setBindGroup", batch.material)] if shaded else []
                prepared[shaded] = prepare([*_mesh_calls(batch, group.variant), *material])
            if slots not in prepared:
                prepared[slots] = prepare(_draw_calls(self._draws, (batch.draws[slot] for slot in slots)))
            runs += prepared[shaded], prepared[slots]
        return runs

    def _sky_bundle(self) -> Handle:
        if self._sky is None:
            calls = [("setPipeline", (self._pipelines.sky,)), ("draw", (3,))]
            self._sky = self._record(CAMERA, Purpose.COLOR, [self._device.prepare(calls)])
        return self._sky

    def _doorway_bundle(self, in_window: bool) -> Handle:
        pipelines = self._pipelines
        picture = self._white if in_window else self._targets.window
        if self._doorways.get(in_window, (None,))[0] is not picture:
            resources = {0: self._tables.doorways.buffer.binding(), 1: picture}
            calls: list[Call] = [("setBindGroup", (1, bind_group(self._device, pipelines.doorway_layout, resources)))]
            for name, vertices in DOORWAY_VERTICES.items():
                calls += ("setPipeline", (pipelines.named(name),)), ("draw", (vertices, self.doorways))
            self._doorways[in_window] = picture, self._record(CAMERA, Purpose.COLOR, [self._device.prepare(calls)])
        return self._doorways[in_window][1]

    def _record(self, lens: int, purpose: Purpose, runs: Sequence[Handle]) -> Handle:
        if (lens, purpose) not in self._bindings:
            self._bindings[lens, purpose] = self._bind(lens, purpose)
        output: dict[str, object] = {"colorFormats": []}
        if purpose is Purpose.COLOR:
            output = {"colorFormats": [self._pipelines.color_format], "sampleCount": self._quality.samples}
        return self._device.bundle([self._bindings[lens, purpose], *runs], depthStencilFormat=DEPTH_FORMAT, **output)

    def _bind(self, lens: int, purpose: Purpose) -> Handle:
        device, pipelines, tables, targets = self._device, self._pipelines, self._tables, self._targets
        lists = (tables.lens(lens), *(table.buffer.binding() for table in (tables.placed, tables.lists, tables.morphs)))
        groups = [
            (0, bind_group(device, pipelines.lens_layout, dict(enumerate(lists)))),
            self._no_material,
        ]
        if purpose is Purpose.COLOR:
            openness = targets.occlusion.blurred if targets.occlusion else self._white
            uniforms = (tables.uniforms(), tables.lighting())
            lights = (*uniforms, targets.shadows, self._comparison, openness, tables.lamps.binding())
            groups.append((2, bind_group(device, pipelines.light_layout, dict(enumerate(lights)))))
        return device.prepare([("setBindGroup", arguments) for arguments in groups])
