"""The F2 panel. It uses only the debug channel, and costs nothing while it is closed."""

import asyncio
from collections import deque

import msgspec

from ...shared.commands import Result
from ...shared.conversation import Setting, ToPage
from ...shared.wire.social import Standing
from .. import browser
from ..browser import Event, element, is_key, listen, text_of
from ..camera import Camera
from ..scope import spawn
from .channel import DebugChannel
from .readout import facts, graph_points, parse_line

REFRESH_S = 0.25
MAX_OUTPUT_CHARACTERS = 20_000
MAX_RECALLED = 100


class Panel:
    def __init__(self, channel: DebugChannel, camera: Camera) -> None:
        self._channel, self._camera, self._root = channel, camera, element("debug")
        self._refreshing: asyncio.Task[None] | None = None
        self._recording = False
        self._lines, self._back = deque[str](maxlen=MAX_RECALLED), 0  # The latest first, and how far back it is.
        listen(browser.window, "keydown", self._key_down)
        listen(element("debug-line"), "keydown", self._typed)
        listen(element("debug-save"), "click", lambda event: self._press(event, "report.save"))
        listen(element("debug-ghost"), "change", lambda event: self._press(event, f"ghost on={event.target.checked}"))
        listen(element("debug-fly"), "change", lambda event: self._press(event, f"fly on={event.target.checked}"))
        listen(element("debug-zoom"), "change", lambda event: event.target.blur())
        listen(element("debug-record"), "click", self._toggle_recording)

    def hear(self, note: ToPage) -> None:
        if isinstance(note, Standing):
            self._channel.developer = note.developer
            self._root.toggleAttribute("data-developer", note.developer)
        if isinstance(note, Setting | Standing) and not self._channel.may_debug:
            self._root.hidden = True
            if self._camera.flying:
                self._camera.viewpoint = None

    def _key_down(self, event: Event) -> None:
        if getattr(event, "code", "") != "F2" or event.repeat or not self._channel.may_debug:
            return
        event.preventDefault()
        self._root.hidden = not self._root.hidden
        if not self._root.hidden:
            browser.free_pointer()
            if self._refreshing is None or self._refreshing.done():
                self._refreshing = spawn(self._refresh())

    def _typed(self, event: Event) -> None:
        if is_key(event, "Enter") and (line := text_of(event.target)):
            spawn(self._run(line))
            if not self._lines or self._lines[0] != line:
                self._lines.appendleft(line)
            event.target.value, self._back = "", 0
        elif step := {"ArrowUp": 1, "ArrowDown": -1}.get(event.key):
            event.preventDefault()
            self._back = min(max(self._back + step, 0), len(self._lines))
            event.target.value = self._lines[self._back - 1] if self._back else ""
        elif is_key(event, "Escape"):
            event.target.blur()

    def _toggle_recording(self, event: Event) -> None:
        self._press(event, "record.stop" if self._recording else "record.start")

    def _press(self, event: Event, line: str) -> None:
        event.target.blur()  # So that the keys move the player again.
        spawn(self._run(line))

    async def _run(self, line: str) -> None:
        output = element("debug-output")
        output.textContent = f"> {line}"
        result = await self._channel.run(*parse_line(line))
        if "text" in result:
            text = result["text"]
        elif all(isinstance(value, str) for value in result.values()):
            text = "\n".join(f"{name}: {value}" for name, value in result.items()) or "Done."
        else:
            text = msgspec.json.format(msgspec.json.encode(result).decode(), indent=1)
        output.textContent = ""
        for row in f"> {line}\n{text}"[:MAX_OUTPUT_CHARACTERS].splitlines(keepends=True):
            shown = output.appendChild(browser.document.createElement("span"))
            shown.textContent, shown.dataset.sign = row, row.lstrip("0123456789")[:3]
        output.toggleAttribute("data-error", "error" in result)
        output.scrollTop, self._root.scrollTop = 0, self._root.scrollHeight

    async def _refresh(self) -> None:
        earlier, earlier_at = None, 0.0
        while not self._root.hidden:
            report, graphs = await asyncio.gather(self._channel.run("report", {}), self._channel.run("graphs", {}))
            if "error" in report:  # The player has stopped, and the failure's page says why.
                return
            now = browser.now_ms() / 1000
            for name, text in facts(report, earlier or report, now - earlier_at).items():
                self._root.querySelector(f"[data-fact={name}]").textContent = text
            for figure in self._root.querySelectorAll("[data-graph]"):
                points, top = graph_points(values := graphs.get(figure.dataset.graph, []))
                figure.querySelector("polyline").setAttribute("points", points)
                figure.querySelector("output").textContent = f"{values[-1] if values else 0:.1f} / {top:.1f}"
            self._recording, button = bool(report["recording"]), element("debug-record")
            button.textContent = button.dataset.stop if self._recording else button.dataset.start
            element("debug-fly").checked = self._camera.flying
            await self._draw_map(report)
            earlier, earlier_at = report, now
            await asyncio.sleep(REFRESH_S)

    async def _draw_map(self, report: Result) -> None:
        figure = element("debug-map")
        streams = report["player"] and report["content"]["streaming"]
        figure.hidden = not streams
        if not streams or "error" in (listing := await self._channel.run("stream.cells", {})):
            return
        from .stream_map import map_of  # A small place does without it.

        reach, paths, marks, caption = map_of(report, listing, 2 ** float(element("debug-zoom").value))
        figure.querySelector("svg").setAttribute("viewBox", f"{-reach} {-reach} {2 * reach} {2 * reach}")
        figure.querySelector("output").textContent = caption
        for path in figure.querySelectorAll("path[data-shows]"):
            path.setAttribute("d", paths.get(path.dataset.shows, ""))
        for entry in figure.querySelectorAll("li"):
            entry.hidden = entry.dataset.shows not in paths
        for name, transform in marks.items():
            figure.querySelector(f"[data-mark={name}]").setAttribute("transform", transform)
