"""The part of a release that rooms read: its script, and the units of its collision. They hold no mesh or texture."""

from collections import defaultdict

from ...shared.content.manifest import open_manifest
from ...shared.content.place import Cell, CollisionMesh, Place
from ...shared.content.regions import PackedCell, Region
from ...shared.records import Record, pack, unpack
from ...shared.rules.script import Script
from ..compiler import Release
from ..releases.references import references
from .cache import Cache
from .objects import BLOBS, UNITS
from .records import ReleaseRecord
from .store import for_each

NEEDED = (Place, Cell, Region, PackedCell, CollisionMesh)
MAX_KEPT_BYTES = 16 * 2**20  # Of its files, in the cache. A big release must not push out what players download.


class RoomsPart(Record):
    script: Script
    cuts: dict[str, list[tuple[str, int, int]]]  # By file: each unit's digest, offset and size.


def rooms_part(release: Release) -> bytes:
    found = references(release.manifest, lambda reference: release.units[reference.unit.digest])
    needed = {each.unit.digest: each for each in found if each.kind in NEEDED}
    cuts = defaultdict(list, {release.digest: [(release.digest, 0, len(release.units[release.digest]))]})
    for digest, each in sorted(needed.items()):
        file, offset = (each.spot[0].digest, each.spot[1]) if each.spot else (digest, 0)
        cuts[file].append((digest, offset, each.unit.size))
    return pack(RoomsPart(release.script, dict(cuts)))


async def read_for_rooms(cache: Cache, record: ReleaseRecord) -> Release:
    """It has no files, and only the units that rooms need. A few packs at a time are in memory meanwhile."""
    part = unpack(await cache.require(BLOBS + record.rooms, bytes), RoomsPart)
    units, read = dict[str, bytes](), 0

    async def cut(file: str) -> None:
        nonlocal read
        data = await cache.require(UNITS + file, bytes, keep=read < MAX_KEPT_BYTES)
        read += len(data)
        units.update({digest: data[offset : offset + size] for digest, offset, size in part.cuts[file]})

    await for_each(cut, part.cuts)
    manifest = open_manifest(record.manifest, units[record.manifest])
    return Release(manifest, record.manifest, units, {}, script=part.script)
