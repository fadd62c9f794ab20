"""A release as the objects that a store keeps. The same world, source, engine and player give the same id."""

from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from ...shared.content.units import digest_of
from ...web.bundle import Bundle
from ..compiler import Release
from ..engine import engine_version
from .objects import BLOBS, RELEASES, UNITS, sealed
from .pages import render_pages
from .records import RELEASE_ID_DIGITS, ReleaseRecord
from .room_content import rooms_part
from .sources import Retained
from .store import static_key


@dataclass(frozen=True, slots=True)
class Draft:
    record: ReleaseRecord
    objects: dict[str, bytes]  # By key.


def draft_of(name: str, release: Release, retained: Retained, bundle: Bundle) -> Draft:
    def rendered(record: ReleaseRecord) -> tuple[ReleaseRecord, bytes]:
        pages = msgspec.msgpack.encode(render_pages(bundle, record, release, retained.poster))
        return replace(record, pages=digest_of(pages)), pages

    (source, blobs), rooms = retained.split(), rooms_part(release)
    known = ReleaseRecord(name, "", release.manifest.title, engine_version(), release.digest, source=source)
    files, player = tuple(sorted(release.files)), tuple(sorted(bundle.files))
    # Its pages hold its id, so the id is taken from pages that hold none.
    nameless, _ = rendered(replace(known, files=files, player=player, rooms=digest_of(rooms)))
    record, pages = rendered(replace(nameless, id=digest_of(msgspec.msgpack.encode(nameless))[:RELEASE_ID_DIGITS]))
    blobs |= {record.pages: pages, record.rooms: rooms}
    to_seal = {static_key(path): file for path, file in bundle.files.items()} | {RELEASES + record.id: record}
    objects = {key: sealed(key, msgspec.msgpack.encode(value)) for key, value in to_seal.items()}
    objects |= {UNITS + digest: data for digest, data in release.files.items()}
    return Draft(record, objects | {BLOBS + digest: data for digest, data in blobs.items()})
