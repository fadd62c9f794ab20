"""Commits a lobby's changes once a second. No tick waits for it.

At most one change set is on its way. One that fails is tried again with the later changes in it, for as long as the
lease holds. Meanwhile players are told, and after OUTAGE_S they are sent away, so what waits stops growing.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from ...shared.room.lobby import Lobby
from ...shared.room.saves import ChangeSet
from ...shared.wire.messages import Reason
from ..operations import metrics
from ..storage.answers import Fenced, Unavailable

SAVE_S = 1.0
POSITION_SAVES = 5  # One save in so many also has those who have only moved.
NOTICE_S = 1.5  # A change set that has waited this long means that the world is not saving.
OUTAGE_S = 60.0

log = logging.getLogger("wayfare.saving")


class Saver:
    def __init__(self, lobby: Lobby, commit: Callable[[ChangeSet], Awaitable[None]]) -> None:
        """`commit` raises Unavailable or Fenced. After Fenced, the saver is discarded."""
        self.is_failing = False
        self._lobby, self._commit, self._loop = lobby, commit, asyncio.get_running_loop()
        self._taken = ChangeSet()  # And not known to be durable.
        self._since = 0.0  # When the first of that was taken.
        self._timer: asyncio.TimerHandle | None = None
        self._attempt: asyncio.Task[None] | None = None
        self._error: Exception | None = None  # Of the last attempt.
        self._beats, self._is_discarded = 0, False

    @property
    def is_settled(self) -> bool:
        """Whether nothing waits to be committed but what those who are still playing have done."""
        return self._is_discarded or not (self._taken or self._lobby.ledger.unsaved)

    def wake(self) -> None:
        """Call it when the lobby gets a connection. With none, and nothing to commit, no timer runs."""
        if not (self._timer or self._is_discarded):
            self._timer = self._loop.call_later(SAVE_S, self._beat)

    def hurry(self) -> None:
        """Commits the saves of those who have left, since another node may be waiting for them."""
        self.wake()
        self._loop.call_soon(self._save_leavers)  # Not from inside a tick or a close.

    async def flush(self) -> None:
        """Tries once to commit all that has happened so far. If that fails, it raises, and goes on trying by itself."""
        self.wake()
        if self._attempt:
            await asyncio.wait((self._attempt,))
        self._save(positions=True)  # Unless one has begun since, which has all that came before this call.
        if self._attempt:
            await asyncio.wait((self._attempt,))
        if self._is_discarded:
            raise Fenced("What had not been saved is dropped.")
        if self._error:
            raise Unavailable(str(self._error))

    def discard(self) -> None:
        """Whatever is not saved is dropped, and its players are told no more."""
        self._is_discarded, self._taken = True, ChangeSet()
        if self._timer:
            self._timer.cancel()

    def _beat(self) -> None:
        self._timer, self._beats = None, self._beats + 1
        if self._lobby.connections or not self.is_settled:
            self.wake()
            if self._taken:
                self._watch()
            self._save(positions=self._beats % POSITION_SAVES == 0)

    def _watch(self) -> None:
        lobby, waited_s = self._lobby, self._loop.time() - self._since
        if waited_s >= NOTICE_S:
            if not self.is_failing:
                log.error("Not saving", extra={"fault": self._error or "The database has not answered."})
            self.is_failing = True
            lobby.ledger.fail()
        if waited_s >= OUTAGE_S and lobby.connections:
            log.error("Players are sent away until saving works again", extra={"players": len(lobby.connections)})
            for connection in list(lobby.connections):
                lobby.close(connection, Reason.NOT_SAVING)

    def _save_leavers(self) -> None:
        if self._lobby.ledger.unsaved and not self._taken:
            self._save(positions=False)

    def _save(self, *, positions: bool) -> None:
        if self._attempt or self._is_discarded:
            return
        changes = self._lobby.ledger.take(positions=positions)
        if self._taken:
            self._taken.absorb(changes)
        else:
            self._taken, self._since = changes, self._loop.time()
        if self._taken:
            self._attempt = self._loop.create_task(self._try())
        else:
            self._lobby.ledger.confirm()

    async def _try(self) -> None:
        began = self._loop.time()
        try:
            await self._commit(self._taken)
        except Fenced:
            self.discard()
        except Exception as error:
            metrics.SAVE_FAILURES.inc()
            if not (isinstance(error, Unavailable) or self._error):
                log.exception("A change set was refused")
            self._error = error
        else:
            metrics.SAVE_SECONDS.observe(self._loop.time() - began)
            self._confirm()
        finally:
            self._attempt = None

    def _confirm(self) -> None:
        if self.is_failing:
            log.info("Saving again")
        self._taken, self._error, self.is_failing = ChangeSet(), None, False
        if not self._is_discarded:
            self._lobby.ledger.confirm()
            self._loop.call_soon(self._save_leavers)
