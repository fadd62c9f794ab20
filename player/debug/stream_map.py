"""F2's map of what streams, as SVG paths. It is seen from above, in metres from the eye, with +x to the right."""

from collections import defaultdict
from math import ceil, log2
from typing import NamedTuple

from ...shared.commands import Result
from ...shared.plurals import counted

LEAST_REACH = 128.0


class StreamMap(NamedTuple):
    reach: float  # From the middle to an edge.
    paths: dict[str, str]  # By the names that hud.html gives them.
    marks: dict[str, str]  # Their transforms, likewise.
    caption: str


def map_of(report: Result, listing: Result, zoom: float) -> StreamMap:
    """`listing` is the result of `stream.cells`. With a `zoom` of 1, every cell that is wanted is in view."""
    camera, (feet_x, _, feet_z) = report["camera"], report["player"]["position"]
    x, _, z = camera["eye"] or report["player"]["position"]
    boxes: dict[str, list[str]] = defaultdict(list)
    furthest = LEAST_REACH

    def draw(name: str, left: float, top: float, width: float, depth: float) -> None:
        boxes[name].append(f"M{left - x:.0f} {top - z:.0f}h{width:.0f}v{depth:.0f}h{-width:.0f}z")

    for tile in listing["tiles"]:
        for name in ("tile", *(flag for flag in ("solid", "edited") if tile[flag])):
            draw(name, tile["origin"][0], tile["origin"][2], tile["size"], tile["size"])
    for cell in listing["cells"]:
        (left, _, top), (right, _, bottom) = cell["bounds"]
        if cell["here"] and (name := _name_of(cell)):
            draw(name, left, top, right - left, bottom - top)
            if cell["kind"] == "cell" and name != "absent":
                furthest = max(furthest, x - left, right - x, z - top, bottom - z)
    reach = 2 ** (ceil(2 * log2(furthest)) / 2) / zoom  # In steps, so that it does not breathe.
    marks = {
        "player": f"translate({feet_x - x:.1f} {feet_z - z:.1f}) scale({reach / 100:.3f})",
        "eye": f"rotate({-camera['yaw']:.0f}) scale({reach / 100:.3f})",
    }
    paths = {name: "".join(dict.fromkeys(each)) for name, each in boxes.items()}
    return StreamMap(reach, paths, marks, f"{2 * reach:,.0f} m across\n{_caption(report)}")


def _name_of(cell: Result) -> str:
    if cell["kind"] in ("cell", "bundle") or cell["state"] == "failed":
        return str(cell["state"])
    return "stand-in" if cell["kind"] == "stand-in" and cell["shown"] else ""


def _caption(report: Result) -> str:
    streaming, terrain = report["content"]["streaming"], report["terrain"]
    lines = [
        f"{streaming['bytes'] / 1e6:.1f} of {streaming['budget_bytes'] / 1e6:.0f} MB{', full' * streaming['full']}"
    ]
    lines += (f"{count} {state.replace('_', ' ')}" for state, count in streaming["cells"].items() if count)
    if terrain:
        tiles = counted(sum(terrain["tiles"]), "tile")
        lines += (f"{tiles}, {terrain['waiting']} to come", counted(terrain["edits"], "edit"))
    return "\n".join([*lines, f"install p99 {streaming['install_ms_p99']:.1f} ms"])
