"""Access control: invitations, keys and the token, which pages and proxies are believed, and rate limits."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest
from aiohttp import web
from aiohttp.test_utils import make_mocked_request
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from wayfare.server.access import invitations, limits
from wayfare.server.access.control import AccessControl
from wayfare.server.access.limits import GUESSES, JOINS, ROOMS, SOCKETS
from wayfare.server.access.policy import Caller, Policy
from wayfare.server.access.token import operator_token, read_token
from wayfare.server.errors import UserError
from wayfare.server.publishing.records import Access, Head, Invitation
from wayfare.shared.room_codes import CODES, FIRST_PRIVATE, NEW_PRIVATE, parse_code, parse_room, room_name
from wayfare.shared.wire.messages import Hello, Reason

TOKEN = "a-token-that-is-long-enough"
HELLO = Hello(1, "0" * 64, bytes(32))
PUBLIC = Head()
SCHOOL, HOME = Caller("192.0.2.1", False), Caller("192.0.2.2", False)
quickly = settings(derandomize=True, deadline=None, max_examples=100)


@pytest.fixture
def clock():
    return Mock(return_value=1000.0)


@pytest.fixture
def access(clock):
    return AccessControl(TOKEN, clock=clock)


def request(peer="192.0.2.1", **headers):
    headers = {"Host": "play.example"} | {name.replace("_", "-"): text for name, text in headers.items()}
    return make_mocked_request("GET", "/", headers).clone(remote=peer)


@quickly
@given(st.integers(0, FIRST_PRIVATE + CODES - 1) | st.integers(0, 300))
def test_every_room_has_one_name_that_leads_back_to_it(room):
    assert parse_room(room_name(room)) == room


@quickly
@given(st.text())
def test_any_text_is_a_room_or_none(text):
    assert (parse_room(text) or 0) in range(FIRST_PRIVATE + CODES)


def test_a_code_may_be_typed_carelessly_but_a_private_room_is_not_reached_by_number():
    room = parse_code("BCDF-GHJK")
    assert {parse_code(typed) for typed in ("bcdfghjk", " bcdf ghjk ", "BCDF\u2013ghjk")} == {room}
    assert {parse_room(text) for text in ("BCDF-GHJ", "ACDF-GHJK", str(room), str(FIRST_PRIVATE), "0", "-1")} == {None}
    assert parse_room("new") == NEW_PRIVATE


def test_an_invitation_lets_in_until_it_expires_or_is_revoked(access, clock):
    def answer(secret):
        hello = replace(HELLO, invitation=secret)
        return access.admit(HOME, "yard", head, hello), access.reason_to_eject("yard", head, hello)

    head = Head(access=Access.INVITATION)
    head = invitations.with_invitation(head, "for-a-day", Invitation(1000, expires=1000 + 86_400))
    head = invitations.with_invitation(head, "for-ever", Invitation(1000))
    assert "for-" not in repr(head)
    assert answer("for-a-day") == answer("for-ever") == (None, None)
    assert answer("") == answer("made-up") == (Reason.NO_INVITATION, Reason.NO_INVITATION)
    clock.return_value += 86_400
    assert answer("for-a-day") == (Reason.EXPIRED, None)  # One who is playing may finish.
    head = replace(head, access=Access.CLOSED)
    assert answer("for-ever") == (Reason.CLOSED, Reason.CLOSED)
    head = invitations.with_revoked(replace(head, access=Access.INVITATION), invitations.id_of("for-ever"))
    assert answer("for-ever") == (Reason.REVOKED, Reason.REVOKED)


def test_a_full_list_of_invitations_forgets_only_those_that_have_ended(monkeypatch):
    monkeypatch.setattr(invitations, "MAX_INVITATIONS", 2)
    head = invitations.with_invitation(Head(), "a", Invitation(1, label="kept"))
    head = invitations.with_invitation(head, "b", Invitation(2, expires=5))
    with pytest.raises(UserError, match="Revoke one"):
        invitations.with_invitation(head, "c", Invitation(4))
    head = invitations.with_invitation(head, "c", Invitation(6, label="new"))
    assert [each.label for each in head.invitations.values()] == ["kept", "new"]


def test_a_moderators_key_opens_one_world_and_cannot_publish(access):
    closed, key = Head(access=Access.CLOSED), access.moderator_key("yard")
    assert access.admit(HOME, "yard", closed, replace(HELLO, key=key)) is None
    assert access.admit(HOME, "cave", closed, replace(HELLO, key=key)) is Reason.CLOSED
    assert AccessControl(TOKEN).moderator_key("yard") == key != AccessControl(TOKEN + "2").moderator_key("yard")
    access.require_operator(request(Authorization=f"Bearer {TOKEN}"))
    for shown in (f"Bearer {key}", "Bearer ä", ""):
        with pytest.raises(web.HTTPUnauthorized):
            access.require_operator(request(Authorization=shown))
    with pytest.raises(web.HTTPUnauthorized):
        AccessControl("").require_operator(request(Authorization="Bearer "))


def test_the_token_is_made_once_however_many_servers_start_and_a_weak_one_is_refused_unshown(tmp_path, monkeypatch):
    monkeypatch.delenv("WAYFARE_TOKEN", raising=False)
    with pytest.raises(UserError, match="Set WAYFARE_TOKEN"):
        read_token(tmp_path)
    with ThreadPoolExecutor(8) as servers:
        assert set(servers.map(operator_token, [tmp_path] * 8)) == {read_token(tmp_path)}
    assert [file.stat().st_mode & 0o077 for file in tmp_path.iterdir()] == [0]
    monkeypatch.setenv("WAYFARE_TOKEN", TOKEN)
    assert operator_token(tmp_path) == TOKEN
    monkeypatch.setenv("WAYFARE_TOKEN", "hunter2")
    with pytest.raises(UserError, match=r"WAYFARE_TOKEN: .* 24 to") as refusal:
        operator_token(tmp_path)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("origin", "allowed"),
    [
        *(
            (each, True)
            for each in ("", "https://play.example", "https://games.example", "https://xn--bcher-kva.example")
        ),
        *(
            (each, True)
            for each in ("http://localhost:8000", "http://127.0.0.1:1", "http://[::1]:9", "http://a.localhost")
        ),
        *((each, False) for each in ("https://play.example:444", "http://games.example", "null", "http://[")),
        *((each, False) for each in ("https://play.example.other.test", "http://localhost.other.test")),
    ],
)
def test_which_pages_may_open_a_socket(origin, allowed):
    policy = Policy.of(["https://Games.example:443/yard/", "https://bücher.example"])
    assert policy.allows_page(request(Origin=origin)) == allowed
    assert Policy.of(["*"]).allows_page(request(Origin=origin))


def test_a_foreign_page_is_refused_and_the_remedy_is_logged_once(access, caplog):
    for _ in range(3):
        with pytest.raises(web.HTTPForbidden):
            access.require_allowed_page(request(Origin="https://games.example"))
    (said,) = caplog.messages
    assert "https://games.example" in said
    assert "--allow-origin" in said
    assert not Policy(local_pages=False).allows_page(request(Origin="http://localhost:8000"))


@pytest.mark.parametrize(("option", "text"), [("allow_origin", "games.example"), ("trust_proxy", "nginx")])
def test_a_mistaken_option_is_named(option, text):
    with pytest.raises(UserError, match="--" + option.replace("_", "-")):
        Policy.of(**{option: [text]})


@pytest.mark.parametrize(
    ("peer", "forwarded", "caller"),
    [
        ("192.0.2.1", "198.51.100.7", ("192.0.2.1", False)),
        ("127.0.0.1", "203.0.113.9, 198.51.100.7", ("198.51.100.7", False)),
        ("::ffff:127.0.0.1", "203.0.113.9, 198.51.100.7:5123, 10.1.2.3", ("198.51.100.7", False)),
        ("::1", "[2001:db8:1:2:3:4:5:6]:443", ("2001:db8:1:2::/64", False)),
        ("2001:db8:1:2::99", "", ("2001:db8:1:2::/64", False)),
        ("127.0.0.1", "", ("127.0.0.1", True)),
        ("10.0.0.1", "198.51.100.7, unknown", ("10.0.0.1", True)),
    ],
)
def test_only_a_trusted_proxy_is_believed_about_the_address(peer, forwarded, caller):
    assert Policy.of(trust_proxy=["10.0.0.0/8"]).caller(request(peer, X_Forwarded_For=forwarded)) == caller


def test_a_school_a_failover_and_a_thousand_local_bots_all_get_in_at_once(access):
    others = [Caller(f"10.0.{number // 256}.{number % 256}", False) for number in range(4096)]
    everyone = [SCHOOL] * 2 * 300 + others * 2 + [Caller("127.0.0.1", True)] * 1000  # Some are redirected.
    assert {access.admit(caller, "yard", PUBLIC, HELLO) for caller in everyone} == {None}
    for caller in everyone[::4]:
        assert access.may_open_room(caller)
        access.opened_room(caller)


def test_one_address_is_held_to_its_rates_and_spends_nobody_elses(access, clock):
    answers = [access.admit(HOME, "yard", PUBLIC, HELLO) for _ in range(2 * JOINS.total.burst)]
    assert (answers.count(None), answers[-1]) == (JOINS.each.burst, Reason.TOO_MANY)
    for _ in range(ROOMS.each.burst):
        access.opened_room(HOME)
    assert [access.may_open_room(caller) for caller in (HOME, SCHOOL)] == [False, True]
    assert access.admit(SCHOOL, "yard", PUBLIC, HELLO) is None
    clock.return_value += 2
    assert access.admit(HOME, "yard", PUBLIC, HELLO) is None
    assert access.may_open_room(HOME)


def test_sockets_that_say_nothing_are_counted_too(access):
    knock = request()
    for _ in range(SOCKETS.each.burst):
        assert access.require_allowed_page(knock) == SCHOOL
    with pytest.raises(web.HTTPTooManyRequests):
        access.require_allowed_page(knock)
    assert access.require_allowed_page(request(HOME.address)) == HOME


def test_many_addresses_are_held_to_a_total_and_take_bounded_memory(clock, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ADDRESSES", 10)
    limit = limits.Limit(limits.Rates(limits.Rate(2, 1), limits.Rate(50, 5)), clock)
    assert sum(limit.take(str(number)) for number in range(100)) == 50
    assert len(limit._each) == 10
    assert [limit.is_blocked(address) for address in ("49", "a newcomer")] == [True, False]


def test_wrong_codes_and_tokens_make_an_address_wait_but_keep_no_invited_guest_out(access, clock):
    head = invitations.with_invitation(Head(access=Access.INVITATION), "ours", Invitation(0))
    invited, coded = replace(HELLO, invitation="ours"), replace(HELLO, room=FIRST_PRIVATE)
    for _ in range(GUESSES.each.burst):
        assert access.admit(SCHOOL, "yard", PUBLIC, coded) is None
        access.wrong_guess(SCHOOL)
        with pytest.raises(web.HTTPUnauthorized):
            access.require_operator(request(Authorization="Bearer wrong"))
    assert [access.admit(caller, "yard", PUBLIC, coded) for caller in (SCHOOL, HOME)] == [Reason.TOO_MANY, None]
    assert access.admit(SCHOOL, "yard", head, replace(HELLO, invitation="wrong")) is Reason.TOO_MANY
    assert access.admit(SCHOOL, "yard", head, invited) is None
    with pytest.raises(web.HTTPTooManyRequests):
        access.require_operator(request(Authorization=f"Bearer {TOKEN}"))
    clock.return_value += 2
    assert access.admit(SCHOOL, "yard", PUBLIC, coded) is None
    access.require_operator(request(Authorization=f"Bearer {TOKEN}"))
