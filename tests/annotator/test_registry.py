"""Annotators of other packages, starting with the manual's example."""

import re
import tomllib
from pathlib import Path

import PIL.Image
import pytest

from saltic.annotator import registry

MANUAL = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
EXAMPLE = dict(re.findall(r"```(python|toml)\n(.*?)```", MANUAL, re.DOTALL)[:2])


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out the example's package as pip would, with any further entry points."""

    def install(**more):
        ((group, declared),) = tomllib.loads(EXAMPLE["toml"])["project"]["entry-points"].items()
        (info := tmp_path / "packages/saltic_night-1.0.dist-info").mkdir(parents=True)
        lines = (f"{name} = {value}" for name, value in (declared | more).items())
        (info / "entry_points.txt").write_text("\n".join([f"[{group}]", *lines]))
        (info.parent / "saltic_night.py").write_text(EXAMPLE["python"])
        monkeypatch.syspath_prepend(info.parent)
        monkeypatch.setenv("PYTHONPATH", str(info.parent), prepend=":")
        registry._entry_points.cache_clear()

    yield install
    registry._entry_points.cache_clear()


def test_the_example_in_the_manual(install, collection, tmp_path):
    install()
    for color in ("black", "white"):
        PIL.Image.new("RGB", (64, 64), color).save(tmp_path / f"{color}.png")
    collection.import_(tmp_path.glob("*.png"), annotators="night")
    (dark,) = collection.ids("url:black")
    assert collection.ids("label:night") == [dark]
    assert collection.status().annotators["night"].done == 2


def test_one_that_cannot_be_used_is_reported_and_left_out(install, collection, caplog):
    install(absent="no_such_module:Thing", other="builtins:dict", twin="saltic_night:Night")
    assert "night" in collection.status().annotators
    for cause in ("No module named", "neither a PixelAnnotator", "'night' is taken"):
        assert caplog.text.count(cause) == 1
