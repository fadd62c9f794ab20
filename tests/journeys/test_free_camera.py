"""A creator flies over a place that streams, and watches its cells on F2's map."""

from playwright.sync_api import expect

from ..product import Server, write_world
from .playing import GREEN, RED, command, pixels, share_of, until, until_it_looks

SLAB = '{{ shape = "box", size = [31.99, 1, 31.99], position = [{x}, -1, 16], color = "{color}" }},'
WORLD = f"""
[places.road]
spawns = [{{ position = [16, 0, 16], yaw = 90 }}]
streaming = {{ cell_size = 32, load_radius = 40, unload_radius = 56 }}
objects = [{"".join(SLAB.format(x=x, color="#20c020" if x < 400 else "#e02020") for x in range(16, 700, 32))}]
"""


def test_the_free_camera_streams_what_it_nears_and_the_avatar_stands(tmp_path, join):
    def loaded():
        cells = command(ada, "stream.cells")["cells"]
        boxes = (each["bounds"] for each in cells if each["kind"] == "cell" and each["shown"])
        return {round((low[0] + high[0]) / 2) for low, high in boxes}

    with Server(tmp_path, write_world(tmp_path / "road", WORLD)) as server:
        ada = join(server.link)
        ada.wait_for_selector("html[data-device]", state="attached")
        assert share_of(pixels(ada), GREEN) > 0.3
        ada.keyboard.press("F2")
        expect(ada.locator("#debug-map li[data-shows=loaded]")).to_be_visible()
        ada.locator("#debug-fly").click()
        until(ada, lambda report: report["camera"]["flying"])
        ada.keyboard.press("F2")
        ada.keyboard.down("w")
        report = until(ada, lambda report: report["camera"]["eye"][0] > 18)
        ada.keyboard.up("w")
        assert report["player"]["position"] == [16, 0, 16]

        command(ada, "fly", x=592, y=6, z=16)
        command(ada, "look", pitch=-80)
        until(ada, lambda _: {16, 592} <= loaded())
        until_it_looks(ada, lambda picture: share_of(picture, RED) > 0.8)
        ada.keyboard.press("v")
        until(ada, lambda report: not report["camera"]["flying"] and 592 not in loaded())
