"""The JSON API."""

from flask import Blueprint

from saltic.webui.access import Access
from saltic.webui.api import searching, status


def blueprint(access: Access) -> Blueprint:
    """What changes a collection is not merely refused in public mode: it is never routed."""
    api = Blueprint("api", __name__, url_prefix="/api")
    for module in (searching, status):
        api.register_blueprint(module.blueprint)
    return api
