"""Labels and their regions from embeddings: the vocabulary's words, and any that a user adds."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from saltic.annotator.base import EmbeddingAnnotator
from saltic.annotator.embedding import blob_codes, taxonomy, vocabulary
from saltic.annotator.embedding.calibration import BIAS, SIGNS, VECTOR, Calibration
from saltic.annotator.embedding.siglip import Siglip
from saltic.lazy_imports import import_lock
from saltic.records import BLOB_REACH, Annotation, Embedding, Label, Region, Vectors

MAX_OTHER_LABELS = 8
"""Broad words and added words are never dropped, since `-label:people` must be able to rely on
them. With those, a busy picture gets about a dozen labels."""

BACKGROUND = ("photo", "people", "sky", "water", "tree", "grass", "building", "road", "snow")
"""These lie behind or beside other things, so no rival counts against them."""

# These were chosen on contact sheets of 287 photos, banners and logos, model-labelled.
MIN_ODDS = 1.1
"""A confidence of 0.75. A wrong label misleads more than a missing one, and a search for the word
still finds the picture."""
MAX_DEFEAT = 0.5
"""A word is dropped if a rival beats it by more log-odds than this on the word's own best blob."""
MISFIT_PENALTY = 2.5
"""In a banner or a logo, printed words and abstract shapes pass for things that are not there. In
a photo, a desk passes for a document or a technical drawing."""
SETTING_PENALTY = 1.5

CONTRADICTED_BELOW = -2.0
"""The log-odds under which the embedding plainly does not see something."""

SUPPORT_FOR_TREES = {
    "animal-fur": ("animal",),
    "cloud": ("cloud", "sky"),
    "dirt": ("mud", "dirt road", "trail", "field", "sand"),
    "fleshtone": ("people", "face", "hand"),
    "flower": ("flower",),
    "manmade": ("building", "wall", "bridge", "street"),
    "sky": ("sky",),
    "snow": ("snow", "ice"),
    "tan-ground": ("sand", "desert", "field", "rock"),
    "tree": ("tree",),
    "vegetation": ("plant", "tree", "grass"),
    "water": ("water",),
    # The vocabulary calls these two "grass" and "road", and one thing should have one name.
    "lawn": (),
    "tarmac": (),
}
"""Each label of the blob trees stands only if the embedding allows one of these words."""

ODDS_LIMIT = 30.0
"""Keeps exponentials within float32."""


@dataclass(frozen=True, slots=True)
class Candidates:
    """The words that one picture might show, and how well each matches."""

    words: NDArray[np.intp]
    """Their positions among all the words."""
    whole: Vectors
    """Their log-odds without blobs."""
    by_blob: Vectors
    """Their log-odds with each blob, of shape (words, BLOBS)."""

    @classmethod
    def of(cls, embedding: Embedding, whole_rows: Vectors, joint_rows: Vectors) -> "Candidates":
        # `vecdot` stays on one thread. BLAS's would spin on the cores that are embedding.
        whole = np.vecdot(whole_rows[:, VECTOR], embedding.vector) + whole_rows[:, BIAS]
        words = np.flatnonzero(whole > -BLOB_REACH)
        rows = joint_rows[words]
        (signs,) = blob_codes.signs(np.frombuffer(embedding.blobs, blob_codes.RECORD))
        shared = np.vecdot(rows[:, VECTOR], embedding.vector) + rows[:, BIAS]
        return cls(words, whole[words], np.vecdot(rows[:, None, SIGNS], signs) + shared[:, None])

    def defeated(self) -> NDArray[np.bool_]:
        """Which words a rival clearly beats on their own best blob, as "boy" may beat "girl"."""
        on_best_blob = self.by_blob.T[self.by_blob.argmax(axis=1)]
        beaten = on_best_blob > self.by_blob.max(axis=1, keepdims=True) + MAX_DEFEAT
        return np.asarray((beaten & taxonomy.rivals()[np.ix_(self.words, self.words)]).any(axis=1))

    def evidence(self, anchored: NDArray[np.bool_]) -> Vectors:
        """The features that a label's confidence is fitted on, with a row for each word.

        A tiger matches "leopard" better than most pictures do, and a door matches "padlock". Only
        the still better match with another word gives that away, so two features measure how far
        a word is outdone: by others of its category, and on its own best blob by any other.
        """
        by_blob = self.by_blob.clip(-ODDS_LIMIT, ODDS_LIMIT)
        odds, best_blob = by_blob.max(axis=1), by_blob.argmax(axis=1)
        among = np.ix_(self.words, self.words)
        in_category = _outdone(odds, odds, taxonomy.rivals()[among])
        on_blob = _outdone(odds, by_blob.T[best_blob], taxonomy.unrelated()[among])
        constant = np.ones_like(odds)
        return np.column_stack(
            [odds, self.whole, in_category, on_blob, anchored[self.words], constant]
        )


def vocabulary_rows(calibration: Calibration) -> tuple[Vectors, Vectors]:
    """The rows of the vocabulary's words. A kind of picture is judged on the whole alone."""
    whole, joint = calibration.rows(calibration.words)
    joint[taxonomy.kinds()] = whole[taxonomy.kinds()]
    return whole, joint


def anchored_words(calibration: Calibration) -> NDArray[np.bool_]:
    """Which of the vocabulary's words had their cut-off corrected from labelled photos."""
    return np.asarray(
        calibration.nearness(calibration.words, calibration.anchors).sum(axis=1) > 0.9
    )


