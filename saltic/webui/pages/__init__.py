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
from saltic.webui.wording import OPTION_LABELS, for_the_web


def install(app: Flask, access: Access) -> None:
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(template_filters.FILTERS, for_the_web=for_the_web)
    app.jinja_env.globals.update(
        access=access, address=address, parameters=parameters, option_labels=OPTION_LABELS
    )
    for_everyone, for_owners = (
        (overview, results, picture, sets),
        (audits, crawls, edits, imports, saved_searches, sites, taught, trash),
    )
    for module in for_everyone if access.public else for_everyone + for_owners:
        app.register_blueprint(module.blueprint)
