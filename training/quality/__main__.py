"""Refit the networks of `sharpness` and `marks`, and print how they do on what they have not seen.

    python -m training.quality DATA_DIR FONT_DIR [--cache DIR] [--only NAME]

docs/quality.md says what they learn from, and which fonts are needed.
"""

import argparse
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from saltic.annotator.embedding import Siglip
from saltic.annotator.quality import Marks, Sharpness
from saltic.annotator.quality.annotators import MARKS, MODELS, from_descriptions
from saltic.annotator.quality.network import Network
from saltic.settings import Settings
from training.quality import fitting, measuring
from training.quality.blur_samples import BlurSamples
from training.quality.marked_samples import MarkedSamples
from training.quality.measuring import Columns

BLUR_SAMPLES, MARKED_SAMPLES, EMBLEMS = 24_000, 5_500, 200

ALREADY_MARKED = 0.01
"""About this share of the public photos have a watermark of their own."""
FLAGGED_PHOTOS = 0.015
FLAGGED_GRAPHICS = 0.005
"""The cut-offs: the share of untouched photos that are called watermarked, those with a watermark
of their own among them, and the share of logos, icons and banners that are called placeholders."""
LOOK_ALIKE_WEIGHT = 2.5
"""That of signs, banners and dates, which are few and the easiest to take for watermarks."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("fonts", type=Path, help="a folder of fonts, Font Awesome 4 among them")
    parser.add_argument("--cache", type=Path, help="keep the measures here between runs")
    parser.add_argument("--only", choices=[Sharpness.name, Marks.name])
    arguments = parser.parse_args()
    cv2.setNumThreads(1)  # The pictures are too small to share out.
    with tempfile.TemporaryDirectory() as scratch:
        for name, fit in (Sharpness.name, sharpness), (Marks.name, marks):
            if arguments.only in (None, name):
                cache = Path(arguments.cache or scratch, name)
                network = fit(arguments.data, arguments.fonts, cache)
                (MODELS / f"{name}.npz").write_bytes(network.to_bytes())


def sharpness(data: Path, fonts: Path, cache: Path) -> Network:
    samples = BlurSamples(data, fonts)
    found = measuring.measured(samples.make, BLUR_SAMPLES, measuring.detail_of, cache)
    features, blurry = found["vector"], found["kind"] == "blurry"

    def fit(chosen: np.ndarray) -> Network:
        return fitting.perceptron(features[chosen], blurry[chosen])

    unseen = partial(fitting.held_out, fit, features)
    _report("Blurry, on unseen photos", found, unseen(fitting.folds(found["source"])))
    _report("Blurry, in an unseen style", found, unseen(found["style"], blurry))
    return fit(np.ones_like(blurry))


def marks(data: Path, fonts: Path, cache: Path) -> Network:
    embedder = Siglip(Settings())
    embedder.prepare()
    embed = partial(measuring.embedding_of, embedder)
    samples = MarkedSamples(data, fonts)
    found = measuring.joined(
        [
            measuring.measured(samples.make, MARKED_SAMPLES, embed, cache),
            measuring.measured(samples.make_emblem, EMBLEMS, embed, cache / "emblems"),
        ]
    )
    found["vector"] = found["vector"].astype(np.float32)
    described = from_descriptions(embedder).log_odds(found["vector"])
    for flaw, log_odds in zip(MARKS, described.T, strict=True):
        _report(f"{flaw.title()}, by descriptions alone", found, log_odds)
    heads = {"watermarked": _watermarks(found), "placeholder": _placeholders(found)}
    slopes, intercepts = zip(*(heads[flaw].layers[0] for flaw in MARKS), strict=True)
    network = Network(((np.vstack(slopes), np.hstack(intercepts)),))
    return replace(network, fingerprint=embedder.calibration.fingerprint)


def _watermarks(found: Columns) -> Network:
    vectors, kinds, by_source = found["vector"], found["kind"], fitting.folds(found["source"])
    marked, photos = np.char.startswith(kinds, "watermarked"), kinds == "photo"
    weights = np.where(np.isin(kinds, ("sign", "banner", "web", "dated")), LOOK_ALIKE_WEIGHT, 1)

    def fit(chosen: np.ndarray) -> Network:
        return fitting.logistic(vectors[chosen], marked[chosen], weights[chosen])

    unseen = partial(fitting.held_out, fit, vectors)
    log_odds = unseen(by_source)
    weights[photos & (log_odds > np.quantile(log_odds[photos], 1 - ALREADY_MARKED))] = 0
    log_odds = unseen(by_source)
    cut = np.quantile(log_odds[photos], 1 - FLAGGED_PHOTOS)
    _report("Watermarked, on unseen photos", found, log_odds - cut)
    _report("Watermarked, in an unseen style", found, unseen(found["style"], marked) - cut)
    by_font = fitting.folds(found["font_family"])
    _report("Watermarked, in an unseen font", found, unseen(by_font, marked) - cut)
    return fitting.calibrated(fit(np.ones_like(marked)), log_odds, marked, cut)


def _placeholders(found: Columns) -> Network:
    vectors, placeholders = found["vector"], found["kind"] == "placeholder"

    def fit(chosen: np.ndarray) -> Network:
        return fitting.logistic(vectors[chosen], placeholders[chosen])

    log_odds = fitting.held_out(fit, vectors, fitting.folds(found["source"]))
    graphics = np.isin(found["kind"], ("graphic", "emblem", "drawing", "web"))
    cut = np.quantile(log_odds[graphics], 1 - FLAGGED_GRAPHICS)
    _report("Placeholder, on unseen pictures", found, log_odds - cut)
    return fitting.calibrated(fit(np.ones_like(placeholders)), log_odds, placeholders, cut)


def _report(title: str, found: Columns, log_odds: np.ndarray) -> None:
    """Print the share of each kind and each style that is flagged."""
    print(title)
    for column in found["kind"], found["style"]:
        names = np.unique(column[~np.isnan(log_odds) & (column != "")])
        print(" ", ", ".join(f"{e} {np.mean(log_odds[column == e] > 0):.1%}" for e in names))


if __name__ == "__main__":
    main()
