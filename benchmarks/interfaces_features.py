"""The features that `interfaces` times, each as a command, a request and a Python call."""

import itertools
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from benchmarks import synthetic
from saltic import NotFoundError
from saltic.index.catalog import publications

WORDS = ("beach", "street", "child", "grass", "snow")
THINGS = ("dog", "tree", "car", "person", "building")
FIVE_TIMES = range(5)
SET = "Benchmark"


class Feature(NamedTuple):
    """Each function takes one of the arguments. `command` gives the words of a command line."""

    arguments: Sequence
    command: Callable | None = None
    request: Callable | None = None
    call: Callable | None = None
    prepare: Callable | None = None
    """Runs before each measurement, and is not timed."""


class Bench:
    """A collection whose newest crawl is of real photos, and a way to serve it."""

    def __init__(self, collection, serve, photos, scratch):
        self.collection, self.serve, self.photos, self.scratch = collection, serve, photos, scratch
        self.crawl = collection.crawls.list()[0]
        self.crawled = f"crawl:{self.crawl.id}"
        self.ids = collection.ids(self.crawled)[:5]
        self.client = serve()
        self._numbers = itertools.count()

    def fresh(self, prefix):
        """Text that no earlier call has given."""
        return f"{prefix}{next(self._numbers)}"

    def new_path(self):
        return self.scratch / self.fresh("export-")

    def change(self, _):
        """Change the collection, so that nothing is left in any cache."""
        self.collection.fields.edit(self.ids[0], title=self.fresh("Plate "))


def features(bench):
    for group in (_searching, _exporting, _crawls, _curating, _publishing):
        yield from group(bench)


def tidy_up(collection):
    """Take back what the features do, so that the collection can be used again."""
    with suppress(NotFoundError):
        collection.trash.restore("all")
    for each in collection.sets.list():
        collection.sets.delete(each.name)
    for each in collection.fields.history(limit=1000):
        collection.fields.undo(each.number)
    for each in collection.saved_searches.list():
        collection.saved_searches.delete(each.id)
    with collection.store.catalog.writing() as tx:
        tx.execute(publications.table.delete())


def _search(bench, queries, prepare=None):
    command = lambda query: ["search", query]  # noqa: E731
    return Feature(queries, command, bench.client.search, bench.collection.search, prepare)


def _searching(bench):
    collection, get, ids = bench.collection, bench.client.get, bench.ids
    yield (
        "Status",
        Feature(
            FIVE_TIMES,
            lambda _: ["status"],
            lambda _: get("/api/status"),
            lambda _: collection.status(),
        ),
    )
    for name, queries in {
        "Keyword search": [f"text:{word}" for word in WORDS],
        "New description": [f"an old photo of a {word} at dawn" for word in WORDS],
        "`layout:`": [f'layout:"sky above {thing}"' for thing in THINGS],
        "Search by part": [f"like:{id_}@0.2,0.2,0.7,0.7" for id_ in ids],
        "`is:duplicate`": [f"is:duplicate width:>{number}" for number in FIVE_TIMES],
        "`is:blurry`": [f"is:blurry width:>{number}" for number in FIVE_TIMES],
        "`ocr:`": [f"ocr:{word}" for word in WORDS],
    }.items():
        yield name, _search(bench, queries)
    yield (
        "Search by example",
        Feature(
            bench.photos,
            lambda photo: ["search", "--image", photo],
            call=lambda photo: collection.search(image=photo),
        ),
    )
    yield (
        "`where`",
        Feature(
            [*zip(ids, THINGS, strict=True)],
            request=lambda pair: get(f"/api/images/{pair[0]}/where", q=pair[1]),
            call=lambda pair: collection.where(*pair),
        ),
    )

    yield (
        "A picture with its family",
        Feature(
            [hit.id for hit in collection.search("is:duplicate", limit=5)] or ids,
            request=lambda id_: get(f"/api/images/{id_}"),
            call=collection.details,
        ),
    )


def _export(bench, queries, format, limit=200, **choices):
    flags = [f"--{name}={value}" for name, value in {"limit": limit, **choices}.items()]
    return Feature(
        queries,
        lambda query: ["export", query, "--format", format, *flags, "-o", bench.new_path()],
        lambda query: bench.client.get(
            "/api/export", q=query, format=format, limit=limit, **choices
        ),
        lambda query: bench.collection.export(
            query, format, bench.new_path(), limit=limit, **choices
        ),
    )


def _exporting(bench):
    collection, everything = bench.collection, [f"width:>{number}" for number in FIVE_TIMES]
    with_files = [f"{query} {bench.crawled}" for query in everything]
    yield "Export of 200 rows", _export(bench, everything, "csv")
    yield "Parquet of 100, split", _export(bench, with_files, "parquet", split="80/10/10")
    yield "Image folder of 100, split", _export(bench, with_files, "imagefolder", split="80/10/10")
    yield (
        "`records` of 200",
        Feature(everything, call=lambda query: collection.records(query, limit=200)),
    )
    pages = [[hit.id for hit in collection.search(query, limit=200)] for query in everything]
    yield "`embeddings` of 200", Feature(pages, call=collection.embeddings)


