"""What the publishing commands say."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from msgspec import Struct

from ...shared.plurals import counted
from ..engine import engine_version
from .collecting import Collected
from .history import current
from .records import Access, Head, ReleaseRecord

if TYPE_CHECKING:
    from .uploading import Uploaded


class ListedRelease(Struct):
    id: str
    title: str
    engine: str
    published: datetime
    source: str


class ListedWorld(Struct):
    name: str
    access: Access
    release: str | None
    releases: list[ListedRelease]  # The newest first.


def published(record: ReleaseRecord, done: "Uploaded", link: str) -> str:
    """The link is the first URL in it."""
    name, old, new = record.world, current(done.before), current(done.after)
    lines = [f"Play at {link}", republished(record, done)]
    if old and new and old.release != new.release:
        elsewhere = f", which came from {old.source}" if old.source != new.source else ""
        lines.append(f"It replaces {old.release}{elsewhere}. To undo this: wayfare rollback {name}")
    if done.after.access is Access.INVITATION:
        lines.append(f"Only those with an invitation can play. Make one with `wayfare invite {name}`.")
    if done.after.access is Access.CLOSED:
        lines.append(f"It is closed. Open it with `wayfare access {name} public`.")
    return "\n".join(lines)


def republished(record: ReleaseRecord, done: "Uploaded") -> str:
    is_new = done.before.release != record.id
    files = counted(done.files, "file")
    uploaded = f"Uploaded {files} ({_size(done.size)})." if done.files else "Nothing was uploaded."
    return f"{record.world} {'now' if is_new else 'already'} plays {record.title}, release {record.id}. {uploaded}"


def listing(heads: Mapping[str, Head]) -> list[ListedWorld]:
    def releases(head: Head) -> list[ListedRelease]:
        return [
            ListedRelease(it.release, it.title, it.engine, datetime.fromtimestamp(int(it.published), UTC), it.source)
            for it in reversed(head.history)
        ]

    return [ListedWorld(name, head.access, head.release, releases(head)) for name, head in heads.items()]


def table(worlds: list[ListedWorld], store: str) -> str:
    lines = []
    for world in worlds:
        lines.append(f"{world.name} ({world.access if world.release else 'unpublished'})")
        for each in world.releases:
            mark, when = "*" if each.id == world.release else " ", f"{each.published.astimezone():%Y-%m-%d %H:%M}"
            engine = "" if each.engine == engine_version() else f"  (for the engine {each.engine})"
            lines.append(f"  {mark} {each.id}  {when}  {each.title}, from {each.source}{engine}")
    return "\n".join(lines) or f"The store {store} has no worlds. Add one with `wayfare publish`."


def collected(done: Collected, dry_run: bool) -> str:
    counts = {"release": done.releases, "unit": done.units, "player file": done.player_files}
    parts = [counted(count, what) for what, count in (*counts.items(), ("private file", done.private_files)) if count]
    freed = f"{'Would free' if dry_run else 'Freed'} {_size(done.freed_bytes)}: {', '.join(parts)}."
    spared = f" Spared {counted(done.releases_in_use, 'release')} that rooms still run." if done.releases_in_use else ""
    return (freed if parts else "Nothing is unused.") + spared


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.1f} kB"
