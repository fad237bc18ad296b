"""Clustering, and teaching annotators from the collection's own pictures."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias

import msgspec
from flask import Blueprint, Response

from saltic.collection.annotators import (
    Clustering,
    Suggestion,
    TaughtAnnotator,
    TaughtExample,
    Training,
)
from saltic.webui.arguments import Ids
from saltic.webui.operations import Done, operation
from saltic.webui.site import per_snapshot, site

Features: TypeAlias = Literal["embedding", "surf"]

blueprint = Blueprint("taught", __name__)


@dataclass(frozen=True, slots=True)
class AnnotatorName:
    name: str


@dataclass(frozen=True, slots=True)
class LabelledPictures:
    ids: Ids
    label: Annotated[str, msgspec.Meta(description='"unclassified" marks counter-examples.')] = ""


@dataclass(frozen=True, slots=True)
class NewExamples:
    name: str
    examples: Annotated[
        tuple[LabelledPictures, ...],
        msgspec.Meta(description="With no label, pictures are examples of `name` itself."),
    ] = ()
    features: Annotated[
        Features | None, msgspec.Meta(description="Without it, an annotator keeps its own.")
    ] = None


@dataclass(frozen=True, slots=True)
class ClusterNames:
    name: str
    clusters: Annotated[
        tuple[LabelledPictures, ...],
        msgspec.Meta(description="Those with one label are merged, those with none skipped."),
    ]
    features: Features = "embedding"
    replace: Annotated[
        bool, msgspec.Meta(description="Replace an annotator of this name, with its examples.")
    ] = False


@dataclass(frozen=True, slots=True)
class ClusterQuery:
    q: str = ""
    k: int = 8
    features: Features = "embedding"


@dataclass(frozen=True, slots=True)
class NamedExample:
    name: str
    id: str


@dataclass(frozen=True, slots=True)
class Withdrawal:
    name: str
    ids: Ids


@dataclass(frozen=True, slots=True)
class TaughtAnnotators:
    annotators: list[TaughtAnnotator]


@dataclass(frozen=True, slots=True)
class TaughtExamples:
    examples: list[TaughtExample]


@dataclass(frozen=True, slots=True)
class Suggestions:
    suggestions: list[Suggestion]


@operation(blueprint, "GET", "/taught")
def taught() -> TaughtAnnotators:
    """The annotators that the collection has been taught."""
    return TaughtAnnotators(site.collection.annotators.taught())


@operation(blueprint, "POST", "/taught")
def teach(body: NewExamples) -> Training:
    """Start an annotator, add examples to one, or train one again. Labelling follows."""
    annotators, name = site.collection.annotators, body.name
    if not body.examples:
        return _applied(annotators.train(name, features=body.features, apply=False))
    classes = {id_: each.label or name for each in body.examples for id_ in each.ids}
    return _applied(annotators.teach(name, classes, features=body.features, apply=False))


@operation(blueprint, "DELETE", "/taught")
def forget(query: AnnotatorName) -> Done:
    """Delete an annotator with its examples and labels."""
    site.collection.annotators.delete(query.name)
    return Done()


@operation(blueprint, "GET", "/taught/examples")
def examples(query: AnnotatorName) -> TaughtExamples:
    """The examples that an annotator keeps."""
    return TaughtExamples(site.collection.annotators.examples(query.name))


@operation(blueprint, "GET", "/taught/examples/picture", gives_files=("image/*",))
def example_picture(query: NamedExample) -> Response:
    """The kept copy of an example that came from a folder."""
    data, media_type = site.collection.annotators.example_picture(query.name, query.id)
    return Response(data, content_type=media_type)


@operation(blueprint, "POST", "/taught/withdrawals")
def withdraw(body: Withdrawal) -> Training:
    """Drop examples, and train the annotator without them. Labelling follows."""
    return _applied(site.collection.annotators.withdraw(body.name, body.ids, apply=False))


@operation(blueprint, "GET", "/taught/doubts")
@per_snapshot
def uncertain(query: AnnotatorName) -> Suggestions:
    """The pictures that an annotator is least sure of."""
    return Suggestions(site.collection.annotators.uncertain(query.name))


@operation(blueprint, "GET", "/clusters")
@per_snapshot
def clusters(query: ClusterQuery) -> Clustering:
    """Sort the matches of a query into `k` clusters, each with a suggested name."""
    return site.collection.annotators.cluster(query.q, query.k, features=query.features)


@operation(blueprint, "POST", "/clusters")
def name_clusters(body: ClusterNames) -> Training:
    """Teach an annotator from clusters that have been given names. Labelling follows."""
    named = [(each.label, each.ids) for each in body.clusters]
    trained = site.collection.annotators.name_clusters(
        body.name, named, replace=body.replace, features=body.features, apply=False
    )
    return _applied(trained)


def relearn() -> None:
    """Have the taught annotators learn from the latest corrections."""
    for trained in site.collection.annotators.relearn(apply=False):
        _applied(trained)


def _applied(trained: Training) -> Training:
    """Label the collection with the annotator in the background."""
    site.collection.annotation.start([trained.name])
    return trained
