"""A world of coins that are each there once, and a player who collects them and checks that none is lost or doubled."""

from math import dist

from wayfare.testing.browser import BrowserPlayer
from wayfare.testing.pages import at_rest, state, until

from .playing import travel

WORLD = """
title = "The Mint"
kinds.coin = { shape = "sphere", size = [0.5, 0.5, 0.5], color = "#ffd040", tags = ["coin"], collider = "none" }

[places.yard]
spawns = [{ position = [0, 0, 0] }]
objects = [{ shape = "box", size = [60, 1, 60], position = [0, -1, 0] }, { kind = "coin", position = [0, 0.5, 2] }]
portals = [{ to = "vault", position = [0, 0, 4], yaw = 180 }]

[places.vault]
spawns = [{ position = [0, 0, 0] }]
objects = [{ shape = "box", size = [60, 1, 60], position = [0, -1, 0], color = "#804020" }, %s]
"""
COINS = [(0, z) for z in range(2, 16, 2)]
RULES = """
from wayfare import Rules

rules = Rules()
room = rules.room


def show():
    room.hud.text("taken", f"{room.state.get('taken', 0)} taken, {len(room.entities('coin'))} left")


@rules.on_start
def start():
    room.hud.text("edition", %r)
    show()


@rules.on_touch("coin")
def collect(player, coin):
    coin.remove()
    player.inventory.add("coin")
    room.state["taken"] = room.state.get("taken", 0) + 1
    show()
"""
NOTE_PLAYING = """new MutationObserver(() => {
  if (document.documentElement.dataset.state == "playing") window.playingSince ??= Date.now() / 1000;
  else window.playingSince = null;
}).observe(document, { subtree: true, attributeFilter: ["data-state"] });"""


def write_mint(parent, edition):
    (folder := parent / "mint").mkdir(exist_ok=True)
    coins = ", ".join(f'{{ kind = "coin", position = [{x}, 0.5, {z}] }}' for x, z in COINS)
    (folder / "world.toml").write_text(WORLD % coins)
    (folder / "rules.py").write_text(RULES % edition)
    return folder


class Collector(BrowserPlayer):
    def __init__(self, page, link):
        super().__init__(page, lambda: None)
        page.add_init_script(NOTE_PLAYING)
        self.coins = 0
        self.open(link)

    def enter_the_vault(self):
        travel(self.page, "vault")
        self.coins += 1

    def collect(self):
        self.walk_to(COINS[self.coins - 1])
        self.coins += 1
        self.until(lambda: self.inventory["coin"] == self.coins)

    def is_told(self, saving):
        self.page.wait_for_selector(f"html[data-saving={saving}]", state="attached")

    def is_saved(self):
        self.is_told("saved")
        self.note()

    def note(self):
        """What is true before a fault."""
        self._was, self._reconnections = at_rest(self.page), self.report["net"]["reconnections"]

    def returns(self):
        """Waits until the page plays again by itself, and gives the time at which it did."""
        until(self.page, lambda report: report["net"]["reconnections"] > self._reconnections)
        state(self.page, "playing")
        return self.page.evaluate("playingSince")

    def has_everything(self):
        self.expect_hud("taken", f"{self.coins} taken, {1 + len(COINS) - self.coins} left")
        self.until(lambda: self.inventory["coin"] == self.coins)
        now = at_rest(self.page)
        assert (now["id"], now["place"]) == (self._was["id"], "vault")
        assert dist(now["position"], self._was["position"]) < 1.5
