"""A frame's passes as prepared calls: scatter, cull, sort, lamps, shadows, ambient occlusion, colour and bloom.

They are prepared again only when a pipeline comes or a table moves. Models that come and go only refill their lists of
bundles, so a frame costs the same whatever the scene holds.
A pass that neither the scene nor the tier has a use for is left out. A window is the same passes but bloom, for the
other stage, submitted first and cut to its rectangle.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from .bundles import CAMERA, Bundles
from .frame import ENTITIES, FRAME_BYTES, POSE_BYTES, SCENERY, Frame
from .instances import LOOK
from .lighting import BLOOM_AT
from .pipelines import WORKGROUP_SIZE, Pipelines
from .stages import Stage
from .tables import LAMP_CELLS, MAX_LAMPS, Tables
from .targets import BloomTargets, OcclusionTargets, Targets
from .variants import Purpose
from .webgpu import END, Call, Handle, Table, use
from .window_view import Bounds, scissor_of

if TYPE_CHECKING:
    from .device import Device

BLOOM_WORKGROUP_SIDE = 8

Source: TypeAlias = Callable[[int, Purpose], Handle]  # The bundles for a lens and a purpose.


def _scene_pass(
    bundles: Handle,
    purpose: Purpose,
    depth: Handle,
    *colors: Handle,
    load: str = "clear",
    cut: Sequence[Call] = (),
) -> Call:
    attachment = {
        "view": depth,
        "depthClearValue": 1.0 if purpose is Purpose.SHADOW else 0.0,
        "depthLoadOp": load,
        "depthStoreOp": "discard" if purpose is Purpose.COLOR else "store",
    }
    descriptor = {"colorAttachments": colors, "depthStencilAttachment": attachment}
    return ("beginRenderPass", (descriptor,), [*cut, ("executeBundles", (bundles,)), END])


def _covering_pass(attachment: object, calls: list[Call]) -> Call:
    return ("beginRenderPass", ({"colorAttachments": [attachment]},), [*calls, ("draw", (3,)), END])


def _compute_pass(calls: list[Call]) -> Call:
    return ("beginComputePass", (), [*calls, END])


class Passes:
    def __init__(
        self,
        device: "Device",
        pipelines: Pipelines,
        tables: Tables,
        targets: Targets,
        bundles: Bundles,
        frame: Frame,
        stages: list[Stage],
    ) -> None:
        self._device, self._pipelines, self._tables, self._targets = device, pipelines, tables, targets
        self._bundles, self._frame, self._stages = bundles, frame, stages
        self._linear = device.create("Sampler", magFilter="linear", minFilter="linear")
        self._scatter: Handle = None
        self._plans: dict[tuple[object, ...], Handle] = {}  # By what they depend on that may change unannounced.
        self._lists: dict[tuple[int, bool], dict[tuple[int, Purpose], Handle]] = {}  # By stage and whether in a window.
        self._outdated: set[tuple[int, bool]] = set()
        self._kept: list[list[Handle]] = [[], []]  # By stage: the bundles that its kept shadows were drawn with.
        self._scissors = device.prepare([0] * 4), device.prepare([0] * 4)  # The window's, in colour and in occlusion.

    def resize(self, width: int, height: int) -> None:
        self._targets.resize(width, height, bool(self._bundles.doorways))
        self._plans, self._outdated = {}, set(self._lists)  # The doorways' bundle shows a picture of the screen's size.

    def scatter(self) -> None:
        """Moves the staged poses and looks to their rows, without drawing."""
        self._refresh()
        if self._scatter is None:
            self._scatter = self._device.prepare([_compute_pass(self._scatter_calls())])
        self._device.submit(self._scatter, self._frame.size)

    def present(self, scatter: bool) -> None:
        frame = self._frame
        stage = frame.stage
        self._catch_up(stage, False)
        key = stage, self._stages[stage].threads, scatter
        if (plan := self._plans.get(key)) is None:
            bundles = partial(self._list, stage, False)
            plan = self._plans[key] = self._plan(self._compute_calls(stage, scatter), stage, bundles)
        self._device.present(plan, frame.size if scatter else FRAME_BYTES)

    def draw_window(self, scatter: bool, bounds: Bounds, skipped_cascades: int) -> None:
        """Draws the other stage within `bounds` of the picture that the window shows."""
        device, frame, targets = self._device, self._frame, self._targets
        stage = 1 - frame.stage
        self._catch_up(stage, True)
        if (key := (stage, self._stages[stage].threads, scatter, skipped_cascades)) not in self._plans:
            bundles = partial(self._list, stage, True)
            color_cut, occlusion_cut = ([("setScissorRect", scissor)] for scissor in self._scissors)
            calls = self._compute_calls(stage, scatter)
            calls += self._depth_passes(stage, bundles, skipped_cascades, occlusion_cut)
            calls.append(self._color_pass(bundles, targets.window, color_cut)[0])
            self._plans[key] = device.prepare(calls)
        device.refill(self._scissors[0], scissor_of(bounds, *targets.resolution))
        if targets.occlusion:
            device.refill(self._scissors[1], scissor_of(bounds, targets.occlusion.side, targets.occlusion.side))
        device.submit(self._plans[key], frame.size if scatter else FRAME_BYTES)

    def _catch_up(self, stage: int, in_window: bool) -> None:
        """Mends whatever has gone out of date since the stage was last drawn, which on most frames is nothing."""
        frame, bundles = self._frame, self._bundles
        if frame.grew or self._tables.moved or bundles.changed or bundles.regrouped:
            self._refresh()
        if self._outdated:
            self._refill(stage, in_window)
        if (kept := frame.daylights[stage].kept) and kept.stale:
            kept.stale = False
            self._keep_shadows(stage, in_window)

    def _keep_shadows(self, stage: int, in_window: bool) -> None:
        """Draws the scenery alone into the cascades, and copies them for each frame to start from."""
        if (key := ("kept", stage, self._stages[stage].threads, in_window)) not in self._plans:
            calls = self._compute_calls(stage, scatter=False)
            calls += self._shadow_passes(partial(self._list, stage, in_window), "clear", 0)
            self._plans[key] = self._device.prepare(calls + self._targets.keep_shadows[stage])
        self._frame.hide_from_cascades(ENTITIES)
        self._device.submit(self._plans[key], FRAME_BYTES)
        self._frame.hide_from_cascades(SCENERY)

    def _refresh(self) -> None:
        tables, bundles = self._tables, self._bundles
        if self._frame.grew:
            tables.fit_frame()
        if tables.moved:
            bundles.follow_tables()
            tables.moved, self._scatter = False, None
        if bundles.changed or bundles.regrouped:
            if bundles.changed:
                self._plans, self._lists = {}, {}
            bundles.changed, bundles.regrouped, self._outdated = False, False, set(self._lists)
            for stage, daylight in enumerate(self._frame.daylights):
                if daylight.kept:  # What streams in on one stage leaves the other's shadows as they are.
                    casting = bundles.of(stage, False, CAMERA + 1, Purpose.SHADOW)
                    daylight.kept.stale |= list(map(id, casting)) != list(map(id, self._kept[stage]))
                    self._kept[stage] = casting

    def _list(self, stage: int, in_window: bool, lens: int, purpose: Purpose) -> Handle:
        lists = self._lists.setdefault((stage, in_window), {})
        if (lens, purpose) not in lists:
            lists[lens, purpose] = self._device.prepare(self._bundles.of(stage, in_window, lens, purpose))
        return lists[lens, purpose]

    def _refill(self, stage: int, in_window: bool) -> None:
        if (stage, in_window) in self._outdated:
            self._outdated.remove((stage, in_window))
            for (lens, purpose), prepared in self._lists[stage, in_window].items():
                self._device.refill(prepared, self._bundles.of(stage, in_window, lens, purpose))

    def _plan(self, calls: list[Call], stage: int, bundles: Source) -> Handle:
        """`calls`, followed by the passes that draw to the screen."""
        device, bloom = self._device, self._targets.bloom
        color_pass, attachment, slot = self._color_pass(bundles, bloom and bloom.picture, [])
        calls += [*self._depth_passes(stage, bundles, 0, []), color_pass]
        if bloom:
            attachment, slot = device.prepare({"loadOp": "clear", "storeOp": "store"}), "view"
            calls += self._bloom_passes(bloom, attachment)
        return device.plan(calls, attachment, slot)

    def _shadow_passes(self, bundles: Source, load: str, skipped: int) -> list[Call]:
        cascades = enumerate(self._targets.cascades[skipped:], CAMERA + 1 + skipped)
        return [_scene_pass(bundles(lens, Purpose.SHADOW), Purpose.SHADOW, view, load=load) for lens, view in cascades]

    def _depth_passes(self, stage: int, bundles: Source, skipped_cascades: int, cut: list[Call]) -> list[Call]:
        """Shadows and ambient occlusion."""
        restore, occlusion = self._targets.restore_shadows[stage], self._targets.occlusion
        calls = restore + self._shadow_passes(bundles, "load" if restore else "clear", skipped_cascades)
        if occlusion:
            calls.append(_scene_pass(bundles(CAMERA, Purpose.DEPTH), Purpose.DEPTH, occlusion.depth, cut=cut))
            calls += self._occlusion_passes(occlusion, cut)
        return calls

    def _color_pass(self, bundles: Source, picture: Handle, cut: list[Call]) -> tuple[Call, Handle, str]:
        """With its attachment, and the slot of that which holds `picture`."""
        targets = self._targets
        color = {"view": targets.multisampled, "storeOp": "discard"} if targets.multisampled else {"storeOp": "store"}
        slot = "resolveTarget" if targets.multisampled else "view"
        attachment = self._device.prepare({"loadOp": "clear", **color, slot: picture})
        call = _scene_pass(bundles(CAMERA, Purpose.COLOR), Purpose.COLOR, targets.depth, attachment, cut=cut)
        return call, attachment, slot

    def _use(self, name: str, resources: dict[int, object]) -> list[Call]:
        return use(self._device, self._pipelines.named(name), resources)

    def _dispatch(self, name: str, threads: int, resources: dict[int, object]) -> list[Call]:
        """Nothing, for a kernel that the scene has not asked for."""
        if self._pipelines.named(name) is None:
            return []
        bound = {index: each.buffer.binding() if isinstance(each, Table) else each for index, each in resources.items()}
        return [*self._use(name, bound), ("dispatchWorkgroups", (-(-threads // WORKGROUP_SIZE),))]

    def _scatter_calls(self) -> list[Call]:
        tables = self._tables
        poses = tables.frame.binding(FRAME_BYTES)
        threads = max(tables.frame.size // POSE_BYTES, tables.looks.buffer.size // LOOK.itemsize)
        resources = (tables.uniforms(), tables.entities, poses, poses, tables.looks)
        return self._dispatch("scatter", threads, dict(enumerate(resources)))

    def _compute_calls(self, stage: int, scatter: bool) -> list[Call]:
        tables = self._tables
        frame: dict[int, object] = {0: tables.uniforms()}
        instances = {1: tables.entities, 2: tables.props, 3: tables.items[stage], 4: tables.parts}
        matrices, lists = {5: tables.matrices}, {6: tables.placed, 7: tables.lists, 8: tables.draws}
        lamps, items = {9: tables.lamps.binding()}, self._stages[stage].threads
        calls = [
            *(self._scatter_calls() if scatter else ()),
            *self._dispatch(
                "cull" if self._pipelines.named("cull") else "first_cull",
                items,
                {**frame, **instances, **matrices, **lists},
            ),
            *self._dispatch("sort", items, {**frame, **lists}),
            *self._dispatch("gather_lamps", MAX_LAMPS, {**matrices, **lists, **lamps}),
            *self._dispatch("fill_grid", LAMP_CELLS, {**frame, **lamps}),
        ]
        empty, draws = tables.empty_draws.buffer, tables.draws.buffer
        return [("copyBufferToBuffer", (empty.handle, 0, draws.handle, 0, empty.size)), _compute_pass(calls)]

    def _occlusion_passes(self, targets: OcclusionTargets, cut: list[Call]) -> list[Call]:
        steps = (
            (targets.noisy, self._use("occlusion", {0: self._tables.lens(CAMERA), 1: targets.depth})),
            (targets.blurred, self._use("blur", {2: targets.noisy})),
        )
        return [
            _covering_pass({"view": view, "loadOp": "clear", "storeOp": "store"}, cut + calls) for view, calls in steps
        ]

    def _bloom_passes(self, targets: BloomTargets, screen: Handle) -> list[Call]:
        calls: list[Call] = []
        name, source = "glow", targets.picture
        for view, size in targets.levels:
            calls += self._use(name, {0: self._linear, 1: source, 2: view})
            calls.append(("dispatchWorkgroups", [-(-side // BLOOM_WORKGROUP_SIDE) for side in size]))
            name, source = "shrink", view
        resources = {0: self._linear, 1: targets.picture, 3: targets.glows, 4: self._tables.lighting(BLOOM_AT)}
        return [_compute_pass(calls), _covering_pass(screen, self._use("finish", resources))]
