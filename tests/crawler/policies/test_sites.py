import pytest
from hypothesis import given
from hypothesis import strategies as st

from saltic.crawler.options import CrawlOptions
from saltic.crawler.policies import sites
from saltic.crawler.policies.referers import referer
from saltic.crawler.policies.scope import Scope
from saltic.errors import InputError

HOME = "https://www.example.org"


def scope(seed="https://example.org", **options):
    return Scope([sites.parse_seed(seed)], CrawlOptions.of(**options))


@pytest.mark.parametrize(
    ("typed", "url", "fallback"),
    [
        ("example.org", "https://example.org/", "http://example.org/"),
        (" <Example.ORG/a b#c> ", "https://example.org/a%20b", "http://example.org/a%20b"),
        ("HTTP://bücher.example:80", "http://xn--bcher-kva.example/", ""),
        ("https:/example.org", "https://example.org/", ""),
        ("http://example.org/80s'", "http://example.org/80s'", ""),
        ("example.org:443", "https://example.org/", ""),
        ("localhost:8000/x?y", "http://localhost:8000/x?y", ""),
        ("[::1]:8000", "http://[::1]:8000/", ""),
        ("ann:secret@127.0.0.1", "http://127.0.0.1/", ""),
    ],
)
def test_seeds_as_people_type_them(typed, url, fallback):
    seed = sites.parse_seed(typed)

    assert (seed.url, seed.fallback) == (url, fallback)


@pytest.mark.parametrize(
    "typed",
    [
        *("htp://example.org", "http//example.org", "http://", "ftp://example.org", "a b"),
        *("file:///etc/hosts", "./photos", "/photos", "example,org", "example..org"),
        *(
            "http://example.org:99999",
            "http://ann:secret@exa mple.org",
            "htp://secret@a@example.org",
            "<ann:secret#1@example.org>",
            "\udcff",
        ),
    ],
)
def test_a_mistyped_seed_is_named_without_its_password(typed):
    with pytest.raises(InputError, match="is not like") as raised:
        sites.parse_seed(typed)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (' "https://ann:secret@example.org/" ', "https://example.org/"),
        ("<ann:secret@example.org/a@b>", "example.org/a@b"),
        ("https://example.org?from=ann@b.com", "https://example.org?from=ann@b.com"),
        ("example.org:8080?from=ann@b.com", "example.org:8080?from=ann@b.com"),
    ],
)
def test_a_seed_is_stored_without_its_password_and_no_less(typed, stored):
    assert sites.without_password(typed) == stored


@given(st.text() | st.from_regex(r"(https?:/{0,3})?[\w@:.\[\]%-]{1,12}(/.{0,5})?", fullmatch=True))
def test_any_text_is_a_seed_or_an_input_error(typed):
    try:
        url = sites.parse_seed(typed).url
    except InputError:
        return
    assert sites.parse_seed(url).url == url


@pytest.mark.parametrize(
    ("url", "inside"),
    [
        ("http://example.org/a", True),
        ("https://www.example.org/other/path", True),
        ("https://blog.example.org/", False),
        ("https://example.org:8443/", False),
        ("https://example.org.evil.example/", False),
        ("https://example.org@evil.example/", False),
    ],
)
def test_a_site_is_one_host_with_or_without_www_and_tls(url, inside):
    assert (not scope().refusal(url, HOME)) == inside
    assert sites.on_origin(url, HOME).startswith(f"{HOME}/") == inside


@pytest.mark.parametrize("glob", ["*/café/*", "/caf%C3%A9/*", "café/*", "www.example.org/caf*"])
def test_globs_may_be_written_from_any_part_of_the_url(glob):
    assert not scope(include=glob).refusal(f"{HOME}/caf%C3%A9/1", HOME)
    assert scope(include=glob).refusal(f"{HOME}/shop", HOME)
    assert scope(exclude=glob).refusal(f"{HOME}/caf%C3%A9/1", HOME)


def test_credentials_never_leave_the_host_nor_its_tls():
    secure, plain = scope(cookie="a=b"), scope("http://example.org", cookie="a=b")
    others = ["http://example.org/", "https://cdn.example.org/", "https://example.org:8443/"]

    assert secure.credentials("https://example.org/a") == {"Cookie": "a=b"}
    assert not any(map(secure.credentials, others))
    assert plain.credentials("https://example.org/a")


@pytest.mark.parametrize(
    ("url", "sent"),
    [
        (f"{HOME}/a", f"{HOME}/p?q"),
        ("https://cdn.example/a", f"{HOME}/"),
        ("http://a.example/", ""),
    ],
)
def test_the_referer_is_what_a_browser_sends(url, sent):
    assert referer(f"{HOME}/p?q", url) == sent


@pytest.mark.parametrize(
    "options",
    [
        {"depth": -1},
        {"delay": float("nan")},
        {"colour": 1},
        {"header": "x"},
        {"cookie": "a\r\nB: c"},
    ],
)
def test_bad_options_are_input_errors(options):
    with pytest.raises(InputError):
        CrawlOptions.of(**options)
