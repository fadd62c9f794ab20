"""How commands print."""

import sys
from collections.abc import Iterable

import msgspec


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def print_report(report: object, as_json: bool) -> None:
    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(report) + b"\n")  # JSON is UTF-8, whatever the terminal is.
        return
    for name, value in msgspec.to_builtins(report).items():
        print(f"{name.replace('_', ' ') + ':':21}{f'{value:,}' if isinstance(value, int) else value}")
