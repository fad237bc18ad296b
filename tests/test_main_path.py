"""`saltic demo` as a user runs it: a real crawl, then the command line, the API and a browser."""

import json
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect, sync_playwright

from saltic import Collection, demo
from saltic.webui import Server


def get(url):
    with urlopen(url) as response:
        return json.load(response)


@pytest.mark.browser
def test_demo(tmp_path, saltic, chromium):
    folder = tmp_path / "demo"
    words = ["demo", "-c", folder, "--annotators", "blobs", "--port", "0"]
    command = [sys.executable, "-m", "saltic", *words]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(
                found[1] for line in process.stderr if (found := re.match(r"Open (\S+)", line))
            )
            url = url.rstrip("/")
            answer = get(f"{url}/api/search?q=label:sky")
            printed = json.loads(saltic("search", "label:sky", "--json", "-c", folder).stdout)
            assert printed["results"] == answer["results"]
            hit = next(
                e for e in answer["results"] if e["sightings"][0]["url"].endswith("china.jpg")
            )
            assert hit["sightings"][0]["caption"] == "The Summer Palace"
            assert get(f"{url}/api/search?q=")["total"] == 22
            for state, name in (("new", "rocket"), ("changed", "poster"), ("gone", "clock")):
                (found,) = get(f"{url}/api/search?q=crawl:2+is:{state}")["results"]
                assert name in found["sightings"][0]["url"]
            with urlopen(hit["sightings"][0]["page_url"]) as source:
                assert b"The Summer Palace" in source.read()

            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=chromium).new_page()
                page.goto(url)
                page.locator("input[name=q]").first.fill("palaces")
                page.keyboard.press("Enter")
                page.wait_for_url("**q=palaces*")
                page.locator(f"img[src*='{hit['id']}']").click()
                expect(page.locator("a[href$='outdoors.html']").first).to_be_visible(timeout=60_000)
        finally:
            process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.stderr.read()


def test_searches_run_through_a_crawl_and_a_second_crawl_adds_nothing(collection):
    with (
        demo.SampleSite(collection) as site,
        Collection(collection.store.folder) as other,
        Server(0) as server,
        server.serving(other),
        ThreadPoolExecutor(17) as threads,
    ):
        crawl = threads.submit(collection.crawl, site.url, annotators="none")

        def client():
            while not crawl.done():
                get(f"{server.url.rstrip('/')}/api/search?q=site:127.0.0.1+OR+garden")
                wait([crawl], timeout=0.2)
            return get(f"{server.url.rstrip('/')}/api/search?q=site:127.0.0.1")["total"]

        assert {each.result() for each in [threads.submit(client) for _ in range(16)]} == {20}
        before = collection.status()
        collection.crawl(site.url, annotators="none")
    assert collection.status() == before
    assert before.sightings == 20
