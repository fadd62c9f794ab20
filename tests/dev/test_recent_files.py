"""Which revisions' files the development server keeps."""

from wayfare.server.dev import recent_files
from wayfare.server.dev.recent_files import MAX_REVISIONS, RecentFiles


def shelved(count, accepted):
    kept = RecentFiles()
    for number in range(count):
        kept.add(str(number), {"shared": bytes(1000), str(number): bytes(100)}, str(accepted(number)))
    return sorted(int(name) for name in kept.files if name != "shared")


def test_it_keeps_the_last_few():
    assert shelved(200, lambda number: max(number - 1, 0)) == list(range(200 - MAX_REVISIONS, 200))


def test_the_revision_that_is_played_outlasts_any_number_of_proposals():
    assert shelved(50, lambda _: 0) == [0, *range(51 - MAX_REVISIONS, 50)]


def test_old_files_are_bounded_in_bytes_and_shared_ones_cost_nothing(monkeypatch):
    monkeypatch.setattr(recent_files, "MAX_OLD_BYTES", 250)
    assert shelved(50, lambda number: max(number - 1, 0)) == [46, 47, 48, 49]
