"""The web UI and the JSON API: a Flask application, and a server to run it."""

from saltic.webui.access import Access
from saltic.webui.app import create_app
from saltic.webui.server import Server

__all__ = ["Access", "Server", "create_app"]
