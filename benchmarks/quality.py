"""The quality filters, on photos that nothing was tuned on and on edits that no model has seen.

    python -m benchmarks.quality DATA_DIR

The edits are those of `benchmarks.edits`, which shares no code with the samples for training.
"""

import hashlib
import tempfile
from pathlib import Path

import cv2
import numpy as np
from skimage.measure import blur_effect

from benchmarks import edits
from benchmarks.report import data_folder, heading, row
from saltic import Collection, imaging
from saltic.records import FLAWS

OTHER_EDITS = ("cropped", "mirrored", "recolored", "framed")
EDITED = ("blurred", "watermarked", "other edit")
CARDS = 40
BASELINE_SIDE_PX = 320


def picture_sets(data):
    """The files of each set, as bytes."""
    photos = edits.held_out_photos(data)
    cards = sorted((data / "sites/lazyload-demos").rglob("*.webp"))
    return {
        "untouched": [path.read_bytes() for path in photos],
        "blurred": [edits.edited(path, "blurred") for path in photos],
        "watermarked": [edits.edited(path, "watermarked") for path in photos],
        "other edit": [edits.edited(path, OTHER_EDITS[n % 4]) for n, path in enumerate(photos)],
        # Training has the others.
        "banner": [e.read_bytes() for e in sorted((data / "web-text/images").iterdir())[1::2]],
        "numbered card": [path.read_bytes() for path in cards[:: len(cards) // CARDS]],
    }


def flagged(sets, folder):
    """For each flaw and each set, which files a search for that flaw finds."""
    ids = {name: [hashlib.sha256(e).hexdigest() for e in files] for name, files in sets.items()}
    (folder / "files").mkdir(parents=True, exist_ok=True)
    for name, files in sets.items():
        for id_, file in zip(ids[name], files, strict=True):
            (folder / "files" / f"{id_}.{imaging.sniff(file)}").write_bytes(file)
    with Collection(folder / "collection") as collection:
        collection.import_(folder / "files", annotators="sharpness,marks,ocr", min_size=1)
        found = {flaw: collection.ids(f"is:{flaw}", copies="all") for flaw in FLAWS}
    return {flaw: {name: np.isin(ids[name], found[flaw]) for name in sets} for flaw in FLAWS}


def f1(flags, wanted, others):
    """F1 for the set `wanted` among the sets `others`."""
    right, wrong = flags[wanted].sum(), sum(flags[name].sum() for name in others)
    return 2 * right / (right + len(flags[wanted]) + wrong)


def at_best_threshold(sets, measure):
    """What a measure of blur flags at the threshold that suits these very files best."""
    scores = {
        name: np.array([measure(gray(file)) for file in sets[name]])
        for name in ("untouched", "blurred")
    }
    choices = ({name: scores[name] >= cut for name in scores} for cut in scores["blurred"])
    return max(choices, key=lambda flags: f1(flags, "blurred", ["untouched"]))


def gray(file):
    return cv2.cvtColor(imaging.decode(file, BASELINE_SIDE_PX), cv2.COLOR_RGB2GRAY)


def report(sets, found):
    heading("Flagged", "Pictures", *(f"`is:{flaw}`" for flaw in FLAWS))
    for name, files in sets.items():
        row(name, len(files), *(f"{found[flaw][name].mean():.1%}" for flaw in FLAWS))

    heading("F1", "Among the untouched", "Among those and the other edits", "Untouched flagged")
    for flaw, wanted in ("blurry", "blurred"), ("watermarked", "watermarked"):
        flags, rest = found[flaw], {"untouched", *EDITED} - {wanted}
        scores = (f"{f1(flags, wanted, others):.3f}" for others in (["untouched"], rest))
        row(f"`is:{flaw}`", *scores, f"{flags['untouched'].mean():.1%}")
    for name, measure in (
        ("Variance of the Laplacian", lambda levels: -cv2.Laplacian(levels, cv2.CV_32F).var()),
        ("scikit-image's `blur_effect`", blur_effect),
    ):
        flags = at_best_threshold(sets, measure)
        score = f1(flags, "blurred", ["untouched"])
        row(name, f"{score:.3f}", "", f"{flags['untouched'].mean():.1%}")


if __name__ == "__main__":
    sets = picture_sets(data_folder())
    with tempfile.TemporaryDirectory() as scratch:
        report(sets, flagged(sets, Path(scratch)))
