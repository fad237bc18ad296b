"""Pictures that a site shows on page after page, such as its logo.

No page is about one, so it takes no text from them. It also gains a sighting with every page that
is crawled, so only those new sightings are indexed: reading all again would take quadratic time.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Set

import numpy as np

from saltic.index.catalog import images, sightings
from saltic.index.catalog.schema import Transaction
from saltic.index.derived.manifest import Names
from saltic.index.derived.shards import Shard
from saltic.index.derived.tables import IMAGES, SIGHTINGS, Picture, Site, site_of
from saltic.records import Sighting

MIN_PAGES = 5
"""A gallery's photo commonly has four: its own page, its album, a tag and the front page."""


def sites(seen: Collection[Sighting]) -> Set[Site]:
    """Those on which a picture with just these sightings is furniture."""
    if len(seen) < MIN_PAGES:
        return frozenset()
    pages = {(site_of(each), each.context.page_url) for each in seen}
    counts = Counter(site for site, _ in pages)
    return {site for site, count in counts.items() if count >= MIN_PAGES}


def standing(shard: Shard, rows: Set[int], names: Names) -> dict[int, set[Site]]:
    """The sites that still show each of these images as furniture, for those that have any."""
    seen = shard[SIGHTINGS.name]
    chosen = seen["furniture"] & ~seen["gone"] & np.isin(seen["image"], list(rows))
    places = np.array([seen[name][chosen] for name in ("image", "site", "port")])
    unlike_the_last = np.diff(places, prepend=-1).any(axis=0)
    found = defaultdict(set)
    for row, site, port in places[:, unlike_the_last].T.tolist():
        found[row].add((names.listed[site], port))
    return found


def seen_again(tx: Transaction, homes: Mapping[int, Set[Site]], since: int) -> list[Picture]:
    """The pictures whose sightings `since` a position of the log bear on no other, with those."""
    lately = sightings.of_images(tx, homes, since)
    return [
        Picture(row, image, group, lately[row], homes[row])
        for row, image, group in images.load_with_groups(tx, homes)
        if all(not each.gone and site_of(each) in homes[row] for each in lately[row].values())
    ]


def updated(old: Shard, lately: Shard) -> Shard:
    """A shard with the entries of pictures that were `seen_again`."""
    dated, new = dict(old[IMAGES.name]), lately[IMAGES.name]
    places = dated["image"].searchsorted(new["image"])
    for name, widen in (("first_seen", np.minimum), ("last_seen", np.maximum)):
        widen.at(dated[name], places, new[name])
    seen = lately[SIGHTINGS.name]
    others = SIGHTINGS.without(old[SIGHTINGS.name], seen["row"].tolist(), "row")
    return {IMAGES.name: dated, SIGHTINGS.name: SIGHTINGS.merged([others, seen])}
