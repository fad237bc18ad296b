"""The JSON API."""

from flask import Blueprint

from saltic.webui.access import Access
from saltic.webui.api import (
    annotation,
    audits,
    copies,
    corrections,
    crawls,
    edits,
    exports,
    imports,
    openapi,
    printed_text,
    saved_searches,
    schedules,
    search,
    set_changes,
    sets,
    status,
    taught,
    trash,
)

_FOR_EVERYONE = (search, sets, exports, status, openapi)
_FOR_THE_OWNER = (
    *(crawls, imports, schedules, saved_searches, audits, annotation, taught),
    *(corrections, printed_text, edits, set_changes, copies, trash),
)


def blueprint(access: Access) -> Blueprint:
    """What changes a collection is not merely refused in public mode: it is never routed."""
    api = Blueprint("api", __name__, url_prefix="/api")
    for module in _FOR_EVERYONE if access.public else _FOR_EVERYONE + _FOR_THE_OWNER:
        api.register_blueprint(module.blueprint)
    return api
