"""The application factory."""

import zlib
from pathlib import Path

from flask import Flask

from saltic.collection import Collection
from saltic.webui import api, files, guard, metrics, pages, problems, publishing, quotas, sign_in
from saltic.webui.access import LOCAL, Access
from saltic.webui.arguments import MAX_BODY_BYTES, Number
from saltic.webui.site import Site


def create_app(collection: Collection, access: Access = LOCAL) -> Flask:
    """A WSGI application for one process, since it keeps its sessions and uploads in memory."""
    app = Flask("saltic.webui", static_url_path=f"/static/{_static_checksum()}")
    app.config.update(MAX_CONTENT_LENGTH=MAX_BODY_BYTES, SEND_FILE_MAX_AGE_DEFAULT=files.YEAR_S)
    app.url_map.converters["number"] = Number
    app.extensions["saltic"] = Site(collection, access)
    if not access.public:
        metrics.install(app)
    guard.install(app, access)
    if access.password and not access.public:
        sign_in.install(app, access)
    quotas.install(app, access)
    problems.install(app)
    pages.install(app, access)
    app.register_blueprint(api.blueprint(access))
    app.register_blueprint(files.blueprint)
    if access.public:
        publishing.install(app)
    return app


def _static_checksum() -> str:
    """It goes in the URLs of the static files, so that browsers may cache them for good."""
    paths = sorted(Path(__file__).with_name("static").rglob("*.*"))
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in paths)):08x}"
