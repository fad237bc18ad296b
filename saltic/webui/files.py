"""Thumbnails, previews and originals."""

import threading
from collections.abc import Callable

from cachetools import LRUCache, cached
from flask import Blueprint, Response, request
from werkzeug.exceptions import Forbidden

from saltic import imaging
from saltic.errors import NotFoundError
from saltic.index.files import Kind
from saltic.webui.operations import operation
from saltic.webui.site import site

PREVIEW_SIDE_PX = 1200
PUBLIC_PREVIEW_SIDE_PX = 600
"""Enough to judge a picture by, where the owner does not give the picture away."""
PREVIEW_QUALITY = 85

_PREVIEWS_KEPT_BYTES = 32_000_000
YEAR_S = 365 * 24 * 3600
_PUBLIC_MAX_AGE_S = 3600  # how long a picture that was taken down may linger in caches

# A drawing opened in a tab of its own has no origin, runs nothing and loads nothing.
_SANDBOX = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"

_ANY_PICTURE = tuple(each.media_type for each in imaging.FORMATS.values())

blueprint = Blueprint("files", __name__, url_prefix="/images/<id>")


@operation(blueprint, "GET", "/thumbnail", gives_files=("image/jpeg",))
def thumbnail(id: str) -> Response:
    """A JPEG from 240 to 479 pixels high."""
    return _file(id, lambda: stored("thumbnails", id))


@operation(blueprint, "GET", "/preview", gives_files=("image/jpeg",))
def preview(id: str) -> Response:
    """A JPEG that fills a screen, with no metadata."""
    side_px = PREVIEW_SIDE_PX if site.access.downloads else PUBLIC_PREVIEW_SIDE_PX
    return _file(id, lambda: _preview(id, side_px))


@operation(blueprint, "GET", "/original", gives_files=_ANY_PICTURE)
def original(id: str) -> Response:
    """The bytes that were harvested."""
    require_downloads()
    return _file(id, lambda: stored("originals", id))


def require_downloads() -> None:
    if not site.access.downloads:
        raise Forbidden("this site gives no originals or exports; follow a picture's source link")


def stored(kind: Kind, id_: str) -> bytes:
    try:
        return site.store.files.read(kind, id_)
    except FileNotFoundError:
        raise NotFoundError("the picture's file is missing; `saltic check` says more") from None


@cached(LRUCache(_PREVIEWS_KEPT_BYTES, getsizeof=len), lock=threading.Lock())
def _preview(id_: str, side_px: int) -> bytes:
    pixels = imaging.decode(stored("originals", id_), side_px)
    return imaging.encode(pixels, "jpeg", PREVIEW_QUALITY)


def _file(id_: str, read: Callable[[], bytes]) -> Response:
    if id_ != id_.lower() or not site.searcher.shows(id_):
        raise NotFoundError(f"no picture has the id {id_!r}")
    if request.if_none_match.contains_weak(id_):
        response = Response(status=304)
    else:
        data = read()
        # The type is what the bytes are, whatever the site that they came from called them.
        kind = imaging.FORMATS[imaging.sniff(data) or "jpeg"]
        response = Response(data, content_type=kind.media_type)
        name = id_[:16] + kind.extension
        response.headers.set("Content-Disposition", "inline", filename=name)
    response.set_etag(id_)
    response.headers["Content-Security-Policy"] = _SANDBOX
    response.headers["Cache-Control"] = (
        f"public, max-age={_PUBLIC_MAX_AGE_S}"
        if site.access.public
        else f"private, max-age={YEAR_S}, immutable"
    )
    return response
