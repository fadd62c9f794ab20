"""Progress bars for a build that takes a while. They go to stderr, only if it is a terminal, and leave no trace."""

import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE_S = 0.3  # A build that is done by then shows nothing, and does not load the library that draws.
REFRESH_S = 0.1


class Progress:
    def __init__(self) -> None:
        self._totals: dict[str, int] = {}
        self._started: Counter[str] = Counter()
        self._finished: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._painter = threading.Thread(target=self._paint) if sys.stderr.isatty() else None
        if self._painter:
            self._painter.start()

    def close(self) -> None:
        self._closed.set()
        if self._painter:
            self._painter.join()

    @contextmanager
    def step(self, bar: str, total: int = 0) -> Iterator[None]:
        """One of a bar's `total` steps. Without a total, the bar grows as its steps are found."""
        with self._lock:
            self._started[bar] += 1
            self._totals[bar] = max(total, self._started[bar])
        yield
        with self._lock:
            self._finished[bar] += 1

    def _paint(self) -> None:
        if self._closed.wait(PATIENCE_S):
            return
        from rich import console, progress

        columns = "{task.description}", progress.BarColumn(), progress.MofNCompleteColumn(), progress.SpinnerColumn()
        terminal = console.Console(stderr=True)
        with progress.Progress(*columns, console=terminal, transient=True, redirect_stdout=False) as bars:
            tasks = {}
            while True:
                for bar, total in self._totals.copy().items():
                    if bar not in tasks:
                        tasks[bar] = bars.add_task(bar, total=total)
                    bars.update(tasks[bar], total=total, completed=self._finished[bar])
                if self._closed.wait(REFRESH_S):
                    return
