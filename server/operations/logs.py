"""Writes the process's log to standard error, as text or as JSON lines, with anything like a secret struck out.

Code logs through `logging.getLogger("wayfare.PART")`, with a fixed sentence, and what varies in `extra`.
"""

import logging
import re
import sys
from datetime import UTC, datetime
from typing import Literal, TypeAlias

import msgspec
from aiohttp.http import HttpProcessingError

from .metrics import RULES_FAULTS

LogFormat: TypeAlias = Literal["text", "json"]

# Our own code logs no secret, but a library's error may quote a URL or a request.
_SECRETS = re.compile(
    r"(://[^\s/:@]*:)[^\s/]+(?=@)|(\bBearer\s+|[?&#](?:key|invite|invitation|password|X-Amz-[\w-]+)=)[^\s&'\"]+", re.I
)
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _Text(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        fault = fields.pop("fault", None)
        details = ", ".join(f"{name} {value}" for name, value in fields.items())
        return record.message + (f" ({details})" if details else "") + (f":\n{fault}" if fault else "")

    def format(self, record: logging.LogRecord) -> str:
        return _redacted(super().format(record))


class _Json(logging.Formatter):
    def __init__(self, worker: int) -> None:
        super().__init__()
        self._worker = {"worker": worker} if worker else {}

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **self._worker,
            **_fields(record),
            **({"exception": self.formatException(record.exc_info)} if record.exc_info else {}),
        }
        plain = {k: v if isinstance(v, int | float | None) else _redacted(str(v)) for k, v in entry.items()}
        return msgspec.json.encode(plain).decode()


def configure(form: LogFormat, worker: int = 0) -> None:
    """Text is for a person at a terminal, and has only what went wrong. JSON has routine events too."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Json(worker) if form == "json" else _Text())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("wayfare").setLevel(logging.INFO if form == "json" else logging.WARNING)
    logging.getLogger("wayfare.sockets").setLevel(logging.WARNING)  # picows tells of every connection.
    logging.getLogger("aiohttp.server").addFilter(_is_our_fault)
    if form == "json":
        logging.captureWarnings(True)
        sys.excepthook = lambda *error: logging.getLogger("wayfare").critical("Crashed", exc_info=error)


def report_fault(world: str, fault: str) -> None:
    """For `Hosting.report`: an error in a creator's rules."""
    RULES_FAULTS.inc()
    logging.getLogger("wayfare.rules").error("Error in the rules", extra={"world": world, "fault": fault})


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A request that is not HTTP gets its 400. Its traceback would tell nothing, and quote the request's secrets."""
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))


def _fields(record: logging.LogRecord) -> dict[str, object]:
    return {name: value for name, value in vars(record).items() if name not in _STANDARD}


def _redacted(text: str) -> str:
    return _SECRETS.sub(r"\1\2***", text).encode(errors="replace").decode()
