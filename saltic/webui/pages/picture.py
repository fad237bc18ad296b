"""One picture, and the parts of its page that are loaded later."""

from dataclasses import dataclass
from typing import Any

from flask import Blueprint, render_template

from saltic import Hit
from saltic.errors import SalticError
from saltic.records import CORRECTABLE_FLAWS, Region, Ring
from saltic.webui import arguments, files, quotas
from saltic.webui.arguments import Count, SearchParameters
from saltic.webui.pages import overlays
from saltic.webui.pages.queries import address
from saltic.webui.site import site

SIMILAR = 12

_CHANGES_SHOWN = 50

blueprint = Blueprint("picture", __name__, url_prefix="/pictures/<id>")


@dataclass(frozen=True, slots=True)
class _PictureParameters(SearchParameters):
    at: Count | None = None
    """The picture's position in the results that led to it."""


@dataclass(frozen=True, slots=True)
class _PlaceInResults:
    """A picture's place in the results that it was opened from, and why it matched."""

    count: int = 0
    before: str = ""
    after: str = ""
    reasons: tuple[str, ...] = ()


@blueprint.get("")
def show(id: str) -> str:
    asked, details = arguments.from_query(_PictureParameters), site.view.details(id)
    hit = details.hit
    matching_regions, matching_words = _matches(asked.q, hit)
    return render_template(
        "picture.html",
        asked=asked,
        details=details,
        hit=hit,
        image=hit.image,
        source=files.shown_url(hit.image),
        overlay=overlays.overlay(hit.regions, hit.image.width, hit.image.height),
        matches=overlays.overlay(matching_regions, hit.image.width, hit.image.height),
        matching_words=matching_words,
        among=_place_in_results(asked, hit),
        **({} if site.access.public else _for_the_owner(hit.id)),
    )


@blueprint.get("/similar")
def similar(id: str) -> str:
    hit = site.view.details(id).hit
    asked = SearchParameters(f"like:{hit.id[:16]}", weak=True)
    try:
        found = asked.page(0, SIMILAR + 1).hits
    except SalticError:  # it has no embedding yet
        found = []
    others = [(at, each) for at, each in enumerate(found) if each.copy_group != hit.copy_group]
    return render_template("parts/similar.html", asked=asked, others=others[:SIMILAR])


@blueprint.get("/stages")
@quotas.limited(quotas.DECODING)
def blob_stages(id: str) -> str:
    image = site.view.details(id).hit.image
    found = site.view.files.blob_stages(image.id)
    frame = overlays.overlay((), image.width, image.height)
    size = frame.width, frame.height
    paths = [overlays.path(blob.outline, size) for blob in found.blobs]
    return render_template("parts/stages.html", stages=found, image=image, frame=frame, paths=paths)


def _place_in_results(asked: _PictureParameters, hit: Hit) -> _PlaceInResults | None:
    if asked.at is None:
        return None
    start = max(asked.at - 1, 0)
    try:
        around = asked.page(start, 3)
        reasons = site.view.reasons(asked.q, hit.id) if asked.q else []
    except SalticError:  # an example that has expired need not cost the picture its page
        return None
    ids = dict(enumerate((each.id for each in around), start))
    # A correction may have taken this picture out of the results, and moved the next one up.
    following = asked.at + (ids.get(asked.at) == hit.id)
    before, after = (
        address(".show", asked, id=ids[at], at=at) if ids.get(at, hit.id) != hit.id else ""
        for at in (asked.at - 1, following)
    )
    by_example = ["it resembles your picture"] if asked.example else []
    return _PlaceInResults(around.available, before, after, (*by_example, *reasons))


def _matches(query: str, hit: Hit) -> tuple[list[Region], list[Ring]]:
    """The regions and the printed words that the query looks for."""
    try:
        words = site.view.matching_words(query, hit.text) if query and hit.text else []
        return site.view.matching_regions(query, hit.id) if query else [], words
    except SalticError:  # a query that is refused need not cost the picture its page
        return [], []


def _for_the_owner(id_: str) -> dict[str, Any]:
    """The parts of the page that visitors do not see."""
    return {
        "corrections": site.collection.corrections(id_, limit=_CHANGES_SHOWN),
        "correctable_flaws": CORRECTABLE_FLAWS,
        "edits": site.collection.fields.history(id_, limit=_CHANGES_SHOWN),
        "history": site.collection.outcomes.history(id_),
        "sets": site.view.sets(),
    }
