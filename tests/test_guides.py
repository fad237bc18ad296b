"""Every command and program in the guides runs as it is written, and does what the guide says."""

import csv
import io
import json
import re
import shlex
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas
import PIL.Image
import PIL.ImageFilter
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

from saltic import Collection, demo
from saltic.cli import main, serve
from tests import pdfs, photos
from tests.importer.test_archives import record
from tests.loopback import Site, photo
from tests.posters import poster

GUIDES = Path(__file__).parents[1] / "docs" / "guides"


@pytest.fixture
def follow(tmp_path, monkeypatch, capsys):
    """Follows a guide in `tmp_path`, and yields each step's text with what the step printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SALTIC_COLLECTION", raising=False)
    monkeypatch.setenv("SALTIC_WORKERS", "1")  # since each would load the models
    # A server answers one search, where it would wait for Ctrl-C.
    monkeypatch.setattr(serve, "_wait", lambda url: print(fetch(f"{url.rstrip('/')}/api/search")))
    monkeypatch.setattr(serve.signal, "signal", lambda *handling: None)

    def steps(guide, host=""):
        text = (GUIDES / guide).read_text()
        for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
            if language == "python":
                exec(block, {})
                yield "python", capsys.readouterr().out
                continue
            for line in block.replace("\\\n", "").splitlines():
                _, *words = shlex.split(line.replace("example.org", host))
                words += ["--port", "0"] * (words[0] == "serve")
                result = CliRunner().invoke(main, words, input="y\n", catch_exceptions=False)
                assert result.exit_code == 0, f"{line}\n{result.output}"
                yield line.removeprefix("saltic "), result.stdout

    return steps


def fetch(url):
    with urlopen(url) as response:
        return response.read().decode()


def found(printed):
    """The file names in a search's results."""
    return [line.rpartition("/")[2] for line in printed.splitlines()]


def jpeg(picture):
    picture.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()


def test_archivist(follow):
    (fair := Path("scans/Harvest fair")).mkdir(parents=True)
    photos.copied(fair, "flower.jpg", "chelsea.png")
    poster("Summer fete").save("scans/poster.png")
    Path("scans/programme.pdf").write_bytes(pdfs.programme("Programme", pages=1))
    Path("scans/torn.jpg").write_bytes(b"\xff\xd8\xff")
    Path("scans/captions.csv").write_text("file name,caption\nflower.jpg,First prize\n")
    coffee = demo.photo_path("coffee.png").read_bytes()
    Path("crawl-2019.warc.gz").write_bytes(record("/cup.png", coffee))

    printed = dict(follow("archivist.md"))
    assert "torn.jpg" in printed["failures"]
    assert found(printed["search a cup of coffee"]) == ["cup.png"]
    assert found(printed["""search 'ocr:"summer fete"'"""]) == ["poster.png"]
    assert {"flower.jpg", "chelsea.png"} <= {*found(printed["search harvest fair"])}
    published = json.loads(next(text for step, text in printed.items() if step.startswith("serve")))
    assert published["total"] == len(found(printed["search taken:1960..1969"])) == 2
    with Collection("safe-copy", create=False) as backup:
        (hit,) = backup.search('"first prize"')
        assert (hit.fields.creator, list(hit.sets)) == ("Parish council", ["Harvest fair"])


def test_site_owner(follow):
    cat, portrait = (demo.photo_path(name) for name in ("chelsea.png", "astronaut.png"))
    Path("portrait.jpg").write_bytes(jpeg(PIL.Image.open(portrait).resize((200, 200))))
    routes = {
        "/": "<title>Us</title><img src=a.png><img src=b.png alt=Eve><img src=images/dot.png alt>",
        "/a.png": cat.read_bytes(),
        "/b.png": portrait.read_bytes(),
        "/images/dot.png": photo(1, (20, 20), "PNG"),
    }
    printed = {}
    with Site(routes) as site:
        for step, printed[step] in follow("site-owner.md", site.host):
            if step.startswith("search --image"):  # the owner acts on what was found
                site.routes["/"] = "<title>Us</title><img src=a.png alt='Our cat'>"
    assert "Skipped: too small" in printed["why example.org/images/dot.png"]
    assert "Missing alt text" in Path("report.html").read_text()
    with Path("no-alt.csv").open(encoding="utf-8-sig") as table:
        assert [row["url"] for row in csv.DictReader(table)] == [f"{site.url}/a.png"]
    assert found(printed["search a cat"]) == ["a.png"]
    assert found(printed["search --image portrait.jpg"]) == ["b.png"]
    assert re.search(r"Mended since .*: 1\n", printed["audit example.org"])
    assert found(printed["search is:gone"]) == ["b.png"]


def chart(seed):
    dice, figure = np.random.default_rng(seed), Figure((4 + seed % 3, 3))
    axes = figure.add_subplot()
    (axes.barh if seed % 2 else axes.bar)(range(4 + seed), dice.random(4 + seed), color=f"C{seed}")
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def test_data_set_builder(follow):
    names = ("chelsea.png", "coffee.png", "china.jpg", "rocket.jpg", "motorcycle_left.png")
    cat, cup, *_ = map(PIL.Image.open, photos.copied(Path("photos"), *names))
    cat.transpose(PIL.Image.Transpose.FLIP_LEFT_RIGHT).save("photos/mirrored.png")
    cup.filter(PIL.ImageFilter.GaussianBlur(5)).save("photos/blurred.png")
    charts = {f"/chart{seed}.png": chart(seed) for seed in range(5)}
    with Site({"/": "".join(f"<img src={path}>" for path in charts), **charts}) as site:
        printed = dict(follow("data-set-builder.md", site.host))
    assert len(found(printed["search a bar chart"])) == 5
    assert "blurred.png" in found(printed["search 'is:blurry OR is:watermarked'"])
    assert {"chelsea.png", "mirrored.png"} <= {*found(printed["search is:duplicate"])}
    table = pandas.concat(map(pandas.read_parquet, Path("data-set/data").iterdir()))
    splits = {row.url.rpartition("/")[2]: row.split for row in table.itertuples()}
    assert splits.keys() >= set(names) and "blurred.png" not in splits
    assert splits["chelsea.png"] == splits["mirrored.png"]
    assert float(printed["python"]) == 1
