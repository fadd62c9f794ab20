"""Runs in Pyodide: packs /job/sources as /job/archive.zip, with bytecode that this very interpreter will accept."""

import marshal
import zipfile
from collections.abc import Mapping
from importlib.util import MAGIC_NUMBER
from pathlib import Path

UNCHECKED_HASH_HEADER = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # PEP 552: never compared with a source.


def module_name(path: str) -> str:
    return path.partition(".")[0].removesuffix("/__init__").replace("/", ".")


def bytecode(name: str, source: bytes, optimize: int) -> bytes:
    return UNCHECKED_HASH_HEADER + marshal.dumps(compile(source, name, "exec", dont_inherit=True, optimize=optimize))


def write_zip(path: Path, members: Mapping[str, bytes]) -> None:
    """Stored and undated: the transfer compresses it better than zip would, and equal members give equal bytes."""
    with zipfile.ZipFile(path, "w") as archive:
        for name in sorted(members):
            archive.writestr(zipfile.ZipInfo(name), members[name])


def main() -> None:
    root = Path("/job/sources")
    files = {str(path.relative_to(root)): path.read_bytes() for path in sorted(root.rglob("*")) if path.is_file()}
    compiled = {f"{name}c": bytecode(name, data, optimize=0) for name, data in files.items() if name.endswith(".py")}
    write_zip(Path("/job/archive.zip"), files | compiled)  # The sources come along, so that tracebacks show lines.
