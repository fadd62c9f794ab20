"""A release as one zip: a label, the script, and the files that a host would hold. Equal releases give equal bytes.

What is opened is whole: every file matches its name, and every unit that the manifest leads to is there and valid.
"""

import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from typing import Literal

import msgspec

from ...shared.admission import DeploymentId
from ...shared.content.manifest import Manifest, open_manifest
from ...shared.content.model import ClipRef, ModelRef
from ...shared.content.place import Cell
from ...shared.content.units import Digest, UnitRef, digest_of, unseal
from ...shared.records import FormatError, Record, pack, unpack
from ...shared.rules.script import Script
from ..atomic_files import draft_in
from ..compiler.build import MODEL_SUFFIXES, WORLD_FILE
from ..compiler.release import Listing, Release
from ..errors import UserError
from .archive import Archive, ArchiveError, open_archive, require_within_limits
from .references import Reference, references
from .trust import RULES_FOLDER, rules_digest

LABEL = "wayfare-release.json"
SCRIPT = "script.bin"  # Without its sources, which are plain files, for reading.
MAX_EXPANDED_BYTES = 32 * 2**30  # Of all units, which are expanded one at a time to be checked.


class Label(Record):
    """The manifest's digest and the world's name, and what `wayfare check` reports that no unit holds."""

    format: Literal[1]
    deployment: DeploymentId
    manifest: Digest
    places: list[str]  # In the order of the world's file.
    warnings: tuple[str, ...]
    grounds: frozenset[str]
    listings: list[tuple[str, Digest, tuple[ClipRef, ...]]]  # The name, unit and clips of each.
    script: Digest
    rules: Digest
    sources: list[str]


def description_of(release: Release, deployment: str) -> dict[str, bytes]:
    """All the entries of its zip but the units."""
    places = list(release.manifest.places)
    listings = [(each.name, each.ref.unit.digest, each.clips) for each in release.listings]
    sources, script = release.script.sources, pack(msgspec.structs.replace(release.script, sources={}))
    of_script = digest_of(script), rules_digest(sources), list(sources)
    label = Label(1, deployment, release.digest, places, release.warnings, release.grounds, listings, *of_script)
    entries = {LABEL: msgspec.json.encode(label, order="deterministic"), SCRIPT: script}
    return entries | {f"{RULES_FOLDER}/{name}": text.encode() for name, text in sources.items()}


def write_zip(release: Release, deployment: str, out: Path) -> None:
    """Replaces `out` in one step, and only if it is a release's zip."""
    entries = description_of(release, deployment)
    entries |= {f"units/{digest}": data for digest, data in sorted(release.files.items())}
    if out.suffix.lower() != ".zip":
        raise UserError(f"{out}: a release's zip is known by its suffix. Give a name that ends in .zip.")
    draft = draft_in(out.parent)
    try:
        require_within_limits([len(data) for data in entries.values()])
        if out.exists() and not _is_release(out):
            raise UserError(f"{out} exists, and is not a release's zip. Move it away, or give another name.")
        out.parent.mkdir(parents=True, exist_ok=True)
        try:
            with zipfile.ZipFile(draft, "x") as zipped:
                for name, data in entries.items():
                    # Stored, because units are deflated already, and dated 1980 by default.
                    entry = zipfile.ZipInfo(name)
                    entry.create_system, entry.external_attr = 3, 0o100644 << 16  # A Unix file, on any system.
                    zipped.writestr(entry, data)
            draft.replace(out)
        finally:
            draft.unlink(missing_ok=True)
    except ArchiveError as error:
        raise UserError(f"{out} would be too big to open: {error}. Split the world, or export it.") from error
    except OSError as error:
        raise UserError(f"{out} cannot be written: {error.strerror}. Choose another place for it.") from error


def read_zip(path: Path) -> tuple[Release, str]:
    """Returns the release and its world's name, or raises UserError."""
    remedy = "Get it again, or make it anew with this version's `wayfare zip`."
    try:
        with open_archive(path) as archive:
            top = _top_folder(archive, path)
            label = msgspec.json.decode(archive.read(top / LABEL), type=Label)
            script = _script(label, lambda name: archive.read(top / name))
            return _release(label, script, lambda digest: archive.read(top / "units" / digest)), label.deployment
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}. Check its path.") from error
    except (ArchiveError, FormatError) as error:
        raise UserError(f"{path} cannot be used: {error}. {remedy}") from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UserError(f"{path} cannot be used: {LABEL} is not valid ({error}). {remedy}") from error


