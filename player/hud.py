"""What every player sees over the world: who is here, how to invite a friend, and which keys do what."""

import asyncio

from . import browser
from .browser import Event, element, listen
from .link import changed

COPIED_S = 2.0


class Hud:
    def __init__(self, deployment: str) -> None:
        self._deployment = deployment
        self._inviting: asyncio.Task[None] | None = None
        listen(element("invite"), "click", self._invite)

    def show_room(self, room: int) -> None:
        """Makes the address bar an invitation to this room, which also brings a reload back to it."""
        browser.window.history.replaceState(None, "", changed(world=self._deployment, room=room))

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
        button, link = element("invite"), changed(quality=None)  # A friend's device chooses its own.
        button.blur()  # So that Space jumps again.
        refused = await browser.attempt(lambda: browser.window.navigator.clipboard.writeText(link)) is False
        button.textContent = button.dataset.refused if refused else button.dataset.copied
        await asyncio.sleep(COPIED_S)
        button.textContent = button.dataset.label
