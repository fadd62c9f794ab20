"""Changes one key of a TOML text, and leaves every other character as it was.

Each change is a splice. tomlkit only spells what is new: its own documents move a `[[list]]` table up to the others of
that list when they are written out, even unchanged.
"""

import re
import tomllib
from collections import defaultdict
from functools import cached_property
from typing import Any

import tomlkit

from ...compiler.description.toml_spans import Form, Key, Span, find_spans
from ...errors import UserError

_LINE_END = re.compile(r"[ \t]*(?:#[^\n]*|\r)?(?:\n|\Z)")
_COMMA = re.compile(r"(?:\s|#[^\n]*+)*+,")
_GAP = re.compile(r"[ \t]*")
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)*")


class _Reading:
    """One state of the text. Each change makes another, which is parsed only as far as it is asked about."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def table(self) -> dict[str, Any]:
        return tomllib.loads(self.text)

    @cached_property
    def spans(self) -> list[Span]:
        return find_spans(self.text)

    @cached_property
    def entries(self) -> dict[Key, list[Span]]:
        """What is written in each table and list."""
        entries = defaultdict(list)
        for span in self.spans:
            if span.form is not Form.HEADING:
                entries[span.holder].append(span)
        return entries


class Document:
    """Its text is valid TOML. A list that is written to is at most one item short of the key."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        self._unended = not text.endswith("\n")
        self._now = _Reading(text + self._newline * self._unended)
        self.get(())  # Raises TOMLDecodeError.

    @property
    def text(self) -> str:
        return self._text.removesuffix("\n").removesuffix("\r") if self._unended else self._text

    def get(self, key: Key) -> Any:
        """None if it is not written."""
        value: Any = self._now.table
        for part in key:
            if isinstance(part, int):
                value = value[part - 1] if isinstance(value, list) and 1 <= part <= len(value) else None
            else:
                value = value.get(part) if isinstance(value, dict) else None
        return value

    def line(self, key: Key) -> int:
        """Where it is first written, or 0."""
        return self._text.count("\n", 0, spans[0].start) + 1 if (spans := self._under(key)) else 0

    def put(self, key: Key, value: Any) -> None:
        old = self.get(key)
        if old is None:
            self._add(key, value)
        elif isinstance(old, list) and isinstance(value, list) and len(old) == len(value) and self._is_long(key):
            for number, item in enumerate(value, 1):
                self.put((*key, number), item)
        elif isinstance(old, dict) and isinstance(value, dict) and old and value:
            for name, item in value.items():
                self.put((*key, name), item)
            for name in (name for name in old if name not in value):
                self.drop((*key, name))
        elif (span := self._span(key)) and span.form is not Form.HEADING:
            if spell(old) != spell(value):
                self._splice(span.value, span.end, spell(value))
        elif isinstance(key[-1], int):  # One of a `[[list]]`, which can only be a table.
            items = self.get(key[:-1])
            self.drop(key[:-1])
            self._add(key[:-1], [value if number == key[-1] else item for number, item in enumerate(items, 1)])
        else:
            self.drop(key)
            self._add(key, value)

    def put_first(self, key: Key, table: dict[str, Any]) -> None:
        """Before the other tables of the list at `key`."""
        if not (first := self._span((*key, 1))):
            self.put((*key, 1), table)
        elif first.form is Form.HEADING:
            self._add_section(first.key, table, before=first)
        else:
            gap = self._newline + self._indent(first) if self._starts_line(first) else " "
            self._splice(first.start, first.start, f"{spell(table)},{gap}")

    def drop(self, key: Key) -> None:
        """With the comments on its own lines. Those above it stay."""
        outermost = [span for span in self._under(key) if span.form is Form.HEADING or len(span.holder) < len(key)]
        if outermost[0].form is Form.INLINE:
            for span in reversed(outermost):
                self._drop_inline(next(each for each in self._now.spans if each.start == span.start))
            return
        kept, end = [], 0
        for span in outermost:
            kept.append(self._text[end : self._line_start(span.start)])
            if span.form is Form.HEADING:
                end = _end_of(_BLANK_LINES, self._text, self._section_end(span))
            else:
                end = self._line_end(span.end)
        before, after = "".join(kept), self._text[end:]
        if before.strip() and not after:  # What ends the file takes the blank lines before it along.
            before = before[: before.index("\n", len(before.rstrip())) + 1]
        self._now = _Reading(before + after)

    @property
    def _text(self) -> str:
        return self._now.text

    def _splice(self, start: int, end: int, new: str) -> None:
        self._now = _Reading(self._text[:start] + new + self._text[end:])

    def _add(self, key: Key, value: Any) -> None:
        known = max(length for length in range(len(key)) if self.get(key[:length]) is not None)
        while len(key) > known + 1 and any(isinstance(part, int) for part in key[known:]):
            key, value = key[:-1], [value] if isinstance(key[-1], int) else {key[-1]: value}
        parent, within = key[:known], self._under(key[:known])
        own = self._span(parent)
        dotted = [span for span in within if span.form is not Form.HEADING and len(span.holder) < known < len(span.key)]
        if own and own.form is not Form.HEADING:
            self._add_inline(parent, key, value)
        elif dotted and dotted[-1].form is Form.INLINE:
            self._add_inline(dotted[-1].holder, key, value)
        elif dotted:
            self._add_line(dotted[-1], _pair(key[len(dotted[-1].holder) :], value))
        elif own or (len(key) == 1 and not isinstance(value, dict)):
            self._add_line(self._last_line(parent) or own, _pair(key[known:], value))
        elif isinstance(key[-1], int) and not isinstance(value, dict):
            self.put(parent, [*self.get(parent), value])
        else:
            if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
                key, value = (*key, 1), value[0]
            elif not isinstance(value, dict):
                key, value = key[:-1], {key[-1]: value}
            self._add_section(key, value, before=within[0] if key == parent else None, parent=parent)

    def _add_line(self, after: Span | None, line: str) -> None:
        if after:
            at = self._line_end(after.end)
            self._splice(at, at, self._indent(after) + line + self._newline)
        else:
            at = self._above(self._now.spans[0]) if self._now.spans else len(self._text)
            self._splice(at, at, line + 2 * self._newline)

    def _add_section(self, key: Key, table: dict[str, Any], before: Span | None, parent: Key = ()) -> None:
        """Unless it goes `before` a heading, it follows all that is under `parent`."""
        name = _dotted(tuple(part for part in key if isinstance(part, str)))
        headings = [span for span in self._under(parent) if span.form is Form.HEADING]
        like = before or (headings[-1] if headings else None)
        outer, inner = (self._indent(like), self._indent(self._last_line(like.key) or like)) if like else ("", "")
        lines = [outer + (f"[[{name}]]" if isinstance(key[-1], int) else f"[{name}]")]
        lines += (inner + _pair((name,), value) for name, value in table.items())
        if before:
            self._splice(at := self._above(before), at, self._newline.join([*lines, "", ""]))
        else:
            at = self._section_end(like) if like and parent else len(self._text)
            self._splice(at, at, self._newline.join(["", *lines, ""]))

    def _add_inline(self, holder: Key, key: Key, value: Any) -> None:
        new = spell(value) if isinstance(key[-1], int) else _pair(key[len(holder) :], value)
        around, entries = self._span(holder), self._entries(holder)
        assert around is not None
        if not entries:
            self._splice(at := around.value + 1, at, new if isinstance(key[-1], int) else f" {new} ")
            return
        last = entries[-1]
        comma = _COMMA.match(self._text, last.end)
        rest = _LINE_END.match(self._text, comma.end() if comma else last.end)
        if rest and self._starts_line(last):
            line = self._indent(last) + new + "," * bool(comma) + self._newline
            self._splice(last.end, rest.end(), "," * (not comma) + self._text[last.end : rest.end()] + line)
        else:
            self._splice(last.end, last.end, f", {new}")

    def _drop_inline(self, span: Span) -> None:
        entries, text = self._entries(span.holder), self._text
        number, comma = entries.index(span), _COMMA.match(text, span.end)
        end = comma.end() if comma else span.end
        if self._starts_line(span) and (rest := _LINE_END.match(text, end)):
            self._splice(self._line_start(span.start), rest.end(), "")
        elif not comma and number and "\n" not in text[entries[number - 1].end : span.start]:
            self._splice(entries[number - 1].end, span.end, "")
        else:
            self._splice(span.start, _end_of(_GAP, text, end), "")

    def _span(self, key: Key) -> Span | None:
        return next((span for span in self._now.spans if span.key == key), None)

    def _is_long(self, key: Key) -> bool:
        """Whether it takes several lines, which may have comments."""
        return not (span := self._span(key)) or "\n" in self._text[span.start : span.end]

    def _under(self, key: Key) -> list[Span]:
        return [span for span in self._now.spans if span.key[: len(key)] == key]

    def _entries(self, holder: Key) -> list[Span]:
        return self._now.entries.get(holder, [])

    def _last_line(self, table: Key) -> Span | None:
        return lines[-1] if (lines := self._entries(table)) else None

    def _section_end(self, heading: Span) -> int:
        return self._line_end((self._last_line(heading.key) or heading).end)

    def _line_start(self, at: int) -> int:
        return self._text.rfind("\n", 0, at) + 1

    def _line_end(self, at: int) -> int:
        return self._text.index("\n", at) + 1

    def _indent(self, span: Span) -> str:
        start = self._line_start(span.start)
        return self._text[start : _end_of(_GAP, self._text, start)]

    def _starts_line(self, span: Span) -> bool:
        return not self._text[self._line_start(span.start) : span.start].strip()

    def _above(self, span: Span) -> int:
        """The start of its line, or of the comments that lead up to it. Those that open the file are the file's."""
        floor = max((each.end for each in self._now.spans if each.end <= span.start), default=0)
        at = own = self._line_start(span.start)
        while at and (above := self._line_start(at - 1)) >= floor and self._text[above:at].lstrip().startswith("#"):
            at = above
        return at or own


def spell(value: Any) -> str:
    """On one line."""
    if isinstance(value, dict):
        return "{ " + ", ".join(_pair((name,), item) for name, item in value.items()) + " }" if value else "{}"
    if isinstance(value, list):
        return f"[{', '.join(map(spell, value))}]"
    if value is None:
        raise UserError("TOML has no null. `unset` takes a key out.")
    return str(tomlkit.item(value).as_string())


def _pair(key: Key, value: Any) -> str:
    return f"{_dotted(key)} = {spell(value)}"


def _dotted(key: Key) -> str:
    return ".".join(tomlkit.key(str(part)).as_string() for part in key)


def _end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    return match.end() if (match := pattern.match(text, start)) else start
