"""Rewrites a WebAssembly module so that all its indirect calls of one signature are made by one small function.

V8 optimizes each indirect call for the few targets that it has seen there, and discards the caller's code when another
comes. An interpreter meets new targets all the time, so its main loop was compiled six times in one start. A call that
all share has too many targets to guess at, and is inlined as it stands. The module behaves as before.
"""

import re
from collections.abc import Iterable
from io import BytesIO

TYPES, IMPORTS, FUNCTIONS, CODE = 1, 2, 3, 10  # Sections.
BR_TABLE, CALL, CALL_INDIRECT = 0x0E, 0x10, 0x11
FUNCTION_TYPE, I32, LOCAL_GET, END = b"\x60", b"\x7f", b"\x20", b"\x0b"
HEADER_BYTES = 8

# A run of the instructions whose length their opcode tells, by their immediates. N stands for a LEB128 number.
_PLAIN = re.compile(
    rb"""(?:
        [\x00\x01\x05\x0a\x0b\x0f\x19\x1a\x1b\x45-\xc4\xd1] | \xfc[\x00-\x07]
      | [\x02-\x04\x06-\x09\x0c\x0d\x10\x12\x18\x20-\x26\x3f-\x42\xd0\xd2] N
      | (?: \xfc[\x09\x0b\x0d\x0f-\x11] | \x1c\x01 ) N
      | (?: [\x28-\x3e] | \xfc[\x08\x0a\x0c\x0e] ) NN
      | \x43.{4} | \x44.{8}
    )*+""".replace(b"N", rb"[\x80-\xff]*+[\x00-\x7f]"),
    re.VERBOSE | re.DOTALL,
)


class _Reader(BytesIO):
    def number(self) -> int:
        (byte,) = self.read(1)
        return byte if byte < 0x80 else byte - 0x80 + (self.number() << 7)

    def sized(self) -> bytes:
        return self.read(self.number())


def share_indirect_calls(module: bytes) -> bytes:
    """Raises ValueError at an instruction that it does not know. Nothing is renumbered: what is new comes last."""
    reader, sections = _Reader(module[HEADER_BYTES:]), []
    while kind := reader.read(1):
        sections.append((kind[0], reader.sized()))
    types, imports, functions, code = (_Reader(dict(sections)[kind]) for kind in (TYPES, IMPORTS, FUNCTIONS, CODE))
    signatures = [(types.read(1), types.sized(), types.sized())[1:] for _ in range(types.number())]
    declared = [functions.number() for _ in range(functions.number())]
    first = _imported_functions(imports) + len(declared)
    callers: dict[tuple[int, int], int] = {}  # The new function for each type and table.
    bodies = [_redirected(code.sized(), callers, first) for _ in range(code.number())]
    for type_index, table in callers:
        parameters, results = signatures[type_index]
        declared.append(len(signatures))
        signatures.append((parameters + I32, results))  # The last is the target's index in the table.
        arguments = b"".join(LOCAL_GET + _number(index) for index in range(len(parameters) + 1))
        bodies.append(b"\0" + arguments + bytes([CALL_INDIRECT]) + _number(type_index) + _number(table) + END)
    changed = {
        TYPES: _vector(FUNCTION_TYPE + _sized(parameters) + _sized(results) for parameters, results in signatures),
        FUNCTIONS: _vector(map(_number, declared)),
        CODE: _vector(map(_sized, bodies)),
    }
    return module[:HEADER_BYTES] + b"".join(bytes([kind]) + _sized(changed.get(kind, old)) for kind, old in sections)


def _imported_functions(imports: _Reader) -> int:
    count = 0
    for _ in range(imports.number()):
        imports.sized(), imports.sized()
        kind = imports.number()  # A function, table, memory, global or tag.
        count += kind == 0
        fields = [imports.number() for _ in range((1, 3, 2, 2, 2)[kind])]
        if kind in (1, 2) and fields[-2] & 1:
            imports.number()  # Its greatest size.
    return count


def _redirected(body: bytes, callers: dict[tuple[int, int], int], first: int) -> bytes:
    reader, pieces, copied = _Reader(body), [], 0
    for _ in range(2 * reader.number()):  # Its locals.
        reader.number()
    while (run := _PLAIN.match(body, reader.tell())) and (at := run.end()) < len(body):
        reader.seek(at + 1)
        if body[at] == CALL_INDIRECT:
            caller = callers.setdefault((reader.number(), reader.number()), first + len(callers))
            pieces += [body[copied:at], bytes([CALL]), _number(caller)]
            copied = reader.tell()
        elif body[at] == BR_TABLE:
            for _ in range(reader.number() + 1):
                reader.number()
        else:
            raise ValueError(f"unknown instruction {body[at : at + 2].hex()}")
    return b"".join([*pieces, body[copied:]])


def _number(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _number(value >> 7)


def _sized(data: bytes) -> bytes:
    return _number(len(data)) + data


def _vector(items: Iterable[bytes]) -> bytes:
    listed = list(items)
    return _number(len(listed)) + b"".join(listed)
