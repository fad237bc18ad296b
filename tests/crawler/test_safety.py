"""Sites that misbehave, by accident or by design."""

import gzip
import itertools
import socket
import time

import pytest
from scrapy.settings import Settings

from saltic.crawler import history, runner
from saltic.crawler.engine import project
from saltic.crawler.engine.transport import Transport
from saltic.crawler.options import CrawlOptions
from saltic.crawler.policies import sites, throttle
from saltic.crawler.policies.sites import Seed
from saltic.errors import InputError, SalticError
from tests.certificates import write_certificate
from tests.crawler.harvested import failed, imgs, links, seen
from tests.loopback import Answer, photo, redirect


@pytest.fixture
def certificate(tmp_path, request):
    return write_certificate(tmp_path, getattr(request, "param", "CN=test"))


@pytest.fixture
def dead_url():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/"


def test_private_addresses_are_refused_unless_named(serve, crawl, store):
    inside = serve({"*": lambda asked: photo(asked.path)}, host="127.0.0.2")
    port, site = inside.host.partition(":")[2], serve()
    spellings = [f"http://{host}:{port}/a.jpg" for host in ("127.0.0.2", "2130706434", "0x7f.2")]
    by_name = site.url.replace("127.0.0.1", "localhost")  # refused only once it is resolved
    site.routes = {
        "/": imgs(*spellings, "/detour", f"{by_name}/b.jpg")
        + f'<link rel=stylesheet href="{inside.url}/a.css">',
        "/robots.txt": f"Sitemap: {inside.url}/map.xml".encode(),
        "/detour": redirect(f"{inside.url}/c.jpg"),
    }
    summary = crawl(site)

    assert summary.skipped == {"private address": 5}
    assert summary.note == "Nothing stored: private address (5)."
    assert (inside.asked, site.paths()) == ([], ["/", "/detour"])

    summary = crawl(site, only_host=["127.0.0.1", "127.0.0.2"])
    assert seen(store).keys() == {"/a.jpg", "/detour"}
    assert summary.skipped["host not in --only-host"] == 1


def test_only_http_and_https_are_fetched(serve, crawl, store, tmp_path):
    (secret := tmp_path / "secret.jpg").write_bytes(photo("secret"))
    site = serve({"/": imgs(secret.as_uri(), "/to-file"), "/to-file": redirect(secret.as_uri())})

    assert crawl(site).failed == {"not a web address": 1}
    assert not seen(store)


def test_scrapy_runs_without_its_consoles_and_other_schemes():
    settings = Settings(project.settings(CrawlOptions()))

    assert not any(each is not None for each in settings.getwithbase("EXTENSIONS").values())
    handlers = settings.getwithbase("DOWNLOAD_HANDLERS")
    assert not any(handlers.values())


def test_tls_is_verified(serve, store, certificate, monkeypatch):
    secure = serve({"/": imgs("/a.jpg"), "/a.jpg": photo("a")}, certificate=certificate)
    plain = serve({"/": redirect(secure.url, 301)})

    (refused,) = runner.crawl(store, [plain.url]).sites
    assert (refused.failed, secure.asked) == ({"bad certificate": 1}, [])
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert runner.crawl(store, [plain.url]).sites[0].new == 1


@pytest.mark.parametrize("certificate", ["CN=an intermediate"], indirect=True)
def test_an_incomplete_chain_is_named_as_the_cause(serve, crawl, certificate):
    assert "chain is incomplete" in crawl(serve(certificate=certificate)).note


@pytest.fixture
def time_only(monkeypatch):
    """Holds some URLs to the crawl's timeout, and gives the others as long as they may need."""
    download = Transport.process_request

    def choose(ending):
        async def process_request(self, request):
            if not request.url.endswith(ending):
                request.meta["download_timeout"] = 120
            return await download(self, request)

        monkeypatch.setattr(Transport, "process_request", process_request)

    return choose


