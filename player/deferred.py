"""The parts of the page that first play does not need. They are imported and made only once it has begun."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..shared.conversation import ToPage

if TYPE_CHECKING:
    from .page import Page


def start_parts(page: "Page") -> list[Callable[[ToPage], None]]:
    """Returns those that hear the worker's notes. Each gets them all in order, from the page's first on."""
    from .audio import Audio
    from .debug.panel import Panel
    from .hud.main import Hud
    from .steering.main import Steering

    audio, hud = Audio(page), Hud(page)
    return [
        Panel(page.channel, page.camera).hear,
        audio.hear,
        hud.hear,
        Steering(page, audio.set_volume, hud.show_interact_key).hear,
    ]
