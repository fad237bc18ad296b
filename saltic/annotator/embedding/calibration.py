"""Turning the towers' vectors into probes, whose zero is the cut-off.

SigLIP's own probability is no cut-off: it is trained on captions, which seldom mention the sky or
the people in a picture, and it rates gibberish higher than most words. docs/embedding.md explains
the corrections below, and `python -m training.embedding` fits them.

Probes are computed as rows, which hold the weights for a picture's vector, then the weights for a
blob's signs, then a bias. A picture's log-odds are the sum of its vector's score, its best blob's
score and the bias.
"""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from saltic.annotator.embedding.blob_codes import BITS, BlobCodec
from saltic.annotator.embedding.vocabulary import DATA
from saltic.records import BlobProbe, Probe, Vectors
from saltic.unit_vectors import unit

FILE = "calibration.npz"
CODEC_FILE = "blob_codec.npz"

VECTOR, SIGNS, BIAS = slice(None, -BITS - 1), slice(-BITS - 1, -1), -1
"""The parts of a row."""

GENERIC_SHARE = 0.8
"""How much of the average description to take off each one, so that pictures which match anything
a little stop crowding the top. Ranking on training photos is best from 0.6 to 1."""

SENTENCE_DETAIL = (1.25, 1.9)
"""How far a text lies from the average description, where a typical word has 1. "red car" has 1.3,
and a caption about 2."""

BLOB_FADE_DETAIL = (1.3, 1.7)
SENTENCE_BLOB_SHARE = 0.05
"""A sentence describes more than any one blob shows, and blobs do nothing for the recall of
captions. They keep just enough weight to say where a sentence fits best, and do not rank."""

ANCHOR_SIMILARITY = (0.7, 0.92)
"""Where an anchor begins to apply and where it applies in full. To "tree", "christmas tree" has
0.58 and "Baum" 0.76."""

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

PART_CUT_OFF = 0.42
PART_CUT_OFF_WITHOUT_BLOBS = 0.24
"""Resemblance to part of a picture is the cosine of the best blob plus that of the whole picture.
These cut-offs give the best F1 when the part is the box of an object in COCO-Stuff."""


@dataclass(frozen=True, slots=True)
class Rule:
    """How a text becomes a row."""

    weights: Vectors
    """Those of the picture's logit, of the best blob's logit, and of `Calibration.priors`."""
    shift: Vectors
    """The weights of `Calibration.shift_features`, which give like texts like cut-offs."""
    corrections: Vectors
    """The row to add for each of the anchors."""


