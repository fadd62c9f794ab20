"""Builds a release while keeping what it was built from, and builds it again from that.

Only files that the build read are kept. One that a creator's Python opened is not if it is hidden, as `.env` is, or
lies outside the world's folder.
"""

import os
import tempfile
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from ...shared.content.units import digest_of
from ..compiler import Release, compile_world
from ..errors import UserError
from ..releases.opening import DEMO, is_zip, open_world
from ..releases.zipped import description_of
from ..worlds import require_rules
from .objects import BLOBS, UNITS
from .read_audit import noting_reads
from .records import Source
from .store import Store, for_each

PIECE_BYTES = 32 * 2**20
ZIP = "release.zip"  # As an entry: the files are a zip's, but for its units, which are the release's own.


@dataclass(frozen=True, slots=True)
class Retained:
    """The files that a release was built from, as `Source` names them."""

    entry: str
    folder: str = ""
    files: Mapping[str, bytes] = field(default_factory=dict)
    poster: str = ""

    def split(self) -> tuple[Source, dict[str, bytes]]:
        """What a record says of it, and its blobs by digest."""
        blobs: dict[str, bytes] = {}

        def add(data: bytes) -> str:
            blobs[digest := digest_of(data)] = data
            return digest

        files = {
            name: tuple(add(data[start : start + PIECE_BYTES]) for start in range(0, len(data), PIECE_BYTES))
            for name, data in sorted(self.files.items())
        }
        return Source(self.entry, self.folder, files, add(self.poster.encode()) if self.poster else None), blobs


@dataclass(frozen=True, slots=True)
class Built:
    release: Release
    name: str
    retained: Retained
    where: str  # For its entry in the history.
    warnings: Sequence[str] = ()


def build(path: Path | None, trust: Sequence[str], poster: str) -> Built:
    """Opens a world as any command does, and tries its rules. Raises UserError."""
    if path is None or (path == Path(DEMO) and not path.exists()) or is_zip(path):
        release, name = open_world(path, trust)
        require_rules(path, release)
        if path and is_zip(path):
            return Built(release, name, Retained(ZIP, "", description_of(release, name), poster), str(path.resolve()))
        return Built(release, name, Retained("", poster=poster), "the demo")
    real, seen = path.resolve(), set[Path]()
    root, entry = (real, ".") if real.is_dir() else (real.parent, real.name)
    with noting_reads(root) as opened:
        release, name = open_world(path, seen=seen)
    require_rules(path, release)
    given = path if real.is_dir() else root if path.is_symlink() else path.parent
    named, others = _names(seen, root, given), _names(opened, root, given)
    left = {file for file, name in others.items() if not name or any(part[0] == "." for part in name.split("/"))}
    kept = {name: file for file, name in (*others.items(), *named.items()) if name and file not in left - set(named)}
    try:
        files = {name: file.read_bytes() for name, file in kept.items()}
    except OSError as error:
        raise UserError(f"{error.filename} cannot be read: {error.strerror}. Check its permissions.") from error
    warnings = [
        f"{file}: the build read it, but it is hidden or outside {root}, so it is not kept for `wayfare republish`."
        for file in sorted(left - set(named))
    ]
    return Built(release, name, Retained(entry, root.name, files, poster), str(real), warnings)


async def fetch_source(store: Store, release_id: str) -> tuple[Retained, dict[str, bytes]]:
    """Also gives a zip's units, by their names in it."""

    async def join(pieces: Sequence[str]) -> bytes:
        return b"".join([await store.require(BLOBS + piece) for piece in pieces])

    record = await store.require_release(release_id)
    source, digests = record.source, record.files if record.source.entry == ZIP else ()
    files = dict(zip(source.files, await for_each(join, source.files.values()), strict=True))
    units = await for_each(store.require, (UNITS + digest for digest in digests))
    poster = (await store.require(BLOBS + source.poster)).decode() if source.poster else ""
    named = {f"units/{digest}": data for digest, data in zip(digests, units, strict=True)}
    return Retained(source.entry, source.folder, files, poster), named


def rebuild(retained: Retained, units: Mapping[str, bytes]) -> Release:
    """With this engine, and tries its rules, which were trusted when they were published. Raises UserError."""
    names = [retained.entry, retained.folder, *retained.files]
    if any(path.anchor or ".." in path.parts for path in map(PureWindowsPath, names)):
        raise UserError("its retained source names a file outside its folder. Publish it from its own folder.")
    with tempfile.TemporaryDirectory() as scratch:
        (root := Path(scratch, retained.folder)).mkdir(parents=True, exist_ok=True)
        if retained.entry == ZIP:
            with zipfile.ZipFile(root / ZIP, "x") as zipped:
                for name, data in (*retained.files.items(), *units.items()):
                    zipped.writestr(name, data)
        else:
            for name, data in retained.files.items():
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_bytes(data)
        with chdir(root):  # Messages then name files as the creator does, and a relative `open` finds them.
            path = Path(retained.entry) if retained.entry else None
            release = open_world(path, None)[0] if retained.entry == ZIP else compile_world(path)
            require_rules(path, release)
    return release


def _names(paths: Iterable[Path], root: Path, given: Path) -> dict[Path, str]:
    """For each that is a file, its name in the folder, which was `given` by another path perhaps. Outside it is ""."""
    names, roots = {}, (Path(os.path.abspath(given)), root)  # noqa: PTH100 (a link keeps its own name)
    for path in filter(os.path.isfile, paths):
        whole, real = Path(os.path.abspath(path)), path.resolve()  # noqa: PTH100
        inside = [each.relative_to(top) for each in (whole, real) for top in roots if each.is_relative_to(top)]
        names[whole] = inside[0].as_posix() if real.is_relative_to(root) else ""
    return names
