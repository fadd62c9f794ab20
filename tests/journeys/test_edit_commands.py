"""The developer paints a wall from F2, sees it, and takes it back. Without the key, nobody can."""

from playwright.sync_api import expect

from ..product import Server, write_world
from .playing import RED, command, draw_seldom, enter_in_f2, share_of, until, until_it_looks

WORLD = """
[places.yard]
spawns = [{ position = [0, 0, 0] }]
objects = [
    { shape = "plane", size = [40, 1, 40] },
    { shape = "box", size = [40, 20, 1], position = [0, 0, 2], color = "#00c000" },  # <b>The wall</b>
]
"""


def test_the_developer_edits_what_they_look_at_and_undoes_it_and_a_friend_may_not(tmp_path, join):
    file = write_world(tmp_path / "yard", WORLD) / "world.toml"
    with Server(tmp_path, file.parent, command="dev") as server:
        ada = draw_seldom(join(f"{server.link}#key={server.key}"))
        expect(ada.locator("#debug")).to_have_attribute("data-developer", "")
        first = command(ada, "report")["content"]["manifest"]
        ada.keyboard.press("F2")
        enter_in_f2(ada, "help", "undo: Takes back")
        enter_in_f2(ada, "what", "#2 box  world.toml:6")
        enter_in_f2(ada, "set colour=#e00000", "Did you mean 'color'?")
        enter_in_f2(ada, "set color=#e00000", "# <b>The wall</b>")
        assert file.read_text() == WORLD.replace("#00c000", "#e00000")
        for key in ("ArrowUp", "ArrowUp", "ArrowUp", "ArrowDown"):
            ada.keyboard.press(key)
        expect(ada.locator("#debug-line")).to_have_value("set colour=#e00000")
        ada.keyboard.press("F2")
        until_it_looks(ada, lambda picture: share_of(picture, RED) > 0.25)

        assert "Undone" in command(ada, "undo")["text"]
        assert file.read_text() == WORLD
        until(ada, lambda report: report["content"]["manifest"] == first)
        ada.close()

        bob = join(server.link)
        assert "wayfare dev" in command(bob, "remove #2")["error"]
        assert "undo" not in command(bob, "help")
        assert file.read_text() == WORLD
