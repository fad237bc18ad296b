"""Each long job, ready to be run on copies of one small collection that holds a bit of all."""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pytest

from saltic import Collection
from tests.faults import running
from tests.loopback import Answer, Site, photo
from tests.migrations import later, sample
from tests.patterns import filed
from tests.pdfs import programme


@dataclass
class Job:
    name: str
    words: list
    writes: int
    """About how many times it changes a file or the catalog."""
    room_kb: int
    """About how much free space it needs."""
    start_from: Path
    variables: dict = field(default_factory=dict)

    def fresh(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        return shutil.copytree(self.start_from, folder)

    def start(self, folder, **options):
        return running.start(*self.words, "-c", folder, **self.variables, **options)

    def run(self, folder, **options):
        return running.finish(self.start(folder, **options))

    @contextmanager
    def opened(self, folder):
        with pytest.MonkeyPatch.context() as patch:
            if self.variables:
                later.pretend(patch.setattr)
            with Collection(folder, create=False) as collection:
                yield collection

    def contents(self, folder):
        """What the collection holds, less the times and counts that differ from run to run."""
        with self.opened(folder) as collection:
            return _timeless(sample.facts(collection) | {"crawls": None})

    @cached_property
    def before(self):
        return self.contents(self.fresh(self.start_from.with_name(f"before-{self.name}")))

    @cached_property
    def outcome(self):
        """The contents after a run that nothing disturbed."""
        folder = self.fresh(self.start_from.with_name(f"after-{self.name}"))
        running.succeeded(self.run(folder))
        return self.contents(folder)


def _timeless(value):
    if isinstance(value, dict):
        return {key: _timeless(each) for key, each in value.items() if not key.endswith("_seen")}
    return sorted(map(_timeless, value), key=repr) if isinstance(value, list) else value


@pytest.fixture(scope="session")
def jobs(tmp_path_factory):
    root = tmp_path_factory.mktemp("jobs")
    start = sample.unpacked(root / "before")
    with Collection(start) as collection:
        collection.index.catch_up()
    pictures = {f"{number}.jpg": photo(number, (320, 240)) for number in range(12)}
    pictures |= {"copy.jpg": photo(0, (160, 120)), "damaged.jpg": photo(1)[:300]}
    (root / "scans").mkdir()
    for name, data in pictures.items():
        (root / "scans" / name).write_bytes(data)
    (root / "scans" / "programme.pdf").write_bytes(programme())
    routes = {f"/{name}": data for name, data in pictures.items()}
    routes["/"] = "".join(f'<img src="{name}" alt="Plate {name}">' for name in pictures)
    routes["/"] += '<a href="programme.pdf">Programme</a>'
    routes["/programme.pdf"] = Answer(programme(), headers={"Content-Type": "application/pdf"})
    examples = filed(root / "examples", seeds=range(2))
    bare = ["--annotators", "none"]
    with Site(routes) as site:
        listed = [
            Job("crawl", ["crawl", site.url, "--min-free-mb", 0, *bare], 50, 600, start),
            Job("import", ["import", root / "scans", *bare], 20, 400, start),
            Job("annotate", ["annotate", "--annotators", "blobs-1996"], 8, 60, start),
            Job(
                "train",
                ["train", "drawn", "--examples", examples, "--features=surf"],
                12,
                900,
                start,
            ),
            Job("reindex", ["reindex"], 20, 90, start),
            Job("migration", ["status"], 10, 500, start, {"FAULT_LATER_RELEASE": 1}),
        ]
        yield {job.name: job for job in listed}


@pytest.fixture(params=["crawl", "import", "annotate", "train", "reindex", "migration"])
def job(request, jobs):
    return jobs[request.param]
