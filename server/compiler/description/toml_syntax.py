"""Explains TOML's syntax errors to someone who is used to writing Python."""

import re

from ..mistakes import Mistake

MAX_QUOTED = 100  # Characters of the line.

# By words in `tomllib`'s message.
_BY_MESSAGE = {
    "immutable namespace": "Write a list or table in one way: with [...] or {...} after its key, or under headings",
    "inline table|key part": "Correct that line; a table in {...} stays on one line, with no comma at its end",
    "Cannot declare": "Write each table once; every item of a list has a heading in double brackets, as [[...]]",
    "Unescaped|hex value": "Write a path with / in place of each backslash",
}
# By how a value starts that `tomllib` calls invalid.
_BY_VALUE = {
    "True|False": "Write true and false in lower case",
    r"None\b": "Leave the key out; TOML has no None",
    r"\(": "Write a list in square brackets",
    r"[-+]?\.\d": "Put a 0 before the point",
    r"[^\W\d]|[#\u2018\u2019\u201c\u201d]": "Put text between straight double quotes",
}


def syntax_mistake(error: Exception, text: str) -> Mistake:
    """Quotes the line as `repr` does, which shows a character that looks like a space and is not one."""
    message, line, rest = str(error), "", ""
    if at := re.search(r"at line (\d+), column (\d+)", message):
        line = text.split("\n")[int(at[1]) - 1]
        rest = line[int(at[2]) - 1 :] if message.startswith("Invalid value") else ""
    remedies = [
        *(remedy for start, remedy in _BY_VALUE.items() if re.match(start, rest)),
        *(remedy for words, remedy in _BY_MESSAGE.items() if re.search(words, message)),
        "Correct that line",
    ]
    quoted = f", in {line.strip()[:MAX_QUOTED]!r}" if line.strip() else ""
    return Mistake(f"it is not valid TOML: {message}{quoted}", remedies[0])
