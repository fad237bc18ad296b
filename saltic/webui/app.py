"""The application factory."""

from flask import Flask

from saltic.collection import Collection
from saltic.search.searcher import Searcher
from saltic.webui import api, files, guard, problems, signing_in
from saltic.webui.access import Access
from saltic.webui.arguments import MAX_BODY_BYTES
from saltic.webui.site import Site

_LOCAL = Access()


def create_app(collection: Collection, access: Access = _LOCAL) -> Flask:
    """A WSGI application for one process, since it keeps its jobs and uploads in memory."""
    app = Flask("saltic.webui")
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY_BYTES
    searcher = collection.searcher
    if access.public:
        searcher = Searcher(collection.store, collection.index, collection.roster, public=True)
    app.extensions["saltic"] = Site(collection, access, searcher)
    guard.install(app, access)
    if access.password and not access.public:
        signing_in.install(app, access)
    problems.install(app)
    for blueprint in (api.blueprint(access), files.blueprint):
        app.register_blueprint(blueprint)
    return app
