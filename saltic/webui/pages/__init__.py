"""The pages. They read through the API's functions, and their scripts change things through it."""

from flask import Flask

from saltic.webui.access import Access
from saltic.webui.pages import browsing, crawls, formatting, picture, results, teaching
from saltic.webui.pages.queries import address


def install(app: Flask, access: Access) -> None:
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.filters.update(formatting.FILTERS)
    app.jinja_env.globals.update(access=access, address=address)
    for_everyone, for_owners = (browsing, results, picture), (crawls, teaching)
    for module in for_everyone if access.public else for_everyone + for_owners:
        app.register_blueprint(module.blueprint)
