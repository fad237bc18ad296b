from contextlib import closing

import pytest

from saltic.annotator.blobs import Blobs
from saltic.annotator.models import runtime
from saltic.errors import PictureError
from saltic.jobs import annotation_worker
from saltic.jobs.annotation_worker import AnnotationWorker, Task
from saltic.jobs.local_pool import LocalPool
from tests.loopback import photo


class Embedder:
    side_px = 32


def test_with_a_gpu_workers_decode_and_only_this_process_embeds(store, monkeypatch):
    """The GPU is a stand-in. Only this process has the patched `examine`."""
    monkeypatch.setattr(runtime, "has_gpu", lambda: True)
    monkeypatch.setattr(
        annotation_worker.AnnotationWorker, "examine", lambda _, pixels: pixels[None].shape
    )
    tasks = [Task(row, "", None, photo(row) if row else b"rotten") for row in range(9)]
    with closing(LocalPool(AnnotationWorker(store.files, {}, Embedder()), 2)) as pool:
        (_, rotten), *others = pool.map(tasks)
        assert [(task.row, found.result()) for task, found in others] == [
            (row, (32, 48, 3)) for row in range(1, 9)
        ]
        with pytest.raises(PictureError):
            rotten.result()


def test_with_a_gpu_no_worker_embeds_along_with_another_annotator(store, monkeypatch):
    monkeypatch.setattr(runtime, "has_gpu", lambda: True)
    worker = AnnotationWorker(store.files, {"blobs": Blobs()}, Embedder())
    with closing(LocalPool(worker, 1)) as pool:
        [(task, found)] = pool.map([Task(1, "", "blobs", photo(1), others=(None,))])
        assert (task.others, [*found.result()]) == ((), ["blobs"])
