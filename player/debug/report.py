"""Adds the page's and the renderer's sections to the report that the simulation worker has begun."""

from math import degrees
from typing import TYPE_CHECKING

from ...shared.commands import Result, Series
from ...shared.settings import TICK_S
from .. import browser
from ..camera import Camera

if TYPE_CHECKING:
    from ..page import Page


async def complete_report(page: "Page", report: Result) -> None:
    camera, drawing = page.camera, page.drawing
    drawn = await drawing.report()
    if "error" in drawn:
        report |= drawn
        return
    report["frame"] = _frame_section(page, drawn, report["tick"])
    report["camera"] = {"view": camera.mode.value, **bearing(camera), "flying": camera.flying}
    report["camera"]["eye"] = camera.viewpoint and camera.viewpoint.position
    report["renderer"] = drawn["renderer"]
    report |= {name: section() for name, section in page.reports.items()}
    report["recovery"] = report.get("recovery", {}) | {
        "devices_lost": drawing.devices.in_all,
        "simulations_lost": page.simulation.retries.in_all,
        "render_workers_lost": drawing.workers.in_all,
        "fallback": drawing.fallback,
    }
    for name, number in page.host.census().to_py().items():
        report["memory"] |= {f"page_{name}": number, f"renderer_{name}": drawn.get("memory", {}).get(name, 0)}
    report["memory"]["gpu_objects"] = drawn["renderer"]["gpu_objects"] if drawn["renderer"] else 0
    report["browser"] = browser.window.navigator.userAgent


def bearing(camera: Camera) -> Result:
    if camera.flying and (point := camera.viewpoint):
        return {"yaw": point.yaw, "pitch": point.pitch}
    return {"yaw": degrees(camera.yaw), "pitch": degrees(camera.pitch)}


def _frame_section(page: "Page", drawn: Result, tick: Result) -> Result:
    frame_ms, interval_ms = Series(), Series()
    frame_ms.extend(drawn["frame_ms"])
    interval_ms.extend(drawn["interval_ms"])
    ticks = min(interval_ms.percentile(0.5) / 1000 / TICK_S, 1.0)  # A frame shows the work of one at most.

    def threads(percent: int) -> dict[str, float]:
        return {
            "page": page.steer_ms.percentile(percent / 100),
            "renderer": frame_ms.percentile(percent / 100),
            "simulation": round(ticks * tick[f"cpu_ms_p{percent}"], 3),
        }

    return {
        "count": drawn["frames"],
        "placement": page.drawing.placement.value,
        **{f"cpu_ms_p{percent}": round(sum(threads(percent).values()), 3) for percent in (50, 95)},
        "threads_ms_p50": threads(50),
        **{f"interval_ms_p{percent}": interval_ms.percentile(percent / 100) for percent in (50, 95)},
    }
