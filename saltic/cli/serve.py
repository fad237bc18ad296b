"""`saltic serve`, and the serving that `saltic demo` and `saltic crawl --serve` share."""

import logging
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from saltic.cli.common import options
from saltic.cli.common.logs import logging_with_times
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note
from saltic.errors import InputError

if TYPE_CHECKING:
    from saltic.collection import Collection
    from saltic.webui import Access, Server

log = logging.getLogger(__name__)

DEFAULT_PORT = 8765

_port = partial(click.option, "--port", type=click.IntRange(0, 65535), metavar="N")
any_port = _port(help=f"Serve on this port.  [default: {DEFAULT_PORT}, or else a free one]")


@click.command("serve")
@options.collection
@click.option(
    "--host",
    metavar="ADDRESS",
    default="127.0.0.1",
    show_default=True,
    help="Any address but loopback needs SALTIC_PASSWORD to be set, or --public.",
)
@_port(default=DEFAULT_PORT, show_default=True, help="Serve on this port; 0 takes a free one.")
@click.option("--public", is_flag=True, help="Read-only, for anyone, with previews and links.")
@click.option("--only", metavar="QUERY", help="Publish just its matches, even those that are gone.")
@click.option("--allow-downloads", is_flag=True, help="Give the public originals and exports too.")
@click.option("--keep-gps", is_flag=True, help="Leave GPS positions in the public's downloads.")
@click.option("--url", default="", metavar="URL", help="The address that a reverse proxy serves.")
@click.option("--title", default="", metavar="TEXT", help="The site's name.")
@click.option("--about", default="", metavar="TEXT", help="A few words for the home page.")
@click.option("--admin-email", default="", metavar="ADDRESS", help="The contact for harvesters.")
def command(folder: Path, port: int, **access: Any) -> None:
    """Serve the web UI and the JSON API.

    \b
      saltic serve
      saltic serve --public --url https://example.org/pictures
      saltic serve --public --only 'set:"Harbour views"'
    """
    with logging_with_times():
        with serving(folder, port, **access):
            log.info("The server has started")
        log.info("The server has stopped")


@contextmanager
def serving(folder: Path, port: int | None, **given: Any) -> Iterator["Collection"]:
    """Serve a collection while the block runs, and after it until Ctrl-C or SIGTERM."""
    from saltic import Collection, Settings
    from saltic.webui import Access

    access = Access(password=Settings.load(folder.expanduser()).password, **given)
    with _bound(port, access) as server, Collection(folder, create=not access.public) as collection:
        with showing_progress() as progress:
            collection.load_index(progress)
        with server.serving(collection):
            signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop as on Ctrl-C
            proxied = f", for the proxy at {access.url}" if access.url else ""
            note(f"Serving {folder} at {server.url}{proxied}")
            yield collection
            _wait(access.url or server.url)


def _bound(port: int | None, access: "Access") -> "Server":
    """A server on the port that was asked for or, if none was, on the usual one or a free one."""
    from saltic.webui import Server

    if port is None:
        with suppress(InputError):
            return Server(DEFAULT_PORT, access)
    return Server(port or 0, access)


def _wait(url: str) -> None:
    with suppress(KeyboardInterrupt):
        note(f"Open {url} in a browser. Ctrl-C stops the server.")
        while True:
            time.sleep(3600)
