"""The pages that belong to no release: the list of public worlds, and why there is no page. They run nothing."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from string import Template

from .responses import MEDIA_TYPES, RETRY_SOON, UNSTORED, Answer

HEADERS = UNSTORED | {
    "Content-Type": MEDIA_TYPES[".html"],
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
}
_PAGE = Template(Path(__file__).with_name("notice.html").read_text("utf-8"))


def _failure(status: int, reason: str, title: str, text: str) -> Answer:
    page = _PAGE.substitute(state=f'data-state="failed" data-reason="{reason}"', title=title, text=text, links="")
    return Answer(status, HEADERS | (RETRY_SOON if status == 503 else {}), page.encode())


UNKNOWN = _failure(404, "unknown", "There is no world here", "Check the link, or ask whoever sent it for a new one.")
OFFLINE = _failure(503, "offline", "The world cannot be reached", "Its server is in trouble. Reload in a moment.")


def listing(titles: Mapping[str, str]) -> Answer:
    """`titles` are by the world's name."""
    links = (
        f'<a dir="auto" href="./?world={name}">{escape(title.strip() or name)}</a>' for name, title in titles.items()
    )
    text = "Choose one to play." if titles else "None is public. If you were given a link, open the whole of it."
    page = _PAGE.substitute(state='data-state="listing"', title="Worlds", text=text, links="\n".join(links))
    return Answer(200, HEADERS, page.encode())
