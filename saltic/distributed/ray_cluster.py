"""Joining a Ray cluster that is already running."""

from __future__ import annotations

import logging
import os
import socket
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

from saltic.errors import InputError
from saltic.index.store import Store
from saltic.lazy_imports import import_lock, require
from saltic.records import Progress, silent

if TYPE_CHECKING:
    from saltic.crawler.options import CrawlOptions
    from saltic.crawler.summary import CrawlSummary
    from saltic.jobs.annotation_worker import AnnotationWorker, Pool

_CONNECT_TIMEOUT_S = 5


class Cluster:
    """A connection to a Ray cluster from one of its nodes, for the length of a `with` block.

    `address` is the head's HOST:PORT, or "auto" for the cluster that this machine belongs to.
    Setting `stop` ends the work under way.
    """

    def __init__(self, address: str, store: Store) -> None:
        require("ray", "--ray", extra="cluster")
        self.stop = threading.Event()
        self._address, self._store = address.strip(), store
        if self._address == "auto":  # Ray would take this, even the "local" that starts a cluster
            self._address = os.environ.get("RAY_ADDRESS") or "auto"

    def __enter__(self) -> Self:
        if self._address != "auto":
            _check_reachable(self._address)
        os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # or a late call would start a new cluster
        with import_lock:
            import ray

        try:
            ray.init(self._address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"cannot join the Ray cluster at {self._address}: {cause}") from None
        return self

    def __exit__(self, *exception: object) -> None:
        with import_lock:
            import ray

        ray.shutdown()

    def make_pool(self, worker: AnnotationWorker) -> Pool:
        """Return a pool of Ray tasks. Pass this method and `stop` to `Collection.annotate`."""
        with import_lock:
            from saltic.distributed.annotation_tasks import RayPool

        return RayPool(worker, self._store.settings, self.stop)

    def crawl(
        self,
        seeds: Sequence[str],
        options: CrawlOptions,
        progress: Progress = silent,
        captions: Mapping[str, str] | None = None,
    ) -> list[CrawlSummary]:
        """Crawl each site as a crawl of its own, on whichever node has room."""
        with import_lock:
            from saltic.distributed.crawl_tasks import crawl_sites

        return crawl_sites(self._store, seeds, captions or {}, options, progress, self.stop)


def _check_reachable(address: str) -> None:
    """Raise `InputError` unless something listens at the address.

    Ray would spend minutes on a wrong address, and would start a new cluster for an empty one.
    """
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port) or "@" in address:
        raise InputError(
            "--ray, like RAY_ADDRESS, takes the head's HOST:PORT, such as 10.0.0.1:6379, or auto"
        )
    try:
        socket.create_connection((host, port), _CONNECT_TIMEOUT_S).close()
    except OSError as error:
        raise InputError(f"no Ray head answers at {address}: {error.strerror or error}") from None
