"""Options of the commands that run nodes."""

import os
from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter, Token

MAX_WORKERS = 128


def _worker_count(_: type, tokens: Sequence[Token]) -> int:
    if (text := tokens[0].value) == "auto":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, MAX_WORKERS)
    if not (text.isdecimal() and 1 <= int(text) <= MAX_WORKERS):
        raise ValueError(f"Give a number from 1 to {MAX_WORKERS}, or auto for one on each core.")
    return int(text)


Workers = Annotated[
    int, Parameter(converter=_worker_count, help="How many processes share the port, or auto for one on each core.")
]
