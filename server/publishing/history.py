"""What each command does to a world's head. Its access and invitations last through all of them."""

from msgspec.structs import replace

from ..errors import UserError
from .records import Head, HistoryEntry

MAX_HISTORY = 1000


def current(head: Head) -> HistoryEntry | None:
    """The release that plays, or that did until the world was unpublished."""
    return next((entry for entry in head.history if entry.release == (head.release or head.withdrawn)), None)


def switched(head: Head, entry: HistoryEntry) -> Head:
    if (old := current(head)) and old.release == entry.release:
        return playing(head, entry.release)
    others = [each for each in head.history if each.release != entry.release]
    history = (*others[-(MAX_HISTORY - 1) :], replace(entry, replaced=old.release if old else None))
    return playing(replace(head, history=history), entry.release)


def playing(head: Head, release_id: str) -> Head:
    if all(entry.release != release_id for entry in head.history):
        raise UserError(f"The release {release_id} has just been collected. Publish it again.")
    return replace(head, release=release_id, withdrawn=None)


def withdrawn(head: Head) -> Head:
    return replace(head, release=None, withdrawn=head.release or head.withdrawn)


def earlier(head: Head) -> list[HistoryEntry]:
    """The releases that rollbacks would lead to, in their order."""
    entries, found = {entry.release: entry for entry in head.history}, list[HistoryEntry]()
    entries.pop(head.release or "", None)
    step = current(head)
    wanted = step.replaced if step and head.release else head.withdrawn
    while wanted in entries:
        found.append(entries.pop(wanted or ""))
        wanted = found[-1].replaced
    return found


def rollback_target(world: str, head: Head, prefix: str | None) -> HistoryEntry:
    found = earlier(head)[:1] if prefix is None else [each for each in head.history if each.release.startswith(prefix)]
    if len(found) == 1:
        return found[0]
    cause = "no earlier release" if prefix is None else f"{len(found) or 'no'} releases that start with {prefix!r}"
    raise UserError(f"The world {world!r} has {cause}. `wayfare releases {world}` lists those that it has.")


def trimmed(head: Head, keep: int) -> Head:
    """With the release that plays and `keep` others: first those that rollbacks lead to, then the newest."""
    others = dict.fromkeys(each.release for each in (*earlier(head), *reversed(head.history)))
    kept = {head.release, *[each for each in others if each != head.release][:keep]}
    history = tuple(entry for entry in head.history if entry.release in kept)
    return replace(head, history=history, withdrawn=head.withdrawn if head.withdrawn in kept else None)
