"""Runs the sources of both stages: surveys them, loads what they want, and lets them show it, a little in each tick."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Iterator
from itertools import count
from math import dist, inf

import numpy as np

from ...shared.content.streaming import MEMORY_BUDGET, Pacing
from ...shared.conversation import StreamEvent
from ...shared.records import FormatError, Vec3
from ...shared.settings import TICK_S
from ...shared.tasks import tended
from ..content import Reason, StreamError
from ..content.time_slice import TimeSlice
from . import policy
from .budget import Budget, sizes_of
from .pacing import Pacer
from .pieces import Focus, Piece, Source, State, rows_of

SURVEY_S = 0.2  # At least, between two surveys, unless the player waits.
SURVEY_METRES = 2.0
HURRIED_TICK_S, HURRIED_ALLOWANCE_S = 0.005, 0.02  # While there is no play to disturb.


class NoRoomError(Exception):
    pass


class Stream:
    """One place's sources, and how it is looked at."""

    def __init__(self, place: str, core: Piece, focus: Focus) -> None:
        """`core` stands in the budget for what the place holds all the time."""
        self.place, self.core, self.focus = place, core, focus
        self.sources: list[Source] = []
        self.played = False  # The player is in it.
        self.wide = False  # More is loaded than what is around the body.
        self.offset = 0.0  # Metres from the player to its focus.
        self.surveyed: Focus | None = None
        self.stale = True  # A piece around the body has been loaded since, and may list more.
        self.wanted: list[Piece] = []
        self.around: list[Piece] = []  # Those of them that are solid, and around the body.

    def covers(self, low: Vec3, high: Vec3) -> bool:
        return bool(self.sources) and all(source.covers(low, high) for source in self.sources)

    def has_moved(self, metres: float) -> bool:
        """Since its last survey."""
        now, then = self.focus, self.surveyed
        return then is None or max(dist(now.eye, then.eye), *map(dist, now.body, then.body)) > metres


