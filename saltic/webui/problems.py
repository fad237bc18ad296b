"""Errors as answers: one JSON shape under /api, and a page everywhere else."""

import logging
from dataclasses import dataclass

import msgspec
from flask import Flask, Response, render_template, request
from werkzeug.exceptions import HTTPException, NotFound, RequestEntityTooLarge

from saltic.errors import InputError, NotFoundError, PictureError, SalticError
from saltic.webui.site import site

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Problem:
    """The body of every answer that is an error."""

    error: str
    """One line, written for a person."""
    status: int


def install(app: Flask) -> None:
    app.register_error_handler(SalticError, _answer)
    app.register_error_handler(HTTPException, _answer)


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
        case InputError() | PictureError():
            return Problem(str(error), 400)
    log.error("%s", error)  # it may name a local path, which is not for the public
    return Problem(
        "the collection cannot answer just now" if site.access.public else str(error), 503
    )


def _answer(error: Exception) -> Response:
    found = problem(error)
    headers = error.get_headers() if isinstance(error, HTTPException) else []
    if request.path.startswith(("/api/", "/images/")):
        body, media_type = msgspec.json.encode(found), "application/json"
    else:
        body, media_type = render_template("problem.html", problem=found).encode(), "text/html"
    return Response(body, found.status, headers, mimetype=media_type)