@dataclass(frozen=True, slots=True)
class Calibration:
    """What has been measured of one checkpoint."""

    fingerprint: str
    scale: float
    """SigLIP's own factor from cosines to logits."""
    codec: BlobCodec
    centre: Vectors
    """The average picture."""
    generic: Vectors
    """The average description."""
    word_detail: float
    """The distance from `generic` to a typical word."""
    words: Vectors
    """The vocabulary, encoded."""
    nonsense: Vectors
    """Weights and a bias that give the log-odds that a text is a name, a code or gibberish."""
    kinds: Vectors
    """Words for kinds of picture, as `directions`. These are judged on the whole picture."""
    kind_corrections: Vectors
    anchors: Vectors
    """Common words whose rows were corrected from labelled photos, as `directions`."""
    whole: Rule
    """For pictures whose blobs have not been computed, and for choosing whose blobs to read."""
    joint: Rule
    """For a picture and its blobs together."""
    confidence: Vectors
    """The weights that give a label's log-odds from `concepts.evidence`."""

    @classmethod
    def load(cls, folder: Path = DATA) -> Self:
        with np.load(folder / FILE) as file:
            saved = {k: v.astype(np.float32) if v.ndim else v.item() for k, v in file.items()}
        for rule in ("whole", "joint"):
            saved[rule] = Rule(*(saved.pop(f"{rule}_{each.name}") for each in fields(Rule)))
        return cls(codec=BlobCodec.load(folder / CODEC_FILE), **saved)

    def save(self, folder: Path) -> None:
        """Write all but the codec, which has a file of its own since stored blobs depend on it."""
        saved = {each.name: getattr(self, each.name) for each in fields(self)}
        del saved["codec"]
        for name in ("whole", "joint"):
            rule = saved.pop(name)
            saved |= {f"{name}_{each.name}": getattr(rule, each.name) for each in fields(Rule)}
        halved = {
            name: each.astype(np.float16) for name, each in saved.items() if np.ndim(each) > 1
        }
        np.savez_compressed(folder / FILE, **saved | halved)

    def describe(self, text: Vectors) -> Probe:
        """The probe for one encoded text."""
        (whole,), (joint,) = self.rows(text[None])
        ranks = bool(joint[SIGNS].any() and self._detail(text[None]) < BLOB_FADE_DETAIL[1])
        with_blobs = BlobProbe(joint[VECTOR], joint[SIGNS], float(joint[BIAS]), ranks)
        return Probe(whole[VECTOR], float(whole[BIAS]), with_blobs)

    def resemble(self, picture: Vectors) -> Probe:
        """The probe for pictures that differ from the average as this one does."""
        direction = picture - CENTRE_SHARE * self.centre
        direction = direction * RESEMBLANCE_SLOPE / (direction @ (picture - self.centre))
        bias = -direction @ self.centre - RESEMBLANCE_SLOPE * RESEMBLANCE_CUT_OFF
        return Probe(direction.astype(np.float32), float(bias))

    def resemble_part(self, signs: Vectors) -> Probe:
        """The probe for pictures that have a blob like this weighted sum of blobs' signs."""
        direction = RESEMBLANCE_SLOPE * unit(_product(signs, self.codec.from_signs.T))
        bias = float(-direction @ self.centre)
        weights = RESEMBLANCE_SLOPE * unit(signs) / BITS**0.5
        with_blobs = BlobProbe(direction, weights, bias - RESEMBLANCE_SLOPE * PART_CUT_OFF)
        return Probe(direction, bias - RESEMBLANCE_SLOPE * PART_CUT_OFF_WITHOUT_BLOBS, with_blobs)

    def rows(self, texts: Vectors) -> tuple[Vectors, Vectors]:
        """Each encoded text's row for the whole picture alone, and its row with blobs."""
        anchors, kinds = self.nearness(texts, self.anchors), self.nearness(texts, self.kinds)
        whole, joint = (
            self.uncorrected(texts, rule) + _product(anchors, rule.corrections)
            for rule in (self.whole, self.joint)
        )
        whole += _product(kinds, self.kind_corrections)
        sentence = _ramp(self._detail(texts), BLOB_FADE_DETAIL)
        blob_share = (1 - (1 - SENTENCE_BLOB_SHARE) * sentence) * (1 - kinds.sum(axis=1))
        joint = whole + blob_share[:, None] * (joint - whole)
        penalty = NONSENSE_PENALTY * _ramp(
            texts @ self.nonsense[:-1] + self.nonsense[-1], NONSENSE_ODDS
        )
        whole[:, BIAS] -= penalty
        joint[:, BIAS] -= penalty
        return whole, joint

    def uncorrected(self, texts: Vectors, rule: Rule) -> Vectors:
        """The rows that a rule gives, before the anchors' corrections.

        SigLIP was trained on sentences, so for those its logit needs only a constant cut-off.
        A word is scored against the average picture and blob, with a cut-off of its own.
        """
        slopes, prior_weights = rule.weights[:2], rule.weights[2:]
        contrast = np.asarray(self.scale * (texts - GENERIC_SHARE * self.generic), np.float32)
        for_vector = slopes[0] * contrast
        for_signs = slopes[1] * _product(contrast, self.codec.from_signs)
        bias = self.priors(texts) @ prior_weights + self.shift_features(texts) @ rule.shift
        bias += self._sentence(texts) * (self._usual_logits(texts) @ slopes)
        return np.column_stack([for_vector, for_signs, bias - for_vector @ self.centre])

    def priors(self, texts: Vectors) -> Vectors:
        """What sets a word's cut-off: a constant, its usual logits, and its detail."""
        own = np.column_stack([self._usual_logits(texts), self._detail(texts) - 1])
        return np.column_stack([np.ones(len(texts), np.float32), self._for_words(texts, own)])

    def shift_features(self, texts: Vectors) -> Vectors:
        return self._for_words(texts, self.directions(texts))

    def nearness(self, texts: Vectors, anchors: Vectors) -> Vectors:
        """The share of each anchor's correction that each text gets. Rows sum to 1 at most."""
        shares = _ramp(_product(self.directions(texts), anchors.T), ANCHOR_SIMILARITY)
        return np.asarray(shares / np.maximum(shares.sum(axis=1, keepdims=True), 1))

    def directions(self, texts: Vectors) -> Vectors:
        """Unit vectors along what sets each text apart from the average one."""
        return unit(texts - self.generic)

    def _usual_logits(self, texts: Vectors) -> Vectors:
        """How much better than the average text each matches the average picture and blob."""
        centres = np.column_stack([self.centre, self.codec.centre])
        return np.asarray(self.scale * (texts - self.generic) @ centres)

    def _for_words(self, texts: Vectors, features: Vectors) -> Vectors:
        """The features of each text, fading to nothing as it comes to be a sentence."""
        return np.asarray(features * (1 - self._sentence(texts))[:, None])

    def _sentence(self, texts: Vectors) -> Vectors:
        """From 0 for a word or two, to 1 for a full sentence."""
        return _ramp(self._detail(texts), SENTENCE_DETAIL)

    def _detail(self, texts: Vectors) -> Vectors:
        return np.asarray(np.linalg.norm(texts - self.generic, axis=1) / self.word_detail)


def _product(left: Vectors, right: Vectors) -> Vectors:
    """`left @ right`, but without BLAS for a single query, whose threads would go on spinning."""
    single = left.size == left.shape[-1]
    return np.asarray(np.einsum("...i,ij->...j", left, right) if single else left @ right)


def _ramp(values: Vectors, limits: tuple[float, float]) -> Vectors:
    low, high = limits
    return np.asarray(np.clip((values - low) / (high - low), 0, 1))
