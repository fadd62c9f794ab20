"""The files of the last few revisions, so that a download that a save overtakes can still finish."""

from collections.abc import Mapping

MAX_REVISIONS = 8
MAX_OLD_BYTES = 256 * 2**20  # Of files that neither the accepted revision nor the newest has.


class RecentFiles:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}  # By digest. It is changed in place.
        self._revisions: dict[str, Mapping[str, bytes]] = {}  # The oldest first.

    def add(self, digest: str, files: Mapping[str, bytes], accepted: str) -> None:
        """The revision that the rooms are playing, `accepted`, stays however many have been proposed since."""
        self._revisions.pop(digest, None)
        self._revisions[digest] = files
        kept = {each: self._revisions[each] for each in (accepted, digest)}
        wanted, old_bytes = {**kept[accepted], **files}, 0
        for older, its_files in reversed(self._revisions.items()):
            if older not in kept:
                old_bytes += sum(len(data) for name, data in its_files.items() if name not in wanted)
                if len(kept) == MAX_REVISIONS or old_bytes > MAX_OLD_BYTES:
                    break
                kept[older] = its_files
                wanted.update(its_files)
        self._revisions = {each: its_files for each, its_files in self._revisions.items() if each in kept}
        self.files.clear()
        self.files.update(wanted)
