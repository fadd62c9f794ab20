"""Runs one command at a time against the file as it is now. Only what compiles, and whose rules start, is written."""

import asyncio
import itertools
import operator
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from tomllib import TOMLDecodeError
from typing import Any, NamedTuple

from ...compiler.description.toml_spans import Key
from ...compiler.places.source_map import SourceMap
from ...errors import UserError
from ..revisions import Revision, Revisions
from .commands import HELP, Edit
from .document import Document
from .files import read_file, replace_file
from .finding import Finder, remedy
from .sight import Sight, Stance
from .words import split_line

MAX_STEPS = 100
MAX_HISTORY_BYTES = 64 * 2**20
MAX_SHOWN_LINES = 12
LOOKING = ("near", "what")  # These serve any world.


class Step(NamedTuple):
    line: str
    before: bytes
    after: bytes


class Editor:
    def __init__(self, revisions: Revisions, publish: Callable[[Revision], None]) -> None:
        self._revisions, self._publish = revisions, publish
        self._done, self._undone = deque[Step](maxlen=MAX_STEPS), deque[Step]()
        self._last: tuple[bytes, Key | None] = (b"", None)  # `it`, and the file in which that key means it.

    async def run(self, line: str, values: Mapping[str, Any], stance: Stance) -> str:
        """Returns what to show. Raises UserError, and has then changed nothing."""
        words, texts = split_line(line)
        verb = words.pop(0) if words else ""
        if verb not in HELP:
            raise UserError(f"There is no edit command called {verb!r}. {remedy(verb, list(HELP))}")
        async with self._revisions.turn:
            path = _source_map(self._revisions.latest).source
            if path.suffix.lower() != ".toml":
                if verb not in LOOKING:
                    raise UserError(_advice(path))
                finder = Finder(path.name, Document(""), (), _sight(self._revisions.latest, stance), None)
                return f"{Edit(finder, stance, words, texts, values).run(verb)}\n{_advice(path)}"
            try:
                before = read_file(path)
                if verb in ("undo", "redo"):
                    return await self._retrace(path, before, verb)
                finder = await self._finder(path, before, stance)
                if shown := await asyncio.to_thread(Edit(finder, stance, words, texts, values).run, verb):
                    return shown
                after = BOM_UTF8 * before.startswith(BOM_UTF8) + finder.document.text.encode()
                shown = await self._commit(path, before, after) if after != before else "It is so already."
            except UserError as error:
                raise UserError(str(error).replace(str(path), path.name)) from error
            except (TOMLDecodeError, RecursionError) as error:
                raise UserError(f"{path.name} is laid out so that this cannot be added. Use your editor.") from error
            self._last = after, finder.last
            if after != before:
                self._remember(Step(line, before, after))
            return shown

    async def _finder(self, path: Path, data: bytes, stance: Stance) -> Finder:
        try:
            document = await asyncio.to_thread(Document, text := data.decode("utf-8-sig"))
        except (ValueError, RecursionError) as error:
            raise UserError(f"{path} is not valid TOML: {error}. Mend it in your editor first.") from error
        revision: Revision | None = self._revisions.latest
        if _source_map(self._revisions.latest).text != text:
            revision = None
            with suppress(UserError):  # An edit may be what mends it.
                revision = await self._revisions.try_draft(data)
        last = self._last[1] if self._last[0] == data else None
        return Finder(path.name, document, ("places", stance.place), revision and _sight(revision, stance), last)

    async def _retrace(self, path: Path, data: bytes, verb: str) -> str:
        steps, others = (self._done, self._undone) if verb == "undo" else (self._undone, self._done)
        if not steps:
            raise UserError(f"There is nothing to {verb}.")
        line, before, after = steps[-1]
        if data != after:
            raise UserError(f"{path} has been saved since `{line}`, and to {verb} that would lose what you wrote.")
        shown = await self._commit(path, after, before)
        steps.pop()
        others.append(Step(line, after, before))
        return f"{verb.capitalize()}ne: {line}\n{shown}"

    async def _commit(self, path: Path, before: bytes, after: bytes) -> str:
        known = self._revisions.latest.release.warnings
        revision = await self._revisions.try_draft(after)
        await asyncio.to_thread(replace_file, path, before, after)
        if self._revisions.adopt(revision):
            self._publish(revision)
        lines = list(_changed_lines(before, after))
        more = [f"and {len(lines) - MAX_SHOWN_LINES:,} more lines"] if len(lines) > MAX_SHOWN_LINES else []
        warnings = [each.replace(str(path), path.name) for each in revision.release.warnings if each not in known]
        return "\n".join([f"Saved {path.name}.", *lines[:MAX_SHOWN_LINES], *more, *warnings])

    def _remember(self, step: Step) -> None:
        self._undone.clear()
        self._done.append(step)
        while sum(len(each.before) + len(each.after) for each in self._done) > MAX_HISTORY_BYTES:
            self._done.popleft()


def _source_map(revision: Revision) -> SourceMap:
    assert revision.release.source_map is not None
    return revision.release.source_map


def _sight(revision: Revision, stance: Stance) -> Sight | None:
    object_map = _source_map(revision).places.get(stance.place)
    return Sight(revision.world, object_map, stance) if object_map else None


def _advice(path: Path) -> str:
    if path.suffix.lower() == ".py":
        return f"This world is made by {path.name}, which commands cannot change. Edit and save that file."
    return f"This world is only {path.name}. Edit it in Blender, or write a world.toml that places it, and edit that."


def _changed_lines(before: bytes, after: bytes) -> Iterator[str]:
    old, new = (data.decode("utf-8-sig").split("\n") for data in (before, after))
    alike = sum(1 for _ in itertools.takewhile(bool, map(operator.eq, old, new)))
    del old[:alike], new[:alike]
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    for sign, lines, others in (("-", old, set(new)), ("+", new, set(old))):
        numbered = enumerate(lines, alike + 1)
        yield from (f"{n} {sign} {line.strip()}" for n, line in numbered if line.strip() and line not in others)
