"""The interface of `localStorage` and `sessionStorage`, for code that is tested without a browser."""

from typing import Protocol


class Storage(Protocol):
    def get(self, key: str) -> str:
        """Empty if there is nothing under that key."""

    def put(self, key: str, value: str) -> None: ...
