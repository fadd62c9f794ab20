"""A reader follows docs/tutorial.md: its own blocks and commands, in order, from `new` to a link on a file host."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from wayfare.server.cli import app
from wayfare.testing.browser import BrowserPlayer
from wayfare.testing.headless import HeadlessGame

from ..product import Server, run_here
from .file_hosts import http_server
from .playing import SMALL, draw_seldom

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"


class Reader:
    def __init__(self, monkeypatch):
        self.steps = dict(re.findall(r"^## \d+\. (.*?)\n(.*?)(?=^## |\Z)", TUTORIAL.read_text("utf-8"), re.M | re.S))
        self.game = self.dev_options = self.published = self.tests = None
        self._monkeypatch = monkeypatch

    def follow(self, title):
        """Each block is saved by itself, and the game that is running takes it."""
        assert title == next(iter(self.steps))
        for language, block in re.findall(r"^```(\w+)\n(.*?)^```", self.steps.pop(title), re.M | re.S):
            if language == "sh":
                for line in block.splitlines():
                    self._run(shlex.split(line))
            else:
                path = Path(re.match(r"# (\S+)\n", block)[1])
                path.write_text(f"{path.read_text('utf-8')}\n{block}", "utf-8")
                self.game.revise()

    def _run(self, command):
        match command:
            case ["cd", folder]:
                self._monkeypatch.chdir(folder)
            case ["wayfare", "dev", *options]:
                app.parse_args(command[1:], exit_on_error=False)
                self.dev_options = options
            case ["wayfare", *arguments]:
                run_here(*arguments)
            case ["pytest"]:
                self.tests = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
            case ["python", "-m", "http.server", "-d", folder]:
                self.published = Path(folder).resolve()
            case _:
                pytest.fail(f"This test cannot run {command}")


def test_the_tutorial_leads_from_nothing_to_a_published_game(tmp_path, monkeypatch, new_page):
    monkeypatch.chdir(tmp_path)
    reader = Reader(monkeypatch)
    reader.follow("Start")
    with Server(tmp_path, *reader.dev_options, command="dev") as server:
        assert server.link.endswith("?world=sky-garden")
    with HeadlessGame(Path.cwd()) as reader.game:
        build_while_playing(reader, reader.game)

    reader.follow("A test")
    assert "3 passed" in reader.tests.stdout, reader.tests.stdout

    reader.follow("Publish")
    assert not reader.steps
    with http_server(reader.published) as host:
        cy = BrowserPlayer(draw_seldom(new_page(**SMALL)), check=lambda: None)
        cy.open(host.url)
        assert cy.page.title().startswith("Sky garden")
        for x in (-1, -3, -5):
            cy.walk_to((x, 3))
        cy.expect_hud("score", "Score: 30")
        cy.walk_to((-8, 1))
        cy.interact()
        cy.until(lambda: cy.position.y > 2)


def build_while_playing(reader, game):
    ada = game.join("Ada")

    reader.follow("Coins and a score")
    ada.expect_hud("score", "Score: 0")
    ada.walk_to((-1, 3))
    ada.reload()
    ada.expect_hud("score", "Score: 10")

    reader.follow("A lift")
    ada.walk_to((-1, 1))
    ada.walk_to((-8, 1))
    ada.interact()
    ada.expect_toast("Three coins, please.")
    for stop in ((-5, 3), (-3, 3), (-8, 1)):
        ada.walk_to(stop)
    ada.interact()
    ada.until(lambda: ada.position.y > 7.29)
    ada.jump_to(game.room.entity("star").position)
    ada.expect_toast("Ada got the star!")
    game.run(seconds=3)

    shutil.copy("star.glb", "statue.glb")
    reader.follow("A model of your own")
    ada.walk_to(next(each for each in game.room.entities() if each.label == "The founder"), within=1.5)
    ada.interact()
    ada.expect_toast("Beware of the slime.")

    reader.follow("An enemy, and a way to fight it")
    for stop in ((2, 6.5), (8, 6), (8, 2)):
        ada.walk_to(stop)
    ada.until(lambda: game.room.entity("slime").distance_to(ada.player) < 2.5)
    ada.act("kick")
    assert game.room.entity("slime").position.y > 1
    ada.until(lambda: game.room.entity("slime").distance_to((9, 0, -1)) < 1)
    ada.expect_toast("Slimed!")
    assert ada.player.distance_to((0, 0, 7)) < 1

    reader.follow("A friend on a phone")
    assert reader.dev_options == ["--https"]
    (kick,) = game.stepper.world.manifest.interface.actions
    assert kick.touch
    bo = game.join("Bo")
    bo.until(lambda: bo.board("leaders") == [("Ada", "1"), ("Bo", "0")])
