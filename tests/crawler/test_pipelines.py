"""Someone's own spider feeds a collection."""

import re
import subprocess
import sys
from pathlib import Path

from tests.crawler.harvested import failed, seen
from tests.loopback import Answer, photo, redirect


def test_the_manuals_spider_signs_in_and_feeds_a_collection(serve, store, tmp_path):
    def for_members(body):
        return lambda asked: body if asked.headers["Cookie"] == "in=1" else Answer(status=403)

    site = serve(
        {
            "/login": redirect("/album", **{"Set-Cookie": "in=1"}),
            "/album": for_members('<img src="a.jpg" alt="The mill"><img src="/dead.jpg">'),
            "/a.jpg": for_members(photo("a")),
        }
    )
    manual = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
    code = re.search(r"```python\n(import scrapy.*?)```", manual, re.DOTALL)[1]
    (spider := tmp_path / "members.py").write_text(code.replace("https://example.org", site.url))
    settings = [f"SALTIC_COLLECTION={store.folder}", "LOG_LEVEL=ERROR"]
    settings += ["TELNETCONSOLE_ENABLED=0", "REMOTE_CONTROL_ENABLED=0"]
    # Scrapy's cookie jar would download the public suffix list.
    program = (
        "import tldextract, scrapy.cmdline, scrapy.downloadermiddlewares.cookies as cookies;"
        "cookies._split_domain = tldextract.TLDExtract(cache_dir=None, suffix_list_urls=());"
        "scrapy.cmdline.execute()"
    )
    options = (f"--set={each}" for each in settings)
    subprocess.run([sys.executable, "-c", program, "runspider", spider, *options], check=True)

    (sighting,) = seen(store).values()
    assert (sighting.url, sighting.private) == (f"{site.url}/a.jpg", True)
    assert (sighting.context.alt, sighting.context.page_url) == ("The mill", f"{site.url}/album")
    assert failed(store)["/dead.jpg"].reason == "HTTP 404"
    assert len([line for line in code.splitlines() if line]) <= 10
