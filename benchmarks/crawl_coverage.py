"""The share of each sample site's pictures that a crawl finds.

    python -m benchmarks.crawl_coverage DATA_DIR

The list of pictures is made here, with none of Saltic's code. Any word in any attribute, and any
`url()` in a style, is a reference if it names an image file of at least 50 px a side on disk. The
references of an `img`, its `picture` and the link around it are sizes of one picture, which is
found if the bytes of any of them are stored. A spider that reads `img src` is credited with every
picture that has such a file in a `src`.
"""

import hashlib
import re
import sys
import tempfile
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import PIL.Image

from benchmarks.crawl_site import served
from saltic import Collection

MIN_SIZE_PX = 50
_WORD = re.compile(r"[^\s,'\"()|]+")
_CSS_URL = re.compile(r"url\(\s*['\"]?([^'\")]+)")
_CSS_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


@cache
def is_large_picture(path):
    if path.suffix == ".svg":
        tag = re.search(r"<svg[^>]*>", path.read_text(errors="replace"))[0]
        sides = re.findall(r"""\s(?:width|height)=["']([\d.]+)(?:px)?["']""", tag)
        box = re.search(r"""viewBox=["'][-\d.]+[ ,]+[-\d.]+[ ,]+([\d.]+)[ ,]+([\d.]+)""", tag)
        return min(map(float, sides or (box.groups() if box else [150]))) >= MIN_SIZE_PX
    try:
        with PIL.Image.open(path) as picture:
            return min(picture.size) >= MIN_SIZE_PX
    except OSError:
        return False


def local_file(root, document, reference):
    url = urlsplit(urljoin(f"http://site/{document.relative_to(root)}", reference))
    path = root / unquote(url.path).lstrip("/")
    return path if url.netloc == "site" and len(url.path) < 200 and path.is_file() else None


def picture_files(root, document, references):
    files = (local_file(root, document, reference) for reference in references)
    return frozenset(path for path in files if path and is_large_picture(path))


def css_pictures(root, document, css):
    references = _CSS_URL.findall(_CSS_COMMENT.sub("", css))
    return [picture_files(root, document, [reference]) for reference in references]


class Page(HTMLParser):
    """Each picture of one page as the set of its files, and the files that a `src` names."""

    def __init__(self, root, path):
        super().__init__()
        self.root, self.path = root, path
        self.pictures, self.in_src, self._around = [], set(), set()
        self.feed(path.read_text(errors="replace"))

    def handle_starttag(self, tag, attributes):
        values = {name: value or "" for name, value in attributes}
        self.pictures += css_pictures(self.root, self.path, values.pop("style", ""))
        words = [*values.values(), *_WORD.findall(" ".join(values.values()))]
        files = picture_files(self.root, self.path, words)
        sheet = local_file(self.root, self.path, values.get("href", ""))
        if tag == "link" and sheet and sheet.suffix == ".css":
            self.pictures += css_pictures(self.root, sheet, sheet.read_text(errors="replace"))
        elif tag in ("a", "source"):
            self._around |= files
        elif tag == "img":
            self.in_src |= picture_files(self.root, self.path, [values.get("src", "")])
            self.pictures.append(files | self._around)
            self._around = set()
        else:
            self.pictures.append(files)

    def handle_endtag(self, tag):
        if tag in ("a", "picture"):
            self.pictures.append(frozenset(self._around))
            self._around = set()

    def handle_data(self, data):
        if self.lasttag == "style":
            self.pictures += css_pictures(self.root, self.path, data)


def measure(root):
    pages = [Page(root, path) for path in sorted(root.rglob("*.html"))]
    pictures = {files for page in pages for files in page.pictures if files}
    in_src = {path for page in pages for path in page.in_src}
    with served(root) as url, tempfile.TemporaryDirectory() as folder, Collection(folder) as found:
        # Some of the sites' pages are linked from nowhere.
        seeds = [f"{url}/{page.path.relative_to(root)}" for page in pages]
        found.crawl(seeds, annotators="none", only_host="127.0.0.1")
        ids = set(found.ids(copies="all"))
    missed = [
        files
        for files in pictures
        if not any(hashlib.sha256(path.read_bytes()).hexdigest() in ids for path in files)
    ]
    for files in missed:
        print("missed:", *sorted(str(path.relative_to(root)) for path in files), file=sys.stderr)
    return len(pictures), len(pictures) - len(missed), sum(bool(f & in_src) for f in pictures)


def main(data):
    print("| Site | Pictures | Saltic | `img src` spider |\n| --- | --- | --- | --- |")
    for root in sorted((Path(data) / "sites").iterdir()):
        total, ours, theirs = measure(root)
        print(f"| {root.name} | {total} | {ours / total:.1%} | {theirs / total:.1%} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
