import hashlib
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import PIL.Image
import pytest
import sqlalchemy as sa
from PIL import ImageFilter, ImageOps

from saltic import Collection, demo
from saltic.annotator import PixelAnnotator
from saltic.crawler import history
from saltic.distributed import Cluster
from saltic.index.catalog import annotations, crawls, failures, images, sightings, vectors
from saltic.jobs import liveness
from saltic.jobs.annotation_worker import AnnotationWorker, Task
from saltic.records import Annotation, Embedding, Label
from tests.annotator.embedding.conftest import write_checkpoint
from tests.distributed import servers
from tests.imaging.pictures import saved
from tests.loopback import Answer, Site, photo
from tests.pdfs import programme
from tests.posters import poster
from tests.processes import descendants, wait_until
from tests.stocking import stocked

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def nodes():
    with pytest.MonkeyPatch.context() as patch, servers.Ray() as server:
        for name, value in servers.RAY_ENVIRONMENT.items():
            patch.setenv(name, value)
        server.tell("add with a GPU")
        server.tell("add")
        yield server


def stock(collection, count):
    folder = collection.store.folder.with_name("pictures")
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / f"{number}.jpg").write_bytes(photo(number, (200, 150)))
    collection.import_(folder, annotators="none")


def results(collection):
    """All that the annotators stored, by image id."""
    with collection.store.catalog.reading() as tx:
        return [
            sorted(
                tx.execute(sa.select(images.table.c.id, *list(table.c)[1:]).join(table)), key=repr
            )
            for table in (annotations.table, annotations.labels, vectors.table)
        ]


@contextmanager
def pool_of(nodes, collection, worker):
    with Cluster(nodes.address, collection.store) as ray, closing(ray.make_pool(worker)) as pool:
        yield pool


