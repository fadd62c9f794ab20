"""A release, and the store that gathers its units while it is built."""

from dataclasses import dataclass

from ...shared.content.manifest import Manifest, ModelRef
from ...shared.content.units import UnitRef, seal
from ...shared.records import FormatError, Record
from .asset import Asset
from .mistakes import Mistake


@dataclass(frozen=True, slots=True)
class Release:
    manifest: Manifest
    digest: str
    units: dict[str, bytes]  # By digest; the manifest's own bytes are among them.
    warnings: tuple[str, ...] = ()
    grounds: frozenset[str] = frozenset()  # The digests of cells that the compiler added, to stand on.


class Store:
    def __init__(self) -> None:
        self.units: dict[str, bytes] = {}

    def add(self, record: Record) -> UnitRef:
        try:
            ref, data = seal(record)
        except FormatError as error:
            raise Mistake(str(error), "Simplify it, or split it into several models") from error
        self.units[ref.digest] = data
        return ref

    def add_model(self, asset: Asset) -> ModelRef:
        """Stores the model, and those of its textures that it still shows."""
        used = sorted({use.digest for geometry in asset.model.geometries if (use := geometry.material.texture)})
        self.units.update((digest, asset.textures[digest][1]) for digest in used)
        return ModelRef(self.add(asset.model), tuple(asset.textures[digest][0] for digest in used))
