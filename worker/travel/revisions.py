"""One connection's part in a revision: prepare what the room proposes, say Ready, and swap at its word.

Until that word the player has lost nothing. A candidate that fails, or that a newer one overtakes, is let go.
"""

import asyncio
from collections.abc import Callable
from itertools import count

from ...shared.conversation import Note, Revising
from ...shared.records import FormatError
from ...shared.tasks import tended
from ...shared.wire.messages import Event, Held, Proposal, Ready, Revised
from ..connection import Connection
from ..content import Content, Priority, StreamError
from ..content.client import Revision
from .opening import Opening
from .travel import Travel

RETRIES_S = (0.5, 1.0, 2.0, 4.0)  # The last goes on for ever.
TRAVEL_POLL_S = 0.02


class Reviser:
    def __init__(self, content: Content, travel: Travel, connection: Connection, say: Callable[[Note], None]) -> None:
        self._content, self._travel, self._connection, self._say = content, travel, connection, say
        self._session = connection.client.session
        self._under_way = False  # As the page was last told.
        self._task: asyncio.Task[None] | None = None
        self._candidate: Opening | None = None

    def hear(self, event: Event) -> None:
        match event:
            case Proposal(manifest, place) if manifest == self._content.digest:
                self.close()
                self._session.ask(Ready(manifest, place))
            case Proposal():
                self._drop()
                self._task = tended(asyncio.create_task(self._prepare(event)))
                self._tell(Revising("held" if self._session.held else "preparing"))
            case Held():
                self._tell(Revising("held"))
            case Revised(manifest) if manifest != self._content.digest:
                raise FormatError("the room has swapped to a revision that is not ready")

    def close(self) -> None:
        self._drop()
        if self._under_way:
            self._tell(Revising("done"))

    async def _prepare(self, proposal: Proposal) -> None:
        for failures in count():
            if not (failure := await self._try(proposal)):
                return
            self._let_go()
            self._tell(Revising("failed", failure))
            await asyncio.sleep(RETRIES_S[min(failures, len(RETRIES_S) - 1)])

    async def _try(self, proposal: Proposal) -> str:
        """Returns what went wrong, if anything."""
        try:
            revision = await self._content.revision(proposal.manifest)
            lease = self._content.lease(proposal.place, Priority.TRAVEL, revision=revision)
            try:
                await lease.ready()  # Portals work as ever until now.
                while self._travel.committed and not self._session.held:
                    await asyncio.sleep(TRAVEL_POLL_S)
            except BaseException:
                lease.release()
                raise
        except StreamError as error:
            return str(error)
        self._candidate = candidate = self._travel.lend_stage(lease)
        await candidate.finished()
        if not candidate.failure:
            self._connection.expect(Revised(revision.digest), lambda: self._swap(revision, candidate))
            self._session.ask(Ready(proposal.manifest, proposal.place))
        return candidate.detail

    def _swap(self, revision: Revision, candidate: Opening) -> None:
        self._candidate = None
        self._travel.revise(revision, candidate)
        self._tell(Revising("done", revision.digest))

    def _tell(self, note: Revising) -> None:
        self._under_way = note.step != "done"
        self._say(note)

    def _drop(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = None
        self._connection.expect_nothing()
        self._let_go()

    def _let_go(self) -> None:
        if self._candidate:
            self._candidate.close()
            self._candidate = None
            self._travel.take_stage_back()