def test_limits_on_bytes_time_and_redirects(serve, crawl, store, time_only):
    def drip():
        while True:
            yield b"."
            time.sleep(0.05)

    zipped = {"Content-Encoding": "gzip"}
    flaky = iter([Answer(status=500), Answer([b"\xff"], headers={"Content-Length": 9})])
    routes = {
        "/large": bytes(1_000_001),
        "/endless": lambda asked: Answer(itertools.repeat(bytes(65536))),
        "/bomb": Answer(gzip.compress(bytes(20_000_000), 1), headers=zipped),
        "/not-gzip": Answer(b"plain", headers=zipped),
        "/drip": lambda asked: Answer(drip()),
        "/loop": redirect("/loop"),
        "/error": Answer(status=500),
        "/zipped": Answer(gzip.compress(photo("zipped")), headers=zipped),
        "/flaky": lambda asked: next(flaky, photo("flaky")),
    }
    time_only("/drip")
    crawl(serve({"/": imgs(*routes), **routes}), max_file_mb=1, timeout=1, concurrency=8)

    assert seen(store).keys() == {"/zipped", "/flaky"}
    assert {path: failure.reason for path, failure in failed(store).items()} == {
        **dict.fromkeys(["/large", "/endless", "/bomb"], "too large"),
        "/not-gzip": "broken answer",
        "/drip": "timed out",
        "/loop": "too many redirects",
        "/error": "HTTP 500",
    }


def test_a_host_that_stops_answering_is_given_up(serve, crawl, monkeypatch, time_only):
    time_only(".jpg")
    monkeypatch.setattr(throttle, "_MAX_SILENCES", 2)
    hung = serve({"/robots.txt": b"", "*": lambda asked: time.sleep(60)})
    site = serve({"/": imgs(*(f"{hung.url}/{n}.jpg" for n in range(40)))})

    assert crawl(site, timeout=1).failed == {"host stopped answering": 40}
    assert len(hung.paths()) < 5


def test_the_crawl_pauses_before_the_disk_is_full(serve, crawl, store):
    site = serve({"/": imgs("/a.jpg"), "/a.jpg": photo("a")})
    with pytest.raises(SalticError, match="MB free"):
        crawl(site, min_free_mb=10**9)

    (paused,) = history.crawls(store)
    assert (paused.state, "MB free" in paused.message) == ("paused", True)
    assert crawl(site).new == 1
    assert [each.id for each in history.crawls(store)] == [paused.id]


def test_bad_seeds_stop_no_others_and_each_says_why(serve, store, in_process, dead_url):
    good = serve({"/": imgs("/a.jpg"), "/a.jpg": photo("a")})
    bare, missing = serve({"/": "<p>Only words" + links("/")}), serve()
    shell = serve({"/": '<div id="root"></div><script src="/app.js"></script>'})
    seeds = [dead_url, "htp:/oops", good.host, bare.url, missing.url, shell.url]

    assert [site.note for site in runner.crawl(store, seeds).sites] == [
        "Nothing stored: cannot connect (connection refused).",
        "Nothing stored: not a web address, such as https://example.org/.",
        "",
        "Nothing stored: no picture on the 1 page read.",
        "Nothing stored: HTTP 404.",
        "Nothing stored: no picture on the 1 page read. "
        "Without scripts 1 page showed nothing; try --render.",
    ]
    with pytest.raises(InputError, match="htp:/oops"):
        runner.crawl(store, ["htp:/oops"])


def test_a_seed_without_a_scheme_falls_back_to_http(serve, crawl, dead_url, monkeypatch):
    site = serve({"/": imgs("/a.jpg"), "/a.jpg": photo("a")})
    seed = Seed(dead_url, fallback=f"{site.url}/")
    monkeypatch.setattr(sites, "parse_seed", lambda typed: seed)
    summary = crawl("example.org")

    assert (summary.new, summary.failed) == (1, {})
