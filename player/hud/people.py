"""The count of players, and the panel where one changes one's name, mutes others, and as a moderator sanctions them."""

from collections.abc import Callable
from typing import NamedTuple

from ...shared.wire.social import MAX_NAME, Asked, Moderate, Rename, Sanction, Standing
from ..browser import Element, Event, element, free_pointer, is_key, listen, local_storage, text_of
from ..identity import NAME_KEY
from .members import Members, tint_of
from .rows import Rows

SEARCH_FROM = 10  # Players.


class Person(NamedTuple):
    name: str
    tint: str
    moderator: bool
    muted: bool
    silenced: bool
    banning: bool


class PeoplePanel:
    """`on_mute` is called when the player mutes or unmutes someone."""

    def __init__(self, members: Members, ask: Callable[[Asked], None], on_mute: Callable[[], None]) -> None:
        self._members, self._ask, self._on_mute = members, ask, on_mute
        self._panel, self._name, self._search = element("people"), element("own-name"), element("people-search")
        self._rows: Rows[Person] = Rows(element("people-list"), "person", _fill)
        self._silenced: set[str] = set()  # By this moderator.
        self._banning = ""  # The player whose ban waits for a second press.
        self._name.maxLength = MAX_NAME
        listen(element("people-open"), "click", lambda event: self.toggle(focus=not event.detail))
        listen(element("people-close"), "click", lambda _: self.close())
        listen(element("view"), "pointerdown", lambda _: self.close())
        listen(element("people-list"), "click", self._clicked)
        listen(self._search, "input", lambda _: self.draw())
        listen(self._name, "change", self._rename)
        listen(self._name, "keydown", lambda event: is_key(event, "Enter") and self._name.blur())

    def toggle(self, *, focus: bool) -> None:
        if not self.close():
            self._panel.hidden, element("people-open").ariaExpanded = False, "true"
            free_pointer()
            self.draw()
            if focus:
                self._panel.focus()

    def close(self) -> bool:
        """Returns whether it was open."""
        was_open = not self._panel.hidden
        self._panel.hidden, element("people-open").ariaExpanded, self._banning = True, "false", ""
        return was_open

    def show_standing(self, standing: Standing) -> None:
        self._panel.toggleAttribute("data-moderator", standing.moderator)

    def draw(self) -> None:
        members, label = self._members, element("company")
        count = len(members.players)
        label.textContent = label.dataset.alone if count == 1 else f"{count:,} {label.dataset.many}"
        element("people-count").textContent = f"{count:,}"
        if own := members.own:
            self._name.defaultValue = own.name  # It shows unless the player is typing another.
            element("own").style.setProperty("--tint", tint_of(own))
        if self._panel.hidden:
            return
        others, muted = members.others(self._search.value), set(members.muted)
        self._search.hidden = count < SEARCH_FROM and not self._search.value
        marks = muted, self._silenced, {self._banning}
        self._rows.show(
            {one.id: Person(one.name, tint_of(one), one.moderator, *(one.id in ids for ids in marks)) for one in others}
        )
        rest, unlisted = element("people-rest"), count - 1 - len(others)
        rest.textContent = f"{unlisted:,} {rest.dataset.more}" if unlisted > 0 else "" if others else rest.dataset.none

    def _rename(self, _: Event) -> None:
        if name := text_of(self._name)[:MAX_NAME]:
            local_storage.put(NAME_KEY, name)
            self._ask(Rename(name))
        self._name.form.reset()  # The field follows the room again, which may tidy the name or refuse it.

    def _clicked(self, event: Event) -> None:
        if not (button := event.target.closest("button")):
            return
        player, banning, self._banning = button.closest("li").dataset.player, self._banning, ""
        match button.value:
            case "mute":
                self._members.toggle_mute(player)
                self._on_mute()
            case "silence":
                self._silenced ^= {player}
                self._ask(Moderate(Sanction.MUTE if player in self._silenced else Sanction.UNMUTE, player))
            case "ban" if player != banning:
                self._banning = player
            case sanction:
                self._ask(Moderate(Sanction(sanction), player))
        self.draw()


def _fill(row: Element, player_id: str, person: Person) -> None:
    row.dataset.player = player_id
    row.style.setProperty("--tint", person.tint)
    row.querySelector("bdi").textContent = person.name
    row.querySelector("small").hidden = not person.moderator
    pressed = {"mute": person.muted, "silence": person.silenced, "ban": person.banning}
    for button in row.querySelectorAll("button"):
        on = pressed.get(button.value, False)
        button.textContent = label = button.dataset.on if on else button.dataset.off
        button.ariaLabel = f"{label} {person.name}"
        button.classList.toggle("on", on)