def command(*words):
    return subprocess.Popen(
        [sys.executable, "-m", "saltic", *map(str, words)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def command_lines(pid):
    """The command line of each process that `pid` has started, however indirectly."""
    found = {}
    for child in descendants(pid):
        with suppress(OSError):
            found[child] = Path(f"/proc/{child}/cmdline").read_bytes()
    return found


def kill_a_worker(nodes, task):
    def busy():
        lines = command_lines(nodes.process.pid).items()
        return [pid for pid, line in lines if line.startswith(f"ray::{task}".encode())]

    os.kill(wait_until(busy)[0], signal.SIGKILL)


def assert_no_secret_in(data):
    assert not [part for part in (b"pa55", b"w0rd", b"5ecret", b"DUMMYKEY") if part in data]


@dataclass(frozen=True)
class Witness(PixelAnnotator):
    """An annotator that tells which process it ran in, and dies of a wide picture.

    It waits until two processes have signed in `register`, so that one cannot do all the work.
    """

    register: Path
    name, version, classes, side_px = "witness", "1", (), 32

    def annotate(self, pixels):
        if pixels.shape[1] > 2 * pixels.shape[0]:
            os.kill(os.getpid(), signal.SIGSEGV)
        (self.register / str(os.getpid())).touch()
        wait_until(lambda: len([*self.register.iterdir()]) > 1)
        return Annotation((Label(str(os.getpid()), 1, self.name),))


@pytest.mark.model
def test_ray_gives_the_results_of_one_machine(nodes, remote, collection):
    stock(collection, 12)
    stock(remote, 12)
    collection.annotate()
    out, err = command("annotate", "-c", remote.store.folder, "--ray", nodes.address).communicate()
    names = "blobs", "sharpness", "embedding", "marks", "ocr"
    assert sorted(out.split()[3:]) == sorted([*names, *["12", "0"] * len(names)]), err
    assert "lack onnxruntime-gpu" in err
    (outcomes, labels, embeddings), local = results(remote), results(collection)
    assert [outcomes, embeddings] == local[::2]
    # The last digit of a confidence depends on how many vectors were multiplied at once.
    assert [tuple(row) for row in labels] == [
        pytest.approx(tuple(row), abs=1e-3) for row in local[1]
    ]


def test_curation_lasts_through_a_change_of_model(nodes, urls, open_with, tmp_path):
    """Corrections, teaching and the trash, with a miniature model and then another."""

    def with_model(seed):
        model = write_checkpoint(tmp_path / f"model{seed}", seed)
        return open_with(urls | {"model": str(model), "cache_dir": str(tmp_path / "cache")})

    def annotated(collection, names):
        summary = collection.annotation.run_on_ray(nodes.address, names)
        assert not (summary.failed or summary.unavailable)
        return summary.annotated

    old = with_model(0)
    sign, removed, *others = stocked(old, saved(poster("HARBOUR")), *map(photo, range(4)))
    with old.store.catalog.writing() as tx:
        annotations.forget(tx, "embedding")
    assert annotated(old, "embedding,ocr") == {"embedding": 5, "ocr": 5}
    old.annotators.teach("kind", {sign: "sign", others[0]: "blur"}, apply=False)
    old.correct([sign, removed], "favourite")
    old.remove(removed)
    assert annotated(old, "kind") == {"kind": 4}

    new = with_model(1)
    assert annotated(new, "embedding,kind") == {"embedding": 4, "kind": 4}
    new.trash.restore("all")
    assert annotated(new, "embedding,kind,ocr") == {"embedding": 1, "kind": 1}
    assert new.ids("label:sign label:favourite ocr:harbour") == [sign]
    assert np.isfinite(new.embeddings(new.ids("label:favourite"))).all(axis=1).tolist() == [1, 1]
    assert new.check().ok


def test_flaws_and_relatives_are_found_with_a_cluster(nodes, urls, open_with, tmp_path):
    model = write_checkpoint(tmp_path / "model")
    collection = open_with(urls | {"model": str(model), "cache_dir": str(tmp_path / "cache")})
    sharp = PIL.Image.open(demo.photo_path("coffee.png")).convert("RGB")
    edited = ImageOps.mirror(sharp).filter(ImageFilter.GaussianBlur(4))
    original, blurred = stocked(collection, saved(sharp), saved(edited))
    summary = collection.annotation.run_on_ray(nodes.address, "embedding,sharpness,marks")
    assert summary.annotated["sharpness"] == summary.annotated["marks"] == 2
    assert collection.ids("is:blurry is:duplicate") == [blurred]
    collection.remove(blurred)
    collection.trash.restore("all")
    assert [each.id for each in collection.details(original).relatives] == [blurred]
    assert collection.ids("is:blurry") == [blurred]
    assert collection.check().ok


def test_no_annotator_takes_a_secret_or_this_machines_home_to_a_node(urls, open_with):
    from saltic.distributed.annotation_tasks import pickled_for_any_node

    secrets = dict.fromkeys(("password", "credentials", "webhook_url"), "http://pa55")
    collection = open_with(urls | secrets | {"cache_dir": str(Path.home() / "cache")})
    annotators = {each.name: each for each in collection.roster.chosen(None)}
    pickled = pickled_for_any_node(AnnotationWorker(None, annotators, collection.roster.embedder))
    assert_no_secret_in(pickled)
    assert b"~/cache" in pickled and f"{Path.home()}/cache".encode() not in pickled


def test_a_crawl_on_a_node_is_like_one_at_home(nodes, urls, open_with):
    """It keeps captions, names the contact, tells the webhook, reads PDFs and can be audited."""
    pdf = Answer(programme(pages=1), headers={"Content-Type": "application/pdf"})
    page = "<img src=a.jpg alt=a.jpg><a href=a.pdf>Programme</a>"
    routes = {"/": page, "/a.jpg": photo("a"), "/b.jpg": photo("b"), "/a.pdf": pdf}
    with Site(routes) as site, Site({"/": b""}) as hook:
        collection = open_with(urls | {"contact": "keeper@example.org", "webhook_url": hook.url})
        seeds = {site.url: "", f"{site.url}/b.jpg": "The old mill"}
        collection.crawls.run_on_ray(nodes.address, seeds, annotators=[], only_host="127.0.0.1")
        findings = collection.audit(site.url).findings
    assert "keeper@example.org" in repr(site.request("/").headers.items())
    assert json.loads(hook.asked[0].body)["event"] == "crawl.finished"
    assert [len(collection.ids(f"text:{word}")) for word in ("mill", "threshing")] == [1, 1]
    assert "useless-alt" in {each.kind for each in findings}


def test_each_worker_loads_once_and_a_crash_costs_one_picture(nodes, collection, tmp_path):
    """The files are local here, so they travel with the tasks."""
    files = collection.store.files
    files.write("originals", "good", photo(0))
    files.write("originals", "wide", photo(0, (300, 64)))
    (register := tmp_path / "register").mkdir()
    worker = AnnotationWorker(files, {"witness": Witness(register)}, collection.roster.embedder)

    def examine(ids):
        tasks = (Task(row, id_, "witness") for row, id_ in enumerate(ids))
        return Counter(
            future.exception().reason
            if future.exception()
            else future.result()["witness"].labels[0].name
            for _, future in pool.map(tasks)
        )

    with pool_of(nodes, collection, worker) as pool:
        by_process = examine(["good"] * 400)
        outcomes = examine(["good", "wide", "lost", "good"])
    assert by_process.total() == 400 and len(by_process) == 2
    assert outcomes.pop("crashed the decoder") == outcomes.pop("its original is missing") == 1
    assert outcomes.total() == 2


class Signing:
    """An embedder that gives the id of its process, and that of its GPU, in place of blobs."""

    side_px = 32

    def prepare(self, progress):
        pass

    def embed_with_blobs(self, pixels):
        return Embedding(np.zeros(1), f"{os.getpid()} {os.getenv('CUDA_VISIBLE_DEVICES')}".encode())


def test_a_gpu_has_one_session_which_is_replaced_if_it_dies(nodes, collection, monkeypatch):
    """The GPU is only declared."""
    import ray

    from saltic.annotator.models import runtime

    def sessions(pool):
        tasks = [Task(row, "", None, photo(0) if row else b"rotten") for row in range(60)]
        found = {task.row: future for task, future in pool.map(tasks)}
        assert len(found) == 60 and found.pop(0).exception().reason == "not a picture"
        return {each.result()[None].blobs for each in found.values()}

    monkeypatch.setattr(runtime, "has_gpu", lambda: True)
    with pool_of(nodes, collection, AnnotationWorker(None, {}, Signing())) as pool:
        (first,) = sessions(pool)
        process, gpu = first.split()
        assert gpu == b"0" and sessions(pool) == {first}
        os.kill(int(process), signal.SIGKILL)
        (second,) = sessions(pool)
        assert second != first
        pool.close()
        wait_until(lambda: ray.available_resources().get("GPU") == 1)


def test_annotating_outlasts_a_worker_a_node_and_both_servers(nodes, remote, postgres, seaweed):
    count = 400
    stock(remote, count)

    def kill_and_thaw():
        try:
            kill_a_worker(nodes, "examine")
        finally:
            seaweed.process.send_signal(signal.SIGCONT)

    def freeze_and_kill():
        """While the store is frozen, a task that has begun cannot end before it is seen."""
        seaweed.process.send_signal(signal.SIGSTOP)
        killings.append(thread.submit(kill_and_thaw))

    killings = []
    mishaps = [
        freeze_and_kill,
        postgres.restart,
        seaweed.restart,
        lambda: (nodes.tell("kill"), nodes.tell("add")),
    ]
    with Cluster(nodes.address, remote.store) as cluster, ThreadPoolExecutor(1) as thread:

        def make_pool(worker):
            pool = cluster.make_pool(worker)
            examine = pool.map

            def eventful(tasks):
                for task in tasks:
                    if task.row % 90 == 0:
                        mishaps.pop(0)()
                    yield task

            pool.map = lambda tasks: examine(eventful(tasks))
            return pool

        summary = remote.annotate("blobs", stop=cluster.stop, make_pool=make_pool)
    assert not mishaps
    assert [each.exception() for each in killings] == [None]
    assert (summary.annotated, summary.failed) == ({"blobs": count}, {})
    assert [row.error for row in results(remote)[0]] == [None] * count


def gallery(name, host, count, route=lambda data: data):
    """A site whose pictures are on `host`, a few to a page."""
    host.routes |= {f"/{name}{n}.jpg": route(photo(f"{name}{n}")) for n in range(count)}
    pages = {
        f"/{first}": "".join(f"<img src={host.url}/{name}{n}.jpg>" for n in range(first, first + 4))
        for first in range(0, count, 4)
    }
    return Site({"/": "".join(f"<a href={path}>more</a>" for path in pages), **pages})


def test_sites_on_several_workers_share_one_hosts_patience(nodes, remote):
    together, lock, spans = threading.Barrier(3, timeout=120), threading.Lock(), []

    def slowly(data):
        def answer(asked):
            time.sleep(0.3)
            with lock:
                spans.append((asked.time, time.monotonic()))
            return data

        return answer

    def once_all_have_started(page):
        return lambda asked: (together.wait(), page)[1]

    with ExitStack() as stack:
        host = stack.enter_context(Site())
        sites = [stack.enter_context(gallery(name, host, 8, slowly)) for name in "abc"]
        for site in sites:
            site.routes["/"] = once_all_have_started(site.routes["/"])
        words = ["--ray", nodes.address, "--concurrency", 2, "--timeout", 120, "--json"]
        words += ["--annotators", "blobs", "-c", remote.store.folder]
        out, err = command("crawl", *(site.url for site in sites), *words).communicate()
    assert [json.loads(line)["sites"][0]["new"] for line in out.splitlines()] == [8] * 3, err
    assert max(sum(start <= at < end for start, end in spans) for at, _ in spans) == 2
    assert remote.status().annotators["blobs"].done == 24


def test_tasks_carry_credentials_from_the_environment(nodes, urls, folder_with, monkeypatch):
    """The nodes were started before these variables were set."""
    monkeypatch.setenv("PGPASSWORD", servers.PASSWORD)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", servers.KEY)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", servers.SECRET)
    folder = folder_with(
        {
            "catalog_url": urls["catalog_url"].replace(f":{servers.PASSWORD}", ""),
            "files_url": urls["files_url"].replace(f"{servers.KEY}:{servers.SECRET}@", ""),
        }
    )
    with Site() as host, gallery("a", host, 4) as site:
        words = ["--ray", nodes.address, "--annotators", "blobs", "-c", folder]
        _, err = command("crawl", site.url, "--only-host", "127.0.0.1", *words).communicate()
    with Collection(folder) as collection:
        assert collection.status().annotators["blobs"].done == 4, err


def test_a_crawl_outlasts_a_worker_and_both_servers(nodes, remote, postgres, seaweed):
    count, asked = 40, itertools.count(1)
    lines = []

    def look_and_kill():
        lines.extend(command_lines(os.getpid()).values())
        kill_a_worker(nodes, "crawl_site")

    mishaps = {15: look_and_kill, 35: postgres.restart, 55: seaweed.restart}

    def eventful(data):
        return lambda _: (mishaps.pop(next(asked), lambda: None)(), data)[1]

    with (
        Site() as host,
        gallery("a", host, count, eventful) as a,
        gallery("b", host, count, eventful) as b,
    ):
        words = ["--ray", nodes.address, "--annotators", "blobs", "--delay", 0.05]
        process = command("crawl", a.url, b.url, "-c", remote.store.folder, *words)
        out, err = process.communicate()
    assert (process.returncode, mishaps) == (0, {}), err
    assert out.count(f"{count} pictures ({count} new") == 2
    expected = {photo(f"{name}{number}") for name in "ab" for number in range(count)}
    ids = {hashlib.sha256(data).hexdigest() for data in expected}
    assert {remote.original(id_) for id_ in ids} == expected
    assert set(remote.store.files.ids("thumbnails")) == ids
    assert [(row.id, row.error) for row in results(remote)[0]] == [(i, None) for i in sorted(ids)]
    with remote.store.catalog.reading() as tx:
        assert len(tx.execute(sightings.table.select()).all()) == len(ids)
        assert not tx.execute(failures.table.select()).all()

    logs = [path.read_bytes() for path in nodes.folder.rglob("*") if path.is_file()]
    assert len(logs) > 10 and any(line.startswith(b"ray::") for line in lines)
    assert_no_secret_in(b"".join([*logs, *lines, out.encode(), err.encode()]))


def test_a_crawl_continues_after_ctrl_c_after_a_kill_and_after_losing_a_machine(nodes, remote):
    def interrupted(ending):
        process, asked = command(*words, "--delay", 1), len(host.paths())
        wait_until(lambda: len(host.paths()) > asked + 1)
        process.send_signal(ending)
        return process.communicate()[1]

    def crawling():
        return any(b"crawler.engine" in line for line in command_lines(nodes.process.pid).values())

    may_end = threading.Event()
    with Site() as host, gallery("a", host, 24) as site:
        host.routes["/a23.jpg"] = lambda _: may_end.wait(600) and photo("a23")
        words = ["crawl", site.url, "--ray", nodes.address, "--annotators", "none"]
        words += ["--timeout", 600, "-c", remote.store.folder]
        assert "Stopped." in interrupted(signal.SIGINT)
        [crawl] = history.crawls(remote.store)
        assert crawl.state == "stopped"

        interrupted(signal.SIGKILL)
        wait_until(lambda: not crawling())
        may_end.set()

        heard = datetime.now(UTC) - liveness.HEARTBEAT_TIMEOUT + timedelta(seconds=5)
        with remote.store.catalog.writing() as tx:
            crawls.update(tx, crawl.id, state="running", runner="another machine", updated=heard)
        assert "24 pictures (24 new" in command(*words).communicate()[0]
    assert [crawl.state for crawl in history.crawls(remote.store)] == ["finished"]


def test_crawling_on_ray_needs_a_collection_that_nodes_can_share(nodes, collection):
    with Site() as site:
        words = ["--ray", nodes.address, "-c", collection.store.folder]
        assert (
            "needs catalog_url and files_url" in command("crawl", site.url, *words).communicate()[1]
        )
    assert not site.asked


@pytest.mark.parametrize("address", ["", "local", "head", "head:port", "ray://head:10001"])
def test_a_bad_address_starts_no_cluster(collection, saltic, monkeypatch, address):
    monkeypatch.setattr("ray.init", None)
    result = saltic("annotate", "-c", collection.store.folder, "--ray", address)
    assert "takes the head's HOST:PORT" in result.stderr


def test_nor_does_one_in_the_environment(collection, saltic, monkeypatch):
    monkeypatch.setattr("ray.init", None)
    monkeypatch.setenv("RAY_ADDRESS", "local")
    result = saltic("annotate", "-c", collection.store.folder, "--ray", "auto")
    assert "RAY_ADDRESS" in result.stderr


@pytest.mark.parametrize("words", [["annotate"], ["crawl", "http://127.0.0.1:1/", "--json"]])
def test_what_ray_prints_stays_out_of_the_data(remote, saltic, monkeypatch, words):
    def join(*arguments, **options):
        print("A node has been marked dead")
        raise ConnectionError

    monkeypatch.setattr("ray.init", join)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    result = saltic(*words, "-c", remote.store.folder, "--ray", "auto")
    assert (result.stdout, result.stderr.splitlines()[0]) == ("", "A node has been marked dead")


def test_a_head_that_is_down_gets_one_line(collection, saltic):
    address = f"127.0.0.1:{servers.free_ports(1)[0]}"
    result = saltic("annotate", "-c", collection.store.folder, "--ray", address)
    assert result.stderr == f"Error: no Ray head answers at {address}: Connection refused\n"


def test_the_servers_listen_on_loopback_alone(nodes, postgres, seaweed):
    pids = command_lines(os.getpid())
    ours = set()
    for path in (path for pid in pids for path in Path(f"/proc/{pid}/fd").glob("*")):
        with suppress(OSError):
            ours.add(str(path.readlink()))
    lines = "".join(path.read_text() for path in Path("/proc/net").glob("tcp*")).splitlines()
    listening = [
        fields[1].partition(":")[0]
        for fields in map(str.split, lines)
        if fields[3] == "0A" and f"socket:[{fields[9]}]" in ours
    ]
    assert len(listening) > 10
    assert all(address.endswith("0100007F") for address in listening)
    assert not [line for line in pids.values() if b"dashboard.py" in line]
