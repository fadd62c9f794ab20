"""Routes the worker's notes and the player's keys to the parts of the HUD. It leaves the game's own keys alone."""

from typing import TYPE_CHECKING

from msgspec.structs import asdict

from ...shared.content.interface import Interface
from ...shared.conversation import Arrived, Crossing, Offer, Revising, Setting, Streamed, ToPage, Waiting
from ...shared.movement.body import INTERACT
from ...shared.wire import social
from ...shared.wire.messages import Roster, Welcome
from ..browser import Event, announce, document, element, free_pointer, is_key, listen, local_storage, window
from .chat import ChatBox
from .inventory import Inventory
from .members import Members
from .notices import Notices
from .people import PeoplePanel
from .saving import SavingSign
from .toolbar import connect_toolbar
from .widgets import WidgetLayer

if TYPE_CHECKING:
    from ..page import Page

NOT_IN_SOLO = ("chat", "players", "invite")
HAS_ITS_OWN_KEYS = "input, textarea, select, dialog, #debug"


class Hud:
    def __init__(self, page: "Page") -> None:
        ask = page.simulation.say
        self._solo, self._root = page.admission.solo, element("hud")
        self._off: set[str] = set()
        self._members, self._widgets = Members(local_storage), WidgetLayer(ask)
        self._inventory, self._notices = Inventory(), Notices()
        self._saving = SavingSign(solo=self._solo)
        page.reports["saving"] = lambda: {"state": self._saving.state}
        self._chat = ChatBox(self._members, ask)
        self._people = PeoplePanel(self._members, ask, self._chat.drop_muted)
        connect_toolbar(self._notices.toast if page.admission.restricted else None)
        listen(element("prompt"), "click", lambda _: page.input.tap(INTERACT))
        listen(element("own"), "submit", lambda event: event.preventDefault())
        listen(window, "keydown", self._key_down)
        listen(self._root, "click", _give_keys_back)
        listen(self._root, "touchend", _press_with_any_finger)
        for kind in ("keydown", "keyup"):
            listen(self._root, kind, _leave_space_for_jumping)

    def show_interact_key(self, label: str) -> None:
        element("prompt-key").textContent = label

    def hear(self, note: ToPage) -> None:
        match note:
            case Setting(interface):
                self._apply_interface(interface)
            case Welcome() | Roster():
                if isinstance(note, Welcome):
                    self._widgets.clear()
                    self._inventory.show({})
                    self._notices.clear_trouble()
                    self.hear(social.Standing())
                self._members.hear(note)
                self._people.draw()
                self._widgets.mark_name(own.name if (own := self._members.own) else "")
            case social.Widgets(changed):
                self._widgets.show(changed)
            case social.Holdings(counts):
                self._inventory.show(counts)
            case social.Chat():
                self._chat.show(note)
            case social.Standing():
                self._chat.show_standing(note)
                self._people.show_standing(note)
            case social.Saving():
                self._saving.show(note)
            case social.Toast():
                self._notices.toast(note)
            case social.Trouble():
                self._notices.show_trouble(note)
            case Offer(prompt):
                element("prompt").hidden, element("prompt-text").textContent = not prompt, prompt
            case Crossing():
                self._notices.show_crossing(note)
            case Waiting():
                self._notices.show_waiting(note)
            case Streamed(happenings):
                for each in happenings:
                    announce("wayfare:stream", asdict(each))
            case Arrived(title):
                self._notices.show_arrival(title)
            case Revising():
                self._notices.show_revision(note)

    def _apply_interface(self, interface: Interface) -> None:
        """Nothing is shown until the world has said what it wants, so nothing flashes."""
        off = {part for part, on in asdict(interface.ui).items() if not on}
        self._off = off | set(NOT_IN_SOLO if self._solo else ())
        self._root.dataset.off, self._root.hidden = " ".join(self._off), False
        element("chat-log").hidden = "chat" in off  # In a solo game the rules still speak and take commands.
        if "chat" in self._off:
            self._chat.close()
        if "players" in self._off:
            self._people.close()
        self._inventory.declare(interface.items)
        self._widgets.reserve_keys({key for action in interface.actions for key in action.keys})

    def _key_down(self, event: Event) -> None:
        if event.defaultPrevented or not hasattr(event, "key") or event.ctrlKey or event.altKey or event.metaKey:
            return
        within = getattr(event.target, "closest", lambda _: None)
        if is_key(event, "Escape") and not within("dialog, #debug"):
            used = self._people.close() or self._notices.dismiss_trouble() or self._leave_focus()
        else:
            used = not (event.repeat or within(HAS_ITS_OWN_KEYS)) and self._use_key(event, bool(within("button")))
        if used:
            event.preventDefault()

    def _use_key(self, event: Event, on_button: bool) -> bool:
        if event.key == "Tab":
            free_pointer()
            return False
        if self._widgets.press_key(event.code):
            return True
        if event.key == "/" and not element("chat-log").hidden:
            self._chat.open("/")
        elif event.key == "Enter" and not on_button and "chat" not in self._off:
            self._chat.open()
        elif "players" not in self._off and event.code == "KeyP":
            self._people.toggle(focus=True)
        else:
            return False
        return True

    def _leave_focus(self) -> bool:
        if inside := bool(self._root.contains(document.activeElement)):
            document.activeElement.blur()
        return inside


def _give_keys_back(event: Event) -> None:
    """A button that was clicked keeps no focus, or Enter would press it again."""
    if event.detail and (button := event.target.closest("button")):
        button.blur()


def _press_with_any_finger(event: Event) -> None:
    """Browsers make no click of a tap while another finger is down, as one is on the stick."""
    if event.cancelable and (button := event.target.closest("button[data-widget], #prompt")):
        event.preventDefault()
        finger = event.changedTouches.item(0)
        if button.contains(document.elementFromPoint(finger.clientX, finger.clientY)):
            button.click()


def _leave_space_for_jumping(event: Event) -> None:
    if getattr(event, "code", "") == "Space" and event.target.tagName == "BUTTON":
        event.preventDefault()
