"""The one policy for where anything may be fetched from."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wayfare.shared.urls import UrlError, check_url, origin_of


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("https://CDN.example:443/a/b?c", "https://cdn.example"),
        ("wss://rooms.example:8443/rooms/a", "https://rooms.example:8443"),
        ("http://localhost:8040/", "http://localhost:8040"),
        ("ws://127.0.0.1/", "http://127.0.0.1"),
        ("http://[::1]:8/", "http://[::1]:8"),
    ],
)
def test_an_origin_is_written_as_a_browser_writes_it(url, origin):
    assert origin_of(url) == origin


@pytest.mark.parametrize(
    "url",
    [
        "http://cdn.example/",
        "http://localhost.example/",
        "http://127.0.0.1.example/",
        "http://cdn.example\\.localhost/",
        "https://ada:secret@cdn.example/",
        "https://ada:secret@cdn.example:port/",
        "ftp://localhost/",
        "//cdn.example/",
        "units/",
    ],
)
def test_what_is_insecure_unclear_or_holds_a_password_is_refused_without_repeating_that(url):
    with pytest.raises(UrlError) as caught:
        check_url(url)
    assert "secret" not in str(caught.value)


def test_an_allow_list_compares_whole_origins():
    check_url("https://cdn.example/units/", ["https://cdn.example:443/"])
    for url in ("https://cdn.example:444/", "https://cdn.example.org/", "https://a.cdn.example/"):
        with pytest.raises(UrlError, match="not among the allowed"):
            check_url(url, ["https://cdn.example"])


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(["http://", "https://", ""]), st.text("a1.:/@[]#?\\% é\n"))
def test_any_text_is_refused_or_has_a_stable_origin(scheme, rest):
    try:
        origin = origin_of(scheme + rest)
    except UrlError:
        return
    assert origin_of(origin) == origin
