"""Learn the vocabulary of dense SURF patches that Saltic ships.

    python -m training.surf DATA_DIR

It uses no labels, and none of the photos that teaching is scored on. Twice the words, or a
vocabulary learned on the user's own examples, classified no better in cross-validation.
"""

import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag
from sklearn.mixture import GaussianMixture

from saltic.annotator.surf import SIDE_PX
from saltic.annotator.surf.dense import SURF_DIMENSIONS, describe
from saltic.annotator.surf.fisher import SHIPPED, Vocabulary
from saltic.imaging import decode

SOURCES = {"coco-stuff": 1, "msrc": 6, "stanford": 10}
"""Every n-th photo is taken. COCO's are the most varied."""

WORDS = 64
SURF_COMPONENTS = 32
PATCHES_EACH = 250
MIN_VARIANCE = 0.01
"""Of a word, in whitened units."""


def whitening(patches: np.ndarray) -> np.ndarray:
    """Principal axes for the SURF values, and a plain scale for colour and position."""
    surf, rest = np.hsplit(patches, [SURF_DIMENSIONS])
    variances, axes = np.linalg.eigh(np.cov(surf, rowvar=False))
    principal = (axes / np.sqrt(variances))[:, -SURF_COMPONENTS:]
    return np.asarray(block_diag(principal, np.diag(1 / rest.std(axis=0))), np.float32)


def main(data: Path) -> None:
    photos = [
        decode(path.read_bytes(), SIDE_PX)
        for source, step in SOURCES.items()
        for path in sorted((data / "regions" / source / "images").iterdir())[::step]
    ]
    random = np.random.default_rng(0)
    patches = np.concatenate([random.choice(describe(each), PATCHES_EACH) for each in photos])
    origin, axes = patches.mean(axis=0), whitening(patches)
    mixture = GaussianMixture(
        WORDS, covariance_type="diag", reg_covar=MIN_VARIANCE, tol=0.01, random_state=0
    ).fit((patches - origin) @ axes)
    words = (each.astype("f4") for each in (mixture.weights_, mixture.means_, mixture.covariances_))
    vocabulary = Vocabulary(origin, axes, *words, centre=np.empty(0))
    centre = np.mean([vocabulary.vector(each) for each in photos], axis=0)
    np.savez(SHIPPED, **asdict(replace(vocabulary, centre=centre)))
    print(f"Wrote {SHIPPED.name} from {len(photos)} photos.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
