"""A release, with what the compiler knows of it beyond its units."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...shared.content.manifest import Manifest
from ...shared.content.model import ClipRef, ModelRef
from ...shared.content.place import Place
from ...shared.content.units import R, UnitRef, unseal
from ...shared.rules.script import Script

if TYPE_CHECKING:
    from .places.source_map import SourceMap


@dataclass(frozen=True, slots=True)
class Listing:
    """A compiled model by name, for the report. A file has one for each variant of it that the world shows."""

    name: str
    ref: ModelRef
    clips: tuple[ClipRef, ...]  # All that its file has, whether or not they were compiled.


@dataclass(frozen=True, slots=True)
class Release:
    manifest: Manifest
    digest: str
    units: dict[str, bytes]  # By digest; the manifest's own bytes are among them.
    files: dict[str, bytes]  # What a host holds, by digest: the manifest, the packs, and the units that are in none.
    warnings: tuple[str, ...] = ()
    grounds: frozenset[str] = frozenset()  # The digests of cells that the compiler added, to stand on.
    listings: tuple[Listing, ...] = ()
    script: Script = field(default_factory=Script)  # For rooms alone. It is no unit, so no host publishes it.
    source_map: "SourceMap | None" = field(
        default=None, compare=False
    )  # For edits. One that was read from a zip has none.

    def load(self, ref: UnitRef, kind: type[R]) -> R:
        return unseal(ref, self.units[ref.digest], kind)

    @property
    def has_terrain(self) -> bool:
        return any(self.load(ref, Place).terrain for ref in self.manifest.places.values())
