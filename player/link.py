"""The page's own address. Its query names the world, and may name a room and a quality tier.

Its fragment may bring a key or an invitation. No address that is made here has a fragment, so none passes them on.
"""

from urllib.parse import parse_qsl, urlencode, urlsplit

from ..shared.room_codes import parse_room
from .browser import session_storage, window

REFUSED_KEY = "wayfare outdated"


def query() -> dict[str, str]:
    return dict(parse_qsl(urlsplit(window.location.href).query))


def changed(**values: object) -> str:
    """The address with these in its query. None takes one out."""
    kept = {name: value for name, value in (query() | values).items() if value is not None}
    return str(urlsplit(window.location.href)._replace(query=urlencode(kept), fragment="").geturl())


def invited_room() -> int | None:
    """One that makes no sense is no reason to keep anybody out."""
    return parse_room(query().get("room", ""))


def reload_for_head(admission: str) -> bool:
    """Reloads, once for each admission, if the link names a room. Returns whether it does.

    Such a link gets the page of that room's release, and a reload closes the room of one who was alone in it.
    """
    if not invited_room() or session_storage.get(REFUSED_KEY) == admission:
        return False
    session_storage.put(REFUSED_KEY, admission)
    if is_noted := session_storage.get(REFUSED_KEY) == admission:  # Or it would reload for ever.
        window.location.reload()
    return is_noted
