"""Schedules, under a clock that the tests control."""

import hashlib
import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from saltic import Collection, InputError, NotFoundError
from saltic.index.catalog import outcomes
from saltic.jobs import intervals
from saltic.webui import create_app
from tests.loopback import Answer, Site, photo
from tests.processes import wait_until

WEEK = timedelta(days=7)
QUICK = {"annotators": [], "only_host": "127.0.0.1"}
RUN_DUE = """
import sys, datetime, saltic
saltic.Collection(sys.argv[1]).schedules.run_due(datetime.datetime.fromisoformat(sys.argv[2]))
"""


@pytest.fixture
def site():
    with Site({"/": "<img src=a.jpg>", "/a.jpg": photo("a")}) as site:
        yield site


def show(site, pictures):
    """Make the site a page of these pictures, given as the seed of each by its name."""
    site.routes = {f"/{name}.jpg": photo(seed) for name, seed in pictures.items()}
    site.routes["/"] = "".join(f"<img src={name}.jpg>" for name in pictures)


def ids(seeds):
    return sorted(hashlib.sha256(photo(seed)).hexdigest() for seed in seeds)


def kill_a_run(collection, site, path, now):
    """Run what is due in another process, and kill that while it waits for `path`."""
    answer, gate = site.routes[path], threading.Event()
    site.routes[path] = lambda _: gate.wait() and answer
    site.asked.clear()
    command = [sys.executable, "-c", RUN_DUE, collection.store.folder, now.isoformat()]
    with subprocess.Popen(command) as process:
        try:
            wait_until(lambda: path in site.paths())
            assert collection.schedules.run_due(now + WEEK) == []  # runs never overlap
        finally:
            process.kill()
    gate.set()


def test_a_site_is_followed_for_ten_weeks_through_restarts_and_kills(collection, site):
    first_due = collection.schedules.add_crawl(site.url, "7d", **QUICK).due
    before, expected = {}, {}
    for week in range(1, 11):
        # Each week two pictures come, the second of last week is edited, and an older one goes.
        pictures = {name: seed for name, seed in before.items() if name != f"a{week - 2}"}
        pictures |= {f"a{week}": f"a{week}", f"b{week}": f"b{week}"}
        if week > 1:
            pictures[f"b{week - 1}"] = f"b{week - 1}, edited"
        expected[week] = {
            "new": ids(pictures[name] for name in pictures.keys() - before),
            "changed": ids(
                pictures[n] for n in pictures if before.get(n) not in (None, pictures[n])
            ),
            "gone": ids(before[name] for name in before.keys() - pictures),
        }
        show(site, pictures)
        before, now = pictures, first_due + (week - 1) * WEEK
        assert collection.schedules.run_due(now - timedelta(seconds=1)) == []
        if week in (4, 8):
            kill_a_run(collection, site, f"/a{week}.jpg", now)
        with Collection(collection.store.folder) as restarted:
            assert [each.error for each in restarted.schedules.run_due(now)] == [""]
            assert restarted.schedules.run_due(now) == []
    crawls = collection.crawls.list()
    assert [(each.id, each.state) for each in crawls] == [(n, "finished") for n in range(10, 0, -1)]
    for crawl in crawls:
        for state, wanted in expected[crawl.id].items():
            assert sorted(collection.ids(f"crawl:{crawl.id} is:{state}")) == wanted
            assert getattr(crawl.sites[0], state) == len(wanted)


def test_downtime_is_made_up_for_once_by_one_of_several_runners(collection, site, monkeypatch):
    monkeypatch.setattr(outcomes, "CRAWLS_KEPT_WHOLE", 1)
    collection.crawl(site.url, every="weekly", **QUICK)
    (schedule,) = collection.schedules.list()

    def run(_):
        with Collection(collection.store.folder) as other:
            return other.schedules.run_due(schedule.due + 5.5 * WEEK)

    with ThreadPoolExecutor(4) as threads:
        assert sum(map(len, threads.map(run, range(4)))) == 1
    assert [each.sites[0].pages for each in collection.crawls.list()] == [1, 1]
    assert collection.schedules.get(1).due == schedule.due + 6 * WEEK
    # The older crawl keeps its counts and its changes, but not its routine outcomes.
    assert [each.state for each in collection.outcomes.list(1)] == ["new"]


