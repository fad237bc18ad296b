"""What every annotator that ships has to keep to."""

import pickle
import subprocess
import sys

import numpy as np
import pytest

from saltic import demo, imaging
from saltic.annotator import registry
from saltic.annotator.base import PixelAnnotator
from saltic.jobs.annotation_worker import annotate_embeddings
from saltic.records import COLORS, FLAWS
from saltic.settings import Settings

EMBEDDER = registry.embedder(Settings.load())
ANNOTATORS = [
    pytest.param(
        each, id=each.name, marks=() if isinstance(each, PixelAnnotator) else pytest.mark.model
    )
    for each in registry.installed(Settings.load(), EMBEDDER)
]


def annotate(annotator, pictures):
    if isinstance(annotator, PixelAnnotator):
        return [annotator.annotate(pixels) for pixels in pictures]
    return annotate_embeddings(annotator, [*map(EMBEDDER.embed_with_blobs, pictures)])


@pytest.mark.parametrize("annotator", ANNOTATORS)
def test_results_are_well_formed_and_depend_only_on_the_picture(annotator):
    photo = imaging.decode(demo.photo_path("china.jpg").read_bytes(), 224)
    odd = [np.full((*shape, 3), 128, np.uint8) for shape in ((1, 1), (90, 90), (2, 900))]
    results = annotate(annotator, [photo, *odd])
    assert results[0].labels or not annotator.classes
    assert annotate(annotator, [photo]) == results[:1]
    for result in results:
        names = [label.name for label in result.labels]
        assert set(names) <= set(annotator.classes)
        assert set(result.colors) <= set(COLORS)
        given = {"places": result.regions, "colors": result.colors, "text": result.text}
        given["flaws"] = result.flaws
        assert all(flaw in FLAWS and 0 <= sure <= 1 for flaw, sure in result.flaws.items())
        assert {output for output in given if given[output]} <= annotator.outputs
        for found in (*result.labels, *result.regions):
            assert (found.annotator, 0 < found.confidence <= 1) == (annotator.name, True)
        outlined = (*result.regions, *result.text)
        points = [point for each in outlined for ring in each.outline for point in ring]
        assert all(0 <= value <= 1 for point in points for value in point)


def test_annotators_can_be_sent_to_a_worker():
    for annotator in registry.installed(Settings.load(), registry.embedder(Settings.load())):
        assert pickle.loads(pickle.dumps(annotator)).version == annotator.version


@pytest.mark.parametrize("words", [["--help"], ["status"], ["search", "label:sky harbour"]])
def test_light_commands_load_nothing_heavy(collection, words):
    script = (
        "import sys; from saltic.cli import main; main(standalone_mode=False);"
        "heavy = {'scrapy', 'cv2', 'onnxruntime', 'sklearn', 'skimage', 'faiss', 'flask'};"
        "sys.exit(' '.join(heavy & sys.modules.keys()) or None)"
    )
    where = ["-c", collection.store.folder] if words != ["--help"] else []
    ran = subprocess.run([sys.executable, "-c", script, *words, *where], capture_output=True)
    assert ran.returncode == 0, ran.stderr
