"""From the towers' vectors to probes, whose zero is the cut-off.

SigLIP's own probability is no cut-off: it is trained on captions, which seldom mention the sky or
the people in a picture, and it rates gibberish higher than most words. docs/embedding.md explains
the corrections below, and `python -m training.embedding` fits them.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from saltic.annotator.embedding.vocabulary import DATA
from saltic.records import Probe, Vectors

SHIPPED = DATA / "calibration.npz"

GENERIC_SHARE = 0.8
"""How much of the average description to take off each one, so that pictures which match anything
a little stop crowding the top. Ranking on training photos is best from 0.6 to 1."""

SPREAD_LIMITS = (1.6, 3.0)
"""In logits. Below these a description is of something that the reference photos do not show,
which says nothing about where its cut-off should be; above, there were too few to fit."""

ANCHOR_SIMILARITY = (0.62, 0.92)
"""Where an anchor begins to apply and where it applies in full. To "tree", "christmas tree" has
0.58 and "Baum" 0.76; a plural has about 0.8."""

NONSENSE_ODDS = (0.0, 2.5)
"""Of 52 held-out phrases, the things, places and foreign words were all below these log-odds of
being nonsense, and the names, codes and gibberish all above."""

NONSENSE_PENALTY = 9.0
"""In logits: more than any name scored in training, yet a picture that spells it can pass."""

CENTRE_SHARE = 0.7
RESEMBLANCE_CUT_OFF = 0.4
RESEMBLANCE_SLOPE = 20.0
"""A picture has resemblance 1 to itself and 0 to the average one. Half of the pairs above the
cut-off in training come from the very same themed disc, of which there are fifty."""


@dataclass(frozen=True, slots=True)
class Calibration:
    """What is known of one checkpoint. Rows that end in a bias are one longer than a vector."""

    fingerprint: str
    scale: float
    """SigLIP's own factor from cosines to logits."""
    centre: Vectors
    """The average picture."""
    axes: Vectors
    """The main directions in which pictures differ, each as long as its standard deviation."""
    generic: Vectors
    """The average description."""
    words: Vectors
    """The vocabulary, encoded."""
    nonsense: Vectors
    """A row that gives the log-odds that a text is a name, a code or gibberish."""
    anchors: Vectors
    """Common words whose probes are corrected, as `directions`."""
    corrections: Vectors
    """The row to add to each anchor's probe."""
    cut_off: Vectors
    """The weights of `cut_off_features`."""
    confidence: Vectors
    """A label's log-odds from its probe's, the strength of its rivals, and a constant."""

    @classmethod
    def load(cls, path: Path = SHIPPED) -> Self:
        with np.load(path) as file:
            arrays = dict(file)
        fingerprint, scale = str(arrays.pop("fingerprint")), float(arrays.pop("scale"))
        return cls(fingerprint, scale, **{k: v.astype(np.float32) for k, v in arrays.items()})

    def save(self, path: Path) -> None:
        fields = asdict(self)
        for large in ("axes", "words", "anchors", "corrections"):
            fields[large] = fields[large].astype(np.float16)
        np.savez_compressed(path, **fields)

    def describe(self, text: Vectors) -> Probe:
        row = self.probes(text[None])[0]
        return Probe(row[:-1], float(row[-1]))

    def resemble(self, picture: Vectors) -> Probe:
        direction = picture - CENTRE_SHARE * self.centre
        direction = direction * RESEMBLANCE_SLOPE / (direction @ (picture - self.centre))
        bias = -direction @ self.centre - RESEMBLANCE_SLOPE * RESEMBLANCE_CUT_OFF
        return Probe(direction.astype(np.float32), float(bias))

    def probes(self, texts: Vectors) -> Vectors:
        """One row for each encoded text: its probe's vector, then its bias."""
        nearness = _ramp(self.directions(texts) @ self.anchors.T, ANCHOR_SIMILARITY)
        nearness /= np.maximum(nearness.sum(axis=1, keepdims=True), 1)
        rows = self.uncorrected(texts) + nearness @ self.corrections
        rows[:, -1] -= NONSENSE_PENALTY * _ramp(apply(self.nonsense, texts), NONSENSE_ODDS)
        return rows

    def uncorrected(self, texts: Vectors) -> Vectors:
        """Like `probes`, but for anchors and nonsense."""
        cut_offs = self.cut_off_features(texts) @ self.cut_off
        average_match = self._contrast(self.generic) @ self.centre
        return np.column_stack([self._contrast(texts), -average_match - cut_offs])

    def cut_off_features(self, texts: Vectors) -> Vectors:
        """A constant, and how widely each text's logits range over ordinary pictures."""
        spread = np.linalg.norm(self._contrast(texts) @ self.axes.T, axis=1)
        return np.column_stack([np.ones_like(spread), _ramp(spread, SPREAD_LIMITS)])

    def directions(self, texts: Vectors) -> Vectors:
        """Unit vectors along what sets each text apart from the average one."""
        apart = texts - self.generic
        return np.asarray(apart / np.linalg.norm(apart, axis=1, keepdims=True))

    def _contrast(self, texts: Vectors) -> Vectors:
        return np.asarray(self.scale * (texts - GENERIC_SHARE * self.generic))


def apply(rows: Vectors, vectors: Vectors) -> Vectors:
    """The log-odds that rows ending in a bias give to vectors, of shape (vectors, rows)."""
    return np.asarray(vectors @ rows[..., :-1].T + rows[..., -1])


def _ramp(values: Vectors, limits: tuple[float, float]) -> Vectors:
    low, high = limits
    return np.asarray(np.clip((values - low) / (high - low), 0, 1))
