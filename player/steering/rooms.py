"""The menu's page of rooms: which this is, a new private one, and joining by code. Going to one loads its link."""

from urllib.parse import parse_qs

from ...shared.room_codes import NEW, is_private, parse_code, room_name
from ..browser import element, is_key, listen, text_of, window
from ..hud.toolbar import invite
from ..link import changed
from ..scope import spawn


class RoomPage:
    def __init__(self, *, restricted: bool) -> None:
        self._code, self._mistake = element("room-code"), element("room-mistake")
        element("room-restricted").hidden = not restricted
        listen(element("room-copy"), "click", lambda _: spawn(invite(element("room-copy"), element("room-link"))))
        listen(element("room-make"), "click", lambda _: _go(NEW))
        listen(element("room-leave"), "click", lambda _: _go(None))
        listen(element("room-join"), "click", lambda _: self._join())
        listen(self._code, "keydown", lambda event: self._join() if is_key(event, "Enter") else None)
        listen(self._code, "input", lambda _: self._mistake.toggleAttribute("hidden", True))

    def offer(self, offered: bool) -> None:
        element("menu-room-tab").hidden = not offered

    def show(self, room: int) -> None:
        kind, private = element("room-kind"), is_private(room)
        kind.textContent = kind.dataset.private if private else kind.dataset.public
        element("room-name").textContent = room_name(room)
        element("room-public").hidden = not private

    def _join(self) -> None:
        text = text_of(self._code)
        pasted = parse_qs(text.partition("?")[2]).get("room")  # A friend's whole link will do as well.
        if room := parse_code(pasted[0] if pasted else text):
            _go(room_name(room))
        else:
            self._mistake.hidden = False
            self._code.focus()
            self._mistake.scrollIntoView(block="nearest")


def _go(room: str | None) -> None:
    # With no step in the history: Back would lead to a page that has given up its seat.
    window.location.replace(changed(room=room))
