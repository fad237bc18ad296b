"""`saltic cluster`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from saltic.cli.common import collections, options, teaching
from saltic.cli.common.progress import showing_progress
from saltic.cli.common.terminal import note, say, say_json

if TYPE_CHECKING:
    from saltic.collection import Collection
    from saltic.collection.annotators import Clustering, Features, Recipe

TYPICAL_SHOWN = 3


@click.command("cluster", cls=options.QueryCommand)
@options.query
@options.collection
@click.option(
    "-k", "k", type=int, metavar="N", default=10, show_default=True, help="How many clusters."
)
@click.option(
    "--features",
    type=click.Choice(["embedding", "surf"], case_sensitive=False),
    help="What to compare the pictures by.  [default: embedding]",
)
@teaching.recipe
@click.option("--teach", metavar="NAME", help="Make an annotator of the clusters.")
@click.option(
    "--names",
    metavar="LIST",
    help="With --teach, a comma list of one name for each cluster, in their order. The same name "
    "merges clusters, and an empty one skips.  [default: the suggested names]",
)
@click.option("--replace", is_flag=True, help="With --teach, replace an annotator of that name.")
@options.as_json
def command(
    query: str,
    folder: Path,
    k: int,
    features: Features | None,
    recipe: Recipe | None,
    teach: str | None,
    names: str | None,
    replace: bool,
    as_json: bool,
) -> None:
    """Sort the matches of a query into clusters, to be named.

    \b
      saltic cluster -k 4
      saltic cluster -k 4 --teach boats --names "sail,steam,sail,"
    """
    options.only_with("--teach", "--names", "--replace")
    with collections.searchable(folder) as collection:
        annotators = collection.annotators
        with showing_progress() as progress:
            if features != "surf" and not recipe:
                collection.annotate("embedding", progress)
            found = annotators.cluster(
                query, k, features=features, recipe=recipe, progress=progress
            )
            if teach:
                trained = annotators.name_clusters(
                    teach,
                    _named(found, names),
                    replace=replace,
                    features=features,
                    recipe=recipe,
                    progress=progress,
                )
        if found.left_out:
            note(f"Left out: {found.left_out:,} beyond the sample or without features.")
        if teach:
            teaching.note_skipped(trained.skipped)
        if as_json:
            say_json(found)
        elif teach:
            teaching.say_training(collection, trained)
        else:
            _say_clusters(collection, found)


def _named(found: Clustering, names: str | None) -> list[tuple[str, tuple[str, ...]]]:
    clusters = found.clusters
    given = [each.suggested_name for each in clusters] if names is None else names.split(",")
    if len(given) != len(clusters):
        raise click.UsageError(f"--names has {len(given)} names for {len(clusters)} clusters")
    return [(name, each.ids) for name, each in zip(given, clusters, strict=True)]


def _say_clusters(collection: Collection, found: Clustering) -> None:
    for number, each in enumerate(found.clusters, 1):
        say(f"{number}. {each.suggested_name or '(no name to suggest)'}: {len(each.ids):,}")
        for id_ in each.ids[:TYPICAL_SHOWN]:
            sightings = collection.details(id_).hit.sightings
            say(f"   {sightings[0].url if sightings else id_}")
