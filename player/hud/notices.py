"""Passing messages: toasts, the progress of a travel or a revision, and errors in the creator's rules or files."""

from ...shared.conversation import Crossing, Revising, Waiting
from ...shared.wire.social import Toast, Trouble
from ..browser import Element, Event, element, listen
from .rows import Rows, from_template

MAX_TOASTS = 3


class Notices:
    def __init__(self) -> None:
        self._troubles: dict[str, str] = {}
        self._dismissed: dict[str, str] = {}  # A handler that fails at every tick says the same again.
        self._rows: Rows[str] = Rows(element("troubles"), "trouble-part", _fill_trouble)
        listen(element("toasts"), "animationend", _remove_toast)
        listen(element("trouble-close"), "click", lambda _: self.dismiss_trouble())

    def toast(self, toast: Toast) -> None:
        toasts, shown = element("toasts"), from_template("toast")
        for other in list(toasts.children):
            if other.textContent == toast.text:
                other.remove()
        shown.textContent = toast.text
        shown.style.setProperty("--seconds", f"{toast.seconds:.2f}s")
        toasts.append(shown)
        if toasts.childElementCount > MAX_TOASTS:
            toasts.firstElementChild.remove()

    def show_crossing(self, crossing: Crossing) -> None:
        notice = element("crossing")
        notice.hidden = not (crossing.destination or crossing.locked)
        notice.toggleAttribute("data-locked", bool(crossing.locked))
        texts = notice.dataset
        text = getattr(texts, crossing.failure, texts.failed) if crossing.failure else texts.going
        element("crossing-text").textContent = crossing.locked or text.replace("{place}", crossing.destination)
        bar = element("crossing-bar")
        bar.hidden, bar.value = bool(crossing.failure or crossing.locked), crossing.fraction

    def show_waiting(self, waiting: Waiting) -> None:
        notice = element("waiting")
        notice.hidden = not waiting.waiting
        notice.textContent = notice.dataset.failed if waiting.failure else notice.dataset.loading

    def show_arrival(self, title: str) -> None:
        self.show_crossing(Crossing())
        element("arrival-title").textContent = title
        arrival = element("arrival")
        for animation in arrival.getAnimations(subtree=True):
            animation.currentTime = 0
        arrival.hidden = False

    def show_revision(self, revising: Revising) -> None:
        status, words = element("revising"), getattr(element("revising").dataset, revising.step)
        status.dataset.step = revising.step
        if revising.step == "done":  # Its detail names the new revision. With none, the world is as it was.
            status.textContent = words if revising.detail else ""
        else:
            status.textContent = f"{words} {revising.detail}".strip()
        for animation in status.getAnimations():
            animation.currentTime = 0

    def show_trouble(self, trouble: Trouble) -> None:
        if trouble.text != self._dismissed.get(trouble.kind):
            self._dismissed.pop(trouble.kind, None)
            self._show_troubles(self._troubles | {trouble.kind: trouble.text})

    def dismiss_trouble(self) -> bool:
        """Returns whether there was any."""
        self._dismissed |= (troubles := self._troubles)
        self._show_troubles({})
        return bool(troubles)

    def clear_trouble(self) -> None:
        self._dismissed = {}
        self._show_troubles({})

    def _show_troubles(self, troubles: dict[str, str]) -> None:
        self._troubles = {kind: text for kind, text in troubles.items() if text}
        element("trouble").hidden = not self._troubles
        self._rows.show(self._troubles)


def _remove_toast(event: Event) -> None:
    if event.animationName == "depart":
        event.target.remove()


def _fill_trouble(part: Element, kind: str, text: str) -> None:
    title, words = part.children
    title.textContent, words.textContent = getattr(title.dataset, kind), text
    words.scrollTop = words.scrollHeight if kind == "rules" else 0  # A traceback ends with its cause.
