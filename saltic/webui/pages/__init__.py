"""The pages. They read through the API's functions, and their scripts change things through it."""

from flask import Flask

from saltic.webui.access import Access
from saltic.webui.pages import (
    audits,
    crawls,
    edits,
    imports,
    overview,
    picture,
    results,
    saved_searches,
    sets,
    sites,
    taught,
    template_filters,
    trash,
)
from saltic.webui.pages.queries import address, parameters
from saltic.webui.wording import OPTION_LABELS

_FOR_EVERYONE = (overview, results, picture, sets)
_FOR_THE_OWNER = (audits, crawls, edits, imports, saved_searches, sites, taught, trash)


def install(app: Flask, access: Access) -> None:
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(template_filters.FILTERS)
    app.jinja_env.globals.update(
        access=access, address=address, parameters=parameters, option_labels=OPTION_LABELS
    )
    for module in _FOR_EVERYONE if access.public else _FOR_EVERYONE + _FOR_THE_OWNER:
        app.register_blueprint(module.blueprint)
