"""Embedding on one and two one-core Ray workers, against two local worker processes.

    python -m benchmarks.ray_scaling DATA_DIR

The Ray runs keep their catalog on PostgreSQL and their files on SeaweedFS, and those servers,
Ray's own processes and the coordinator all share the two cores with the workers. The steady rate
leaves out the start, while models load, and the end; the whole job includes both.
"""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import linear_regression

from saltic import Collection
from saltic.distributed import Cluster
from saltic.jobs.workers import Workers
from tests.cluster import servers

PICTURES = 400
STEADY = slice(100, -20)


@contextmanager
def new_collection(**settings):
    with tempfile.TemporaryDirectory() as folder:
        lines = (f'{name} = "{value}"\n' for name, value in settings.items())
        (Path(folder) / "saltic.toml").write_text("".join(lines))
        with Collection(folder) as collection:
            yield collection


class Timed:
    """A pool that notes when each result arrives."""

    def __init__(self, pool, times):
        self._pool, self._times, self.close = pool, times, pool.close

    def map(self, tasks):
        for task, future in self._pool.map(tasks):
            future.result()
            self._times.append(time.perf_counter())
            yield task, future


def measure(collection, make_pool):
    """Pictures a second in the steady state, and the seconds of the whole job."""
    times, started = [], time.perf_counter()
    summary = collection.annotate("embedding", make_pool=lambda job: Timed(make_pool(job), times))
    whole_s = time.perf_counter() - started
    assert summary.annotated == {"embedding": PICTURES}
    # The slope of a fitted line, since Ray's results arrive in batches.
    steady = times[STEADY]
    return linear_regression(steady, range(len(steady))).slope, whole_s


def main(data):
    os.environ.update(servers.RAY_ENVIRONMENT)
    photos = sorted((data / "flickr8k/images").iterdir())[:PICTURES]
    found = {}
    with new_collection() as collection:
        collection.roster.embedder.prepare()
        collection.import_(photos, annotators="none")
        found["Local, two processes"] = measure(collection, lambda job: Workers(job, 2))
    with servers.Postgres() as postgres, servers.Seaweed() as seaweed, servers.Ray(0) as ray:
        for name in ("Ray, one worker", "Ray, two workers"):
            ray.tell("add")
            urls = {"catalog_url": postgres.new_url(), "files_url": seaweed.new_url()}
            with new_collection(**urls) as collection:
                collection.import_(photos, annotators="none")
                with Cluster(ray.address, collection.store) as cluster:
                    found[name] = measure(collection, cluster.make_pool)
    (local, _), (one, _), _ = found.values()
    print(f"| Embedding | Pictures/s | To one worker | To local | Whole job of {PICTURES} |")
    print("| --- | ---: | ---: | ---: | ---: |")
    for name, (rate, whole_s) in found.items():
        print(f"| {name} | {rate:.1f} | {rate / one:.2f}x | {rate / local:.0%} | {whole_s:.1f} s |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
