"""Tells the room how the bundles that its rules ask for have fared, once for each change."""

from collections.abc import Collection, Mapping

from ...shared.client.session import Session
from ...shared.wire.messages import Bundled
from .pieces import Piece, State

TELL_EVERY_TICKS = 8  # One bundle at a time, so that even all of them at once are no flood.

_OUTCOMES = {State.LOADED: True, State.FAILED: False, State.NO_ROOM: False}


class BundleReporter:
    def __init__(self) -> None:
        self._told: dict[str, bool] = {}
        self._rest = 0

    def keep(self, asked: Collection[str]) -> None:
        """Forgets the others, as the room has."""
        self._told = {name: loaded for name, loaded in self._told.items() if name in asked}

    def tick(self, asked: Collection[str], bundles: Mapping[str, Piece], session: Session) -> None:
        """`bundles` are those of the player's place."""
        self._rest -= 1
        for name in asked if self._rest <= 0 else ():
            loaded = _OUTCOMES.get(bundles[name].state) if name in bundles else None
            if loaded is not None and loaded != self._told.get(name):
                self._told[name], self._rest = loaded, TELL_EVERY_TICKS
                session.ask(Bundled(name, loaded))
                return
