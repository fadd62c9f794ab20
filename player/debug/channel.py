"""`wayfare.command`: the page's own commands, and through them the worker's."""

import asyncio
from math import radians
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from ...shared.commands import Commands, NoArguments, Result, is_edit
from ...shared.content.space import MAX_COORDINATE
from ...shared.records import Record
from ...shared.settings import View
from .. import browser
from ..bindings import button_bits
from ..calls import STOPPED
from ..drawing import NO_CANVAS
from ..link import changed
from ..placement import InWorker, Placement
from ..render import TIERS
from .readout import parse_line
from .report import bearing, complete_report

if TYPE_CHECKING:
    from ..page import Page
    from .free_camera import FreeCamera

MAX_ARGUMENT_CHARACTERS = 4096

Degrees = Annotated[float, Meta(ge=-3600, le=3600)]
Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]


class Look(Record):
    yaw: Degrees | None = None
    pitch: Degrees | None = None


class Fly(Record):
    on: bool = True
    x: Coordinate | None = None
    y: Coordinate | None = None
    z: Coordinate | None = None
    speed: Annotated[float, Meta(gt=0, le=1000)] | None = None


class Tap(Record):
    control: str


class ChooseView(Record):
    mode: View


class ChooseQuality(Record):
    tier: str


class ChoosePlacement(Record):
    placement: Placement


class Kill(Record):
    worker: Literal["simulation", "renderer", "terrain"] = "simulation"
    hang: bool = False
    spoil: bool = False


