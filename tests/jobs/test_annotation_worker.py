from itertools import count

import pytest

from saltic.annotator.blobs import Blobs
from saltic.annotator.embedding import Siglip
from saltic.annotator.ocr import Ocr
from saltic.jobs import annotation_worker
from saltic.jobs.annotation_worker import AnnotationWorker, Task
from saltic.settings import Settings
from tests.imaging.pictures import saved, scene


@pytest.mark.parametrize(
    ("format", "decoding_s", "together"),
    [("PNG", 0.001, ["blobs"]), ("PNG", 1, ["blobs", None, "ocr"]), ("JPEG", 1, ["blobs", None])],
)
def test_a_costly_model_joins_in_if_that_spares_a_slow_decoding(
    monkeypatch, format, decoding_s, together
):
    """The JPEG is decoded at half size, which is too small for reading its text."""
    monkeypatch.setattr(annotation_worker.time, "process_time", count(0, decoding_s).__next__)
    annotators = {"blobs": Blobs(), "ocr": Ocr(Settings())}
    worker = AnnotationWorker(None, annotators, Siglip(Settings()))
    task = Task(1, "", "blobs", saved(scene(0, (640, 480)), format), others=(None, "ocr"))
    assert [*worker.decode(task)] == together
