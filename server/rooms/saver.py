"""Commits each lobby's changes once a second, on a thread, so that no tick waits for the database.

A lobby has at most one change set on its way. One that fails is tried again with the later changes in it, for as long
as the lease holds. Meanwhile players are told, and after OUTAGE_S they are sent away, so what waits stops growing.
"""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar, TypeVarTuple

from ...shared.room.lobby import Lobby
from ...shared.room.saves import ChangeSet
from ...shared.wire.messages import Reason
from ..operations import metrics
from ..storage.answers import Fenced, Unavailable

SAVE_S = 1.0
POSITION_SAVES = 5  # One save in so many also has those who have only moved.
NOTICE_S = 1.5  # A change set that has waited this long means that the world is not saving.
OUTAGE_S = 60.0
FLUSH_S = 10.0

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

log = logging.getLogger("wayfare.saving")


@dataclass(slots=True, eq=False)
class _Account:
    lobby: Lobby
    commit: Callable[[ChangeSet], set[int]]
    let_go: Callable[[set[int]], None]
    taken: ChangeSet = field(default_factory=ChangeSet)  # And not known to be durable.
    since: float = 0.0  # When the first of that was taken.
    is_committing: bool = False
    is_failing: bool = False
    error: str = ""
    waiting: list[asyncio.Future[None]] = field(default_factory=list)  # For a change set that is yet to be taken,
    served: list[asyncio.Future[None]] = field(default_factory=list)  # and for `taken`.

    @property
    def is_settled(self) -> bool:
        return not (self.lobby.connections or self.taken or self.lobby.ledger.unsaved)


class Saver:
    """One for a node. Its thread makes all of the lease's calls, and their results reach the loop in the same order."""

    def __init__(self, fenced: Callable[[], None]) -> None:
        """`fenced` is called when a commit finds that the lease is gone. Every lobby has been discarded by then."""
        self._fenced = fenced
        self._loop, self._thread = asyncio.get_running_loop(), ThreadPoolExecutor(1, "storage")
        self._accounts: dict[Lobby, _Account] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._beats = 0

    @property
    def is_failing(self) -> bool:
        return any(account.is_failing for account in self._accounts.values())

    def add(self, lobby: Lobby, commit: Callable[[ChangeSet], set[int]], let_go: Callable[[set[int]], None]) -> None:
        """`commit` blocks. `let_go` gets what it returned, on the loop."""
        self._accounts[lobby] = _Account(lobby, commit, let_go)

    def is_settled(self, lobby: Lobby) -> bool:
        """Whether it has nobody in it and nothing left to commit, and so may be removed."""
        return self._accounts[lobby].is_settled

    def remove(self, lobby: Lobby) -> None:
        """Whatever it has not saved is dropped, and its players are told no more."""
        account = self._accounts.pop(lobby)
        for future in (*account.waiting, *account.served):
            future.cancel()

    def discard(self) -> None:
        for lobby in list(self._accounts):
            self.remove(lobby)

    def call(self, function: Callable[[*Arguments], T], *arguments: *Arguments) -> asyncio.Future[T]:
        """Runs it after the commits that are on their way. Await it directly to get its result in order."""
        return self._loop.run_in_executor(self._thread, function, *arguments)

    def wake(self) -> None:
        """Call it when a lobby gets a connection. With none anywhere, and nothing to commit, no timer runs."""
        self._timer = self._timer or self._loop.call_later(SAVE_S, self._beat)

    def hurry(self) -> None:
        """Commits the saves of those who have left, since another node may be waiting for them."""
        self.wake()
        self._loop.call_soon(self._save_leavers)  # Not from inside a tick or a close.

    async def flush(self) -> bool:
        """Commits all that has happened so far. Returns whether that was done within FLUSH_S; if not, it goes on."""
        futures = []
        for account in list(self._accounts.values()):
            futures.append(self._loop.create_future())
            account.waiting.append(futures[-1])
            self._save(account, positions=True)
        self.wake()
        if futures:
            await asyncio.wait(futures, timeout=FLUSH_S)
        return all(future.done() and not future.cancelled() for future in futures)

    def close(self) -> None:
        """Flush first."""
        if not all(account.is_settled for account in self._accounts.values()):
            log.error("Stopping with changes that could not be saved")
        self.discard()
        if self._timer:
            self._timer.cancel()
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _beat(self) -> None:
        self._timer, self._beats = None, self._beats + 1
        for account in [account for account in self._accounts.values() if not account.is_settled]:
            self.wake()
            if account.taken:
                self._watch(account)
            self._save(account, positions=self._beats % POSITION_SAVES == 0)

    def _watch(self, account: _Account) -> None:
        lobby, waited_s = account.lobby, self._loop.time() - account.since
        if waited_s >= NOTICE_S:
            if not account.is_failing:
                log.error("Not saving", extra={"cause": account.error or "the database has not answered"})
            account.is_failing = True
            lobby.ledger.fail()
        if waited_s >= OUTAGE_S and lobby.connections:
            log.error("Sending players away until saving works again", extra={"players": len(lobby.connections)})
            for connection in list(lobby.connections):
                lobby.close(connection, Reason.NOT_SAVING)

    def _save_leavers(self) -> None:
        for account in list(self._accounts.values()):
            if account.lobby.ledger.unsaved and not account.taken:
                self._save(account)

    def _save(self, account: _Account, *, positions: bool = False) -> None:
        if account.is_committing:
            return
        changes = account.lobby.ledger.take(positions=positions)
        account.served, account.waiting = account.served + account.waiting, []
        if account.taken:
            account.taken.absorb(changes)
        else:
            account.taken, account.since = changes, self._loop.time()
        if account.taken:
            account.is_committing = True
            committed = partial(self._committed, account, self._loop.time())
            self.call(account.commit, account.taken).add_done_callback(committed)
        else:
            self._confirm(account)

    def _committed(self, account: _Account, began: float, outcome: asyncio.Future[set[int]]) -> None:
        account.is_committing = False
        error = None if outcome.cancelled() else outcome.exception()
        if self._accounts.get(account.lobby) is not account:
            return
        if isinstance(error, Fenced):
            self.discard()
            self._fenced()
        elif error:
            metrics.SAVE_FAILURES.inc()
            if not isinstance(error, Unavailable) and not account.error:
                log.error("A change set was refused", exc_info=error)
            account.error = str(error) or type(error).__name__
        else:
            metrics.SAVE_SECONDS.observe(self._loop.time() - began)
            self._confirm(account)
            account.let_go(outcome.result())
            if account.lobby in self._accounts and (account.waiting or account.lobby.ledger.unsaved):
                self._save(account, positions=bool(account.waiting))

    def _confirm(self, account: _Account) -> None:
        if account.is_failing:
            log.info("Saving again")
        served, account.served = account.served, []
        account.taken, account.is_failing, account.error = ChangeSet(), False, ""
        account.lobby.ledger.confirm()
        for future in served:
            future.set_result(None)
