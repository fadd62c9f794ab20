"""KTX2 images, decoded by the Basis Universal transcoder.

That program was built to be called from JavaScript through Embind. It announces its classes when it starts, and asks
its host to move bytes between its memory and typed arrays. This is as much of such a host as it needs. The one-letter
names are those of the pinned build.
"""

import struct
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ....shared.records import Array
from .sandbox import Sandbox, SandboxFailure

RGBA32 = 13
PAGE_BYTES = 2**16
MAX_NAME_BYTES = 128
FIRST_HANDLE = 10  # Lower ones mean undefined, null, true and false.


class _Transcoder:
    def __init__(self) -> None:
        self._classes: dict[int, str] = {}
        self._functions: dict[str, tuple[int, int]] = {}  # An invoker's place in the table, and its first argument.
        self._values: list[Any] = [None] * FIRST_HANDLE
        imports: dict[str, Callable[..., Any]] = {
            "w": self._register_class,
            "v": self._register_constructor,
            "d": self._register_method,
            "i": self._register_function,
            "g": self._get_property,
            "q": self._new_view,
            "p": self._copy_array,
            "n": lambda handle, *_: float(self._values[handle]),
            "D": self._grow,
            "F": lambda to, source, size: self._box.write(to, self._box.read(source, size)),
            **dict.fromkeys("hrx", lambda name: self.handle(self._text(name))),
            **dict.fromkeys("GK", _abort),
        }
        self._box: Sandbox = Sandbox("basis", "L", imports)
        self._box.call(self._box.exports["M"])
        self.call("initializeBasis")

    def call(self, name: str, *arguments: int) -> int:
        invoker, context = self._functions[name]
        return int(self._box.call(self._box.exports["P"].get(self._box.store, invoker), context, *arguments) or 0)

    def close(self) -> None:
        self._box.close()

    def handle(self, value: object) -> int:
        self._values.append(value)
        return len(self._values) - 1

    def _text(self, address: int) -> str:
        return self._box.read(address, MAX_NAME_BYTES).partition(b"\0")[0].decode()

    def _register_class(self, kind: int, *details: int) -> None:
        self._classes[kind] = self._text(details[9])

    def _register_constructor(self, kind: int, *details: int) -> None:
        self._functions[self._classes[kind]] = details[3], details[4]

    def _register_method(self, kind: int, name: int, *details: int) -> None:
        self._functions[f"{self._classes[kind]}.{self._text(name)}"] = details[3], details[4]

    def _register_function(self, name: int, *details: int) -> None:
        self._functions[self._text(name)] = details[3], details[4]

    def _get_property(self, owner: int, key: int) -> int:
        """Only an array's length is ever used; its constructor and the heap's buffer are only passed back."""
        is_length = self._values[key] in ("length", "byteLength")
        return self.handle(len(self._values[owner]) if is_length else None)

    def _new_view(self, _caller: int, _constructor: int, _destructors: int, arguments: int) -> float:
        """`new Uint8Array(heap, start, size)`. Each argument takes eight bytes."""
        start, size = struct.unpack("<8xI4xI", self._box.read(arguments, 20))
        return float(self.handle((start, size)))

    def _copy_array(self, _caller: int, owner: int, _name: int, _destructors: int, arguments: int) -> float:
        """`owner.set(source)`, where one is a view of the heap and the other is ours."""
        target, source = self._values[owner], self._values[int.from_bytes(self._box.read(arguments, 4), "little")]
        if isinstance(target, tuple):
            self._box.write(target[0], source)
        else:
            target[:] = self._box.read(*source)
        return 0.0

    def _grow(self, size: int) -> int:
        if size < 0:  # Over 2 GiB.
            return 0
        self._box.memory.grow(self._box.store, -(-size // PAGE_BYTES) - self._box.memory.size(self._box.store))
        return 1


def _abort(*_: int) -> NoReturn:
    raise ValueError("the transcoder gave up")


def decode_ktx2(data: bytes, width: int, height: int) -> Array:
    """The largest level as `u1[height, width, 4]`. Raises ValueError unless that is its size, and it is sound."""
    transcoder = _Transcoder()
    pixels = bytearray(width * height * 4)
    try:
        file = transcoder.call("KTX2File", transcoder.handle(data))
        is_sound = (
            transcoder.call("KTX2File.isValid", file)
            and transcoder.call("KTX2File.startTranscoding", file)
            and transcoder.call("KTX2File.transcodeImage", file, transcoder.handle(pixels), 0, 0, 0, RGBA32, 0, -1, -1)
        )
    except SandboxFailure as error:
        raise ValueError("the transcoder failed") from error
    finally:
        transcoder.close()
    if not is_sound:
        raise ValueError("it is neither ETC1S nor UASTC")
    return np.frombuffer(pixels, np.uint8).reshape(height, width, 4)
