"""A server with what surrounds it in use: a TLS proxy, a second Chromium, and a model hub."""

import re
import threading
from hashlib import sha256

import pytest
from playwright.sync_api import expect

from saltic.index.catalog import annotations
from saltic.webui import Access, Server
from tests.certificates import write_certificate
from tests.faults import running
from tests.loopback import Answer, Site, photo
from tests.nginx import Nginx
from tests.stocking import stocked
from tests.webui.browser.actions import press

pytestmark = pytest.mark.browser
PASSWORD = "a long pässphrase"
MEGABYTE = 2**20


def test_signing_in_and_out_behind_a_tls_proxy(browser, collection, tmp_path):
    (id_,) = stocked(collection, photo(0))
    with Nginx(tmp_path) as proxy:
        url = f"https://127.0.0.1:{proxy.port}/pictures"
        with (
            Server(0, Access(password=PASSWORD, url=url)) as server,
            server.serving(collection),
            browser.new_context(ignore_https_errors=True) as context,
        ):
            proxy.start(server.url, certificate=write_certificate(tmp_path))
            page, asked, wanted = context.new_page(), [], f"{url}/search?q=label:cat"
            page.on("request", lambda request: asked.append(request.url))
            page.goto(wanted)
            page.get_by_label("Password").fill(PASSWORD)
            press(page, "Sign in")
            expect(page).to_have_url(wanted)
            thumbnail = page.locator(f"img[src*='{id_}']").first
            expect(thumbnail).not_to_have_js_property("naturalWidth", 0)
            (cookie,) = context.cookies()
            assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (1, 1, "/pictures")

            change = """(url) => fetch(url, {
                method: "POST", headers: {"Content-Type": "application/json"}, body: "{}"
            }).then((answer) => answer.ok)"""
            assert page.evaluate(change, f"{url}/api/imports")

            page.locator("form[action$=sign-out]").first.evaluate("form => form.submit()")
            expect(page).to_have_url(f"{url}/sign-in")
            context.add_cookies([cookie])
            assert context.request.get(f"{url}/api/search").status == 401
            assert [each for each in asked if not each.startswith((f"{url}/", "data:"))] == []


def test_the_crawl_form_runs_a_pages_scripts(page, collection):
    script = "document.body.append(Object.assign(new Image(), {src: ['mill', 'jpg'].join('.')}))"
    with Site({"/": f"<body><script>{script}</script>", "/mill.jpg": photo("mill")}) as site:
        page.goto("/crawls")
        page.get_by_label("Sites to crawl").fill(site.url)
        page.get_by_text("Options", exact=True).click()
        page.locator("[name='options.only_host']").fill("127.0.0.1")
        page.locator("[name=annotators]").select_option("none")
        page.get_by_label("Run each page's scripts").check()
        press(page, "Start crawl")
        expect(page.locator(".badge.good")).to_be_visible()
    assert collection.crawls.get(1).options.render
    assert len(collection.ids("url:mill.jpg")) == 1


def test_a_server_shows_how_far_a_commands_download_has_come(page, collection, tmp_path):
    over = threading.Event()

    def weights():
        while not over.wait(0.2):
            yield bytes(MEGABYTE)

    def answer(asked):
        is_large = asked.path.endswith("safetensors")
        headers = {"X-Repo-Commit": "a" * 40, "ETag": sha256(asked.path.encode()).hexdigest()}
        headers |= {"Content-Length": 1000 * MEGABYTE} if is_large else {}
        return Answer(weights() if is_large else b"{}", headers=headers)

    def downloaded_mb():
        shown = page.locator("#labelling li", has_text="Downloading the model")
        expect(shown).to_contain_text(re.compile(r"\b\d+ of 1,048 MB"))
        return int(shown.locator("progress").get_attribute("value"))

    stocked(collection, photo(0))
    with collection.store.catalog.writing() as tx:
        annotations.forget(tx, "embedding")
    with Site({"*": answer}) as hub:
        settings = {
            "HF_ENDPOINT": hub.url,
            "HF_HOME": tmp_path / "hub",
            "HF_HUB_CACHE": tmp_path / "hub" / "models",
            "HF_HUB_OFFLINE": 0,
            "SALTIC_MODEL": "someone/large",
            "SALTIC_CACHE_DIR": tmp_path / "cache",
        }
        words = "annotate", "--annotators=embedding", "-c", collection.store.folder
        with running.start(*words, **settings) as command:
            try:
                page.goto("/crawls")
                first = downloaded_mb()
                shown = page.locator("#labelling progress[aria-label^=Downloading]")
                expect(shown).not_to_have_attribute("value", str(first))
                assert first < downloaded_mb() < 1048
                press(page, "Pause")
                ended = running.finish(command)
                assert (ended.stdout, "Annotation was paused" in ended.stderr) == ("", True)
            finally:
                command.kill()
                over.set()
