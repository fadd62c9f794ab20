"""`wayfare access`, `invite` and `moderator`, on a store in a folder."""

import asyncio
import re
import time

import pytest
from msgspec.structs import replace

from wayfare.server.access.control import AccessControl
from wayfare.server.access.invitations import refusal
from wayfare.server.access.token import operator_token
from wayfare.server.errors import UserError
from wayfare.server.publishing.opening import open_store
from wayfare.shared.wire.messages import Reason

from ..product import run_here

DAY_S = 86_400


def head_in(data):
    async def read():
        async with open_store(None, data) as store:
            return await store.change_head("yard", lambda head: replace(head, release="0" * 16), create=True)

    return asyncio.run(read())


@pytest.fixture
def run(tmp_path, capsys):
    def command(*arguments):
        run_here(*arguments, "--data", tmp_path)
        return "".join(capsys.readouterr())

    head_in(tmp_path)
    return command


def test_an_operator_invites_lists_revokes_and_closes(run, tmp_path):
    def answers(days=0):
        return [refusal(head_in(tmp_path), secret, time.time() + days * DAY_S) for secret in secrets]

    week = run("invite", "yard")
    assert "count for nothing until: wayfare access yard invitation" in week
    assert "not protected" in run("access", "yard", "invitation") == run("access", "yard")
    lasting = run("invite", "yard", "--expires", "never", "--label", "Class 4b", "--origin", "https://play.example")
    assert lasting.startswith("https://play.example/?world=yard#invite=")
    assert "not protected" in lasting
    secrets = re.findall(r"#invite=(\w+)", week + lasting)
    assert (answers(days=6), answers(days=8)) == ([None, None], [Reason.EXPIRED, None])

    run("invite", "yard", "--revoke", re.search(r"--revoke (\w+)", week)[1])
    assert answers() == [Reason.REVOKED, None]
    assert re.fullmatch(
        r"\w{8}  revoked\n\w{8}  works until it is revoked +Class 4b\n", run("invite", "yard", "--list")
    )
    run("invite", "yard", "--revoke", "all")
    assert answers() == [Reason.REVOKED] * 2
    run("access", "yard", "closed")
    assert answers() == [Reason.CLOSED] * 2


def test_a_moderators_link_has_the_key_that_the_server_will_take_and_not_its_token(run, tmp_path):
    said, token = run("moderator", "yard"), operator_token(tmp_path)
    assert said.split()[0].endswith(f"?world=yard#key={AccessControl(token).moderator_key('yard')}")
    assert token not in said


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (("invite", "yard", "--expires", "7"), "such as 30m"),
        (("invite", "yard", "--revoke", "12345678"), "--list"),
        (("invite", "yard", "--revoke", ""), "--list"),
        (("invite", "yard", "--list", "--expires", "1d"), "one thing at a time"),
        (("invite", "yard", "--label", "two\nlines"), "one line"),
        (("access", "garden", "closed"), "garden"),
        (("moderator", "garden"), "garden"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(run, tmp_path, arguments, remedy):
    before = head_in(tmp_path)
    with pytest.raises(UserError, match=remedy):
        run(*arguments)
    assert head_in(tmp_path) == before
