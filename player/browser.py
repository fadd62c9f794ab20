"""The page's events, elements and storage. Outside the renderer, only this and scope.py import `js`."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pkgutil import get_data
from typing import Any, TypeAlias

import js
from pyodide.ffi import JsException, to_js

from .scope import lasting as lasting

Element: TypeAlias = Any
Event: TypeAlias = Any

window, document = js.window, js.document
now_ms: Callable[[], float] = js.performance.now
REVOKE_AFTER_MS = 60_000
COMPOSING = 229  # A key code: Safari's only sign that an Enter belongs to an input method.
_FOREVER = asyncio.Event()


def element(element_id: str) -> Element:
    return document.getElementById(element_id)


def listen(target: Element, kind: str, handler: Callable[[Event], object]) -> None:
    def call(event: Event) -> None:
        handler(event)  # Its result must not cross over, or it would leave a proxy behind.

    target.addEventListener(kind, lasting(call), passive=False)


def is_key(event: Event, key: str) -> bool:
    """False for a key that an input method is using to choose or drop its letters."""
    return getattr(event, "key", "") == key and not event.isComposing and event.keyCode != COMPOSING


def is_typing(event: Event) -> bool:
    return getattr(event.target, "tagName", "") in ("INPUT", "TEXTAREA", "SELECT")


def text_of(field: Element) -> str:
    """Trimmed. A pasted string may hold half of a surrogate pair, which no message or address could carry."""
    return str(field.value).encode(errors="replace").decode().strip()


def add_styles(package: str, name: str) -> None:
    """Adds a package's style sheet to the page. The page's policy forbids a `<style>`, but not this."""
    sheet = window.CSSStyleSheet.new()
    sheet.replaceSync(str(get_data(package, name) or b"", "utf-8"))
    document.adoptedStyleSheets.push(sheet)


def announce(kind: str, detail: dict[str, str]) -> None:
    """For any script of the page, or a test, that listens on the window."""
    window.dispatchEvent(js.CustomEvent.new(kind, detail=to_js(detail)))


def watch_size(target: Element, resized: Callable[[float, float, float], None]) -> None:
    """Gives the CSS width and height and the pixel ratio, now and whenever one changes."""

    def measure(*_: object) -> None:
        resized(target.clientWidth, target.clientHeight, window.devicePixelRatio)

    def watch_ratio(*_: object) -> None:
        # Moving to another screen changes no size, and a query tells only of leaving one ratio.
        query = window.matchMedia(f"(resolution: {window.devicePixelRatio}dppx)")
        query.addEventListener("change", on_ratio, once=True)
        measure()

    on_ratio = lasting(watch_ratio)
    js.ResizeObserver.new(lasting(measure)).observe(target)
    watch_ratio()


def is_pointer_locked() -> bool:
    return bool(getattr(document, "pointerLockElement", None))  # iPhones and iPads have no pointer lock at all.


def free_pointer() -> None:
    """Also calls off a lock that is still being granted."""
    if hasattr(document, "exitPointerLock"):
        document.exitPointerLock()


def can_fill_screen() -> bool:
    """An iPhone cannot, nor can a frame unless the page around it allows that."""
    return bool(getattr(document, "fullscreenEnabled", False))


def is_fullscreen() -> bool:
    return bool(getattr(document, "fullscreenElement", None))


async def set_fullscreen(on: bool) -> None:
    await attempt(lambda: document.documentElement.requestFullscreen() if on else document.exitFullscreen())


def array_buffer(data: bytes) -> Any:
    return to_js(data).buffer


def offer_download(name: str, data: bytes) -> None:
    link = document.createElement("a")
    link.href, link.download = js.URL.createObjectURL(js.Blob.new(js.Array.of(to_js(data)))), name
    link.click()
    js.setTimeout(js.URL.revokeObjectURL, REVOKE_AFTER_MS, link.href)


async def attempt(call: Callable[[], Any]) -> Any:
    """Awaits something that a browser may lack or refuse, such as the clipboard. Returns False if it does."""
    try:
        pending = call()
        return pending and await pending
    except (JsException, AttributeError):
        return False


async def post(url: str, key: str, body: bytes) -> str:
    """Returns the answer, whatever its status. Raises ConnectionError."""
    options = {"method": "POST", "headers": {"Authorization": f"Bearer {key}"}, "body": body}
    try:
        return str(await (await js.fetch(url, to_js(options))).text())
    except JsException as error:
        raise ConnectionError from error


async def share(title: str, url: str) -> bool:
    """Opens the device's share sheet. Returns False if it has none, or this frame may not use it."""
    try:
        await js.navigator.share(title=title, url=url)
    except (JsException, AttributeError) as error:
        return getattr(error, "name", "") == "AbortError"  # The player has changed their mind.
    return True


async def hold_lock(name: str, wait_s: float) -> bool:
    """Takes a lock, shared by this site's tabs, until the page is gone. Says if it was to be had within `wait_s`."""
    granted: asyncio.Future[bool] = asyncio.get_running_loop().create_future()

    async def hold(lock: object) -> None:
        granted.set_result(bool(lock))
        if lock:
            await _FOREVER.wait()

    options = {"signal": js.AbortSignal.timeout(1000 * wait_s)} if wait_s else {"ifAvailable": True}
    request = js.navigator.locks.request(name, to_js(options), lasting(hold))
    await asyncio.wait((granted, request), return_when=asyncio.FIRST_COMPLETED)
    return granted.result() if granted.done() else not request.exception()


class WebStorage:
    """`localStorage` or `sessionStorage`. Where the browser denies it, it is empty and keeps nothing."""

    def __init__(self, name: str) -> None:
        self._name = name

    def get(self, key: str) -> str:
        try:
            return str(getattr(window, self._name).getItem(key) or "")
        except (JsException, AttributeError):  # In an app's web view it may be null.
            return ""

    def put(self, key: str, value: str) -> None:
        with suppress(JsException, AttributeError):
            getattr(window, self._name).setItem(key, value)


local_storage, session_storage = WebStorage("localStorage"), WebStorage("sessionStorage")
