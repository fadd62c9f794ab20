"""Builds elements. Whatever a creator wrote goes in as text."""

from pkgutil import get_data

from ..browser import Element, document, window


def mount(name: str) -> None:
    """Adds `name`.html and `name`.css to the page. The page's policy forbids a `<style>`, but not this."""
    markup, styles = (str(get_data(__package__, f"{name}.{kind}") or b"", "utf-8") for kind in ("html", "css"))
    sheet = window.CSSStyleSheet.new()
    sheet.replaceSync(styles)
    document.adoptedStyleSheets.push(sheet)
    document.body.insertAdjacentHTML("beforeend", markup)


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
