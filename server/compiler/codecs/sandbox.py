"""Runs an installed WebAssembly program with memory of its own: bounded, and gone with the sandbox.

Calls release the interpreter's lock, and give the same bits on every processor.
"""

import threading
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, cast

import wasmtime

from ...errors import UserError
from ..mistakes import Mistake

PROGRAMS = Path(__file__).parent / "prebuilt"  # setup.py fills it.
MAX_MEMORY_BYTES = 2**31

_engine = wasmtime.Engine()
_compiling = threading.Lock()


class SandboxFailure(Mistake):
    def __init__(self) -> None:
        super().__init__("its data is damaged, or too large to work on", "Export it again, or split it")


@cache
def _compile(name: str) -> wasmtime.Module:
    path = PROGRAMS / f"{name}.wasm"
    if not path.is_file():
        raise UserError(f"{path}: this part of Wayfare is missing. Install Wayfare again with pip.")
    return wasmtime.Module(_engine, path.read_bytes())


class Sandbox:
    def __init__(self, name: str, memory: str, imports: Mapping[str, Callable[..., Any]] | None = None) -> None:
        """`memory` is the name of that export. An import that is not given does nothing."""
        with _compiling:
            module = _compile(name)
        self.store = wasmtime.Store(_engine)
        self.store.set_limits(memory_size=MAX_MEMORY_BYTES)
        functions = [
            wasmtime.Func(self.store, wanted.type, (imports or {}).get(wanted.name or "") or _idle(wanted.type))
            for wanted in module.imports
            if isinstance(wanted.type, wasmtime.FuncType)
        ]
        self.exports: Any = wasmtime.Instance(self.store, module, functions).exports(self.store)
        self.memory = cast(wasmtime.Memory, self.exports[memory])

    def close(self) -> None:
        self.store.close()

    def call(self, function: Any, *arguments: float) -> Any:
        try:
            return function(self.store, *arguments)
        except wasmtime.Trap as trap:
            raise SandboxFailure from trap

    def read(self, address: int, size: int) -> bytearray:
        return self.memory.read(self.store, address, address + size)

    def write(self, address: int, data: bytes | bytearray) -> None:
        if data:
            self.memory.write(self.store, data, address)


def _idle(signature: wasmtime.FuncType) -> Callable[..., int | None]:
    result = 0 if signature.results else None
    return lambda *_: result
