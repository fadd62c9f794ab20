"""Joins the devices, the menu and the hints, and keeps them true to the world, the device in use and the settings."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ...shared.conversation import Offer, Seated, Setting, ToPage
from ...shared.wire.messages import Welcome
from ...shared.wire.social import Widgets
from .. import browser
from ..browser import Event, element, listen, window
from ..preferences import save_preferences
from ..scope import spawn
from .gamepad import Gamepad, rules_buttons
from .labels import Device, Labels
from .markup import flag, make, mount
from .menu import Menu
from .rooms import RoomPage
from .touch import Touch
from .viewpoints import Viewpoints

if TYPE_CHECKING:
    from ..page import Page


class Steering:
    def __init__(
        self, page: "Page", set_volume: Callable[[float], None], show_interact_key: Callable[[str], None]
    ) -> None:
        assert page.setting is not None
        mount("overlay")
        mount("menu")
        self._page, self._setting, self._set_volume = page, page.setting, set_volume
        self._show_interact_key = show_interact_key
        self._features: set[str] = set()  # The optional hints that this world has a use for.
        self._view: tuple[str, bool] | None = None
        self._labels = Labels(Device.TOUCH if window.matchMedia("(pointer: coarse)").matches else Device.KEYBOARD)
        self._prefers_calm = window.matchMedia("(prefers-reduced-motion: reduce)")
        self._menu = Menu(page.input, self._labels, self._change_preferences, page.start_again)
        self._rooms = RoomPage(restricted=page.admission.restricted)
        self._touch = Touch(page.host.canvas, page.camera, page.input)
        self._viewpoints = Viewpoints(page.camera)
        Gamepad(page.input, self._menu, lambda: self._use_device(Device.GAMEPAD))
        page.input.on_press["viewpoint"] = self._viewpoints.next
        page.input.each_frame.append(self._frame)
        listen(window, "pointerdown", self._pointer_down)
        listen(window, "keydown", self._key_down)
        listen(window, "focus", lambda _: spawn(self._read_layout()))
        listen(self._prefers_calm, "change", lambda _: self._show())
        browser.watch_size(element("hints"), _publish_hints_height)
        set_volume(page.input.preferences.volume)
        self._apply_setting(page.setting)
        spawn(self._read_layout())
        spawn(self._close_on_failure())

    def hear(self, note: ToPage) -> None:
        match note:
            case Setting() if note != self._setting:
                self._apply_setting(note)
            case Seated(room):
                self._rooms.show(room)
            case Offer(prompt):
                self._touch.offer(prompt)
                if prompt:
                    self._set_feature("interact", True)
            case Widgets() | Welcome():
                self._set_feature("buttons", bool(rules_buttons()))

    def _set_feature(self, name: str, present: bool) -> None:
        if present != (name in self._features):
            self._features ^= {name}
            self._show()

    def _apply_setting(self, setting: Setting) -> None:
        page, ui = self._page, setting.interface.ui
        if setting.view != self._setting.view:
            page.camera.set_mode(page.input.preferences.view or setting.view)
        self._setting, self._touch.enabled = setting, ui.touch_controls
        self._touch.show_actions()
        self._viewpoints.show(setting.viewpoints if ui.viewpoints else ())
        self._menu.describe(setting.title, enabled=ui.menu, fullscreen=ui.fullscreen)
        self._rooms.offer(ui.invite and not page.admission.solo)
        self._menu.keymap.hidden = set() if self._viewpoints.points else {"viewpoint"}
        self._set_feature("viewpoint", bool(self._viewpoints.points))
        self._set_feature("chat", ui.chat and not page.admission.solo)
        self._show()

    def _change_preferences(self, **settings: Any) -> None:
        page = self._page
        page.input.preferences = preferences = replace(page.input.preferences, **settings)
        save_preferences(browser.local_storage, preferences)
        if "keys" in settings:
            page.input.bind(self._setting.interface.actions)
        if "volume" in settings:
            self._set_volume(preferences.volume)
        if "quality" in settings:
            page.drawing.set_quality(preferences.quality)
        if "view" in settings:
            page.camera.set_mode(preferences.view or self._setting.view)
        self._show()

    def _show(self) -> None:
        page, labels, ui = self._page, self._labels, self._setting.interface.ui
        bindings, calm = page.input.state.bindings, page.input.preferences.reduced_motion
        page.camera.calm = self._prefers_calm.matches if calm is None else calm
        flag("reduced-motion", page.camera.calm)
        flag("touch", labels.device is Device.TOUCH and ui.touch_controls)
        flag("hints", labels.device is not Device.TOUCH and ui.hints)
        browser.document.documentElement.dataset.device = labels.device.value
        hints = labels.hints(bindings, ui, self._features) * ui.hints
        items = (make("li", *(make("kbd", key) for key in keys), " ", make("bdi", does)) for keys, does in hints)
        element("hints").replaceChildren(*items)
        self._show_interact_key(labels.of_control(bindings, "interact"))
        self._menu.show_settings()

    def _frame(self, _: float) -> None:
        self._viewpoints.follow_camera()
        camera = self._page.camera
        if (view := ("viewpoint" if camera.viewpoint else camera.mode.value, camera.aiming)) != self._view:
            self._view, browser.document.documentElement.dataset.view = view, view[0]
            flag("aiming", camera.aiming)

    def _use_device(self, device: Device) -> None:
        if device is not self._labels.device:
            self._labels.device = device
            self._show()

    def _pointer_down(self, event: Event) -> None:
        self._use_device(Device.TOUCH if event.pointerType == "touch" else Device.KEYBOARD)

    def _key_down(self, event: Event) -> None:
        if not browser.is_typing(event):  # That may be a keyboard on the screen.
            self._use_device(Device.KEYBOARD)

    async def _close_on_failure(self) -> None:
        """A modal dialog, or a locked pointer, would keep the player from the failure's page."""
        await self._page.host.failed
        self._menu.close()
        browser.free_pointer()

    async def _read_layout(self) -> None:
        if layout := await browser.attempt(lambda: window.navigator.keyboard.getLayoutMap()):
            self._labels.letter_on = layout.get
            self._show()


def _publish_hints_height(width: float, height: float, pixel_ratio: float) -> None:
    """The HUD keeps clear of the hints, which take more lines in a narrow window or with many actions."""
    browser.document.documentElement.style.setProperty("--hints", f"{height}px")
