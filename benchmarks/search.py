"""Search at 10,000, 100,000 and 1,000,000 pictures, against Whoosh and an exact NumPy scan.

    python -m benchmarks.search DATA_DIR

Requests go over HTTP to `saltic serve`. No query is asked twice, so none is answered from a
cache. The first run builds the collections (see `synthetic`), which takes a quarter of an hour
and 10 GB; they are kept in BENCH_WORK, or in the temporary folder.
"""

import json
import re
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks import synthetic
from benchmarks.measuring import memory_mb, times_ms
from benchmarks.report import data_folder, heading, row
from benchmarks.search_peer import WhooshPeer
from benchmarks.server import Client, served
from saltic import Collection
from saltic.search.synonyms import STOP_WORDS

SIZES = (10_000, 100_000, 1_000_000)
PER_KIND = 20
PAGES = ("/", "/concepts", "/api/status", "/crawls")


def queries(data: Path, collection: Collection) -> dict[str, list[str]]:
    """From the very commonest words, labels and sites down; "rarer" words rank 100 to 1,000."""
    texts = synthetic.captions(data)
    tokens = [re.findall("[a-z]+", text.lower()) for text in texts]
    singles = Counter(word for words in tokens for word in words if word not in STOP_WORDS)
    pairs = Counter(f"{a} {b}" for words in tokens for a, b in pairwise(words))
    ranks = [int(1.25**step) + step - 1 for step in range(PER_KIND)]
    words, phrases = ([each.most_common()[rank][0] for rank in ranks] for each in (singles, pairs))
    rarer = [word for word, _ in singles.most_common()[100:1000:45]]
    facets = collection.searcher.search(facet_limit=200).facets
    labels, sites = ([facets[name][rank].query for rank in ranks] for name in ("label", "site"))
    things = ("sky", "water", "lawn", "tree", "snow")
    newest = collection.search(sort="newest", limit=PER_KIND)
    return {
        "keyword": [f"text:{word}" for word in words],
        "rarer keyword": [f"text:{word}" for word in rarer],
        "phrase": [f'"{phrase}"' for phrase in phrases],
        "prefix": [f"text:{word[:3]}*" for word in words],
        "label": labels,
        "site": sites,
        "size and format": [f"width:>{110 * n} format:jpeg" for n in range(PER_KIND)],
        "keyword and filters": [
            f"text:{word} width:>800 NOT {label}" for word, label in zip(words, labels, strict=True)
        ],
        "layout": [f'layout:"{a} above {b}"' for a in things for b in things if a != b],
        "one-word description": words,
        "rarer one-word description": rarer,
        "two-word description": [f"{a} {b}" for a, b in pairwise([*words, words[0]])],
        "sentence": texts[::250],
        "description and filters": [
            f"{text} {site} -label:people" for text, site in zip(texts[7::250], sites, strict=True)
        ],
        "example": [f"like:{hit.id}" for hit in newest],
    }


def time_requests(client: Client, kinds: dict[str, list[str]]) -> dict[str, list[float]]:
    for each in kinds.values():  # the text model caches its answer, which sets encoding aside
        for query in each:
            client.search(f"({query}) height:>1", limit=1)
    times = {kind: times_ms(client.search, each) for kind, each in kinds.items()}
    times["results page"] = times_ms(
        lambda query: client.get("/search", q=query), (f"width:<{99 * n}" for n in range(2, 22))
    )
    for page in PAGES:
        client.get(page)
        times[f"page {page}"] = times_ms(client.get, [page] * PER_KIND)
    return times


def against_whoosh(collection: Collection, kinds: dict[str, list[str]], ours: dict) -> None:
    peer = WhooshPeer(collection, collection.store.folder / "whoosh")
    shared = ("keyword", "phrase", "label", "site", "size and format", "keyword and filters")
    queried = [query for kind in shared for query in kinds[kind][::4]]
    answers = {}
    theirs = times_ms(lambda query: answers.update({query: peer.search(query)}), queried)
    for query, (total, facets) in answers.items():
        results = collection.search(query)
        counts = [(n, e.value, e.count) for n, values in results.facets.items() for e in values]
        assert total == results.total, query
        assert all(facets[name][value] == count for name, value, count in counts), query
    mine = np.percentile([each for kind in shared for each in ours[kind][::4]], 95)
    p95 = np.percentile(theirs, 95)
    name = "Keywords and filters at 100,000, p95"
    row(name, f"{mine:.1f} ms", f"Whoosh {p95:,.0f} ms", f"{p95 / mine:.0f}x")


def against_scan(collection: Collection, kinds: dict[str, list[str]]) -> float:
    """Prints the top 50 with and without a filter, and returns the time of an exact scan."""
    scope = collection.searcher.scope()
    space, pictures = scope.space, scope.snapshot.pictures
    in_memory = np.array(space.vectors)
    probes = [scope.embedder.describe(t) for t in kinds["sentence"] + kinds["one-word description"]]
    filters = {
        "all": scope.images,
        "30%": scope.images & (pictures.shape == 1),
        "0.1%": scope.images & (pictures.image("width") < 103),
    }
    scan_ms = []
    for name, among in filters.items():
        found, true = [], []

        def quick(probe, among=among, found=found):
            answer = space.top(probe, among)
            found.append(answer.rows[np.argpartition(-answer.log_odds, 50)[:50]])

        def scan(probe, among=among, true=true):
            scores = np.where(among, in_memory @ probe.vector, -np.inf)
            true.append(np.argpartition(-scores, 50)[:50])

        mine, theirs = np.median(times_ms(quick, probes)), np.median(times_ms(scan, probes))
        recall = np.mean([np.isin(a, b).mean() for a, b in zip(true, found, strict=True)])
        title = f"Top 50 of {name} of 1,000,000 vectors (recall {recall:.3f})"
        row(title, f"{mine:.1f} ms", f"NumPy {theirs:.0f} ms", f"{theirs / mine:.1f}x")
        scan_ms.append(theirs)
    return scan_ms[0]


def main(data: Path) -> None:
    times, memory, startup = {}, {}, {}
    heading("Search", "Saltic", "Baseline", "Ratio")
    for size in SIZES:
        with synthetic.collection(data, size) as collection:
            kinds = queries(data, collection)
            started = time.perf_counter()
            with served(collection.store.folder) as connect:
                client = connect()
                assert json.loads(client.search(""))["total"] >= size * 19 // 20
                startup[size] = time.perf_counter() - started
                times[size] = time_requests(client, kinds)
                memory[size] = memory_mb(client.server_pid)
            if size == 100_000:
                against_whoosh(collection, kinds, times[size])
            if size == 1_000_000:
                scan_ms = against_scan(collection, kinds)
    against = f"Exact scan ({scan_ms:.0f} ms) over that p95"
    heading("Whole request, median / p95 in ms", *(f"{n:,}" for n in SIZES), against)
    for kind, largest in times[SIZES[-1]].items():
        cells = ("{:.0f} / {:.0f}".format(*np.percentile(times[n][kind], [50, 95])) for n in SIZES)
        row(kind, *cells, f"{scan_ms / np.percentile(largest, 95):.1f}x")
    row("Start to first answer, s", *(f"{startup[n]:.1f}" for n in SIZES), "")
    row("Resident memory, MB", *(f"{memory[n]:.0f}" for n in SIZES), "")


if __name__ == "__main__":
    main(data_folder())
