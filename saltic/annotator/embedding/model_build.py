"""Turning a checkpoint into a folder that holds all that the encoders need."""

import shutil
from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

from saltic.annotator.embedding import encoders, segmentation, towers
from saltic.annotator.embedding.checkpoint import Checkpoint
from saltic.annotator.embedding.phrases import phrases
from saltic.annotator.embedding.projections import Observed, Projection, Quantized, exact
from saltic.annotator.models import runtime
from saltic.annotator.models.cache import Facts
from saltic.annotator.models.graph import Graph
from saltic.imaging import decode
from saltic.records import Pixels, Progress, Step

Sample = TypeVar("Sample")

SAMPLE_PICTURES = (
    *("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "motorcycle_left.png"),
    *("hubble_deep_field.jpg", "camera.png", "page.png", "logo.png", "horse.png", "color.png"),
    "grass.png",
)
"""These come with scikit-image. Adding two dozen photos to them made the towers no more exact."""

SAMPLE_TEXT_STRIDE = 16


def sample_pictures(side_px: int) -> list[Pixels]:
    folder = files("skimage") / "data"
    return [decode((folder / name).read_bytes(), side_px) for name in SAMPLE_PICTURES]


def build(source: Path, folder: Path, progress: Progress, *, fast: bool) -> None:
    """Write the tokenizer, the token table and the graphs, after which `source` is not needed."""
    checkpoint = Checkpoint(source)

    def report(done: int) -> None:
        progress(Step("Preparing the model", done, 3, "parts"))

    def write(tower: Callable[..., dict[str, str]], name: str, project: Projection) -> None:
        graph = Graph(folder / name)
        if isinstance(project, Observed):
            tower(graph, checkpoint, project, merging=False)
            graph.save(project.inputs)
        else:
            graph.save(tower(graph, checkpoint, project, merging=fast))

    report(0)
    Facts(checkpoint.fingerprint, checkpoint.scale, checkpoint.side_px).save(folder)
    shutil.copyfile(checkpoint.tokenizer, folder / encoders.TOKENIZER)
    checkpoint.save_token_table(folder / encoders.TOKEN_TABLE)

    report(1)
    pictures = sample_pictures(checkpoint.side_px)
    project: Projection = exact
    # ONNX Runtime has these integer products for the CPU only.
    if fast and not runtime.has_gpu():
        write(towers.image_tower, encoders.IMAGE_GRAPH, Observed())
        project = _observe(encoders.ImageEncoder(folder), pictures)
    write(towers.image_tower, encoders.IMAGE_GRAPH, project)

    if fast:
        outputs = map(encoders.ImageEncoder(folder).results, pictures)
        means = [segmentation.cluster(each["tokens"]).means for each in outputs]
        write(towers.blob_head, encoders.BLOB_GRAPH, Observed())
        project = _observe(encoders.BlobEncoder(folder), means)
    write(towers.blob_head, encoders.BLOB_GRAPH, project)

    report(2)
    if fast:
        write(towers.text_tower, encoders.TEXT_GRAPH, Observed())
        texts = [*phrases().descriptions, *phrases().nonsense][::SAMPLE_TEXT_STRIDE]
        project = _observe(encoders.TextEncoder(folder), texts)
    write(towers.text_tower, encoders.TEXT_GRAPH, project)
    report(3)


def _observe(encoder: encoders.Encoder[Sample], samples: Iterable[Sample]) -> Quantized:
    runs = [encoder.results(sample) for sample in samples]
    return Quantized({name: Observed.summarise([run[name] for run in runs]) for name in runs[0]})
