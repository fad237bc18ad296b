"""A small linked site, made of the sample photos that scikit-image and scikit-learn install."""

import importlib.util
import mimetypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PREFERRED_PORT = 8766
"""With the same address each time, a second demo finds nothing new rather than a second site."""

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


@contextmanager
def site() -> Iterator[str]:
    """Serve the site on loopback while the block runs, and give its address."""
    try:
        server = ThreadingHTTPServer(("127.0.0.1", PREFERRED_PORT), _Handler)
    except OSError:
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name = self.path.removeprefix("/") or "index.html"
        body = _content(name)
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


def _content(name: str) -> bytes | None:
    if name == "index.html":
        return _page("Sample albums", "<p>Four albums for Saltic to crawl.</p>")
    for title, photos in _ALBUMS.items():
        if name in photos:
            return photo_path(name).read_bytes()
        if name == f"{title.lower()}.html":
            figure = '<figure><img src="{}" height="240"><figcaption>{}</figcaption></figure>'
            return _page(title, "".join(figure.format(*photo) for photo in photos.items()))
    return None


def _page(title: str, body: str) -> bytes:
    links = " ".join(f'<a href="{album.lower()}.html">{album}</a>' for album in _ALBUMS)
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
        "<style>body{font-family:system-ui;margin:2rem}figure{display:inline-block}</style>"
        f"<nav>{links}</nav><main><h1>{title}</h1>{body}</main><footer>{_CREDIT}</footer>"
    ).encode()
