"""Writing a batch of visits into the catalog, all in the caller's transaction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import get_args

from saltic.crawler import reasons
from saltic.crawler.harvest import page_changes, places, rereads
from saltic.crawler.harvest.mention_resolver import MentionResolver
from saltic.crawler.harvest.plan import Plan
from saltic.crawler.harvest.router import precedence
from saltic.crawler.harvest.visits import Visit
from saltic.index.catalog import (
    absences,
    crawls,
    failures,
    frontier,
    http_cache,
    images,
    mentions,
    outcomes,
    page_versions,
    sightings,
)
from saltic.index.catalog.absences import Absence
from saltic.index.catalog.frontier import PENDING, Result, Task
from saltic.index.catalog.opt_outs import Source, Stated
from saltic.index.catalog.outcomes import Outcome, State
from saltic.index.catalog.schema import Transaction
from saltic.index.files import Files
from saltic.jobs import intake
from saltic.jobs.returning_pictures import block_returning
from saltic.records import Failure, shortened


def record(
    tx: Transaction, plan: Plan, files: Files, items: Sequence[Visit], links: Sequence[Task]
) -> set[str]:
    """Store visits and the links that they found. Returns the hosts that were given work.

    `files` must have been flushed since their pictures were written.
    """
    visits = [visit for item in items for visit in (item, item.landed) if visit]
    refused = [link for visit in visits for link in visit.refused]
    named = [mention for visit in visits for mention in visit.mentions]
    decided = [outcome for visit in visits for outcome in visit.outcomes]
    visits = _first_visits(tx, plan, visits)
    pictures = [visit for visit in visits if visit.task.kind == "picture"]
    documents = [visit for visit in visits if visit.task.kind not in frontier.PICTURE_KINDS]
    decided += (_outcome(v.task, v.result, v.quiet) for v in documents if v.task.kind != "entries")
    decided += _admit_pictures(tx, plan, files, pictures)
    decided += (
        Outcome(each.url, "failed", each.reason, each.detail, each.page_url, visit.task.site)
        for visit in visits
        for each in visit.failures
    )
    _note_opt_outs(tx, visits)
    _note_absences(tx, plan, documents)
    _mark_missing(tx, plan, [*pictures, *documents])
    _update_cache(tx, plan, visits)
    _update_failures(tx, plan, pictures, documents)
    frontier.put(tx, plan.crawl_id, ((visit.task, visit.result) for visit in visits))
    hosts = offer(tx, plan.crawl_id, links, refused)
    tallies = ((v.task.site, name) for v in documents for name in v.tallies.elements())
    crawls.count_up(tx, plan.crawl_id, Counter(tallies))
    fetched = (visit.task.key for visit in visits if visit.task.kind in frontier.PICTURE_KINDS)
    waiting = mentions.take(tx, plan.crawl_id, fetched)
    return hosts | MentionResolver(tx, plan, decided).resolve([*waiting, *named])


def offer(
    tx: Transaction, crawl_id: int, links: Iterable[Task], refused: Iterable[tuple[Task, str]] = ()
) -> set[str]:
    """Add links to the frontier, where they are new or better. Returns the hosts given work."""
    best: dict[int, tuple[Task, str]] = {}
    for link in (*((task, "") for task in links), *refused):
        key = link[0].key
        if key not in best or _is_better(link, best[key]):
            best[key] = link
    results = frontier.results(tx, crawl_id, best)
    open_keys = [key for key, result in results.items() if result.state in ("pending", "parked")]
    held = frontier.tasks(tx, crawl_id, open_keys)
    added, parked, unparked = [], [], []
    for key, (task, reason) in best.items():
        if key in results and not (
            key in held and _is_better((task, reason), (held[key], results[key].reason))
        ):
            continue
        if reason:
            parked.append((task, Result("parked", reason)))
        elif key in results and results[key].state == "parked":
            unparked.append(task)
        else:
            added.append(task)
    frontier.put(tx, crawl_id, [*((task, PENDING) for task in added), *parked])
    rereads.unpark(tx, crawl_id, unparked)
    outcomes.record_crawled(tx, crawl_id, [_outcome(*each) for each in parked])
    return {task.host for task in (*added, *unparked)}


def _is_better(link: tuple[Task, str], other: tuple[Task, str]) -> bool:
    if other[0].reread:
        return False
    return precedence(link[0], refused=bool(link[1])) < precedence(other[0], refused=bool(other[1]))


def _first_visits(tx: Transaction, plan: Plan, visits: Sequence[Visit]) -> list[Visit]:
    """Drop second visits, as when two URLs redirect to one, and parkings that are out of date."""
    keys = [visit.task.key for visit in visits]
    results = frontier.results(tx, plan.crawl_id, keys)
    parked = (visit.task.key for visit in visits if visit.result.state == "parked")
    current = frontier.tasks(tx, plan.crawl_id, parked)
    first = []
    for key, visit in zip(keys, visits, strict=True):
        if key in results and results[key].state not in ("pending", "parked"):
            continue
        if visit.result.state != "parked" or current[key] == visit.task:
            results[key] = visit.result
            first.append(replace(visit))  # a copy, in case the transaction is rolled back
    return first


def _outcome(task: Task, result: Result, quiet: str = "") -> Outcome:
    """The outcome of a task that did not give a picture."""
    state: State
    reason, detail = result.reason, result.detail
    if quiet or (task.kind == "picture" and result.state == "failed"):
        # Whether a picture's failure counts is known when its other sizes have been tried.
        state, reason, detail = "other", quiet or reasons.OTHER_SIZE, f"{reason} {detail}".strip()
    elif result.state == "done":
        reason = reason or reasons.DOCUMENTS.get(task.kind, "")
        state = "other" if reason else "read"
    elif result.state == "failed":
        state = "failed"
    else:
        state = "unread" if reason in reasons.LIMITS else "skipped"
    return Outcome(shortened(task.url), state, reason, detail, task.referrer, task.site)


def _admit_pictures(
    tx: Transaction, plan: Plan, files: Files, visits: Sequence[Visit]
) -> list[Outcome]:
    """Store the images, give each result its image's row, and say which are new or changed."""
    block_returning(tx, [(v.stored, v.task.url) for v in visits if v.stored])
    admitted = intake.admit(tx, files, [(v.stored, ()) for v in visits if v.stored], flushed=True)
    held = images.load(tx, {v.previous.image_row or 0 for v in visits if v.previous})
    new, decided = set(admitted.new), []
    for visit in visits:
        task, before = visit.task, visit.previous.image_row if visit.previous else None
        before_id = held[before].id if before in held else ""
        id_ = visit.stored.image.id if visit.stored else before_id
        if id_ in admitted.blocked or (visit.result.state == "done" and not id_):
            visit.result, visit.entry = Result("skipped", reasons.REMOVED), None
        elif visit.result.state == "failed" and visit.result.reason not in reasons.MISSING:
            visit.result = replace(visit.result, number=before)
        if visit.result.state != "done":
            decided.append(_outcome(task, visit.result))
            continue
        row = admitted.rows.get(id_, before)
        visit.result = replace(visit.result, number=row)
        visit.entry = visit.entry and replace(visit.entry, image_row=row)
        replaced = before_id if before_id != id_ else ""
        if replaced:
            sightings.Marking(tx, plan.private).replaced(task.url, row)
        state: State = "changed" if replaced else "new" if id_ in new else "unchanged"
        new.discard(id_)
        url, detail = shortened(task.url), visit.result.detail
        decided.append(Outcome(url, state, "", detail, task.referrer, task.site, id_, replaced))
    return decided


