"""One answer where annotators overlap, as the blob trees and the embedding do on everyday things.

Their results are stored as they were given, and reconciled whenever they are read. So it does not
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


def agreed_flaws(results: Iterable[Mapping[Flaw, float]]) -> dict[Flaw, float]:
    """The probability of each flaw. Annotators look for different signs, so their odds multiply."""
    agreed: dict[Flaw, float] = {}
    for result in results:
        for flaw, probability in result.items():
            so_far = agreed.get(flaw, 0.5)
            for_it, against = so_far * probability, (1 - so_far) * (1 - probability)
            agreed[flaw] = round(for_it / (for_it + against), 5) if for_it else 0.0
    return agreed


def _is_overruled(found: Label | Region, overruled: Collection[str]) -> bool:
    return found.annotator == TREES and found.name in overruled
