"""Errors as responses: one JSON shape for programs, and a page for people."""

import logging
from dataclasses import dataclass

import msgspec
from flask import Flask, Response, g, render_template, request
from werkzeug.exceptions import HTTPException, NotFound, RequestEntityTooLarge

from saltic.errors import (
    BusyError,
    ExportError,
    InputError,
    NotFoundError,
    PictureError,
    SalticError,
)
from saltic.webui.site import site
from saltic.webui.wording import for_the_web

HEALTH = "api.status.health"

_RETRY_S = 5
_CRAWL_FORMS = ("api.crawls", "api.schedules")

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Problem:
    """The body of every response that is an error."""

    error: str
    """One line, written for a person."""
    status: int


def install(app: Flask) -> None:
    app.register_error_handler(SalticError, _respond)
    app.register_error_handler(HTTPException, _respond)


def problem(error: Exception) -> Problem:
    match error:
        case RequestEntityTooLarge():
            return Problem(f"the limit is {(request.max_content_length or 0) / 1e6:g} MB", 413)
        case NotFound():
            return Problem("there is nothing at this address", 404)
        case HTTPException():
            return Problem(error.description or error.name, error.code or 500)
        case NotFoundError():
            return Problem(str(error), 404)
        case InputError() if request.blueprint in _CRAWL_FORMS and "Origin" in request.headers:
            return Problem(for_the_web(str(error)), 400)  # only browsers send that header
        case InputError() | PictureError():
            return Problem(str(error), 400)
        case BusyError():
            return Problem(str(error), 429)
    log.error("%s", error)
    # The health check needs no password, so its caller may be anyone too.
    discreet = site.access.public or (request.endpoint == HEALTH and site.access.shared)
    return Problem(message(error, discreet=discreet), 503)


def message(error: Exception, *, discreet: bool) -> str:
    """Return the message for a server-side failure. The public is not shown local paths."""
    if isinstance(error, ExportError) or (isinstance(error, SalticError) and not discreet):
        return str(error)
    return "the collection cannot answer just now"


def _respond(error: Exception) -> Response:
    found = g.problem = problem(error)
    headers = error.get_headers() if isinstance(error, HTTPException) else []
    if isinstance(error, BusyError):
        headers = [("Retry-After", str(_RETRY_S))]
    is_for_a_script = request.accept_mimetypes.best == "application/json"
    if is_for_a_script or request.path.startswith(("/api/", "/images/")):
        body, media_type = msgspec.json.encode(found), "application/json"
    else:
        body, media_type = render_template("problem.html", problem=found).encode(), "text/html"
    return Response(body, found.status, headers, mimetype=media_type)
