"""Reading back what a crawl stored."""

from saltic.index.catalog import failures, images, sightings
from tests.loopback import photo


def everything(store):
    """Each sighting, with its image's id."""
    with store.catalog.reading() as tx:
        rows = range(1, 2 * images.count(tx) + 100)
        held, seen = images.load(tx, rows), sightings.of_images(tx, rows)
    assert held.keys() == seen.keys()
    return [(held[row].id, sighting) for row in seen for sighting in seen[row].values()]


def path(url):
    return "/" + url.split("/", 3)[3] if url.startswith("http") else url


def seen(store):
    """The sightings that are not gone, by their picture's path."""
    return {path(each.url): each for _, each in everything(store) if not each.gone}


def places(store, gone=False):
    """The picture's and the page's path of each sighting."""
    found = (each for _, each in everything(store) if each.gone == gone)
    return sorted((path(each.url), path(each.context.page_url)) for each in found)


def failed(store):
    with store.catalog.reading() as tx:
        return {path(failure.url): failure for failure in failures.listing(tx)}


def any_photo(asked):
    return photo(asked.path.partition("?")[0]) if ".jpg" in asked.path else None


def imgs(*paths):
    return "".join(f'<img src="{each}">' for each in paths)


def links(*paths):
    return "".join(f'<a href="{each}">more</a>' for each in paths)
