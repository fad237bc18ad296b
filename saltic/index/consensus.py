"""One answer from the two annotators that name everyday things: the blob trees and the embedding.

Both results are stored as they were given, and reconciled whenever they are read. So it does not
matter which annotator ran first, and the trees' labels stand alone where there is no embedding.
"""

from collections.abc import Collection, Iterable, Mapping

from saltic.records import Flaw, Label, Region

TREES, EMBEDDING = "blobs", "embedding"


def agreed_labels(labels: Iterable[Label], overruled: Collection[str]) -> list[Label]:
    """The labels without those of the trees that are named in `Annotation.overrules`."""
    return [each for each in labels if not _is_overruled(each, overruled)]


def agreed_regions(regions: Iterable[Region], overruled: Collection[str]) -> list[Region]:
    """The same for regions. A name that both outline keeps only the outlines of the trees."""
    standing = [each for each in regions if not _is_overruled(each, overruled)]
    by_trees = {each.name for each in standing if each.annotator == TREES}
    return [each for each in standing if each.annotator != EMBEDDING or each.name not in by_trees]


def likeliest(results: Iterable[Mapping[Flaw, float]]) -> dict[Flaw, float]:
    """The highest probability of each flaw, since annotators look for different signs of it."""
    return dict(sorted((pair for each in results for pair in each.items()), key=lambda e: e[1]))


def _is_overruled(found: Label | Region, overruled: Collection[str]) -> bool:
    return found.annotator == TREES and found.name in overruled
