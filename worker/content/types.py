"""The priorities, errors and addresses that every layer of the content client shares."""

from enum import IntEnum, StrEnum

from msgspec import Struct


class Priority(IntEnum):
    """The most urgent first. From PRELOAD on, work is speculative."""

    TRAVEL = 0
    WINDOW = 1
    PRELOAD = 2
    REFINE = 3
    PREFETCH = 4


class Reason(StrEnum):
    NETWORK = "network"  # The connection failed, again and again.
    HTTP = "http"  # The host answered, but not with the file.
    TIMEOUT = "timeout"  # No byte came for too long.
    INTEGRITY = "integrity"  # The length or the hash is wrong.
    ORIGIN = "origin"  # The URL breaks the policy.
    ABORTED = "aborted"  # Its lease was released, or the client closed.
    SIZE = "size"  # It is past a limit or a budget.
    BUILD = "build"  # The hash is right, and the meaning is not.


class StreamError(Exception):
    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    @property
    def page_reason(self) -> str:
        """Which failure page it leads to, if play cannot go on."""
        return "integrity" if self.reason in (Reason.INTEGRITY, Reason.BUILD) else "content"


class Address(Struct, frozen=True):
    """Where the bytes with this digest lie on the host."""

    digest: str
    size: int
    file: str  # The digest of its pack, or its own.
    file_size: int
    offset: int = 0
    exact: bool = True  # If not, the sizes are only limits, as the manifest's is.

    @property
    def packed(self) -> bool:
        return self.file != self.digest

    @property
    def end(self) -> int:
        return self.offset + self.size
