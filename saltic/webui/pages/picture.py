"""One picture, and the parts of its page that are loaded later."""

from dataclasses import dataclass

from flask import Blueprint, render_template, url_for

from saltic import imaging
from saltic.annotator.blobs import Blobs, stages
from saltic.errors import SalticError
from saltic.index.catalog import correction_history
from saltic.index.catalog.correction_history import Correction
from saltic.records import Image
from saltic.search.results import Hit
from saltic.webui import arguments, files
from saltic.webui.arguments import Asked, Count
from saltic.webui.pages import overlays
from saltic.webui.pages.queries import address
from saltic.webui.site import site

SIMILAR = 12
MAX_SHOWN_ORIGINAL_BYTES = 2_000_000
"""A larger original is shown by its preview, which arrives sooner."""

_BACKDROP_SIDE_PX = 400
_CORRECTIONS = 50

blueprint = Blueprint("picture", __name__, url_prefix="/pictures/<id>")


@dataclass(frozen=True, slots=True)
class _Place(Asked):
    at: Count | None = None
    """The picture's position in the results that led to it."""


@dataclass(frozen=True, slots=True)
class _Among:
    """How a picture stands in those results."""

    count: int = 0
    before: str = ""
    after: str = ""
    reasons: tuple[str, ...] = ()


@blueprint.get("")
def show(id: str) -> str:
    asked, details = arguments.from_query(_Place), site.searcher.details(id)
    hit = details.hit
    return render_template(
        "picture.html",
        asked=asked,
        details=details,
        hit=hit,
        image=hit.image,
        source=_source(hit.image),
        overlay=overlays.overlay(hit.regions, hit.image.width, hit.image.height),
        among=_among(asked, hit),
        corrections=_corrections(hit.id),
    )


@blueprint.get("/similar")
def similar(id: str) -> str:
    hit = site.searcher.details(id).hit
    asked = Asked(f"like:{hit.id[:16]}", weak=True)
    try:
        found = asked.select().page("relevance", 0, SIMILAR + 1)
    except SalticError:  # it has no embedding yet
        found = []
    others = [(at, each) for at, each in enumerate(found) if each.copy_group != hit.copy_group]
    return render_template("parts/similar.html", asked=asked, others=others[:SIMILAR])


@blueprint.get("/stages")
def blob_stages(id: str) -> str:
    image = site.searcher.details(id).hit.image
    data = files.stored("originals", image.id)
    pixels, backdrop = (imaging.decode(data, side) for side in (Blobs().side_px, _BACKDROP_SIDE_PX))
    found, frame = stages.stages(pixels, backdrop), overlays.overlay((), image.width, image.height)
    size = frame.width, frame.height
    paths = [overlays.path(blob.outline, size) for blob in found.blobs]
    return render_template("parts/stages.html", stages=found, image=image, frame=frame, paths=paths)


def _source(image: Image) -> str:
    as_it_is = imaging.FORMATS[image.format].in_browsers and image.bytes <= MAX_SHOWN_ORIGINAL_BYTES
    endpoint = "files.original" if as_it_is and site.access.downloads else "files.preview"
    return url_for(endpoint, id=image.id)


def _among(asked: _Place, hit: Hit) -> _Among | None:
    if asked.at is None:
        return None
    try:
        selection = asked.select()
        reasons = site.searcher.reasons(asked.q, hit.id) if asked.q else []
    except SalticError:  # an example that has expired need not cost the picture its page
        return None
    start = max(asked.at - 1, 0)
    ids = dict(enumerate((each.id for each in selection.page(asked.sort, start, 3)), start))
    # A correction may have taken this picture out of the results, and moved the next one up.
    following = asked.at + (ids.get(asked.at) == hit.id)
    before, after = (
        address(".show", asked, id=ids[at], at=at) if ids.get(at, hit.id) != hit.id else ""
        for at in (asked.at - 1, following)
    )
    by_example = ["it resembles your picture"] if asked.example else []
    return _Among(selection.available, before, after, (*by_example, *reasons))


def _corrections(id_: str) -> list[Correction]:
    if site.access.public:
        return []
    with site.store.catalog.reading() as tx:
        return correction_history.latest(tx, _CORRECTIONS, image_id=id_)
