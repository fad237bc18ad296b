"""Searching, and looking at one picture."""

from dataclasses import dataclass
from typing import Annotated

import msgspec
from flask import Blueprint, request

from saltic import DEFAULT_FACET_LIMIT, DEFAULT_LIMIT, MAX_LIMIT, Details, Results
from saltic.records import Annotation, Region
from saltic.webui import quotas
from saltic.webui.arguments import MAX_UPLOAD_BYTES, Count, Limit, SearchParameters
from saltic.webui.operations import operation
from saltic.webui.site import per_snapshot, site

blueprint = Blueprint("search", __name__)


@dataclass(frozen=True, slots=True)
class SearchPage(SearchParameters):
    limit: Limit = DEFAULT_LIMIT
    offset: Count = 0
    facets: Annotated[
        int, msgspec.Meta(ge=0, le=MAX_LIMIT, description="How many values of each facet.")
    ] = DEFAULT_FACET_LIMIT


@dataclass(frozen=True, slots=True)
class QueryText:
    q: str = ""


@dataclass(frozen=True, slots=True)
class Completions:
    completions: list[str]


@dataclass(frozen=True, slots=True)
class Reasons:
    reasons: list[str]


@dataclass(frozen=True, slots=True)
class Regions:
    regions: list[Region]


@dataclass(frozen=True, slots=True)
class Example:
    example: str


@operation(blueprint, "GET", "/search")
def search(query: SearchPage) -> Results:
    """One page of results, with the total and the facets."""
    return site.view.search(
        query.q,
        limit=query.limit,
        offset=query.offset,
        sort=query.sort,
        facet_limit=query.facets,
        **query.choices,
    )


@operation(blueprint, "GET", "/complete")
def complete(query: QueryText) -> Completions:
    """Whole queries that finish what has been typed."""
    return Completions(site.view.complete(query.q))


@operation(blueprint, "GET", "/images/<id>")
def image(id: str) -> Details:
    """All that is known of a picture: labels, regions, sightings, metadata and copies."""
    return site.view.details(id)


@operation(blueprint, "GET", "/images/<id>/reasons")
def reasons(id: str, query: QueryText) -> Reasons:
    """Why a picture matches a query."""
    return Reasons(site.view.reasons(query.q, id))


@operation(blueprint, "GET", "/images/<id>/where")
def where(id: str, query: QueryText) -> Regions:
    """The regions of a picture that fit any words, the best first, even below the cut-off."""
    return Regions(site.view.where(id, query.q))


@operation(blueprint, "POST", "/examples", status=201, takes_file=True)
@quotas.limited(quotas.UPLOADING)
def add_example() -> Example:
    """Hold the picture in the body in memory, for up to an hour, to search by."""
    request.max_content_length = MAX_UPLOAD_BYTES
    return Example(site.view.examples.add(request.stream))


@operation(blueprint, "GET", "/examples/<example>")
@per_snapshot
def example(example: str) -> Annotation:
    """The labels, regions and colours of a picture that is held to search by."""
    return site.view.examples.annotation(example)
