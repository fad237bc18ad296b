"""The collection at a glance, its concepts by category, and the help page."""

from collections.abc import Sequence
from dataclasses import dataclass

from flask import Blueprint, render_template, request

from saltic import ALL_FACET_VALUES, FIELDS, FacetValue, Results, quoted
from saltic.errors import NotFoundError
from saltic.records import short_id
from saltic.webui.api import corrections
from saltic.webui.api.status import status
from saltic.webui.arguments import SearchParameters
from saltic.webui.site import per_snapshot, site

COVERS = 12
NEWEST = 30
SITES = 8
OWN_CATEGORY = "your own"

_MAX_COVER_SHARE = 0.6  # a label that nearly everything has, like "photo", tells nothing

blueprint = Blueprint("overview", __name__)


@dataclass(frozen=True, slots=True)
class Cover:
    label: FacetValue
    id: str


@dataclass(frozen=True, slots=True)
class Category:
    name: str
    found: Sequence[FacetValue]
    """The commonest first."""
    absent: Sequence[str]


@blueprint.get("/")
def home() -> str:
    everything = _everything()
    return render_template(
        "home.html",
        status=status(),
        covers=_covers(tuple(_informative_first(everything.facets["label"])[:COVERS])),
        sites=everything.facets["site"][:SITES],
        colors=everything.facets["color"],
        newest=everything.hits,
        by_age=SearchParameters(sort="newest"),
        crawling=not everything.total and _is_crawling(),
    )


@blueprint.get("/concepts")
def concepts() -> str:
    labelling = site.collection.annotation.is_active()  # read first, so the counts are no older
    added = () if site.access.public else corrections.added_words().words
    known, chosen = _categories(tuple(added)), request.args.get("category")
    if chosen and chosen not in known:
        raise NotFoundError(f"there is no category {chosen!r}")
    if chosen:
        covered = known[chosen].found[:COVERS]
    else:
        covered = [label for each in known.values() for label in _informative_first(each.found)[:1]]
    return render_template(
        "concepts.html",
        categories=known.values(),
        chosen=known.get(chosen or ""),
        covers=_covers(tuple(covered)),
        own=OWN_CATEGORY,
        added=added,
        counts={each.value: each.count for each in known[OWN_CATEGORY].found},
        labelling=labelling,
    )


@blueprint.get("/help")
def help() -> str:
    own = _own_values()
    fields = [
        (quoted(name, own[name]) if own.get(name) else each.example, each.meaning)
        for name, each in FIELDS.items()
    ]
    idle = [FIELDS[name].example for name, value in own.items() if not value]
    return render_template("help.html", fields=fields, idle=idle)


def _own_values() -> dict[str, str]:
    """A value from this collection, if it has one, for each field whose values name its things."""
    everything = _everything()
    # Only a picture that the embedding has seen can be searched by.
    embedded = (e for e in everything.hits if "embedding" in (x.annotator for x in e.labels))
    crawls = [] if site.access.public else site.collection.crawls.list(limit=1)
    candidates = {
        "like": (short_id(each.id) for each in embedded),
        "id": (short_id(each.id) for each in everything.hits),
        "set": (each.name for each in site.view.sets()),
        "site": (each.value for each in everything.facets["site"]),
        "crawl": (str(each.id) for each in crawls),
    }
    return {name: next(values, "") for name, values in candidates.items()}


def _is_crawling() -> bool:
    return any(each.state == "running" for each in site.collection.crawls.list(limit=1))


@per_snapshot
def _everything() -> Results:
    return site.view.search(sort="newest", limit=NEWEST, facet_limit=ALL_FACET_VALUES)


def _informative_first(labels: Sequence[FacetValue]) -> list[FacetValue]:
    most = _MAX_COVER_SHARE * _everything().total
    return sorted(labels, key=lambda label: label.count > most)


@per_snapshot
def _covers(labels: tuple[FacetValue, ...]) -> list[Cover]:
    ids = site.view.covers(each.value for each in labels)
    return [Cover(each, ids[each.value]) for each in labels if each.value in ids]


@per_snapshot
def _categories(added: tuple[str, ...]) -> dict[str, Category]:
    labels = _everything().facets["label"]
    shipped = site.view.label_categories()
    known = {name for names in shipped.values() for name in names}
    own = {*added, *(each.value for each in labels if each.value not in known)}
    every = {**shipped, OWN_CATEGORY: own}
    return {name: _category(name, set(words), labels) for name, words in every.items()}


def _category(name: str, words: set[str], labels: Sequence[FacetValue]) -> Category:
    found = [each for each in labels if each.value in words]
    return Category(name, found, sorted(words - {each.value for each in found}))
