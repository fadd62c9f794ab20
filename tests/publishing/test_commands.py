"""Publishing, rolling back, unpublishing and collecting, as an operator does them."""

import asyncio
import json
import os
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from aiohttp import web
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from wayfare.server.errors import UserError
from wayfare.server.publishing import bucket as buckets
from wayfare.server.publishing import holds, routes
from wayfare.server.publishing.collecting import collect
from wayfare.server.publishing.drafts import draft_of
from wayfare.server.publishing.folder import FolderObjects
from wayfare.server.publishing.objects import BLOBS, HEADS, HOLDS, NAMES, RELEASES, STATIC, UNITS, folder_of
from wayfare.server.publishing.publishing import publish
from wayfare.server.publishing.records import Invitation
from wayfare.server.publishing.sources import build
from wayfare.server.publishing.store import keys_of
from wayfare.shared.content.units import digest_of

from ..product import YARD, run_here, write_world
from .conftest import TOKEN


def yard(folder, title="The Yard", steps=5):
    folder.parent.mkdir(exist_ok=True)
    return write_world(folder, YARD.replace("The Yard", title).replace("steps = 5", f"steps = {steps}"))


def test_a_world_is_published_revised_rolled_back_taken_down_and_collected(anywhere, tmp_path):
    wayfare, folder = anywhere, yard(tmp_path / "yard")
    origin = wayfare.url if wayfare.url.startswith("http") else "http://127.0.0.1:8040/"
    assert wayfare("publish", folder, "--access", "invitation").startswith(f"Play at {origin}?world=yard\n")
    first, contents = wayfare.record("yard"), wayfare.contents()
    assert "Nothing was uploaded" in wayfare("publish", folder)
    assert wayfare.contents() == contents

    told = wayfare("publish", yard(folder, "The New Yard", steps=6), "--origin", "https://games.example/play")
    second = wayfare.record("yard")
    assert told.startswith("Play at https://games.example/play/?world=yard\n")
    assert f"Uploaded {len(keys_of(second) - keys_of(first))} files" in told
    assert all(wayfare.contents()[key] == contents[key] for key in keys_of(first))
    assert (wayfare.plays("yard"), wayfare.world("yard")["access"]) == ("The New Yard", "invitation")
    assert f"* {second.id}" in wayfare("releases")

    wayfare("rollback", "yard")
    assert wayfare.plays("yard") == "The Yard"
    wayfare("unpublish", "yard")
    assert wayfare.plays("yard") is None
    assert wayfare("collect") == "Nothing is unused.\n"
    wayfare("rollback", "yard")
    assert wayfare.world("yard")["release"] == first.id
    wayfare("unpublish", "yard")
    assert "Nothing was uploaded" in wayfare("publish", folder)

    foreseen = json.loads(wayfare("collect", "--keep", 0, "--dry-run", "--json"))
    assert len(wayfare.world("yard")["releases"]) == 2
    assert json.loads(wayfare("collect", "--keep", 0, "--json")) == foreseen
    assert set(wayfare.contents()) == keys_of(second) | {HEADS + "yard.json"}
    assert (wayfare.plays("yard"), wayfare.world("yard")["access"]) == ("The New Yard", "invitation")
    with pytest.raises(UserError, match="no earlier release"):
        wayfare("rollback", "yard")


def test_changes_made_at_once_to_one_head_all_last(anywhere, tmp_path):
    anywhere("publish", yard(tmp_path / "yard"))
    digests = {digest_of(bytes(number)) for number in range(6)}

    def inviting(digest):
        return lambda head: replace(head, invitations=head.invitations | {digest: Invitation(0)})

    async def invite_all(store):
        await asyncio.gather(*(store.change_head("yard", inviting(digest)) for digest in digests))
        return await store.head("yard")

    assert set(anywhere.on_store(invite_all).invitations) == digests


def test_a_rollback_passes_over_a_release_that_was_rolled_back_itself(in_folder, tmp_path):
    for title in ("Good", "Bad"):
        in_folder("publish", yard(tmp_path / "yard", title))
    bad = in_folder.world("yard")["release"]
    in_folder("rollback", "yard")
    in_folder("publish", yard(tmp_path / "yard", "Worse"))
    in_folder("rollback", "yard")
    assert in_folder.plays("yard") == "Good"
    in_folder("rollback", "yard", bad[:6])
    assert in_folder.plays("yard") == "Bad"