def _is_release(path: Path) -> bool:
    try:
        with open_archive(path) as archive:
            return PurePosixPath(LABEL) in archive.entries
    except ArchiveError:
        return False


def _top_folder(archive: Archive, path: Path) -> PurePosixPath:
    tops = [name.parent for name in archive.entries if name.name == LABEL]
    if len(tops) > 1:
        raise UserError(f"{path} holds {len(tops)} releases. Zip each by itself.")
    if tops:
        return tops[0]
    if any(name.name == WORLD_FILE or name.suffix.lower() in MODEL_SUFFIXES for name in archive.entries):
        raise UserError(f"{path} holds a world's source, not a release. Unpack it, and name its folder or its model.")
    raise ArchiveError(f"it has no {LABEL}")


def _script(label: Label, read: Callable[[str], bytes]) -> Script:
    packed = read(SCRIPT)
    sources = {name: read(f"{RULES_FOLDER}/{name}").decode(errors="replace") for name in label.sources}
    if (digest_of(packed), rules_digest(sources)) != (label.script, label.rules):
        raise FormatError(f"{SCRIPT} or a file in {RULES_FOLDER}/ does not match its hash")
    return msgspec.structs.replace(unpack(packed, Script), sources=sources)


def _release(label: Label, script: Script, read: Callable[[str], bytes]) -> Release:
    files: dict[str, bytes] = {}

    def file(digest: str) -> bytes:
        if digest not in files:
            files[digest] = read(digest)
            if digest_of(files[digest]) != digest:
                raise FormatError(f"'units/{digest}' does not match its hash")
        return files[digest]

    def cut(reference: Reference) -> bytes:
        if reference.spot is None:
            return file(reference.unit.digest)
        within, offset = reference.spot
        if len(file(within.digest)) != within.size:
            raise FormatError(f"the pack {within.digest[:12]} is not of its declared size")
        return files[within.digest][offset : offset + reference.unit.size]

    manifest = open_manifest(label.manifest, file(label.manifest))
    units, models = _units(manifest, label, cut)
    units[label.manifest] = files[label.manifest]
    if sorted(label.places) != sorted(manifest.places):
        raise FormatError(f"{LABEL} is of another release")
    manifest = msgspec.structs.replace(manifest, places={name: manifest.places[name] for name in label.places})
    return Release(
        manifest,
        label.manifest,
        units=dict(sorted(units.items())),
        files=dict(sorted(files.items())),
        warnings=label.warnings,
        grounds=label.grounds,
        listings=tuple(Listing(name, models[unit], clips) for name, unit, clips in label.listings if unit in models),
        script=script,
    )


def _units(
    manifest: Manifest, label: Label, cut: Callable[[Reference], bytes]
) -> tuple[dict[str, bytes], dict[str, ModelRef]]:
    """Each unit is decoded once, and compared with that copy wherever else a player is told to look for it."""
    units: dict[str, bytes] = {}
    models: dict[str, ModelRef] = {}
    valid: set[tuple[UnitRef, type[Record]]] = set()
    expanded, listed = 0, {unit for _, unit, _ in label.listings}
    for reference in references(manifest, cut):
        unit, data = reference.unit, cut(reference)
        if (unit, reference.kind) not in valid:
            if (expanded := expanded + unit.expanded) > MAX_EXPANDED_BYTES:
                raise FormatError(f"its units expand to more than the limit of {MAX_EXPANDED_BYTES:,} bytes")
            record = unseal(unit, data, reference.kind)
            shown = record.models if isinstance(record, Cell) and unit.digest not in label.grounds else []
            if any(model.unit.digest not in listed for model in shown):
                raise FormatError(f"{LABEL} is of another release")
            valid.add((unit, reference.kind))
        if units.setdefault(unit.digest, data) != data:
            raise FormatError(f"unit {unit.digest[:12]} does not match its hash")
        if reference.model:
            models[unit.digest] = reference.model
    return units, models
