"""The JSON API."""

from flask import Blueprint

from saltic.webui.access import Access
from saltic.webui.api import (
    annotating,
    correcting,
    crawling,
    exporting,
    openapi,
    searching,
    status,
    teaching,
)


def blueprint(access: Access) -> Blueprint:
    """What changes a collection is not merely refused in public mode: it is never routed."""
    api = Blueprint("api", __name__, url_prefix="/api")
    for_everyone, for_owners = (
        (searching, exporting, status, openapi),
        (annotating, correcting, crawling, teaching),
    )
    for module in for_everyone if access.public else for_everyone + for_owners:
        api.register_blueprint(module.blueprint)
    return api
