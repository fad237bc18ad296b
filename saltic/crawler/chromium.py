"""Finding the browser that `--render` runs."""

import importlib.util
import shutil

from saltic.errors import InputError

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


def find_chromium() -> str:
    if not importlib.util.find_spec("playwright"):
        raise InputError("--render needs an extra: pip install 'saltic[render]'")
    if path := next(filter(None, map(shutil.which, _NAMES)), None):
        return path
    raise InputError("--render needs Chromium, and there is none on PATH")