class DebugChannel:
    def __init__(self, page: "Page") -> None:
        self._page, self._commands = page, Commands()
        self.developer = False  # As the room last said.
        self._free_camera: FreeCamera | None = None
        add = self._commands.add
        add("look", "yaw=DEGREES pitch=DEGREES: aims the camera. Yaw 0 is +z, and 90 is +x.", Look, self._look)
        add("fly", "on=true|false x= y= z= speed=: frees the camera from the player.", Fly, self._fly)
        add("tap", "control=jump|interact|ACTION: presses and releases it.", Tap, self._tap)
        add("view", "mode=third-person|first-person|overhead: changes the view.", ChooseView, self._view)
        add("quality", f"tier=auto|{'|'.join(TIERS)}: reloads with that quality.", ChooseQuality, self._quality)
        add("report.save", "Saves the report and the graphs as a file.", NoArguments, self._save_report)
        add("renderer", "placement=page|worker: moves the drawing there.", ChoosePlacement, self._place)
        add("debug.lose_device", "Destroys the graphics device.", NoArguments, self._lose_device)
        kill = (
            "worker=simulation|renderer|terrain hang=false spoil=false: ends or hangs one. `spoil` harms a checkpoint."
        )
        add("debug.kill_worker", kill, Kill, self._kill_worker)

    @property
    def may_debug(self) -> bool:
        """A world may switch the panel and the free camera off for all but its developer."""
        return self.developer or bool(self._page.setting and self._page.setting.interface.ui.debug)

    async def run(self, name: str, arguments: dict[str, Any]) -> Result:
        if name in self._commands:
            return await self._commands.run(name, arguments)
        if is_edit(name):
            return await self._edit(name, arguments)
        result = await self._page.simulation.calls.ask(name, arguments)
        match name:
            case _ if "error" in result:
                pass
            case "help":
                result = dict(sorted((result | self._commands.summaries()).items()))
                if self.developer:
                    result = await self._edit(name, {}) | result
            case "report":
                await complete_report(self._page, result)
            case "graphs":
                drawn = await self._page.drawing.report()
                result |= {name: drawn.get(name, []) for name in ("frame_ms", "installing_frame_ms", "interval_ms")}
            case "record.stop":
                browser.offer_download("wayfare.recording", result.pop("file"))
        return result

    async def run_json(self, line: str, arguments: str) -> str:
        """`line` is a command's name, or all that F2 would take."""
        name, written = parse_line(str(line))
        try:
            if len(arguments) > MAX_ARGUMENT_CHARACTERS:
                raise msgspec.DecodeError(f"they are longer than {MAX_ARGUMENT_CHARACTERS:,} characters")
            result = await self.run(name, written | (msgspec.json.decode(arguments, type=dict[str, Any] | None) or {}))
        except (msgspec.DecodeError, OverflowError, RecursionError) as error:
            result = {"error": f"The arguments must be a small object: {error}"}
        return msgspec.json.encode(result).decode()

    async def _edit(self, line: str, values: dict[str, Any]) -> Result:
        from .editing import edit  # Few pages ever need it.

        return await edit(self._page, line, values)

    async def _place(self, choice: ChoosePlacement) -> Result:
        if self._page.drawing.calls.closed:
            return STOPPED
        if choice.placement is Placement.WORKER and not self._page.host.startRenderer:
            return {"error": NO_CANVAS}
        if choice.placement is not self._page.drawing.placement:
            self._page.drawing.move(choice.placement)
        return {"placement": choice.placement.value}

    async def _lose_device(self, _: NoArguments) -> Result:
        drawing, before = self._page.drawing, self._page.drawing.devices.in_all
        refusal = await drawing.calls.ask("debug.lose_device", {})
        return {} if drawing.devices.in_all > before else refusal

    async def _kill_worker(self, kill: Kill) -> Result:
        """Causes the fault without telling the page, and answers once the page has detected it."""
        simulation, drawing = self._page.simulation, self._page.drawing
        if kill.worker == "terrain":
            if kill.hang or kill.spoil:
                return {"error": "The terrain's worker can only be ended."}
            if simulation.terrain.worker:
                simulation.terrain.worker.kill()
            return {}
        if kill.worker == "simulation":
            worker, calls = simulation.worker, simulation.calls
        elif isinstance(drawing.place, InWorker):
            worker, calls = drawing.place.worker, drawing.calls
        else:
            return {"error": "The page does the drawing. `renderer placement=worker` moves it to a worker."}
        if kill.spoil:
            simulation.spoil_checkpoint()
        if kill.hang:
            await calls.ask("debug.hang", {})
        else:
            worker.kill()
            await worker.ended
            await asyncio.sleep(0)
        return {}

    async def _look(self, look: Look) -> Result:
        camera = self._page.camera
        if camera.flying and (point := camera.viewpoint):
            yaw, pitch = point.yaw if look.yaw is None else look.yaw, point.pitch if look.pitch is None else look.pitch
            camera.viewpoint = replace(point, yaw=yaw, pitch=pitch)
            camera.look(0, 0)  # Which brings both into range.
        else:
            yaw = camera.yaw if look.yaw is None else radians(look.yaw)
            camera.aim_from_eyes(yaw, camera.aimed_pitch if look.pitch is None else radians(look.pitch))
        return bearing(camera)

    async def _fly(self, order: Fly) -> Result:
        from .free_camera import FreeCamera  # Few pages ever need it.

        page = self._page
        if not order.on:
            page.camera.viewpoint, page.camera.flying = None, False
            return {"flying": False}
        if not (player := (await page.simulation.calls.ask("report", {})).get("player")):
            return {"error": "The world has not loaded yet."}
        if not self.may_debug:
            return {"error": "This world has switched `debug` off, and with it the free camera."}
        self._free_camera = self._free_camera or FreeCamera(page.camera, page.input)
        return self._free_camera.take_off(order, player["position"], player["height"])

    async def _tap(self, tap: Tap) -> Result:
        bits = button_bits(self._page.setting.interface.actions if self._page.setting else ())
        if tap.control not in bits:
            return {"error": f"There is no action called {tap.control!r}. There are: {', '.join(bits)}."}
        self._page.input.tap(bits[tap.control])
        return {}

    async def _view(self, choice: ChooseView) -> Result:
        self._page.camera.set_mode(choice.mode)
        return {"mode": choice.mode.value}

    async def _quality(self, choice: ChooseQuality) -> Result:
        if choice.tier != "auto" and choice.tier not in TIERS:
            return {"error": f"The tiers are auto, {', '.join(TIERS)}."}
        browser.window.location.replace(changed(quality=None if choice.tier == "auto" else choice.tier))
        return {}

    async def _save_report(self, _: NoArguments) -> Result:
        report = await self.run("report", {}) | {"graphs": await self.run("graphs", {})}
        browser.offer_download("wayfare-report.json", msgspec.json.format(msgspec.json.encode(report)))
        return {}
