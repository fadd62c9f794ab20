"""What every player sees over the world: who is here, how to invite a friend, and which keys do what."""

import asyncio
from urllib.parse import parse_qsl, urlencode, urlsplit

from ..shared.wire.messages import MAX_ROOMS
from . import browser
from .browser import Event, element, listen

COPIED_S = 2.0


def invited_room() -> int | None:
    """The room that the link names. One that makes no sense is no reason to keep anybody out."""
    text = dict(parse_qsl(urlsplit(browser.window.location.href).query)).get("room", "")
    return int(text) if text.isdecimal() and len(text) < 10 and 1 <= int(text) <= MAX_ROOMS else None


class Hud:
    def __init__(self, deployment: str) -> None:
        self._deployment = deployment
        self._inviting: asyncio.Task[None] | None = None
        listen(element("invite"), "click", self._invite)

    def show_room(self, room: int) -> None:
        """Makes the address bar an invitation to this room, which also brings a reload back to it."""
        link = urlsplit(browser.window.location.href)
        query = urlencode(dict(parse_qsl(link.query)) | {"world": self._deployment, "room": room})
        browser.window.history.replaceState(None, "", link._replace(query=query).geturl())

    def show_company(self, players: int) -> None:
        label = element("company")
        label.textContent = label.dataset.alone if players == 1 else f"{players:,} {label.dataset.many}"

    async def label_keys(self) -> None:
        """Shows this keyboard's own letters, where the browser tells them."""
        if layout := await browser.attempt(lambda: browser.window.navigator.keyboard.getLayoutMap()):
            for key in browser.document.querySelectorAll("kbd[data-code]"):
                key.textContent = (layout.get(key.dataset.code) or key.textContent).upper()

    def _invite(self, _: Event) -> None:
        self._inviting = asyncio.create_task(self._copy_link())

    async def _copy_link(self) -> None:
        button, link = element("invite"), browser.window.location.href
        button.blur()  # So that Space jumps again.
        refused = await browser.attempt(lambda: browser.window.navigator.clipboard.writeText(link)) is False
        button.textContent = button.dataset.refused if refused else button.dataset.copied
        await asyncio.sleep(COPIED_S)
        button.textContent = button.dataset.label
