"""Fixtures that several parts of the suite share."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from saltic.index.store import Store

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", deadline=None, max_examples=20_000, database=None)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("PUBLIC_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set PUBLIC_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def chromium():
    """The path of Chromium. Only outside CI may it be missing."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    return path


@pytest.fixture
def store(tmp_path):
    """An empty collection's catalog and files."""
    opened = Store.open(tmp_path / "collection")
    yield opened
    opened.close()