def test_credentials_come_from_the_settings_at_each_run(collection, site, monkeypatch):
    for given in ({"urls": site.url, "cookie": "k=hunter2"}, {"urls": f"me:hunter2@{site.host}"}):
        with pytest.raises(InputError, match="SALTIC_CREDENTIALS"):
            collection.schedules.add_crawl(every="1d", **given, **QUICK)
    monkeypatch.setenv("SALTIC_CREDENTIALS", f"{site.host} Cookie: k=hunter2")
    with pytest.raises(InputError, match="different credentials"):
        collection.schedules.add_crawl([site.url, "127.0.0.1:1"], "1d", **QUICK)
    due = collection.schedules.add_crawl(site.url, "1d", **QUICK).due
    monkeypatch.setenv("SALTIC_CREDENTIALS", f"\r\n{site.url}/  Cookie: k=hunter3\r\n")
    collection.schedules.run_due(due)
    assert site.request("/").headers["Cookie"] == "k=hunter3"
    for path in collection.store.folder.glob("catalog.sqlite*"):
        grep = subprocess.run(["grep", "-q", "hunter", path])  # opening it would drop our locks
        assert grep.returncode == 1

    monkeypatch.delenv("SALTIC_CREDENTIALS")
    (failed,) = collection.schedules.run_due(due + WEEK)
    assert "SALTIC_CREDENTIALS" in failed.error
    assert len(collection.crawls.list()) == 1


def test_a_folder_is_imported_again_unless_paused(collection, tmp_path, monkeypatch):
    monkeypatch.setattr("saltic.jobs.runner.LEFT_TO_OTHERS", timedelta(0))  # on PostgreSQL
    folder = tmp_path / "scans"
    folder.mkdir()
    collection.import_(folder, annotators=[], every="1h")
    (folder / "a.jpg").write_bytes(photo("a"))
    later = datetime.now(UTC) + WEEK
    collection.schedules.change(1, paused=True)
    assert collection.schedules.run_due(later) == []
    collection.schedules.change(1, paused=False)
    collection.schedules.run_due(later)
    assert collection.ids() == ids("a")

    folder.rename(tmp_path / "unplugged")
    assert "no such file" in collection.schedules.run_due(later + WEEK)[0].error
    collection.schedules.delete(1)
    with pytest.raises(NotFoundError):
        collection.schedules.get(1)


def test_a_server_runs_schedules_and_shows_them_on_the_page_of_the_site(collection, site):
    site.routes["/"] += "<img src=missing.jpg>"
    client = create_app(collection).test_client()
    body = {"urls": [site.url], "annotators": "none", "options": {"only_host": ["127.0.0.1"]}}
    assert client.post("/api/schedules", json=body).status_code == 400
    for every in ("1d", "7d"):
        assert client.post("/api/schedules", json=body | {"every": every}).json["id"] == 1
    assert "Every 7 days" in client.get(f"/sites/{site.host}").text
    client.post("/api/schedules/1/run", json={})
    wait_until(lambda: collection.crawls.list() and not collection.jobs.list())
    page = client.get(f"/sites/{site.host}").text
    for part in ('<rect class="new"', ids("a")[0], "missing.jpg", f"/sites/{site.host}/audit"):
        assert part in page
    assert "Every 7 days" in client.get("/crawls").text
    client.delete("/api/schedules/1")
    assert "Repeat the latest crawl" in client.get(f"/sites/{site.host}").text
    assert client.get("/sites/example.org").status_code == 404


def test_the_webhook_hears_of_finished_and_failed_crawls(tmp_path, site, monkeypatch):
    statuses = iter([503, 200, 200])
    with Site({"/hook": lambda _: Answer(status=next(statuses))}) as hook:
        monkeypatch.setenv("SALTIC_WEBHOOK_URL", f"{hook.url}/hook")
        with Collection(tmp_path) as collection:
            collection.crawl(site.url, **QUICK)
            collection.crawl(f"{site.url}/missing", **QUICK)
    refused, finished, failed = (json.loads(each.body) for each in hook.asked)
    assert refused == finished
    assert (finished["event"], finished["crawl"]["sites"][0]["new"]) == ("crawl.finished", 1)
    assert (failed["event"], "HTTP 404" in failed["text"]) == ("crawl.failed", True)


@pytest.mark.parametrize(
    ("written", "read"),
    [("7d", "7d"), (" 2 Weeks ", "14d"), ("1.5h", "90m"), ("daily", "1d"), (WEEK, "7d")],
)
def test_intervals(written, read):
    assert intervals.as_text(intervals.seconds(written)) == read


@pytest.mark.parametrize("written", ["", "7", "0d", "-1d", "1M", "monthly", "99999w", "1d 2h"])
def test_bad_intervals(written):
    with pytest.raises(InputError, match="interval"):
        intervals.seconds(written)
