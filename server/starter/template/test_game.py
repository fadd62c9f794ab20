"""Run these with `pytest`. Wayfare provides `game` and `browser_game`."""

from wayfare.testing.browser import BrowserGame
from wayfare.testing.headless import HeadlessGame

STEPS = [(-3, 1, -1), (-3, 2, -5), (1, 3, -7)]


def test_the_first_to_the_star_leads(game: HeadlessGame) -> None:
    """The real rules with no browser, on a clock that only the test moves."""
    bo, ada = game.join("Bo"), game.join("Ada")
    for step in STEPS:
        ada.jump_to(step)
    bo.expect_toast("Ada got the star!")
    game.run(seconds=3)
    assert bo.board("leaders") == [("Ada", "1"), ("Bo", "0")]
    assert game.room.entity("star").exists


def test_the_game_plays_in_a_browser(browser_game: BrowserGame) -> None:
    """The real server, and the real page in Chromium."""
    ada = browser_game.join("Ada")
    ada.expect_hud("goal", "Climb to the star!")
    for step in STEPS:
        ada.jump_to(step)
    ada.until(lambda: ada.inventory["star"] == 1)
