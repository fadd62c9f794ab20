"""The options that several commands share, with their defaults and limits."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, Token
from cyclopts.validators import Number

CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")  # A container's: microseconds, or "max", in each period of so many.
MAX_WORKERS = 128
DEFAULT_KEEP = 5
DEFAULT_PORT = 8040
MAX_FAULT_MS = 1000
MAX_FAULT_AMOUNT = 10**9

Port = Annotated[int, Parameter(validator=Number(gte=0, lte=65535))]
BAD_NETWORK = "A bad network"
Milliseconds = Annotated[float, Parameter(group=BAD_NETWORK, validator=Number(gte=0, lte=MAX_FAULT_MS))]
Amount = Annotated[float | None, Parameter(group=BAD_NETWORK, validator=Number(gt=0, lte=MAX_FAULT_AMOUNT))]
ByteCount = Annotated[int | None, Parameter(group=BAD_NETWORK, validator=Number(gte=0))]


def _check_name(_: type, name: str) -> None:
    if name and not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,47}", name):
        raise ValueError("Give at most 48 small letters, digits and dashes.")


NODES = "Several nodes"
DatabaseUrl = Annotated[
    str | None, Parameter(env_var="WAYFARE_DATABASE", help="postgresql://... By default, SQLite in --data.")
]
NodeName = Annotated[
    str, Parameter(group=NODES, validator=_check_name, help="The name by which a proxy routes `?node=` to this node.")
]
Region = Annotated[
    str, Parameter(group=NODES, validator=_check_name, help="Players are kept in their region where there is a choice.")
]
Origins = Annotated[list[str] | None, Parameter(help="Another site whose pages may join rooms, or * for any.")]
Proxies = Annotated[
    list[str] | None, Parameter(help="The address or network of a proxy whose X-Forwarded-For is to be believed.")
]
LogFormat = Annotated[Literal["text", "json"] | None, Parameter(help="How the log is written.")]


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, CPU_QUOTA.read_text().split())
        return min(cores, ceil(quota / period))
    return cores


def _worker_count(_: type, tokens: Sequence[Token]) -> int:
    if (text := tokens[0].value) == "auto":
        return min(_usable_cores(), MAX_WORKERS)
    if not (text.isdecimal() and 1 <= int(text) <= MAX_WORKERS):
        raise ValueError(f"Give a number from 1 to {MAX_WORKERS}, or auto for one on each core.")
    return int(text)


Workers = Annotated[
    int,
    Parameter(
        group=NODES, converter=_worker_count, help="How many processes share the port, or auto for one on each core."
    ),
]

Keep = Annotated[int, Parameter(validator=Number(gte=0))]
StoreOption = Annotated[
    str | None,
    Parameter(help="A folder, s3://BUCKET/PREFIX, or an origin's URL. By default WAYFARE_STORE, or store/ in --data."),
]
DataOption = Annotated[
    Path | None, Parameter(help="The folder of `wayfare host`. By default, one in your user's data folder.")
]
OriginOption = Annotated[
    str | None,
    Parameter(help="Where `wayfare host` is reached, for the link that is printed. By default WAYFARE_ORIGIN."),
]
