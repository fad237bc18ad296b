"""A small linked site, made of the sample photos that scikit-image and scikit-learn install.

It has two editions, so that a second crawl finds one picture new, one changed and one gone.
"""

import hashlib
import importlib.util
import io
import mimetypes
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from PIL import Image, ImageDraw, ImageFont

from saltic.collection import Collection

_HOST = "127.0.0.1"
_RETRY_S = 0.5

_POSTER = "poster.png"
_ADDED, _WITHDRAWN = "rocket.jpg", "clock_motion.png"

# Some captions say nothing of what the photo shows, as on real sites; search finds those by sight.
_ALBUMS = {
    "Outdoors": {
        "china.jpg": "The Summer Palace",
        "flower.jpg": "A dahlia",
        "grass.png": "Underfoot",
        "gravel.png": "The garden path",
        "brick.png": "The old wall",
        "camera.png": "On location",
    },
    "Space": {
        "rocket.jpg": "Waiting for launch at Cape Canaveral",
        "astronaut.png": "A crew portrait",
        "hubble_deep_field.jpg": "The Hubble eXtreme Deep Field",
        "moon.png": "The lunar surface",
    },
    "Indoors": {
        "chelsea.png": "Chelsea",
        "coffee.png": "Elevenses",
        "motorcycle_left.png": "In the workshop",
        "coins.png": "Greek coins from Pompeii",
        "clock_motion.png": "A wall clock, in passing",
    },
    "Study": {
        "retina.jpg": "A human retina",
        "ihc.png": "Stained tissue",
        "page.png": "A scanned page",
        "horse.png": "A silhouette",
        "color.png": "A colour wheel",
    },
    "News": {_POSTER: "This year's poster"},
}
_CREDIT = "Sample photos from scikit-image and scikit-learn, whose documentation credits each one."


def photo_path(name: str) -> Path:
    """Found without importing either package, which takes a second or two."""
    package, folder = ("sklearn", "datasets/images")
    if name not in ("china.jpg", "flower.jpg"):
        package, folder = ("skimage", "data")
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent / folder / name


class SampleSite:
    """Serves the site on loopback, at the port that a collection's links already lead to, if any.

    While that port is in use, as it is when another demo of the collection runs, it waits for it.
    """

    def __init__(self, collection: Collection) -> None:
        self.port = _known_port(collection)
        self.revised = bool(self.port)
        """Whether it serves its second edition."""
        self._server: _Server | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="saltic-demo", daemon=True)

    @property
    def url(self) -> str:
        return f"http://{_HOST}:{self.port}/"

    @property
    def is_up(self) -> bool:
        return self._server is not None

    def __enter__(self) -> Self:
        self._listen()
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self._thread.join()

    def _listen(self) -> None:
        with suppress(OSError):
            server = _Server((_HOST, self.port), _Handler)
            server.site, self.port = self, server.server_port
            self._server = server

    def _serve(self) -> None:
        while not self._server:
            if self._closed.wait(_RETRY_S):
                return
            self._listen()
        with self._server as server:
            while not self._closed.is_set():
                server.handle_request()


def _known_port(collection: Collection) -> int:
    """The port at which the collection found the site's photos before, or else 0."""
    names = [name for photos in _ALBUMS.values() for name in photos if name != _POSTER]
    ids = (hashlib.sha256(photo_path(name).read_bytes()).hexdigest() for name in names)
    pages = [f"/{title.lower()}.html" for title in _ALBUMS]
    for hit in collection.search(" OR ".join(f"id:{id_}" for id_ in ids), copies="all"):
        for page in (urlsplit(each.context.page_url) for each in hit.sightings):
            if page.hostname == _HOST and page.path in pages and page.port:
                return page.port
    return 0


class _Server(ThreadingHTTPServer):
    site: SampleSite
    timeout = 0.1  # how soon it notices that the site was closed


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        name = self.path.removeprefix("/") or "index.html"
        body = _content(name, revised=self.server.site.revised)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", mimetypes.guess_type(name)[0] or "")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


def _content(name: str, *, revised: bool) -> bytes | None:
    if name == "index.html":
        return _page("Sample albums", "<p>Some albums for Saltic to crawl.</p>")
    if name == _POSTER:
        return _poster(revised=revised)
    absent = _WITHDRAWN if revised else _ADDED
    for title, album in _ALBUMS.items():
        photos = {each: caption for each, caption in album.items() if each != absent}
        if name in photos:
            return photo_path(name).read_bytes()
        if name == f"{title.lower()}.html":
            figure = '<figure><img src="{}" height="240"><figcaption>{}</figcaption></figure>'
            return _page(title, "".join(figure.format(*photo) for photo in photos.items()))
    return None


def _poster(*, revised: bool) -> bytes:
    """A picture whose words are on no page, so that only reading it finds them."""
    paper, lines = "#0b5d57", ("Spring Fair", "Saturday 14 May", "on the village green")
    if revised:
        paper, lines = "#8a3b12", ("Harvest Supper", "Friday 7 October", "in the old barn")
    poster = Image.new("RGB", (640, 440), paper)
    draw = ImageDraw.Draw(poster)
    draw.rectangle((20, 20, 619, 419), outline="#f6ead0", width=3)
    for line, y, height_px in zip(lines, (150, 255, 315), (72, 40, 32), strict=True):
        draw.text((320, y), line, "#f6ead0", ImageFont.load_default(height_px), anchor="mm")
    poster.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def _page(title: str, body: str) -> bytes:
    links = " ".join(f'<a href="{album.lower()}.html">{album}</a>' for album in _ALBUMS)
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
        "<style>body{font-family:system-ui;margin:2rem}figure{display:inline-block}</style>"
        f"<nav>{links}</nav><main><h1>{title}</h1>{body}</main><footer>{_CREDIT}</footer>"
    ).encode()