def _crawls(bench):
    collection, get, crawl = bench.collection, bench.client.get, bench.crawl
    urls, site = (
        [collection.details(id_).hit.sightings[0].url for id_ in bench.ids],
        crawl.sites[0].site,
    )
    yield (
        "`why`",
        Feature(
            urls,
            lambda url: ["why", url],
            lambda url: get("/api/why", url=url),
            collection.outcomes.why,
        ),
    )
    yield (
        "Outcomes of a crawl of 100",
        Feature(
            [crawl.id] * 5,
            lambda id_: ["outcomes", "--crawl", id_],
            lambda id_: get(f"/api/crawls/{id_}/outcomes"),
            lambda id_: list(collection.outcomes.list(id_)),
        ),
    )
    yield (
        "Audit of its site",
        Feature(
            [site] * 5,
            lambda site: ["audit", site],
            lambda site: get(f"/api/sites/{site}/audit"),
            collection.audit,
        ),
    )
    yield "Its `is:new`", _search(bench, [f"{bench.crawled} is:new width:>{n}" for n in FIVE_TIMES])
    if crawl.id != synthetic.CRAWL_ID:
        queries = [f"crawl:{synthetic.CRAWL_ID} is:new width:>{n}" for n in FIVE_TIMES]
        yield "`is:new` of a crawl of all", _search(bench, queries)
        yield (
            "Its first 50 outcomes",
            Feature(
                [synthetic.CRAWL_ID] * 5,
                request=lambda id_: get(f"/api/crawls/{id_}/outcomes", limit=50),
                call=lambda id_: list(collection.outcomes.list(id_, limit=50)),
            ),
        )


def _curating(bench):
    collection, client, ids, fresh = bench.collection, bench.client, bench.ids, bench.fresh
    trash, saved = collection.trash, collection.saved_searches
    yield (
        "A new set of 100",
        Feature(
            [bench.crawled] * 5,
            lambda query: ["set", fresh(SET), "--add", query],
            lambda query: client.post("/api/sets/add", name=fresh(SET), q=query, all=True),
            lambda query: collection.sets.add(fresh(SET), collection.ids(query)),
        ),
    )
    yield "`set:`", _search(bench, [each.query for each in collection.sets.list()[:5]])
    yield (
        "Editing a title",
        Feature(
            ids,
            lambda id_: ["edit", f"id:{id_}", "--title", fresh("Plate "), "--yes"],
            lambda id_: client.post("/api/edits", ids=[id_], title=fresh("Plate ")),
            lambda id_: collection.fields.edit(id_, title=fresh("Plate ")),
        ),
    )
    yield "Keyword search after that", _search(bench, [f"text:{w}" for w in WORDS], bench.change)

    def restore_all(_):
        if trash.files():
            trash.restore("all")

    def remove_only(id_):
        restore_all(id_)
        collection.remove(id_)

    yield (
        "Removing a picture",
        Feature(
            ids[1:4],
            lambda id_: ["remove", f"id:{id_}", "--yes"],
            lambda id_: client.post("/api/removals", ids=[id_]),
            collection.remove,
            restore_all,
        ),
    )
    yield (
        "Restoring it",
        Feature(
            ids[1:4],
            lambda id_: ["trash", "--restore", id_],
            lambda id_: client.post("/api/trash/restore", ids=[id_]),
            trash.restore,
            remove_only,
        ),
    )
    yield (
        "Saving a search",
        Feature(
            WORDS,
            lambda word: ["saved", "--add", f"text:{word} {fresh('width:>')}"],
            lambda word: client.post("/api/saved", q=f"text:{word} {fresh('width:>')}"),
            lambda word: saved.add(f"text:{word} {fresh('width:>')}"),
        ),
    )
    yield (
        "Its new matches",
        Feature(
            [each.id for each in saved.list()[-5:]],
            lambda id_: ["saved", "--new", id_],
            lambda id_: client.get(f"/saved/{id_}/feed"),
            saved.new_matches,
        ),
    )


def _publishing(bench):
    names = [each.name for each in bench.collection.sets.list()[:5]]
    public = bench.serve("--public")
    public.search("")

    def harvest(_):
        public.get("/oai", verb="ListRecords", metadataPrefix="oai_dc")

    yield "OAI-PMH: the first page ever", Feature([0], request=harvest)
    yield "OAI-PMH: a page of 100", Feature(FIVE_TIMES, request=harvest)
    yield "The same after an edit", Feature(range(3), request=harvest, prepare=bench.change)
    yield (
        "A part of the sitemap",
        Feature(FIVE_TIMES, request=lambda _: public.get("/sitemap.xml", part=1)),
    )
    yield (
        "IIIF manifest of 100",
        Feature(names, request=lambda name: public.get(f"/iiif/sets/{name}/manifest")),
    )
    only, keywords = "width:>300", [f"text:{word}" for word in WORDS]
    chosen = bench.serve("--public", "--only", only)
    searching = Feature(
        keywords, None, chosen.search, bench.collection.view(public=True, only=only).search
    )
    yield "Keyword search with `--only`", searching
    yield "The same after an edit, with `--only`", searching._replace(prepare=bench.change)
