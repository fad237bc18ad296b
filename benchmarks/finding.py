"""The share of each test site's pictures that a crawl stores, beside what `img src` alone gives.

The list of pictures is made with the standard library's parser and none of Saltic's code: every
word of every attribute, style block and linked sheet that names an image file on the site.
"""

import re
import tempfile
import threading
from contextlib import contextmanager
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urljoin, urlsplit

from PIL import Image

from benchmarks.report import data_folder, heading, row
from saltic import Collection

MIN_SIZE_PX = 50
FILE = re.compile(r"""[^\s"'(),]+\.(?:jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?)\b""", re.I)


class Page(HTMLParser):
    """Lists a page's pictures, each as the set of paths at which it is declared."""

    def __init__(self, root, path):
        super().__init__()
        self.root, self.url = root, f"/{path.relative_to(root).as_posix()}"
        self.pictures, self.img_sources = [], set()
        self.link, self.sources = set(), set()
        self.feed(path.read_text(encoding="utf-8"))

    def paths(self, text, base=None):
        urls = (urlsplit(urljoin(base or self.url, each)) for each in FILE.findall(text or ""))
        return [unquote(url.path) for url in urls if not url.netloc]

    def handle_starttag(self, tag, attrs):
        attrs = {name: value or "" for name, value in attrs if name not in ("alt", "title")}
        named = {name: self.paths(value) for name, value in attrs.items()}
        if tag == "source":
            self.sources.update(*named.values())
        elif tag == "img":
            self.img_sources.update(named.get("src", ()))
            if named.get("data-src") or named.get("data-srcset"):
                named.pop("src", None)  # a placeholder
            self.pictures.append(self.link.union(self.sources, *named.values()))
            self.sources = set()
        elif tag == "link" and "stylesheet" in attrs.get("rel", ""):
            url = urlsplit(urljoin(self.url, attrs["href"]))
            if not url.netloc and (sheet := self.root / url.path[1:]).is_file():
                self.read_css(sheet.read_text(encoding="utf-8"), url.path)
        elif "image-set" in attrs.get("style", ""):
            self.read_css(attrs["style"])
        elif "data-bg-set" in attrs:
            self.pictures += [set(self.paths(each)) for each in attrs["data-bg-set"].split("|")]
        else:
            # Attributes give sizes of one picture; several files in one attribute are layers.
            layers = max(map(len, named.values()), default=0)
            self.pictures += [
                {paths[layer] for paths in named.values() if layer < len(paths)}
                for layer in range(layers)
            ]
        if tag == "a":
            self.link = set(named.get("href", ()))

    def handle_endtag(self, tag):
        if tag == "a":
            self.link = set()

    def handle_data(self, data):
        if self.cdata_elem == "style":
            self.read_css(data)

    def read_css(self, css, base=None):
        css = re.sub(r"/\*.*?\*/|@font-face[^}]*", "", css, flags=re.DOTALL)
        for value in re.findall(r"image-set\((?:\([^)]*\)|[^)])*|url\([^)]*", css):
            self.pictures.append(set(self.paths(value, base)))


def is_large_enough(file):
    if not file.is_file():
        return False
    if file.suffix != ".svg":
        with Image.open(file) as image:
            return min(image.size) >= MIN_SIZE_PX
    tag = re.search(r"<svg[^>]*", file.read_text(encoding="utf-8"))[0]
    sides = re.findall(r'\s(?:width|height)="([\d.]+)(?:px)?"', tag)
    sides = sides or re.search(r'viewBox="([^"]*)', tag)[1].split()[2:]
    return min(map(float, sides)) >= MIN_SIZE_PX


class PagesOnly(SimpleHTTPRequestHandler):
    def list_directory(self, path):
        self.send_error(404)  # a listing would link to every picture

    def log_message(self, *arguments):
        pass


@contextmanager
def served(root):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(PagesOnly, directory=root)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def crawled(root, pages):
    """The paths of the files that a crawl from these pages stores."""
    with tempfile.TemporaryDirectory() as folder, served(root) as site:
        with Collection(folder) as collection:
            seeds = [site + page.url for page in pages]
            collection.crawl(seeds, annotators="none", only_host="127.0.0.1", min_size=MIN_SIZE_PX)
            with collection.store.catalog.reading() as tx:
                urls = tx.exec_driver_sql("SELECT DISTINCT url FROM sightings").scalars().all()
        return {unquote(url.removeprefix(site)) for url in urls}


def main(data):
    heading("Site", "Pictures", "Saltic", "`img src`")
    missed = []
    for root in sorted((data / "sites").iterdir()):
        pages = [Page(root, path) for path in sorted(root.rglob("*.html"))]
        declared = {frozenset(paths) for page in pages for paths in page.pictures}
        pictures = [each for each in declared if any(is_large_enough(root / p[1:]) for p in each)]
        stored = crawled(root, pages)
        img_sources = set().union(*(page.img_sources for page in pages))
        shares = (
            f"{sum(bool(each & found) for each in pictures) / len(pictures):.1%}"
            for found in (stored, img_sources)
        )
        row(root.name, len(pictures), *shares)
        missed += [f"{root.name}: {sorted(each)}" for each in pictures if not each & stored]
    for line in missed:
        print("Missed in", line)


if __name__ == "__main__":
    main(data_folder())
