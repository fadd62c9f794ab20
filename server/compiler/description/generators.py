"""Runs a creator's Python that describes a world or lays out a place, and writes its result as TOML would have it."""

import itertools
import random
import runpy
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from enum import Enum
from functools import cache
from pathlib import Path, PurePath
from typing import Any, TypeVar

import msgspec
import numpy as np

from ...errors import UserError
from ..folder import Folder
from ..mistakes import Mistake, Mistakes, suggest
from .rules_source import read_code
from .world import MAX_OBJECTS, PartialEnvironment, Scatter, World

T = TypeVar("T")
COLUMNS = ("positions", "yaws", "scales", "tints")
COMPILER = str(Path(__file__).parents[1])


def run_world(folder: Folder, name: str) -> Any:
    """The table of the `world` that the module defines."""

    def take(names: dict[str, Any]) -> Any:
        if not isinstance(names.get("world"), World | dict):
            raise Mistake("it defines no `world`", "End it with `world = World(places={...})`")
        return _as_written(names["world"])

    return _run(folder, name, "world", take)


def generate(folder: Folder, reference: str, place: str) -> list[Any]:
    """The tables of what the function at `file.py:function` gives."""
    name, _, function = reference.rpartition(":")

    def take(names: dict[str, Any]) -> list[Any]:
        if not callable(names.get(function)):
            own = (
                key
                for key, value in names.items()
                if getattr(value, "__globals__", {}).get("__file__") == names["__file__"]
            )
            raise Mistake(f"{name} has no function named {function!r}", suggest(function, own))
        made = names[function]()
        if not isinstance(made, Iterable) or isinstance(made, str | Mapping):
            raise Mistake(
                f"{function}() gave {made!r:.80}", "Let it yield objects, maps and scatters, or return a list of them"
            )
        return [_as_written(each) for each in itertools.islice(made, MAX_OBJECTS + 1)]

    return _run(folder, name, place, take)


def _run(folder: Folder, name: str, seed: str, take: Callable[[dict[str, Any]], T]) -> T:
    folder.read(name)
    path, mistakes = folder.root / name, Mistakes()
    beside = Folder(path.parent, folder.seen)
    modules = read_code(beside, {}, mistakes, path.name).sources
    mistakes.refuse_any()
    try:
        with _isolated_imports(path.parent, modules, seed):
            return take(runpy.run_path(str(path), run_name=path.stem))
    except Mistake:
        raise
    except (Exception, SystemExit) as error:
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = itertools.dropwhile(lambda frame: frame.filename != str(path), report.stack)
        report.stack[:] = (frame for frame in report.stack if not frame.filename.startswith(COMPILER))
        raise UserError(f"{path}: it failed while the world was built.\n{''.join(report.format()).rstrip()}") from error


@contextmanager
def _isolated_imports(folder: Path, files: Iterable[str], seed: str) -> Iterator[None]:
    """The folder's modules are imported afresh and then forgotten, and `random` gives the same numbers each time."""
    before, state, wrote_bytecode = set(sys.modules), random.getstate(), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True
    random.seed(seed)
    try:
        with redirect_stdout(sys.stderr):  # Scripts read what commands print.
            yield
    finally:
        random.setstate(state)
        sys.dont_write_bytecode = wrote_bytecode
        sys.path.remove(str(folder))
        sys.path_importer_cache.pop(str(folder), None)
        tops = {file.partition("/")[0].removesuffix(".py") for file in files}
        for name in set(sys.modules) - before:
            if name.partition(".")[0] in tops:
                del sys.modules[name]


def _as_written(value: Any) -> Any:
    """A key that has its default is left out."""
    match value:
        case PartialEnvironment():
            return {key: _as_written(getattr(value, key)) for key in value.given}
        case msgspec.Struct():
            given = {key: each for key, usual in _defaults(type(value)) if _differs(each := getattr(value, key), usual)}
            arrays = COLUMNS if isinstance(value, Scatter) else ()  # These stay arrays.
            return {key: each if key in arrays else _as_written(each) for key, each in given.items()}
        case Mapping():
            return {str(key): _as_written(each) for key, each in value.items() if each is not None}
        case np.ndarray() | np.generic():
            return value.tolist()
        case tuple() | list():
            return [_as_written(each) for each in value]
        case Enum():
            return value.value
        case PurePath():
            return value.as_posix()
    return value


@cache
def _defaults(kind: type[msgspec.Struct]) -> list[tuple[str, Any]]:
    fields = msgspec.structs.fields(kind)
    return [(each.name, each.default_factory() if callable(each.default_factory) else each.default) for each in fields]


def _differs(value: Any, default: Any) -> bool:
    return value is not None and (isinstance(value, np.ndarray) or value != default)
