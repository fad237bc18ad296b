"""Downloading every match of a query, and learning how a download ended."""

import itertools
import re
import secrets
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import msgspec
from cachetools import TTLCache
from flask import Blueprint, Response, g, request

from saltic import PACKAGINGS, Export, ExportSummary, Format, Per
from saltic.errors import NotFoundError
from saltic.webui import files, problems, quotas
from saltic.webui.arguments import Count, SearchParameters
from saltic.webui.operations import operation
from saltic.webui.site import site

_MEDIA_TYPES = tuple(dict.fromkeys(each.media_type for each in PACKAGINGS.values()))
_TICKET = "[0-9a-f]{16,64}"

blueprint = Blueprint("exports", __name__)


@dataclass(frozen=True, slots=True)
class ExportChoices(SearchParameters):
    """What decides the content of an export."""

    format: Format = "csv"
    per: Per = "picture"
    limit: Count | None = None
    page_license: bool = False
    notes: bool = False
    best_of_family: bool = False
    ids: Annotated[
        str, msgspec.Meta(description="Only these matches: ids of 12 digits or more, with commas.")
    ] = ""
    classes: Annotated[str, msgspec.Meta(description="A line of NAME=QUERY for each class.")] = ""
    split: Annotated[str, msgspec.Meta(description="Shares such as 80/10/10.")] = ""
    seed: Count = 0

    def prepared(self) -> Export:
        files.require_downloads()
        return site.view.export(
            self.q,
            self.format,
            sort=self.sort,
            limit=self.limit,
            per=self.per,
            page_license=self.page_license,
            notes=self.notes,
            best_of_family=self.best_of_family,
            ids=self.ids.split(",") if self.ids else None,
            classes=self.classes.splitlines(),
            split=self.split or None,
            seed=self.seed,
            **self.choices,
        )


@dataclass(frozen=True, slots=True)
class ExportRequest(ExportChoices):
    ticket: Annotated[
        str,
        msgspec.Meta(
            pattern=f"^({_TICKET})?$", description="Random hex digits, to ask for the outcome by."
        ),
    ] = ""


@dataclass(frozen=True, slots=True)
class ExportOutcome:
    state: Literal["running", "sent", "failed"]
    error: str = ""


# Tickets are random, so the applications of one process can share these.
_outcomes: TTLCache[str, ExportOutcome] = TTLCache(10_000, 24 * 3600)
_lock = threading.Lock()


@operation(blueprint, "GET", "/export", gives_files=_MEDIA_TYPES)
@quotas.limited(quotas.EXPORTING)
def export(query: ExportRequest) -> Response:
    """Every match, streamed. If the export breaks part-way, the download fails.

    The header `X-Pictures` has their number, `X-Pending` the number that await annotation,
    `X-Families-Pending` the number whose near-duplicates have yet to be looked for, and
    `X-Ticket` the ticket by which to ask why it broke.
    """
    ticket = query.ticket or secrets.token_hex(12)
    _record(ticket, ExportOutcome("running"))
    made = query.prepared()
    rest = made.chunks()
    chunks = itertools.chain([next(rest)], rest)  # an early failure can still have its own status
    explain = partial(problems.message, discreet=site.access.public)
    packaging = PACKAGINGS[query.format]
    words = re.findall("[a-z0-9]+", query.q.lower())
    name = "-".join(["saltic", *words])[:60]
    name += f"-{query.format}" * (query.format in ("coco", "imagefolder"))
    response = Response(_recorded(chunks, ticket, explain), mimetype=packaging.media_type)
    response.headers.set("Content-Disposition", "attachment", filename=name + packaging.suffix)
    response.headers["X-Pictures"] = made.summary.pictures
    response.headers["X-Pending"] = made.summary.pending
    response.headers["X-Families-Pending"] = made.summary.families_pending
    response.headers["X-Ticket"] = ticket
    response.headers["X-Accel-Buffering"] = "no"  # or nginx would spool it all to its disk
    return response


@operation(blueprint, "GET", "/export/summary")
def export_summary(query: ExportChoices) -> ExportSummary:
    """What an export with these parameters would hold, and what it would leave out."""
    return query.prepared().summary


@operation(blueprint, "GET", "/exports/<ticket>")
def export_outcome(ticket: str) -> ExportOutcome:
    """Whether the export with this ticket is running, was sent whole, or failed and why."""
    with _lock:
        outcome = _outcomes.get(ticket)
    if not outcome:
        raise NotFoundError("no export has that ticket")
    return outcome


@blueprint.after_request
def _record_refusal(response: Response) -> Response:
    """A page cannot read the response to a download, so it learns of a refusal by the ticket."""
    ticket = request.args.get("ticket", "")
    if "problem" in g and re.fullmatch(_TICKET, ticket) and response.status_code != 401:
        _record(ticket, ExportOutcome("failed", g.problem.error))
    return response


def _recorded(
    chunks: Iterator[bytes], ticket: str, explain: Callable[[Exception], str]
) -> Iterator[bytes]:
    """An error is raised again, since that is how WSGI has a server abort the response."""
    outcome = ExportOutcome("failed", "the download was interrupted")
    try:
        yield from chunks
        outcome = ExportOutcome("sent")
    except Exception as error:
        outcome = ExportOutcome("failed", explain(error))
        raise
    finally:
        _record(ticket, outcome)


def _record(ticket: str, outcome: ExportOutcome) -> None:
    with _lock:
        _outcomes[ticket] = outcome