def test_an_interrupted_publish_leaves_the_old_release_and_the_next_goes_on_from_there(
    in_folder, tmp_path, monkeypatch
):
    in_folder("publish", yard(tmp_path / "yard"))
    before, write = in_folder.contents(), FolderObjects._write

    def fill_up(self, key, data):
        if key.startswith(UNITS):
            raise OSError(28, "No space left on device")
        write(self, key, data)

    with monkeypatch.context() as patch, pytest.raises(UserError, match="No space left"):
        patch.setattr(FolderObjects, "_write", fill_up)
        in_folder("publish", yard(tmp_path / "yard", "Next", steps=6))
    left = {key: tag for key, tag in in_folder.contents().items() if key not in before}
    assert left and in_folder.plays("yard") == "The Yard"
    assert "Would free" in in_folder("collect", "--dry-run")
    in_folder("publish", tmp_path / "yard")
    assert in_folder.plays("yard") == "Next"
    assert left.items() <= in_folder.contents().items()


def test_another_folder_of_the_same_name_takes_over_a_link_only_on_purpose(in_folder, tmp_path):
    in_folder("publish", yard(tmp_path / "ada/game", "Chess"))
    contents = in_folder.contents()
    with pytest.raises(UserError, match=r"is 'Chess', from .*ada.game.*--name game"):
        in_folder("publish", yard(tmp_path / "bob/game", "Darts"))
    with pytest.raises(UserError, match="has a world named 'game'"):
        in_folder("publish", tmp_path / "bob/game", "--name", "Game")
    assert in_folder.contents() == contents
    told = in_folder("publish", tmp_path / "bob/game", "--name", "game")
    assert f"came from {tmp_path / 'ada/game'}. To undo this: wayfare rollback game" in told


def test_mistakes_are_named_and_publish_nothing(in_folder, tmp_path):
    folder = yard(tmp_path / "yard")
    for command in ("rollback", "unpublish", "releases", "republish"):
        with pytest.raises(UserError, match=r"no world named '../yard'"):
            in_folder(command, "../yard")
    with pytest.raises(UserError, match="cannot be in a link"):
        in_folder("publish", folder, "--name", "my yard")
    (folder / "rules.py").write_text("raise ValueError('not yet')")
    with pytest.raises(UserError, match=r"(?s)the rules cannot start.*not yet"):
        in_folder("publish", folder)
    assert not Path(in_folder.url).exists()


