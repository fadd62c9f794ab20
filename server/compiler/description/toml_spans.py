"""Finds where every key and list item is, in TOML that is known to be valid. `tomllib` keeps no positions."""

import re
import tomllib
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple, TypeAlias

Key: TypeAlias = tuple[str | int, ...]  # Names in tables, and numbers in lists, which count from 1.

_TOKEN = re.compile(
    r"""
      \#[^\n]*
    | \"\"\"(?:[^"\\]|\\.|"(?!""))*+"{3,5}
    | '''.*?'{3,5}
    | "(?:[^"\\]|\\.)*+"
    | '[^']*'
    | [^\s\#"'\[\]{}=,.]+
    | [\[\]{}=,.\n]
    """,
    re.VERBOSE | re.DOTALL,
)


class Form(Enum):
    HEADING = auto()  # `[table]` or `[[list]]`
    LINE = auto()  # `key = value`, under a heading or before any.
    INLINE = auto()  # Between braces or brackets.


class Span(NamedTuple):
    """One piece of the text. It counts characters, and has no comment or space at either end."""

    form: Form
    key: Key
    holder: Key  # The table or list that it is written in.
    start: int
    value: int  # Where that starts.
    end: int


def find_spans(text: str) -> list[Span]:
    """In the order that they start in."""
    scanner = _Scanner(text)
    scanner.run()
    return sorted(scanner.spans, key=lambda span: span.start)


def find_lines(text: str) -> dict[Key, int]:
    """A table that is written in several places has the first of their lines."""
    return _Scanner(text).run()


def _tokens(text: str) -> Iterator[tuple[str, int, int]]:
    line = 1
    for match in _TOKEN.finditer(text + "\n"):
        if not match[0].startswith("#"):
            yield match[0], line, match.start()
            line += match[0].count("\n")


class _Scanner:
    def __init__(self, text: str) -> None:
        self._tokens = _tokens(text)
        self._token, self._line, self._start = next(self._tokens)
        self._end = 0  # Of the last token that was taken.
        self.spans: list[Span] = []
        self._lines: dict[Key, int] = {}
        self._lengths: dict[Key, int] = {}  # Of each array of tables, so far.

    def run(self) -> dict[Key, int]:
        table: Key = ()
        while self._skip("\n"):
            if self._token == "[":
                table = self._header()
            else:
                self._pair(table, Form.LINE)
        return self._lines

    def _header(self) -> Key:
        start = self._start
        self._take()
        is_array = self._token == "["
        self._skip("[")
        key = self._key(())
        if is_array:
            self._lengths[key] = self._lengths.get(key, 0) + 1
            key = (*key, self._lengths[key])
        self._lines[key] = self._line
        self._skip("]")
        self.spans.append(Span(Form.HEADING, key, (), start, start, self._end))
        return key

    def _key(self, key: Key) -> Key:
        while True:
            name = self._take()
            key = (*key, tomllib.loads(f"name = {name}")["name"] if name[0] in "\"'" else name)
            self._lines.setdefault(key, self._line)
            if self._token != ".":
                return key
            self._take()
            if key in self._lengths:
                key = (*key, self._lengths[key])

    def _pair(self, table: Key, form: Form) -> None:
        start, key = self._start, self._key(table)
        self._take()
        value = self._start
        self._value(key)
        self.spans.append(Span(form, key, table, start, value, self._end))

    def _value(self, key: Key) -> None:
        line, opening = self._line, self._take()
        if opening == "{":
            while self._skip(",", "\n") != "}":
                self._pair(key, Form.INLINE)
            self._take()
        elif opening == "[":
            number = 0
            while self._skip(",", "\n") != "]":
                number += 1
                self._lines[*key, number], start = self._line, self._start
                self._value((*key, number))
                self.spans.append(Span(Form.INLINE, (*key, number), key, start, start, self._end))
            self._take()
        elif "\n" in opening:  # The lines of a long text are numbered as a list's items are.
            first, *others = opening[3:].split("\n")
            for number, found in enumerate(range(line + (not first.strip("\r")), line + len(others) + 1), 1):
                self._lines[*key, number] = found
        else:
            while self._token not in (",", "]", "}", "\n"):  # The rest of a fraction or a time.
                self._take()

    def _take(self) -> str:
        token, self._end = self._token, self._start + len(self._token)
        self._token, self._line, self._start = next(self._tokens, ("", self._line, self._end))
        return token

    def _skip(self, *tokens: str) -> str:
        """The first token that is none of these, or nothing at the end."""
        while self._token in tokens:
            self._take()
        return self._token
