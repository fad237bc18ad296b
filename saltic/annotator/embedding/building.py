"""Turning a checkpoint into a folder that holds all that the encoders need."""

import shutil
from collections.abc import Callable, Iterable
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

import numpy as np

from saltic.annotator.embedding import encoders, phrases, towers
from saltic.annotator.embedding.calibration import Calibration
from saltic.annotator.embedding.checkpoint import Checkpoint
from saltic.annotator.embedding.graph import Graph
from saltic.annotator.embedding.projections import Observed, Projection, Quantized, exact
from saltic.annotator.embedding.siglip import CALIBRATION
from saltic.annotator.embedding.source import Source
from saltic.imaging import decode
from saltic.records import Pixels, Progress, Step

Sample = TypeVar("Sample")

SAMPLE_PICTURES = (
    *("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "motorcycle_left.png"),
    *("hubble_deep_field.jpg", "camera.png", "page.png", "logo.png", "horse.png", "color.png"),
    "grass.png",
)
"""These come with scikit-image. Adding two dozen photos to them made the towers no more exact."""

SAMPLE_SIDE_PX = 224
SAMPLE_TEXT_STRIDE = 16
TASK = "Preparing the model"


def sample_pictures() -> list[Pixels]:
    folder = files("skimage") / "data"
    return [decode((folder / name).read_bytes(), SAMPLE_SIDE_PX) for name in SAMPLE_PICTURES]


def build(source: Source, folder: Path, progress: Progress, *, fast: bool) -> None:
    checkpoint = Checkpoint(source.fetch(progress))
    build_towers(checkpoint, folder, progress, fast=fast)
    pictures = np.array([*map(encoders.ImageEncoder(folder), sample_pictures())])
    encoder = encoders.TextEncoder(folder)
    Calibration.fit(
        checkpoint.scale, checkpoint.bias, pictures, lambda texts: np.array([*map(encoder, texts)])
    ).save(folder / CALIBRATION)


def build_towers(checkpoint: Checkpoint, folder: Path, progress: Progress, *, fast: bool) -> None:
    """Write the tokenizer, the token table and both towers into `folder`."""
    progress(Step(TASK, 0, 3, "parts"))
    shutil.copyfile(checkpoint.tokenizer, folder / encoders.TOKENIZER)
    checkpoint.save_token_table(folder / encoders.TOKEN_TABLE)

    def write(tower: Callable[..., str], name: str, project: Projection) -> None:
        graph = Graph(folder / name)
        observing = project.inputs if isinstance(project, Observed) else None
        vector = tower(graph, checkpoint, project, merging=fast and observing is None)
        graph.save(observing or {"vector": vector})

    progress(Step(TASK, 1, 3, "parts"))
    project: Projection = exact
    # A GPU has no kernel for these integer products, and is quick enough without them.
    if fast and not encoders.has_gpu():
        write(towers.image_tower, encoders.IMAGE_GRAPH, Observed())
        project = _observe(encoders.ImageEncoder(folder), sample_pictures())
    write(towers.image_tower, encoders.IMAGE_GRAPH, project)

    progress(Step(TASK, 2, 3, "parts"))
    if fast:
        write(towers.text_tower, encoders.TEXT_GRAPH, Observed())
        texts = [*phrases.descriptions(), *phrases.nonsense()][::SAMPLE_TEXT_STRIDE]
        project = _observe(encoders.TextEncoder(folder), texts)
    write(towers.text_tower, encoders.TEXT_GRAPH, project)
    progress(Step(TASK, 3, 3, "parts"))


def _observe(encoder: encoders.Encoder[Sample], samples: Iterable[Sample]) -> Quantized:
    runs = [encoder.results(sample) for sample in samples]
    return Quantized({name: Observed.summarise([run[name] for run in runs]) for name in runs[0]})