def test_half_a_url_is_not_taken_for_a_new_folder(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for store in ("play.example", "play.example/games", "localhost:8040", "s3:/bucket", "https:/play.example"):
        with pytest.raises(UserError, match="https://HOST/"):
            run_here("releases", "--store", store)
    Path("old.store").mkdir()
    for store in ("old.store", "./new.store", "plain"):
        run_here("releases", "--store", store)
        assert f"{Path(store)} has no worlds" in capsys.readouterr().out


def test_collect_spares_a_publish_in_progress_and_a_publish_waits_for_collect(in_folder, tmp_path, small_player):
    built = build(yard(tmp_path / "yard", "Old", steps=6), (), "")
    draft = draft_of("yard", built.release, built.retained, small_player)
    in_folder("publish", yard(tmp_path / "yard"))

    async def story(store):
        swap, listing, looks = store.objects.swap, store.objects.listing, asyncio.Event()

        async def collect_first(*arguments):
            store.objects.swap = swap
            await collect(store, 0)
            return await swap(*arguments)

        async def watched(folder):
            found = await listing(folder)
            if folder == HOLDS:
                looks.set()
            return found

        store.objects.swap, store.objects.listing = collect_first, watched
        async with holds.holding(store, holds.COLLECT, holds.Held()):
            publishing = asyncio.create_task(publish(store, draft, built.where, None, is_named=True))
            await looks.wait()
            looks.clear()
            await looks.wait()
            assert await store.release(draft.record.id) is None
        await publishing

    in_folder.on_store(story)
    assert in_folder.plays("yard") == "Old"


def test_a_command_that_slept_past_its_hold_switches_nothing(in_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(holds, "EXPIRY_S", 0)
    with pytest.raises(UserError, match="out of reach for too long"):
        in_folder("publish", yard(tmp_path / "yard"))
    assert in_folder.plays("yard") is None


def test_collect_forgets_a_killed_command_and_deletes_nothing_while_a_release_is_unreadable(in_folder, tmp_path):
    for steps in (5, 6):
        in_folder("publish", yard(tmp_path / "yard", steps=steps))
    store, long_ago = Path(in_folder.url), time.time() - 7200
    remains = [store / f"{HOLDS}collect-{'0' * 16}", store / "wayfare-private/drafts/1.draft"]
    for path in remains:
        path.write_bytes(b"\x80")
        os.utime(path, (long_ago, long_ago))
    record = store / RELEASES / in_folder.world("yard")["release"]
    record.write_bytes(record.read_bytes()[:-1])
    contents = set(in_folder.contents())
    with pytest.raises(UserError, match=r"does not match its hash. Restore it, or delete it and publish"):
        in_folder("collect", "--keep", 0)
    assert set(in_folder.contents()) == contents
    record.unlink()
    assert "Uploaded 1 file " in in_folder("publish", tmp_path / "yard")
    assert in_folder("collect").startswith("Freed ")
    assert not any(path.exists() for path in remains)


def test_a_bucket_keeps_what_others_put_in_it_and_is_searched_by_pages(in_bucket, bucket, tmp_path, monkeypatch):
    theirs = [f"worlds/units/{'a' * 64}", f"worlds/{UNITS}notes.txt", f"worlds-too/{UNITS}{'b' * 64}", "photo.jpg"]
    for key in theirs:
        bucket.request("PUT", key, b"theirs")
    in_bucket("publish", yard(tmp_path / "yard"))
    present, absent = sorted(keys_of(in_bucket.record("yard"))), [UNITS + digit * 64 for digit in "08f"]
    monkeypatch.setattr(buckets, "PAGE", 2)
    assert in_bucket.on_store(lambda store: store.objects.missing([*present, *absent])) == absent
    in_bucket("unpublish", "yard")
    in_bucket("collect", "--keep", 0)
    assert list(in_bucket.contents()) == [HEADS + "yard.json"]
    assert [bucket.request("GET", key).data for key in theirs] == [b"theirs"] * 4


def test_a_bucket_with_no_credentials_is_refused_before_a_client_exists(in_bucket, monkeypatch):
    with pytest.raises(UserError, match=r"it answers NoSuchBucket. Check that the bucket exists"):
        run_here("rollback", "yard", "--store", "s3://another-bucket")
    with pytest.raises(UserError, match=r"\A--store: write a bucket as[^@]*\Z"):
        run_here("releases", "--store", "s3://id:secret@bucket")
    monkeypatch.setattr(buckets, "S3Store", None)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret\n")
    with pytest.raises(UserError, match="AWS_SECRET_ACCESS_KEY is not valid"):
        in_bucket("releases")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(UserError, match=r"no credentials.*AWS_SECRET_ACCESS_KEY.*WAYFARE_AWS_ROLE=1"):
        in_bucket("releases")


def test_an_origin_takes_only_its_operator_and_only_whole_objects_of_its_own(through_origin, tmp_path, monkeypatch):
    def status(method, path, data=None, token=TOKEN):
        url, headers = through_origin.url + routes.PREFIX + path, {"Authorization": f"Bearer {token}"}
        try:
            return urllib.request.urlopen(urllib.request.Request(url, data, headers, method=method)).status
        except urllib.error.HTTPError as error:
            return error.code

    blob = f"objects/{BLOBS}{digest_of(b'rules')}"
    assert [status("PUT", blob, b"rules", "wrong"), status("PUT", blob, b"rules")] == [401, 204]
    assert [status("GET", blob, token="wrong"), status("GET", blob)] == [401, 200]
    for path in (blob, f"objects/{STATIC}gate.js", f"objects/{HEADS}yard.json", "objects/notes.txt"):
        assert status("PUT", path, b"other bytes") == 400
    assert (status("POST", "delete", b'["../operator.token"]'), status("GET", "listing?folder=..")) == (400, 400)
    monkeypatch.setattr(routes, "MAX_OBJECT_BYTES", 4)
    assert (status("PUT", blob, b"rules"), status("PUT", blob, iter([b"rul", b"es"]))) == (413, 413)

    monkeypatch.setattr(routes, "engine_version", lambda: "9.0.0+0123456789")
    with pytest.raises(UserError, match=r"runs the engine 9\.0\.0"):
        through_origin("publish", yard(tmp_path / "yard"))
    monkeypatch.setenv("WAYFARE_TOKEN", "someone-else's-long-token")
    with pytest.raises(UserError, match="it refuses the token"):
        through_origin("releases")


def test_the_token_is_not_sent_in_the_clear_or_after_a_redirect(through_origin, serve, monkeypatch):
    async def send_on(request):
        raise web.HTTPTemporaryRedirect(through_origin.url + request.path_qs[1:])

    (app := web.Application()).router.add_get("/{rest:.*}", send_on)
    with pytest.raises(UserError, match="HTTP 307"):
        run_here("releases", "--store", serve(app))
    monkeypatch.setattr("wayfare.server.publishing.remote.OriginObjects", None)
    for url in ("http://games.example/", "http://games.localhost/"):
        with pytest.raises(UserError, match="HTTPS"):
            run_here("releases", "--store", url)
    monkeypatch.delenv("WAYFARE_TOKEN")
    with pytest.raises(UserError, match="needs its operator's token"):
        run_here("releases", "--store", "https://games.example/")


@settings(derandomize=True, max_examples=200, database=None)
@given(st.sampled_from(list(NAMES)), st.lists(st.sampled_from(["a", "..", ".", "/", "\\", ":", "\n", ".json"])))
def test_no_key_leads_out_of_its_folder(folder, parts):
    if folder_of(key := folder + "".join(parts)):
        assert os.path.normpath(key) == key and not set(key) & set("\\:\n")
