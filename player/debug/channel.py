"""`wayfare.command`: the page's own commands, and through them the worker's."""

from math import degrees, radians
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from ...shared.commands import Commands, NoArguments, Result
from ...shared.records import Record
from ...shared.settings import View
from .. import browser
from ..link import changed
from ..page import Page
from ..render import TIERS

MAX_ARGUMENT_CHARACTERS = 4096

Degrees = Annotated[float, Meta(ge=-3600, le=3600)]


class Look(Record):
    yaw: Degrees | None = None
    pitch: Degrees | None = None


class ChooseView(Record):
    mode: View


class ChooseQuality(Record):
    tier: str


class Channel:
    def __init__(self, page: Page) -> None:
        self._page, self._commands = page, Commands()
        add = self._commands.add
        add("look", "yaw=DEGREES pitch=DEGREES: aims the camera. Yaw 0 is +z, and 90 is +x.", Look, self._look)
        add("view", "mode=third-person|first-person|overhead: changes the view.", ChooseView, self._view)
        add("quality", f"tier=auto|{'|'.join(TIERS)}: reloads with that quality.", ChooseQuality, self._quality)
        add("report.save", "Saves the report and the graphs as a file.", NoArguments, self._save_report)

    async def run(self, name: str, arguments: dict[str, Any]) -> Result:
        if name in self._commands:
            return await self._commands.run(name, arguments)
        result = await self._page.ask_worker(name, arguments)
        match name:
            case _ if "error" in result:
                pass
            case "help":
                result = dict(sorted((result | self._commands.summaries()).items()))
            case "report":
                self._complete(result)
            case "graphs":
                result |= {"frame_ms": self._page.frame_ms.rounded(), "interval_ms": self._page.interval_ms.rounded()}
            case "record.stop":
                browser.offer_download("wayfare.recording", result.pop("file"))
        return result

    async def run_json(self, name: str, arguments: str) -> str:
        try:
            if len(arguments) > MAX_ARGUMENT_CHARACTERS:
                raise msgspec.DecodeError(f"they are longer than {MAX_ARGUMENT_CHARACTERS:,} characters")
            result = await self.run(str(name), msgspec.json.decode(arguments, type=dict[str, Any] | None) or {})
        except (msgspec.DecodeError, OverflowError, RecursionError) as error:
            result = {"error": f"The arguments must be a small object: {error}"}
        return msgspec.json.encode(result).decode()

    def _complete(self, report: Result) -> None:
        page, camera = self._page, self._page.camera
        report["frame"] = {
            "count": page.frames,
            "cpu_ms_p50": page.frame_ms.percentile(0.5),
            "cpu_ms_p95": page.frame_ms.percentile(0.95),
            "interval_ms_p50": page.interval_ms.percentile(0.5),
        }
        report["camera"] = {"view": camera.mode.value, "yaw": degrees(camera.yaw), "pitch": degrees(camera.pitch)}
        report["renderer"] = page.renderer and page.renderer.stats()._asdict()
        report["memory"]["page_heap_bytes"] = browser.heap_bytes()
        report["browser"] = browser.window.navigator.userAgent

    async def _look(self, look: Look) -> Result:
        camera = self._page.camera
        yaw = camera.yaw if look.yaw is None else radians(look.yaw)
        camera.aim(yaw, camera.pitch if look.pitch is None else radians(look.pitch))
        return {"yaw": degrees(camera.yaw), "pitch": degrees(camera.pitch)}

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
