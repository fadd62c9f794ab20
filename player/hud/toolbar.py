"""Inviting a friend, and filling the screen."""

import asyncio
from collections.abc import Callable

from ...shared.wire.social import Toast
from .. import browser
from ..browser import Element, document, element, listen, window
from ..link import changed
from ..scope import spawn

COPIED_S = 2.0
ADVICE_S = 8.0


def connect_toolbar(advise: Callable[[Toast], None] | None) -> None:
    """In a world that is not public, `advise` says what the link is good for: only the owner can let others in."""
    button = element("invite")
    listen(button, "click", lambda _: spawn(invite(button, element("invitation"))))
    if advise:
        listen(button, "click", lambda _: advise(Toast(button.dataset.restricted, ADVICE_S)))
    listen(element("invitation"), "blur", lambda event: event.target.toggleAttribute("hidden", True))
    listen(element("fullscreen"), "click", lambda _: spawn(browser.set_fullscreen(not browser.is_fullscreen())))
    element("fullscreen").hidden = not browser.can_fill_screen()


async def invite(button: Element, field: Element) -> None:
    """Shares or copies the link to this room, or failing that shows it in `field`.

    From a frame too, the link opens the world as a page of its own. A friend's device chooses how to draw it.
    """
    link = changed(quality=None, renderer=None)
    if window.matchMedia("(pointer: coarse)").matches and await browser.share(document.title, link):
        return
    if await browser.attempt(lambda: window.navigator.clipboard.writeText(link)) is False:
        field.value, field.hidden = link, False
        field.focus()
        field.select()
        return
    button.textContent = button.dataset.copied
    await asyncio.sleep(COPIED_S)
    button.textContent = button.dataset.label