class Concepts(EmbeddingAnnotator):
    """Labels a picture with the words whose descriptions it matches, and says where they are."""

    name = "embedding"
    ranking = "redundant"
    outputs = frozenset({"places"})

    def __init__(self, embedder: Siglip, extra_words: Iterable[str] = ()) -> None:
        self._embedder = embedder
        typed = {" ".join(word.lower().split()) for word in extra_words}
        self._extra = sorted(typed - {"", *vocabulary.words()})

    @cached_property
    def classes(self) -> tuple[str, ...]:
        return (*vocabulary.words(), *self._extra)

    @cached_property
    def version(self) -> str:
        parts = (self._embedder.blob_model, vocabulary.data_digest(), self._extra)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]

    def annotate_embeddings(self, embeddings: Sequence[Embedding]) -> list[Annotation]:
        return [self._annotation(embedding) for embedding in embeddings]

    def _annotation(self, embedding: Embedding) -> Annotation:
        found = Candidates.of(embedding, *self._rows)
        added = Candidates.of(embedding, *self._added_rows)
        words = np.concatenate([found.words, added.words + len(vocabulary.words())])
        rows = np.concatenate([found.by_blob, added.by_blob])
        by_blob = dict(zip(words.tolist(), rows, strict=True))

        matches = np.full(len(self.classes), -ODDS_LIMIT, np.float32)
        matches[words] = rows.max(axis=1)
        odds = self._label_odds(found, matches)

        # A broad word is as sure as the surest word that implies it, and is where that one is.
        sources = taxonomy.surest_implying(odds)
        kept = self._kept(odds[sources])
        confidences = 1 / (1 + np.exp(-odds[sources[kept]].clip(max=ODDS_LIMIT)))
        scores = [by_blob[word if odds[word] > 0 else sources[word]] for word in kept.tolist()]
        labels, regions = self._placed(kept, confidences, scores, embedding.blob_map)
        return Annotation(labels, regions, overrules=self._overruled(matches))

    def _label_odds(self, found: Candidates, matches: Vectors) -> Vectors:
        """Each word's log-odds as a label, or the lowest possible if it is not to be one."""
        fitted = found.evidence(self._anchored) @ self._embedder.calibration.confidence
        rivalled = np.where(found.defeated(), -ODDS_LIMIT, fitted)
        own = np.where(self._background[found.words], matches[found.words], rivalled)
        is_photo = matches[taxonomy.positions()["photo"]] > 0
        misfits = taxonomy.graphics() if is_photo else ~taxonomy.kinds()
        own -= (MISFIT_PENALTY * misfits + SETTING_PENALTY * taxonomy.settings())[found.words]
        odds = matches.copy()  # An added word has the cut-off of a description.
        odds[found.words] = np.where(own > MIN_ODDS, own, -ODDS_LIMIT)
        return odds

    def _kept(self, odds: Vectors) -> NDArray[np.intp]:
        """The positions of the words to label with, the surest first."""
        confident = np.flatnonzero(odds > 0)
        confident = confident[np.argsort(-odds[confident], kind="stable")]
        other = self._droppable[confident]
        return np.asarray(confident[~other | (other.cumsum() <= MAX_OTHER_LABELS)])

    def _placed(
        self, kept: NDArray[np.intp], confidences: Vectors, scores: list[Vectors], blob_map: bytes
    ) -> tuple[tuple[Label, ...], tuple[Region, ...]]:
        """A label for each word, with its area and centre, and a region for each instance."""
        with import_lock:
            from saltic.annotator.embedding import places

        if not len(kept):
            return (), ()
        cells = blob_codes.expand_map(blob_map)
        found = places.find(np.broadcast_to(cells, (len(kept), *cells.shape)), np.array(scores))
        names = [self.classes[word] for word in kept.tolist()]
        outlined = taxonomy.basic_names(names, {*np.array(names)[self._anchored[kept]]})
        labels, regions = [], []
        for number, name in enumerate(names):
            confidence = round(float(confidences[number]), 3)
            own = np.flatnonzero(found.picture == number)
            place = found.merged(own) if taxonomy.has_place(name) else ()
            labels.append(Label(name, confidence, self.name, *place))
            if name in outlined:
                regions += [
                    Region(name, confidence, self.name, found.outline(i)) for i in own.tolist()
                ]
        return tuple(labels), tuple(regions)

    def _overruled(self, matches: Vectors) -> tuple[str, ...]:
        best, position = matches[taxonomy.surest_implying(matches)], taxonomy.positions()
        return tuple(
            concept
            for concept, words in SUPPORT_FOR_TREES.items()
            if all(best[position[word]] < CONTRADICTED_BELOW for word in words)
        )

    @cached_property
    def _rows(self) -> tuple[Vectors, Vectors]:
        return vocabulary_rows(self._embedder.calibration)

    @cached_property
    def _added_rows(self) -> tuple[Vectors, Vectors]:
        calibration = self._embedder.calibration
        texts = np.array([*map(self._embedder.encode, self._extra)], np.float32)
        return calibration.rows(texts.reshape(-1, len(calibration.centre)))

    @cached_property
    def _anchored(self) -> NDArray[np.bool_]:
        return np.pad(anchored_words(self._embedder.calibration), (0, len(self._extra)))

    @cached_property
    def _background(self) -> NDArray[np.bool_]:
        return np.isin(self.classes, BACKGROUND)

    @cached_property
    def _droppable(self) -> NDArray[np.bool_]:
        narrow = [not word.narrower for word in vocabulary.words().values()]
        return np.array(narrow + [False] * len(self._extra))


def _outdone(own: Vectors, others: Vectors, counted: NDArray[np.bool_]) -> Vectors:
    """In log-odds, how far each word's counted rivals outweigh it. It is 0 if there are none."""
    return np.asarray(np.log1p((np.exp(others - own[:, None]) * counted).sum(axis=1)))
