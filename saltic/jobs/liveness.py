"""Telling whether the process that claimed some work is still alive.

On one machine, a process holds a file lock, which the system releases however the process ends.
Other machines cannot see that lock, so they go by a heartbeat in the catalog.
"""

import socket
from datetime import UTC, datetime, timedelta

import filelock

from saltic.index import folders
from saltic.index.store import Store

HEARTBEAT_TIMEOUT = timedelta(seconds=60)
"""A process on another machine that has written no heartbeat for this long is taken to be dead."""


def machine(store: Store) -> str:
    """Names those who can see each other's locks: everyone, unless the catalog is on a server."""
    return f"{socket.gethostname()}:{store.folder}" if store.settings.catalog_url else ""


def is_recent(heartbeat: datetime) -> bool:
    return datetime.now(UTC) - heartbeat < HEARTBEAT_TIMEOUT


def lock(store: Store, name: str) -> filelock.BaseFileLock:
    return folders.lock(store.folder, name)


def is_locked(store: Store, name: str) -> bool:
    try:
        with lock(store, name).acquire(timeout=0):
            return False
    except filelock.Timeout:
        return True
