"""A place that streams, on a slow line."""

from playwright.sync_api import expect
from pytest import approx

from wayfare.server.compiler import compile_world
from wayfare.server.origin import DownloadFaults
from wayfare.shared.admission import Admission
from wayfare.web.bundle import build_bundle

from ..origins import origin_of
from ..page.road import spoilt
from ..product import Server, write_world
from .playing import GREEN, command, pixels, share_of, until, walk_to

SLAB = '{{ shape = "box", size = [31.99, 1, 31.99], position = [{x}, -1, 16], color = "#20c020" }},'
WORLD = f"""
[movement]
run_speed = 24

[places.road]
spawns = [{{ position = [16, 0, 16], yaw = 90 }}]
streaming = {{ cell_size = 32, load_radius = 40, unload_radius = 56 }}
objects = [
    {"".join(SLAB.format(x=x) for x in range(16, 700, 32))}
    {{ shape = "box", size = [1, 2, 8], position = [140, 0, 16], on_touch = {{ teleport = [592, 0, 16] }} }},
    {{ shape = "box", size = [1, 2, 8], position = [600, 0, 16], color = "#20c020" }},
]
"""
LISTEN = 'window.heard = []; addEventListener("wayfare:stream", ({ detail }) => heard.push(detail));'


def streaming(report):
    return report["content"]["streaming"]


def test_a_runner_waits_at_a_failing_cell_teleports_and_plays_on_in_a_tight_budget(tmp_path, host, new_page, join):
    release = compile_world(world := write_world(tmp_path / "road", WORLD))
    files, ada = dict(release.files) | spoilt(release, 112), new_page(viewport={"width": 320, "height": 180})
    ada.add_init_script(LISTEN)
    with Server(tmp_path, world) as server:
        rooms = f"ws://127.0.0.1:{server.port}/rooms/road"
        admission, line = Admission("road", "The Road", release.digest, rooms=rooms), DownloadFaults(round_trip_s=0.05)
        join(host(origin_of(build_bundle(), admission, files, line)), ada)
        ada.keyboard.down("Shift")
        ada.keyboard.down("w")
        expect(ada.locator("#waiting")).to_contain_text("could not be loaded")
        assert until(ada, bool)["player"]["position"] == approx([96, 0, 16], abs=4)
        assert ada.evaluate("heard.some(({ what, kind }) => what === 'failed' && kind === 'cell')")

        files |= release.files
        until(ada, lambda report: report["player"]["position"][0] > 599)
        ada.keyboard.up("w")
        until(ada, lambda report: streaming(report)["settled"] and not any(report["player"]["velocity"]))
        expect(ada.locator("#waiting")).to_be_hidden()
        assert share_of(pixels(ada)[-40:], GREEN) > 0.6

        budget_mb = command(ada, "stream.memory")["bytes"] / 1e6 - 0.001
        command(ada, "stream.memory", budget_mb=budget_mb)
        report = walk_to(ada, 520, 16, run=True)
        assert streaming(report)["evicted"] and streaming(report)["bytes"] <= budget_mb * 1e6
        assert report["player"]["position"] == approx([520, 0, 16], abs=0.1)
        assert ada.evaluate("heard.some(({ what }) => what === 'full')")
