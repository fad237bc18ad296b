"""Robots directives, pacing and the shapes of traps."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from saltic.crawler.policies import robots, traps
from saltic.crawler.policies.parameters import PASSES_TO_DROP, Parameters, reserved
from saltic.crawler.policies.throttle import Throttle, retry_after_s


@pytest.mark.parametrize(
    ("path", "allowed"), [("/a/b.jpg", False), ("/a/open/b.jpg", True), ("/b.gif", False)]
)
def test_the_longest_rule_wins_and_wildcards_work(path, allowed):
    rules = robots.Rules.parse(b"user-agent: *\rdisallow: /a/\rallow: /a/open\rdisallow: /*.gif$")

    assert rules.allows(f"https://example.org{path}") == allowed


@pytest.mark.parametrize(
    ("agent", "allowed"),
    [
        ("SALTIC", False),
        ("Saltic/0.1 (picture crawler)", False),
        ("salt", True),
        ("saltic-b", True),
    ],
)
def test_a_group_is_ours_by_its_whole_product_token(agent, allowed):
    rules = robots.Rules.parse(f"User-agent: {agent}\rDisallow: /\rUser-agent: *\r".encode())

    assert rules.allows("https://example.org/a") == allowed


@pytest.mark.parametrize(
    ("record", "allowed"),
    [("Content-Signal: ai-train=no", False), ("Sitemap: /map", False), ("Crawl-delay: 9", True)],
)
def test_only_a_rule_or_a_delay_ends_the_names_of_a_group(record, allowed):
    rules = robots.Rules.parse(f"User-agent: *\n{record}\nUser-agent: b\n\xa0Disalow: /".encode())
    assert rules.allows("https://example.org/a") == allowed


@pytest.mark.parametrize(
    ("rule", "path", "allowed"),
    [
        ("/ツ", "/%E3%83%84", False),
        ("/%e3%83%84", "/%E3%83%84", False),
        ("/%62az", "/baz", False),
        ("/a%2Fb", "/a/b", True),
        ("/a-%2A", "/a-*", False),
        ("/a-%2A", "/a-b", True),
        ("/", "/robots.txt", True),
    ],
)
def test_escapes_are_compared_as_the_rfc_says(rule, path, allowed):
    rules = robots.Rules.parse(f"User-agent: *\nDisallow: {rule}".encode())
    assert rules.allows(f"https://example.org{path}") == allowed


@pytest.mark.parametrize("line_end", [b"\n", b"\r", b"\r\n"])
def test_the_rules_before_the_size_limit_hold(line_end):
    body = line_end.join([b"User-agent: *", b"Disallow: /a", b"#" * robots.MAX_BYTES])

    assert not robots.Rules.parse(body).allows("https://example.org/a")


def test_a_rule_that_the_size_limit_cuts_is_not_widened():
    start = b"User-agent: *\n#".ljust(robots.MAX_BYTES - len(b"\nDisallow: /"), b"#")

    assert robots.Rules.parse(start + b"\nDisallow: /private\n").allows("https://example.org/a")


@pytest.mark.parametrize(
    ("headers", "ban"),
    [
        (["NOINDEX"], "noindex"),
        (["googlebot: nofollow, noindex"], ""),
        (["googlebot: nofollow", "noai"], "noai"),
        (["googlebot: nofollow, Saltic: noimageai"], "noimageai"),
        (["unavailable_after: Friday, 25 Jun 2049 15:00:00 GMT, noimageindex"], "noimageindex"),
        (["max-image-preview: none"], ""),
    ],
)
def test_x_robots_tag(headers, ban):
    assert robots.picture_ban(robots.header_directives(headers)) == ban


def test_retry_after_is_seconds_or_a_date():
    in_a_minute = format_datetime(datetime.now(UTC) + timedelta(minutes=1), usegmt=True)

    assert retry_after_s(in_a_minute) == pytest.approx(60, abs=5)
    assert [*map(retry_after_s, [" 7 ", "soon", "-1", ""])] == [7, None, None, None]


def test_the_throttle_opens_slowly_and_closes_under_strain():
    throttle = Throttle(ceiling=8)
    assert throttle.width == 2
    for _ in range(20):
        throttle.answered(0.1)
    assert throttle.width == 8
    throttle.faltered()
    assert throttle.width == 4
    for _ in range(20):
        throttle.answered(3.0)
    assert throttle.width == 1
    assert [throttle.next_pause_s() for _ in range(21)] == [0.125, 0.25, 0.5, *[1] * 17, 8]


@pytest.mark.parametrize(
    ("url", "plain"),
    [
        ("/a;jsessionid=1F?utm_source=x&id=3&PHPSESSID=9", "/a?id=3"),
        ("/(S(lit3py55t21z5v55vlm25s55))/a.aspx", "/a.aspx"),
        ("/a?sid=12&s=sunset&session_id=2019", "/a?sid=12&s=sunset&session_id=2019"),
    ],
)
def test_reserved_parameters_are_dropped_only_after_their_tests(url, plain):
    known, url = Parameters(), f"http://a.example{url}"
    for _ in range(PASSES_TO_DROP):
        assert known.canonical(url) == url
        known.note_idle(url, reserved(url))
    assert known.canonical(url) == f"http://a.example{plain}"


def test_paths_that_go_round():
    assert traps.is_endless("http://a.example" + "/img/css" * 4)
    assert not traps.is_endless("http://a.example/1/1/1/1/photos/photos/")
