"""Turns a label's text into pixels, with the browser's own fonts. A canvas knows no markup, so text stays text."""

from collections.abc import Callable, Iterable
from math import ceil
from typing import NamedTuple

from .webgpu import Handle

FONT = "600 {}px system-ui, sans-serif"
MAX_LINES = 8  # An ellipsis stands for the rest.
# In heights of the font:
MAX_WIDTH, LINE, SIDE_MARGIN, MARGIN, CORNER = 20.0, 1.25, 0.55, 0.2, 0.6
PLATE = "rgb(10 14 24 / 0.62)"


class Lettered(NamedTuple):
    width: int
    height: int
    pixels: bytes  # sRGB and opacity, from the top.


def wrap(text: str, fits: Callable[[str], bool], graphemes: Callable[[str], Iterable[str]]) -> list[str]:
    """Breaks between words, or within one that is too long, as in the scripts that are written without spaces."""
    lines = []
    for paragraph in text.strip().splitlines():
        line = ""
        for word in paragraph.split():
            gap = " " if line else ""
            for piece in [word] if fits(word) else graphemes(word):
                if line and not fits(line + gap + piece):
                    lines.append(line)
                    line = gap = ""
                line, gap = line + gap + piece, ""
        lines.append(line)
    return lines if len(lines) <= MAX_LINES else [*lines[: MAX_LINES - 1], "\N{HORIZONTAL ELLIPSIS}"]


def letter(context: Handle, graphemes: Callable[[str], Iterable[str]], text: str, color: str, size: int) -> Lettered:
    """`context` is a 2D context, and `size` the height of the font in pixels."""
    context.font = font = FONT.format(size)
    lines = wrap(text, lambda line: context.measureText(line).width <= MAX_WIDTH * size, graphemes)
    room = min(max((context.measureText(line).width for line in lines), default=0), MAX_WIDTH * size)
    step, margin = round(LINE * size), round(MARGIN * size)
    width, height = ceil(room + 2 * SIDE_MARGIN * size), max(len(lines), 1) * step + 2 * margin
    context.canvas.width, context.canvas.height = width, height  # Which also clears it, and resets its settings.
    context.fillStyle = PLATE
    context.roundRect(0, 0, width, height, CORNER * size)
    context.fill()
    context.font, context.fillStyle, context.textAlign = font, color, "center"
    for number, line in enumerate(lines):
        context.fillText(line, width / 2, margin + number * step + round(step / 2 + 0.35 * size), room + 1)
    return Lettered(width, height, context.getImageData(0, 0, width, height).data.to_bytes())