class Streamer:
    def __init__(self, time_slice: TimeSlice, may_show: Callable[[], bool], aim: Callable[[], None]) -> None:
        """`may_show` says whether the renderer has kept up. `aim` brings the streams' focuses up to date."""
        self._loop = asyncio.get_running_loop()
        self.streams: list[Stream] = []
        self.budget, self.pacer = Budget(MEMORY_BUDGET, self._evict), Pacer(time_slice, self._loop.time)
        self.pacing = Pacing()
        self.hurried = True  # Nobody plays yet.
        self.full = False  # Something that is wanted does not fit the budget.
        self.events: list[StreamEvent] = []  # For whoever tells of them to take.
        self.counts = Counter[str]()
        self.errors: dict[Piece, StreamError] = {}  # Of the pieces that are wanted and have failed.
        self._may_show, self._aim = may_show, aim
        self._loading: dict[Piece, asyncio.Task[None]] = {}
        self._queue, self._leaving = deque[Piece](), deque[Piece]()
        self._turns = count()  # So that each source in turn is the first to show something.
        self._survey: Iterator[bool] | None = None
        self._stale, self._surveyed_at, self._shown = True, -inf, True
        self._timer: asyncio.Handle = self._loop.call_soon(self._tick)

    @property
    def current(self) -> bool:
        """Whether the last survey still holds."""
        return not (self._stale or self._survey or any(stream.has_moved(SURVEY_METRES) for stream in self.streams))

    @property
    def settled(self) -> bool:
        return self.current and self._shown and not (self._loading or self._queue or self._leaving)

    def add(self, stream: Stream) -> None:
        stream.core.kind, stream.core.metres = "core", -inf
        self.streams.append(stream)
        self.budget.count(stream.core)
        self._survey, self._stale = None, True

    def remove(self, stream: Stream) -> None:
        self.streams.remove(stream)
        self._survey, self._stale = None, True
        self._queue.clear()
        for piece in (*self._leaving, *reversed(stream.wanted)):
            self.unload(piece)
        self.budget.release(stream.core)
        while stream.sources:
            stream.sources.pop().close()

    def resurvey(self) -> None:
        """For a source that wants other pieces now, though the focus has not moved."""
        self._stale = True

    def unload(self, piece: Piece, why: str = "dropped") -> None:
        """It is loaded again if it is still wanted."""
        if task := self._loading.pop(piece, None):
            task.cancel()
        if piece.state is State.LOADED:
            self._note(why, piece)
        held, piece.state = piece.held, State.ABSENT
        self.errors.pop(piece, None)
        if held:
            self.budget.release(piece)
            piece.unload()
            self._stale, self._shown = True, False

    def show_all(self, stream: Stream) -> None:
        for source in stream.sources:
            while source.show():
                pass

    def close(self) -> None:
        self._timer.cancel()
        for stream in list(self.streams):
            self.remove(stream)

    def _tick(self) -> None:
        self._timer = self._loop.call_later(HURRIED_TICK_S if self.hurried else TICK_S, self._tick)
        pacer = self.pacer
        pacer.begin_tick(HURRIED_ALLOWANCE_S if self.hurried else self.pacing.budget_ms / 1000)
        if self.hurried:
            pacer.tick_ms.clear()
        with pacer.counting():
            self._aim()
        steps = self._steps()
        while pacer.has_time:
            with pacer.counting():
                if not next(steps, False):
                    break
        pacer.pass_on()

    def _steps(self) -> Iterator[bool]:
        """One tick's work, which yields after each short step."""
        if not self._survey and self._survey_is_due():
            self._stale, self._surveyed_at, self._survey = False, self._loop.time(), self._surveying()
        while self._survey and next(self._survey, False):
            yield True
        self._survey = None
        self._start_loads()
        may_show = self.hurried or self._may_show()
        for _ in range(self.pacing.cells_per_tick):
            if self._leaving:
                self.unload(self._leaving.popleft())
            elif not (self.budget.trim() or (may_show and self._show_one())):
                return
            yield True

    def _show_one(self) -> bool:
        sources = [source for stream in self.streams for source in stream.sources]
        first = next(self._turns) % max(len(sources), 1)
        self._shown = not any(source.show() for source in sources[first:] + sources[:first])
        return not self._shown

    def _survey_is_due(self) -> bool:
        now = self._loop.time()
        if now - self._surveyed_at < (0 if self.hurried else SURVEY_S):
            return False
        return not self.current or any(each.state is State.FAILED and each.retry_at <= now for each in self.errors)

    def _surveying(self) -> Iterator[bool]:
        pieces: list[Piece] = []
        for stream in self.streams:
            focus, wanted, known = stream.focus, list[Piece](), self.counts["loaded"]
            for source in stream.sources:
                wanted += source.survey(focus)
                yield True
            self._rank(stream, wanted, focus)
            stream.stale &= known != self.counts["loaded"]
            if stream.core.size != (size := sum(source.size for source in stream.sources)):
                self.budget.release(stream.core)
                stream.core.size = size
                self.budget.count(stream.core)
            pieces += [stream.core, *(each for each in wanted if stream.wide or each.held or each in stream.around)]
            yield True
        self._plan(pieces)
        yield True

    def _rank(self, stream: Stream, wanted: list[Piece], focus: Focus) -> None:
        """Gives each wanted piece its distance, order and urgency, and sends the others on their way out."""
        for piece in set(stream.wanted).difference(wanted):
            piece.metres, piece.urgent = inf, False
            if piece.state is State.LOADED:
                self._leaving.append(piece)
            else:
                self.unload(piece)
        metres, around, orders = policy.rank(*rows_of(wanted), focus)
        ranks = (metres + stream.offset).tolist(), (orders + stream.offset).tolist()
        for piece, *rank in zip(wanted, *ranks, strict=True):
            piece.metres, piece.order = rank
        for piece in stream.around:
            piece.urgent = False
        stream.wanted, stream.surveyed, stream.around = wanted, focus, [wanted[at] for at in around.nonzero()[0]]
        for piece in stream.around if stream.played else ():
            piece.urgent = True
            if piece.state is State.LOADING:
                piece.urge()
        self._leaving = deque(each for each in self._leaving if each.metres == inf)

    def _plan(self, pieces: list[Piece]) -> None:
        """Queues those that are not held yet, as far as they fit the budget."""
        now, counted = self._loop.time(), self.budget.charges
        pieces = [each for each in pieces if each.state is not State.FAILED or each.retry_at <= now]
        lacking = [each for each in pieces if each not in counted]
        refused = set[Piece]()
        if self.budget.used + sizes_of(lacking).sum() > self.budget.limit:
            metres, held, urgent = np.array([(each.metres, each in counted, each.urgent) for each in pieces], "f8").T
            pieces = [pieces[at] for at in policy.precedence(metres, held, urgent > 0).tolist()]
            fits = policy.fitting(sizes_of(pieces), self.budget.limit).tolist()
            refused = {each for each, fit in zip(pieces, fits, strict=True) if not (fit or each.urgent)}
        for piece in lacking:
            piece.state = State.NO_ROOM if piece in refused else State.QUEUED
        queued = [each for each in lacking if each not in refused]
        self._queue = deque(sorted(queued, key=lambda each: (not each.urgent, each.order)))
        was_full, self.full = self.full, len(queued) < len(lacking)
        if self.full and not was_full:
            self._note("full", min(refused.intersection(lacking), key=lambda each: each.metres))

    def _start_loads(self) -> None:
        while self._queue and (len(self._loading) < self.pacing.concurrency or self._queue[0].urgent):
            if (piece := self._queue.popleft()).state is not State.QUEUED:
                continue
            if self.budget.fit(piece):
                piece.state, self._loading[piece] = State.LOADING, tended(self._loop.create_task(self._load(piece)))
            else:
                piece.state = State.NO_ROOM

    async def _load(self, piece: Piece) -> None:
        def fit() -> None:
            if not self.budget.fit(piece):
                raise NoRoomError

        try:
            await self.pacer.run(piece.load(fit), piece)
        except NoRoomError:
            self._give_up(piece, State.NO_ROOM)
        except (StreamError, FormatError) as error:
            self._give_up(piece, State.FAILED)
            reason = error.reason if isinstance(error, StreamError) else Reason.BUILD
            self.errors[piece], piece.failures = StreamError(reason, str(error)), piece.failures + 1
            piece.retry_at = self._loop.time() + policy.retry_after_s(piece.failures, urgent=piece.urgent)
            self._note("failed", piece, str(error))
        else:
            del self._loading[piece]
            self.errors.pop(piece, None)
            self.counts["reloaded"] += piece.loads > 0
            piece.state, piece.loads, piece.failures = State.LOADED, piece.loads + 1, 0
            self._stale, self._shown = True, False
            self._note("loaded", piece)
            for stream in self.streams:
                stream.stale |= piece in stream.around

    def _give_up(self, piece: Piece, state: State) -> None:
        if self._loading.get(piece) is asyncio.current_task():
            del self._loading[piece]
        self.unload(piece)
        piece.state = state

    def _evict(self, piece: Piece) -> None:
        self.unload(piece, "evicted")

    def _note(self, what: str, piece: Piece, detail: str = "") -> None:
        self.counts[what] += 1
        self.events.append(StreamEvent(what, piece.kind, piece.name, detail))
