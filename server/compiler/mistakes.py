"""A mistake is found deep inside the compiler, which knows its cause; the caller adds where it is."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from ..errors import UserError

MAX_LISTED_NAMES = 16
MAX_REPORTED = 20


class Mistake(Exception):
    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(f"{cause}. {remedy}" + ("" if remedy.endswith("?") else "."))


@contextmanager
def blame(where: object) -> Iterator[None]:
    """Turns a mistake into the user's error, which starts with `where`: a file, and perhaps a key."""
    try:
        yield
    except Mistake as mistake:
        raise UserError(f"{where}: {mistake}") from mistake


class Mistakes:
    """Gathers mistakes, so that a creator hears of them all at once."""

    def __init__(self) -> None:
        self._lines: list[str] = []

    def __len__(self) -> int:
        return len(self._lines)

    def add(self, where: object, mistake: Mistake) -> None:
        self._lines.append(f"{where}: {mistake}")

    @contextmanager
    def gather(self, where: object) -> Iterator[None]:
        """Notes what ends the block, and carries on after it."""
        try:
            with blame(where):
                yield
        except UserError as error:
            self._lines.append(str(error))

    def refuse_any(self) -> None:
        if self._lines:
            more = len(self._lines) - MAX_REPORTED
            raise UserError("\n".join(self._lines[:MAX_REPORTED]) + (f"\nand {more} more" if more > 0 else ""))


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """The remedy for a wrong name: the nearest valid one, or else the choices."""
    names = {name.lower(): name for name in valid}
    if nearest := get_close_matches(wrong.lower(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    if not names:
        return "There is none to choose from"
    listed = ", ".join(list(names.values())[:MAX_LISTED_NAMES])
    return f"Choose from {listed}" + (" and others" if len(names) > MAX_LISTED_NAMES else "")
