"""The stage that the camera is in, the light of both stages, their doorways, and how far the window has opened."""

import math
from struct import Struct

import numpy as np

from ...shared.content.place import MAX_PORTALS, Spawn
from ...shared.presentation.messages import Doorway, Outlook, Presentation
from ...shared.settings import Environment
from .bundles import Bundles
from .frame import Frame
from .parts import SceneError
from .stages import STAGES
from .tables import Tables
from .views import View
from .window_view import WindowView, view_through

MAX_DOORWAYS = len(STAGES) * MAX_PORTALS
OPENING_S = 0.6

_DOORWAY = Struct("<3iI3ff3f4x2f8x")  # As in shaders/doorway.wgsl.


def require_outlook(outlook: Outlook) -> None:
    doorways, window = outlook.doorways, outlook.window
    if not {outlook.stage, *(doorway.stage for doorway in doorways)}.issubset(STAGES):
        raise SceneError("an outlook names a stage that is neither 0 nor 1")
    if len(doorways) > MAX_DOORWAYS:
        raise SceneError(f"an outlook has {len(doorways):,} doorways, and at most {MAX_DOORWAYS} fit")
    if not all(0 < side < math.inf for doorway in doorways for side in doorway.size):
        raise SceneError("a doorway's width and height must be positive and finite")
    if window and not (0 <= window.doorway < len(doorways) and doorways[window.doorway].stage == outlook.stage):
        raise SceneError(f"the window is doorway {window.doorway}, which the camera's stage lacks")


def _doorway_bytes(doorway: Doorway) -> bytes:
    position = doorway.base.position
    whole, fraction = [math.floor(part) for part in position], [part % 1 for part in position]
    yaw = math.radians(doorway.base.yaw)
    return _DOORWAY.pack(*whole, doorway.stage, *fraction, yaw, *doorway.color, *doorway.size)


class OutlookState:
    def __init__(self, tables: Tables, bundles: Bundles, frame: Frame) -> None:
        self.window: tuple[Doorway, Spawn] | None = None  # The doorway and its exit.
        self._tables, self._bundles, self._frame = tables, bundles, frame
        self._outlook, self._environment = Outlook(), Environment()
        self._opened = -math.inf

    def follow(self, message: Presentation) -> None:
        old, frame = self._outlook, self._frame
        self._outlook = outlook = message.outlook or (Outlook() if message.baseline else old)
        self._environment = message.environment or self._environment
        frame.daylights[outlook.stage].follow(self._environment)
        frame.set_stage(outlook.stage)
        frame.set_window(0, 0.0)
        if outlook.doorways != old.doorways:
            self._tables.doorways.write(0, np.frombuffer(b"".join(map(_doorway_bytes, outlook.doorways)), np.uint8))
            self._bundles.set_doorways(len(outlook.doorways))
        window = None
        if outlook.window:
            frame.daylights[1 - outlook.stage].follow(outlook.window.environment)
            window = outlook.doorways[outlook.window.doorway], outlook.window.exit
        if window != self.window:
            # A baseline is how things stand, and not something that happens.
            self.window, self._opened = window, -math.inf if message.baseline else message.time

    def window_view(self, view: View, width: int, height: int, time: float) -> WindowView | None:
        """None unless some of the other stage shows."""
        return view_through(*self.window, view, width, height) if self.window and time > self._opened else None

    def open_window(self, through: WindowView | None, time: float) -> None:
        """Says how much of the veil the next view leaves out."""
        if window := self._outlook.window:
            opening = min((time - self._opened) / OPENING_S, through.clarity) if through else 0.0
            self._frame.set_window(window.doorway, opening)