def _note_opt_outs(tx: Transaction, visits: Sequence[Visit]) -> None:
    now = datetime.now(UTC)
    for source in get_args(Source):
        stated = {
            url: Stated(visit.opt_outs[source], now)
            for visit in visits
            if source in visit.opt_outs
            for url in (visit.task.url, *visit.pdf_pages)
        }
        sightings.note_opt_outs(tx, source, stated)


def _note_absences(tx: Transaction, plan: Plan, documents: Sequence[Visit]) -> None:
    """Keep the places that documents no longer name, to be judged when the crawl ends."""
    compared = {_cache_key(plan, v): v for v in documents if v.change and v.previous}
    held, found, now = absences.load(tx, compared), {}, datetime.now(UTC)
    for key, visit in compared.items():
        task, change = visit.task, visit.change
        if change and (change.dropped or key in held):
            kind = "page" if task.kind == "seed" else task.kind
            dropped = places.pack(change.dropped)
            absence = Absence(
                plan.crawl_id, task.site, task.url, kind, dropped, now,
                change.change, change.before, change.after,
            )  # fmt: skip
            named = set() if visit.landed else places.named_by(visit.entry)
            found[key] = page_changes.merge(held.get(key), absence, named)
    absences.put(tx, {key: absence for key, absence in found.items() if absence})
    absences.delete(tx, (key for key, absence in found.items() if not absence))


def _mark_missing(tx: Transaction, plan: Plan, visits: Sequence[Visit]) -> None:
    """Mark gone what answered 404 or 410, and the pictures of a document that did."""
    marking = sightings.Marking(tx, plan.private)
    for visit in (visit for visit in visits if visit.result.reason in reasons.MISSING):
        lost = marking.at_url(visit.task.url)
        if visit.previous:
            lost |= marking.at_places(places.named_by(visit.previous), plan.started)
            lost |= marking.on_page(visit.task.url)
        absences.note_losses(tx, plan.crawl_id, visit.task.site, lost)


def _update_cache(tx: Transaction, plan: Plan, visits: Sequence[Visit]) -> None:
    replaced = {
        _cache_key(plan, visit): old.findings
        for visit in visits
        if (old := visit.previous) and old.findings and _replaces(visit, old.findings)
    }
    page_versions.keep(tx, plan.crawl_id, replaced)
    changed = (v for v in visits if v.entry and v.entry != v.previous)
    http_cache.put(tx, {_cache_key(plan, v): v.entry for v in changed if v.entry})
    missing = (v for v in visits if v.previous and v.result.reason in reasons.MISSING)
    http_cache.delete(tx, (_cache_key(plan, visit) for visit in missing))


def _replaces(visit: Visit, findings: bytes) -> bool:
    if visit.entry:
        return visit.entry.findings != findings
    return visit.result.reason in reasons.MISSING


def _update_failures(
    tx: Transaction, plan: Plan, pictures: Sequence[Visit], documents: Sequence[Visit]
) -> None:
    had = (visit.task.url for visit in (*pictures, *documents) if visit.result.state == "done")
    failures.clear(tx, had, plan.crawl_id)
    failed = (v for v in documents if v.result.state == "failed" and not v.quiet)
    listed = [
        Failure(v.task.url, v.result.reason, v.result.detail, v.task.referrer) for v in failed
    ]
    listed += (each for visit in (*pictures, *documents) for each in visit.failures)
    failures.record(tx, listed, plan.crawl_id)


def _cache_key(plan: Plan, visit: Visit) -> int:
    return plan.cache_key(visit.task.url, visit.task.kind)
