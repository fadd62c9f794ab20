"""What one build shares: its units, a pool of threads, results computed once, and the cache of earlier builds.

The jobs' time goes to zlib, numpy, Pillow, the encoders and WebAssembly, which mostly release the GIL.
"""

import hashlib
import os
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from ...shared.content.units import R, UnitRef, digest_of, seal, unseal
from ...shared.records import FormatError, Record, pack, unpack
from .cache import Cache
from .mistakes import Mistake
from .progress import Progress

MAX_THREADS = 8  # Each may hold an image of 8192 x 8192.
SOURCES = (
    "server/compiler/**/*.py",
    "server/fetch_codecs.py",
    "shared/content/**/*.py",
    "shared/records.py",
    "shared/settings.py",
)
LIBRARIES = ("astc-encoder-py", "dracopy", "etcpak", "fast-simplification", "meshopt", "msgspec", "numpy", "pillow")

T = TypeVar("T")
U = TypeVar("U")


class BuildContext:
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.units: dict[str, bytes] = {}
        self._cache = Cache()
        self._pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS))
        self._results: dict[str, Future[Any]] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def add(self, record: Record) -> UnitRef:
        """Encodes a record as a unit of the release."""
        try:
            ref, data = seal(record)
        except FormatError as error:
            raise Mistake(str(error), "Simplify it, or split it into several models") from error
        self.units[ref.digest] = data
        return ref

    def load(self, ref: UnitRef, kind: type[R]) -> R:
        return unseal(ref, self.units[ref.digest], kind)

    def map(self, job: Callable[[T], U], items: Iterable[T]) -> list[U]:
        """The results in order, or the error of the first item that fails. A job may call this too."""

        def run(item: T) -> U:
            with np.errstate(all="ignore"):  # Overflow gives numbers that are not finite, and records refuse those.
                return job(item)

        items = list(items)
        if len(items) == 1:
            return [run(items[0])]
        futures = [self._pool.submit(run, item) for item in items]
        try:
            # The caller takes every job that no thread has started, so nothing ever waits for a free thread.
            for index, future in enumerate(futures):
                if future.cancel():
                    futures[index] = future = Future()
                    _fulfil(future, partial(run, items[index]))
                if future.done() and future.exception():
                    break
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def once(self, key: str, make: Callable[[], T]) -> T:
        """Calls `make` once for each key in this build. Other callers wait for its result."""
        mine: Future[T] = Future()
        with self._lock:
            future: Future[T] = self._results.setdefault(key, mine)
        if future is mine:
            _fulfil(mine, make)
        return future.result()

    def remember(
        self, kind: type[R], inputs: object, make: Callable[[], R], is_current: Callable[[R], bool] = lambda _: True
    ) -> R:
        """As `once`, but also caches the result on disk by its `inputs`, with the units that it refers to."""
        key = fingerprint((_compiler_version(), kind.__name__, inputs))

        def recall_or_make() -> R:
            if (data := self._cache.get(key)) is not None:
                with suppress(FormatError):  # A process that outlived an upgrade may have saved its older form.
                    result = unpack(data, kind)
                    if is_current(result) and self._recall_units(result):
                        return result
            result = make()
            for ref in _unit_refs(result):
                self.once(f"saved {ref.digest}", partial(self._cache.put, ref.digest, self.units[ref.digest]))
            self._cache.put(key, data := pack(result))
            return unpack(data, kind)  # Just as a later build will find it: a float that was given as 1 is now 1.0.

        return self.once(key, recall_or_make)

    def _recall_units(self, result: Record) -> bool:
        wanted = {ref.digest for ref in _unit_refs(result) if ref.digest not in self.units}
        found = {digest: data for digest in wanted if (data := self._cache.get(digest)) is not None}
        if len(found) < len(wanted):
            return False
        self.units.update(found)
        for digest in found:
            self.once(f"saved {digest}", lambda: None)
        return True


def fingerprint(value: object) -> str:
    """A digest of plain data, records and arrays."""

    def describe(array: np.ndarray) -> tuple[str, tuple[int, ...], bytes]:
        return array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).digest()

    return digest_of(msgspec.msgpack.encode(value, enc_hook=describe))


def _fulfil(future: Future[T], make: Callable[[], T]) -> None:
    try:
        future.set_result(make())
    except BaseException as error:  # Even an interrupt must reach those who wait.
        future.set_exception(error)


@cache
def _compiler_version() -> str:
    root = Path(__file__).parents[2]
    sources = [path.read_bytes() for pattern in SOURCES for path in sorted(root.glob(pattern))]
    return fingerprint((sources, [version(name) for name in LIBRARIES], zlib.ZLIB_RUNTIME_VERSION))


def _unit_refs(value: object) -> Iterator[UnitRef]:
    if isinstance(value, UnitRef):
        yield value
    elif isinstance(value, msgspec.Struct):
        yield from _unit_refs(msgspec.structs.astuple(value))
    elif isinstance(value, tuple | list):
        for item in value:
            if not isinstance(item, str | float | int):
                yield from _unit_refs(item)
