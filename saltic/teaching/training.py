"""Training an annotator from examples, and storing it together with them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from saltic.annotator.protocols import Embedder
from saltic.annotator.taught import UNCLASSIFIED, Method
from saltic.annotator.taught.model import Model, Space, space_of
from saltic.errors import CollectionError, InputError, NotFoundError, PictureError
from saltic.index.catalog import images
from saltic.index.catalog import taught as catalog
from saltic.index.catalog.taught import Example
from saltic.index.store import Store
from saltic.lazy_imports import import_lock
from saltic.records import Failure, Progress, Taught, Vectors
from saltic.teaching import folders, rejections, taught_annotators
from saltic.teaching.names import annotator_name, class_name
from saltic.teaching.rejections import Rejection
from saltic.teaching.results import Training
from saltic.teaching.vectors import unlabelled, vectors_of, with_vector


def train(
    store: Store,
    embedder: Embedder,
    name: str,
    folder: Path | None,
    method: Method | None,
    progress: Progress,
) -> Training:
    """Train from a folder or, without one, again from the examples that the annotator keeps.

    A folder replaces the examples of an earlier folder, while pictures that were chosen in the
    collection stay. Without a `method`, an annotator that exists keeps its own.
    """
    draft = _Draft.open(store, name, method, create=folder is not None)
    if folder is None:
        return _fit(store, embedder, draft, draft.examples, progress)
    if draft.method.features == "blobs":
        return _train_blobs(store, draft, folder, progress)
    found = folders.read(folder, draft.name, store.settings.workers, progress)
    found = folders.without_repeats(found)
    chosen = [each for each in draft.examples if not each.picture]
    # An example that is filed again keeps its stored vector.
    before = {each.id: each for each in draft.examples if each.picture}
    filed = [
        replace(before.get(each.id, each), name=each.name, file=each.file)
        for each in found.examples.values()
    ]
    trained = _fit(store, embedder, draft, [*filed, *chosen], progress)
    paths = {each.id: str(path) for path, each in found.examples.items()}
    skipped = (replace(each, url=paths.get(each.url, each.url)) for each in trained.skipped)
    return replace(trained, skipped=(*found.skipped, *skipped))


def teach(
    store: Store,
    embedder: Embedder,
    name: str,
    classes: Mapping[str, str],
    method: Method | None,
    progress: Progress,
    *,
    afresh: bool = False,
) -> Training:
    """Add pictures of the collection as examples, given the class of each by id, and train.

    The annotator is created if it is new. With `afresh` its earlier examples are dropped.
    """
    draft = _Draft.open(store, name, method, afresh=afresh)
    chosen = [Example(id_, class_name(each)) for id_, each in classes.items()]
    with store.catalog.reading() as tx:
        if missing := classes.keys() - images.rows_of(tx, classes).keys():
            raise NotFoundError(f"no picture {min(missing)!r}")
        rejected = rejections.contradicted(tx, chosen)
    draft = replace(draft, overruling={e.id: e.name for e in chosen if e.id in rejected})
    return _fit(store, embedder, draft, [*draft.examples, *chosen], progress)


def withdraw(
    store: Store, embedder: Embedder, name: str, ids: Iterable[str], progress: Progress
) -> Training:
    """Train again without some examples, each named by its id, the start of it, or its file."""
    draft = _Draft.open(store, name, None, create=False)
    withdrawn = {_example_named(draft, each) for each in ids}
    if not withdrawn:
        raise InputError("name at least one example to withdraw")
    kept = [each for each in draft.examples if each.id not in withdrawn]
    if all(each.name == UNCLASSIFIED for each in kept):
        raise InputError(f"{draft.name} would have no example left; delete it instead")
    return _fit(store, embedder, draft, kept, progress)


@dataclass(frozen=True, slots=True)
class _Draft:
    """An annotator as it stood when training began. A new one has no version."""

    name: str
    method: Method
    version: str | None = None
    examples: tuple[Example, ...] = ()
    overruling: Mapping[str, str] = field(default_factory=dict)
    """The class of each new example on which that very label had been rejected, by id."""

    @classmethod
    def open(
        cls,
        store: Store,
        name: str,
        method: Method | None,
        *,
        create: bool = True,
        afresh: bool = False,
    ) -> Self:
        store.catalog.require_writable()
        with store.catalog.reading() as tx:
            taught = (taught_annotators.find if create else taught_annotators.get)(tx, name)
            if not taught:
                return cls(annotator_name(name), method or Method())
            examples = () if afresh else tuple(catalog.examples_of(tx, taught.name))
        method = method or taught_annotators.method_of(taught)
        if not afresh and (method.features == "blobs") != (taught.features == "blobs"):
            raise InputError(
                f"{taught.name} was taught on {taught.features}, and {method.features} cannot use "
                "what it learned; choose another name, or delete it first"
            )
        return cls(taught.name, method, taught.version, examples)

    def save(self, store: Store, taught: Taught, examples: Iterable[Example] = ()) -> None:
        with store.catalog.writing_durably() as tx:
            if catalog.versions(tx).get(self.name) != self.version:
                raise CollectionError(f"{self.name} was changed meanwhile; please try again")
            catalog.save(tx, taught, examples)
            rejections.overrule(tx, self.overruling)


def _example_named(draft: _Draft, typed: str) -> str:
    start = typed.lower() if len(typed) >= 6 else None
    found = [
        e.id for e in draft.examples if typed == (e.file or e.id) or start == e.id[: len(typed)]
    ]
    if len(found) != 1:
        count = "more than one" if found else "no"
        raise NotFoundError(f"{draft.name} has {count} example {typed!r}")
    return found[0]


def _train_blobs(store: Store, draft: _Draft, folder: Path, progress: Progress) -> Training:
    with import_lock:
        from saltic.annotator.blobs import training

    taught = training.train(draft.name, folder, progress)
    draft.save(store, taught)
    return Training(draft.name, draft.method, taught.classes, {})


def _fit(
    store: Store, embedder: Embedder, draft: _Draft, given: Sequence[Example], progress: Progress
) -> Training:
    """Train and store. If one picture is given twice, the later example counts."""
    examples = [each for _, each in sorted({each.id: each for each in given}.items())]
    with store.catalog.reading() as tx:
        contradicted = rejections.contradicted(tx, examples).difference(draft.overruling)
        standing = [each for each in examples if each.id not in contradicted]
        classes = tuple(sorted({each.name for each in standing} - {UNCLASSIFIED}))
        rejected = rejections.find(tx, classes, standing)
        corrected = rejections.digest(tx, {each.name for each in examples})
    _check(draft, standing, classes)

    space = space_of(draft.method, embedder)
    wanted = [*standing, *(each.example for each in rejected)]
    vectors, skipped = _usable(wanted, vectors_of(store, space, wanted, progress))
    used = [each for each in standing if each.id in vectors]
    if empty := set(classes).difference(each.name for each in used):
        reasons = " or ".join(sorted({each.reason for each in skipped}))
        raise InputError(f"the class {min(empty)!r} has no usable example ({reasons})")

    fitter = _Fitter(draft.method, space, vectors, unlabelled(store, space, draft.name))
    learned = fitter.informative(used, [each for each in rejected if each.example.id in vectors])
    data = fitter.fit([*used, *learned]).to_bytes()
    version = taught_annotators.version_of(data, corrected)
    kept = (with_vector(e, space, vectors[e.id]) if e.id in vectors else e for e in examples)
    draft.save(store, Taught(draft.name, draft.method.features, version, classes, data), kept)
    counts = dict(Counter(sorted(each.name for each in used)))
    return Training(draft.name, draft.method, classes, counts, skipped, len(learned))


def _check(draft: _Draft, examples: Sequence[Example], classes: Sequence[str]) -> None:
    if draft.method.features == "blobs":
        raise InputError("blobs learn from images and masks; give their folder with --examples")
    if not classes:
        raise InputError(f"{draft.name} needs an example of at least one class")
    if draft.method.recipe == "paper" and len({each.name for each in examples}) < 2:
        raise InputError("the paper's recipe needs two classes, or it would label every picture")
    if len(examples) > folders.MAX_EXAMPLES:
        raise InputError(f"an annotator takes at most {folders.MAX_EXAMPLES:,} examples")


@dataclass(frozen=True, slots=True)
class _Fitter:
    """Fits models to any selection of the examples whose `vectors` it holds by id."""

    method: Method
    space: Space
    vectors: Mapping[str, Vectors]
    background: Vectors

    def fit(self, examples: Sequence[Example]) -> Model:
        names = [each.name for each in examples]
        return Model.fit(self.method, self.space, self._stacked(examples), names, self.background)

    def informative(self, examples: Sequence[Example], rejected: list[Rejection]) -> list[Example]:
        """The rejected pictures that are safe to train on.

        "Not slate" does not mean "no class at all". A picture that the examples alone put in a
        class that nobody rejected is left out, since as a counter-example it would harm that class.
        """
        if not rejected:
            return []
        classifier = self.fit(examples).classifier
        vectors = self._stacked([each.example for each in rejected])
        predicted = classifier.predictions(classifier.memberships(vectors))
        return [
            each.example
            for each, (name, _) in zip(rejected, predicted, strict=True)
            if each.example.name != UNCLASSIFIED or name in (UNCLASSIFIED, *each.classes)
        ]

    def _stacked(self, examples: Sequence[Example]) -> Vectors:
        return np.stack([self.vectors[each.id] for each in examples])


def _usable(
    examples: list[Example], results: list[Vectors | PictureError]
) -> tuple[dict[str, Vectors], tuple[Failure, ...]]:
    """The vectors by id, and why the other examples have none."""
    vectors, skipped = {}, []
    for example, result in zip(examples, results, strict=True):
        if isinstance(result, PictureError):
            skipped.append(Failure(example.id, result.reason, result.detail))
        elif not result.any():
            skipped.append(Failure(example.id, "no keypoints"))
        else:
            vectors[example.id] = result
    return vectors, tuple(skipped)
