"""Text chat: a log of bounded length whose lines fade, and a field that has the keys only while it is open."""

from collections.abc import Callable

from ...shared.wire.social import MAX_CHAT, Chat, Say, Standing
from ..browser import Event, document, element, is_key, is_pointer_locked, listen, text_of
from .members import Members, tint_of
from .rows import from_template

MAX_LINES = 100
FOLLOW_WITHIN_PX = 8  # Of its end, the log scrolls to each new line.


class ChatBox:
    def __init__(self, members: Members, ask: Callable[[Say], None]) -> None:
        self._members, self._ask = members, ask
        self._box, self._log, self._line = element("chat"), element("chat-log"), element("chat-line")
        self._line.maxLength = MAX_CHAT
        listen(self._line, "keydown", self._typed)
        listen(self._line, "blur", lambda _: self.close())
        listen(element("chat-send"), "click", lambda _: self._send())
        listen(element("chat-open"), "click", lambda _: self.close() if self._is_open else self.open())
        for part in (self._log, element("chat-send"), element("chat-open")):  # These leave the field its focus.
            listen(part, "mousedown", lambda event: event.preventDefault())
        # The Escape that frees the pointer reaches no handler.
        listen(document, "pointerlockchange", lambda _: None if is_pointer_locked() else self.close())

    @property
    def _is_open(self) -> bool:
        return bool(self._box.hasAttribute("data-open"))

    def open(self, start: str = "") -> None:
        """What was typed and not sent is still there."""
        self._box.toggleAttribute("data-open", True)
        element("chat-open").ariaExpanded = "true"
        if start:
            self._line.value = start
        self._line.focus(preventScroll=True)
        self._log.scrollTop = self._log.scrollHeight

    def close(self) -> None:
        if self._is_open:
            self._box.toggleAttribute("data-open", False)
            element("chat-open").ariaExpanded = "false"
            self._line.blur()

    def show_standing(self, standing: Standing) -> None:
        self._line.placeholder = self._line.dataset.muted if standing.muted else self._line.dataset.free

    def show(self, chat: Chat) -> None:
        if chat.author in self._members.muted:
            return
        line, log = from_template("chat-said" if chat.author else "chat-told"), self._log
        line.dataset.author, line.lastElementChild.textContent = chat.author, chat.text
        if chat.author:
            line.firstElementChild.textContent = chat.name
        if author := next((member for member in self._members.players.values() if member.id == chat.author), None):
            line.style.setProperty("--tint", tint_of(author))
        following = self._is_open and log.scrollHeight - log.scrollTop < log.clientHeight + FOLLOW_WITHIN_PX
        log.append(line)
        if log.childElementCount > MAX_LINES:
            log.firstElementChild.remove()
        if following:
            log.scrollTop = log.scrollHeight

    def drop_muted(self) -> None:
        for line in list(self._log.children):
            if line.dataset.author in self._members.muted:
                line.remove()

    def _typed(self, event: Event) -> None:
        if is_key(event, "Enter") and not event.repeat:
            self._send()
        elif is_key(event, "Escape"):
            self.close()
        else:
            return
        event.preventDefault()

    def _send(self) -> None:
        if text := text_of(self._line)[:MAX_CHAT]:
            self._ask(Say(text))
        self._line.value = ""
        self.close()
