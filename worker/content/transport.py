"""What the content client needs of a browser. `browser.py` provides it; the rest runs in plain CPython too."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias

from ...shared.records import Bytes

Span: TypeAlias = tuple[str, int, int]  # An entry's digest, a start and an end.
Entry: TypeAlias = tuple[str, int, float]  # Its digest, its size, and when it was last used.


class StorageError(Exception):
    """The device's storage is denied, full or broken."""


class Storage(Protocol):
    """Storage that outlives the page and that other tabs share. Any call may raise DeviceError, or never return."""

    async def read(self, spans: Sequence[Span]) -> Sequence[Bytes | None]:
        """As much of each span as there is, or None for an entry that is missing."""

    async def write(self, added: dict[str, Bytes], used: Sequence[str], removed: Sequence[str]) -> None:
        """Removes, adds, and marks what is added or `used` as just used: all of it or nothing."""

    async def entries(self) -> Sequence[Entry]: ...


class Reader(Protocol):
    def began(self, status: int, content_range: str, url: str) -> None:
        """`url` is where the answer came from. The status of a redirect that is not followed is 0."""

    def arrived(self, chunk: bytes) -> None: ...

    def ended(self, error: str) -> None:
        """`error` is empty unless the connection failed."""


class Transport(Protocol):
    @property
    def page_url(self) -> str: ...

    @property
    def storage(self) -> Storage: ...

    def request(self, url: str, byte_range: str, reader: Reader, *, follow: bool) -> Callable[[], None]:
        """Starts a GET that no HTTP cache of the browser answers, with a Range header unless that is empty.

        Returns the function that aborts it. Nothing is called back before this returns, or after that is called.
        """
