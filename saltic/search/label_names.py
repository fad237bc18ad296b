"""Finding the labels that some words mean, among those that a collection has."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from saltic.annotator.base import Annotator
from saltic.index import analysis
from saltic.index.label_forms import LabelKey, label_key, subject
from saltic.index.search_index.shards import Array
from saltic.index.search_index.snapshot import Snapshot
from saltic.search import synonyms


@dataclass(frozen=True, eq=False)
class LabelNames:
    """The names of the labels in one snapshot, and of those that its annotators could give."""

    snapshot: Snapshot
    annotators: Sequence[Annotator]

    def matching(self, text: str) -> list[str]:
        """The labels in use that `text` means, by any spelling, ending or synonym."""
        found = (name for each in _meanings(text) for name in self._by_stems.get(each, ()))
        return list(dict.fromkeys(found))

    def meant(self, text: str) -> list[str]:
        """The label spelt as `text` if it is in use, and only otherwise those of `matching`."""
        names = self.matching(text)
        if text in names:
            return [text]
        spelt = [name for name in names if analysis.words(name) == analysis.words(text)]
        return spelt or [name for name in names if _stems(name) == _stems(text)] or names

    def able_to_give(self, text: str) -> list[Annotator]:
        """The annotators that examine pictures for the label that `text` means."""
        wanted = set(map(_stems, self.meant(text))) or set(_meanings(text))
        return [
            each for each in self.annotators if not wanted.isdisjoint(map(_stems, each.classes))
        ]

    def rejecting(self, text: str) -> Array:
        """The images on which a person rejected `text`, in any spelling, or the label it means."""
        snapshot, none = self.snapshot, np.zeros(0, int)

        def rejected(name: str) -> Array:
            codes = self._rejected_by_key.get(label_key(name), ())
            return np.concatenate([none, *map(snapshot.rejected.rows, codes)])

        meant = self.meant(text)
        by_meaning = np.concatenate([none, *map(rejected, meant)])
        if len(by_meaning):
            # "ocean" may mean both "sea" and "water", and rejecting one leaves the other.
            labelled = [snapshot.labels.rows(snapshot.names.code(name)) for name in meant]
            by_meaning = np.setdiff1d(by_meaning, np.concatenate(labelled))
        return np.concatenate([rejected(text), by_meaning])

    @cached_property
    def by_word(self) -> dict[str, list[str]]:
        """The labels in use, under each of their words without case or accents."""
        labels: dict[str, list[str]] = {}
        for name in self.snapshot.label_names:
            for word in analysis.words(name):
                labels.setdefault(word, []).append(name)
        return labels

    @cached_property
    def _rejected_by_key(self) -> dict[LabelKey, list[int]]:
        codes = defaultdict(list)
        for code in self.snapshot.rejected.names():
            codes[label_key(self.snapshot.names.listed[code])].append(code)
        return codes

    @cached_property
    def _by_stems(self) -> dict[tuple[str, ...], list[str]]:
        labels = defaultdict(list)
        for name in self.snapshot.label_names:
            labels[_stems(name)].append(name)
        return labels


def _meanings(text: str) -> list[tuple[str, ...]]:
    """Return the stems of `text`, then those of its synonyms and of any broader blob concept."""
    stems = _stems(text)
    if len(stems) > 1:
        return [stems]
    alike = [(stem,) for stem in synonyms.alike(stems[0])]
    return [stems, *alike, *map(_stems, sorted(synonyms.concepts(stems[0])))]


@lru_cache(16_384)
def _stems(name: str) -> tuple[str, ...]:
    return tuple(analysis.stems(subject(name))) or (name,)
