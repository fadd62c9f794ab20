"""Builds elements. Whatever a creator wrote goes in as text."""

from pkgutil import get_data

from ..browser import Element, add_styles, document


def mount(name: str) -> None:
    """Adds `name`.html and `name`.css to the page."""
    add_styles(__name__, f"{name}.css")
    document.body.insertAdjacentHTML("beforeend", str(get_data(__name__, f"{name}.html") or b"", "utf-8"))


def make(tag: str, *children: Element | str, **attributes: str) -> Element:
    """An underscore in an attribute's name stands for a hyphen."""
    made = document.createElement(tag)
    made.append(*children)
    for name, value in attributes.items():
        made.setAttribute(name.replace("_", "-"), value)
    return made


def flag(name: str, on: object) -> None:
    """Sets `data-NAME` on the page's root, or takes it off, for style sheets to go by."""
    document.documentElement.toggleAttribute(f"data-{name}", bool(on))
