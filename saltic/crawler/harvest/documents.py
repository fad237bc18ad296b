"""Making a visit of the response for a page, PDF, style sheet, sitemap or manifest."""

import re
from dataclasses import replace

from saltic.crawler import reasons, tallies
from saltic.crawler.extraction import Document, Link, urls
from saltic.crawler.harvest import (
    body_worker,
    page_changes,
    placement,
    places,
    signed_urls,
)
from saltic.crawler.harvest.downloads import Download
from saltic.crawler.harvest.page_changes import Change, PageChange
from saltic.crawler.harvest.pictures import visit_linked_picture
from saltic.crawler.harvest.router import LATE_RANK, PAGE_KINDS, REVISIT_RANK
from saltic.crawler.harvest.services import Services
from saltic.crawler.harvest.session_ids import without_idle_parameters
from saltic.crawler.harvest.visits import Queued, Visit, result_of
from saltic.crawler.policies import parameters, robots, sites, traps
from saltic.crawler.policies.content import Content, Novelty
from saltic.errors import PictureError
from saltic.imaging import is_pdf
from saltic.index.catalog.frontier import DONE, Result, Task
from saltic.index.catalog.http_cache import CacheEntry
from saltic.records import Failure, shortened

_HTML = re.compile(rb"\W*<(?:!doctype html|html|head|body|title|meta|h1|div|p)\b", re.IGNORECASE)
_LISTED = ("sitemap", "feed")  # the elements of pictures that belong to other pages
_PAGE_INSTEAD = "a page, as servers send for what they lack"
_NO_RESPONSE = (reasons.UNREACHABLE, reasons.TIMED_OUT, reasons.BROKE_OFF)


async def visit_document(services: Services, queued: Queued, download: Download) -> Visit:
    """Raises `PictureError` if the response is of no use."""
    task, previous = queued.task, queued.cached
    is_picture = body_worker.is_picture(download.body) or (
        queued.cached_picture is not None and download.status == 304
    )
    if task.kind in PAGE_KINDS and is_picture:
        return await visit_linked_picture(services, queued, download)
    download = replace(download, url=services.router.parameters.canonical(download.url))
    landed = _landed(services, task, download)
    parsed = None
    if is_pdf(download.body):
        # Parsing stores its pictures' files, so whatever would leave them out is checked first.
        ban, _ = _directives(services, task, Document(), download)
        was_read = previous and previous.findings and landed.url == task.url
        if task.kind not in PAGE_KINDS or (ban and not was_read):
            raise reasons.Skipped(ban or reasons.OTHER_FILE, "a PDF")
        # Under a new ban, what was found in it earlier says which pictures are now opted out.
        parsed = None if ban else await services.parse(download)
    elif download.status != 304:
        if services.render and download.is_html and task.kind in PAGE_KINDS:
            download = await services.render(download)
        parsed = await services.parse(download)
        if task.kind in ("seed", "page"):
            # A browser takes too long for it to try every parameter, and a seed is meant as typed.
            reserved_only = task.kind == "seed" or bool(services.render)
            plain, parsed = await without_idle_parameters(
                services, download, parsed, reserved_only=reserved_only
            )
            download = replace(plain, moved=download.moved, redirects=download.redirects)
            landed = replace(landed, url=download.url)
    there = (
        previous if landed.url == task.url else await services.store.cached(landed.url, task.kind)
    )
    if parsed:
        novelty = services.seen_content.add(task.site, parsed.content)
        entry = services.cache_entry(download, task.kind)
        entry = replace(
            entry, findings=parsed.findings, words=parsed.content.sample, novelty=novelty
        )
    elif there and there.findings:
        entry = there
    else:
        raise reasons.Failed("HTTP 304", "though nothing was cached")
    content = parsed.content if parsed else None
    visit = await _read(services, Visit(landed, DONE, there, entry), download, content)
    if task.kind == "seed":
        await _enter_site(services, queued, visit)
    if landed.url != task.url:
        return _redirected(queued, download, content, visit)
    return replace(visit, task=task)


def failed_document(services: Services, queued: Queued, error: PictureError) -> Visit:
    task = queued.task
    if task.kind == "sitemap" and error.reason == reasons.OTHER_FILE:
        error = reasons.Failed(reasons.NOT_A_SITEMAP, error.detail)
    visit = Visit(task, result_of(error), queued.cached)
    has_worked = queued.cached and queued.cached.named and error.reason not in reasons.MISSING
    if task.guessed and _is_absent(error) and not has_worked:
        visit.quiet = reasons.WRONG_GUESS
    elif task.rank >= REVISIT_RANK and error.reason in reasons.MISSING:
        visit.quiet = reasons.UNLINKED  # nothing links to it, so nothing is broken
    elif task.kind == "seed" and task.url in services.fallbacks and error.reason in _NO_RESPONSE:
        visit.links.append(replace(task, url=services.fallbacks[task.url]))
        visit.quiet = reasons.WRONG_GUESS
    if error.reason == reasons.ROBOTS and (names := parameters.reserved(task.url)):
        # Sites forbid such URLs so that robots will read each page once, under its plain address.
        visit.links.append(replace(task, url=parameters.without(task.url, names), guessed=True))
    return visit


def _is_absent(error: PictureError) -> bool:
    """Whether the error is a way of saying that there is nothing at an address."""
    is_refusal = error.reason.startswith("HTTP 4") and error.reason not in ("HTTP 408", "HTTP 429")
    not_there = (reasons.NOT_A_SITEMAP, reasons.UNREADABLE, reasons.REDIRECTS)
    return is_refusal or isinstance(error, reasons.Skipped) or error.reason in not_there


def _landed(services: Services, task: Task, download: Download) -> Task:
    """The task for the URL that was reached. Raises if that is no part of the crawl."""
    home = sites.origin(download.url) if task.kind == "seed" else task.home
    landed = replace(task, url=download.url, home=home, host=sites.site(home))
    is_html = bool(_HTML.match(download.body, 0, 200))
    if is_html and task.kind == "sitemap":
        raise reasons.Failed(reasons.NOT_A_SITEMAP, "a web page")
    if is_html and task.kind == "stylesheet":
        raise reasons.Skipped(reasons.OTHER_FILE, _PAGE_INSTEAD)
    is_page = task.kind == "manifest" and download.body.lstrip().startswith(b"<")
    refusal = services.router.out_of_bounds(replace(landed, kind="page") if is_page else landed)
    is_left_behind = task.rank >= REVISIT_RANK and sites.site(landed.url) == sites.site(task.url)
    if refusal and not (is_left_behind and refusal == reasons.OFF_SITE):
        raise reasons.Skipped(refusal, download.url)
    return replace(landed, trail=task.trail or traps.extend((), landed.url))


def _redirected(queued: Queued, download: Download, content: Content | None, to: Visit) -> Visit:
    """The visit of a URL that led to another, which holds the visit of that other."""
    task, previous = queued.task, queued.cached
    reason = reasons.REDIRECT if download.redirects else reasons.SAME_PAGE
    visit = Visit(task, Result("done", reason, to.task.url), previous, landed=to)
    for url in download.redirects[1:]:
        visit.note(url, reasons.REDIRECT, to.task.url)
    # The ban there holds here too, where a sitemap may place the same pictures.
    ban = to.entry.ban if to.entry else ""
    left = previous or CacheEntry(task.url)
    if (download.moved or not download.redirects) and download.is_whole and not ban:
        # A page that has moved for good names nothing any more: its pictures are seen where it led.
        is_notice = content and _is_notice(to, content)
        change = Change.NOTICE if is_notice else Change.EDITED
        visit.change = PageChange(places.named_by(previous), change, after=int(bool(content)))
        left = left if is_notice else CacheEntry(task.url)
    visit.entry = replace(left, ban=ban, location=to.task.home if task.kind == "seed" else "")
    return visit


def _is_notice(visit: Visit, content: Content) -> bool:
    """Whether the page that another has moved to is a notice, or else an empty dead end."""
    if content.says_unavailable:
        return len(visit.mentions) <= page_changes.PICTURES_ON_A_NOTICE
    return visit.entry is not None and not (visit.mentions or _page_links(_findings(visit.entry)))


async def _read(
    services: Services, visit: Visit, download: Download, content: Content | None
) -> Visit:
    """Fill a visit with the links and pictures of the document in its cache entry."""
    task, previous, entry = visit.task, visit.previous, visit.entry
    assert entry
    found = _findings(entry)
    visit.failures += _check_whole(task, found, download)
    old = _findings(previous) if content and previous and previous.findings else None
    if old and task.reread:
        found = await signed_urls.keep_fetched(services.store, old, found)
        entry = replace(entry, findings=body_worker.pack(found))

    ban, nofollow = _directives(services, task, found, download)
    _follow(services, visit, found, Novelty(entry.novelty), ban=bool(ban), nofollow=nofollow)
    if task.kind in PAGE_KINDS:
        _note_page(services, visit, found, download)
    if ban and await services.galleries.left_with_thumbnail(task, found):
        visit.tallies[tallies.THUMBNAILS_ONLY] += 1
    _note_unfetched(visit, found, ban)

    # What a document withholds, or could not show, is not known to be gone.
    withholds = ban or found.script_shell or found.refresh or not download.is_whole
    unseen = places.named_by(previous) if withholds else set()
    pictures = [] if ban else list(found.pictures)
    if task.fragment and not found.title:  # nobody visits it, so its referrer is their page
        pictures = [replace(e, context=replace(e.context, page_url="")) for e in pictures]
    if any(picture.context.element in _LISTED for picture in pictures):
        visit.links.append(replace(task, kind="entries", rank=LATE_RANK))
        pictures = []
    elif any(each.context.page_url.partition("#")[0] != task.url for each in pictures):
        pictures, left_out = await placement.on_their_pages(services, visit, pictures)
        unseen |= left_out & places.named_by(previous)
    visit.entry = replace(entry, title=found.title, ban=ban)
    placement.mention(services, visit, pictures, unseen, found.referrer_policy, nofollow=nofollow)
    if withholds:
        visit.change = None
    elif old and content and previous and visit.change and task.kind in PAGE_KINDS:
        unlinked = _linked(services, task, old) - _linked(services, task, found)
        dropped = visit.change.dropped | unlinked
        visit.change = page_changes.compare(dropped, old, previous.words, found, content)
    return visit


def _findings(entry: CacheEntry) -> Document:
    return body_worker.unpack(entry.findings)


def _page_links(found: Document) -> list[str]:
    return [link.url for link in found.links if link.kind == "page"]


def _check_whole(task: Task, found: Document, download: Download) -> list[Failure]:
    """The failures that have left a document incomplete. Raises if it is of no use at all."""
    if (lacking := download.lacking) and not found.pictures:
        raise reasons.Failed(lacking.reason, f"for {lacking.url}, which its scripts need")
    if task.kind not in PAGE_KINDS and any(p.context.page_url == task.url for p in found.pictures):
        raise reasons.Skipped(reasons.OTHER_FILE, _PAGE_INSTEAD)
    if task.kind == "sitemap" and found.cut_off:
        return [Failure(task.url, reasons.BROKE_OFF, "it ends before its last tag", task.referrer)]
    return [lacking] if lacking else []


def _note_page(services: Services, visit: Visit, found: Document, download: Download) -> None:
    visit.directives = found.meta_robots | download.directives
    visit.pdf_pages = {e.context.page_url for e in found.pictures if e.context.page_number}
    visit.tallies[tallies.SCRIPT_SHELLS] += found.script_shell
    visit.tallies[tallies.HIDING_MORE] += found.hides_more
    if not visit.task.reread:
        services.cookie_walls.note_page(visit.task.url, found)


def _note_unfetched(visit: Visit, found: Document, ban: str) -> None:
    """Account for the URLs that a document names and that will not be requested."""
    for url, reason in found.skipped:
        visit.note(shortened(url), reason, skipped=True)
    for best, *others in (picture.urls for picture in found.pictures if ban):
        visit.note(shortened(best), ban, skipped=True)
        for url in others:
            visit.note(shortened(url), reasons.OTHER_SIZE)


def _directives(
    services: Services, task: Task, found: Document, download: Download
) -> tuple[str, bool]:
    """The robots directive that withholds a document's pictures, and whether one bars its links."""
    obeyed = found.meta_robots | download.directives
    if not services.scope.obeys_robots(task.url):
        obeyed = frozenset()
    elif task.kind in ("sitemap", "stylesheet"):
        obeyed -= {"noindex"}  # which keeps the file itself out of search results, as Yoast does
    return robots.picture_ban(obeyed), robots.forbids_following(obeyed)


def _follow(
    services: Services,
    visit: Visit,
    found: Document,
    novelty: Novelty,
    *,
    ban: bool,
    nofollow: bool,
) -> None:
    task, router = visit.task, services.router
    links = list(found.links)
    if ban:  # the pictures of a page's style sheets and manifests are that page's pictures
        links = [link for link in links if link.kind in ("page", "sitemap")]
        for link in set(found.links).difference(links):
            visit.note(link.url, reasons.PAGE_LEFT_OUT)
    if task.guessed and found.sequel and router.is_new_part(found):
        links.append(Link(found.sequel, embedded=True, guessed=True))
    parent = replace(task, trail=task.trail[-1:]) if novelty == Novelty.TEXT else task
    visit.links, visit.refused = router.route(
        parent, links, nofollow=nofollow, policy=found.referrer_policy
    )
    has_moved = found.refresh and sites.site(found.refresh) != sites.site(task.url)
    if has_moved and task.kind == "seed" and not task.referrer:  # as after a redirect, but once
        visit.links.append(replace(task, url=found.refresh, referrer=task.url))
    if not task.reread:
        router.traps.note_page(task.site, task.trail, task.suspicion, novelty, len(visit.links))


def _linked(services: Services, task: Task, found: Document) -> places.Places:
    """The places at which a page has sightings, if its links lead to pictures."""
    pages = (services.router.page_url(url, task.home) for url in _page_links(found))
    return places.on_page(task.url, pages)


async def _enter_site(services: Services, queued: Queued, visit: Visit) -> None:
    """Add the other ways into a seed's site: its sitemaps, and what earlier crawls read."""
    seed, origin = visit.task, sites.origin(queued.task.url)
    if (origin, seed.home) in services.entered:
        return
    services.entered.add((origin, seed.home))
    visit.tallies[tallies.MOVED + seed.host] += seed.host != seed.site
    if services.plan.options.depth is not None:
        return
    try:
        stated = (await services.robots.rules(seed.url)).sitemaps
    except PictureError:
        stated = []
    resolved = (urls.resolve(seed.url, reference) for reference in stated)
    links = [Link(url, "sitemap") for url in resolved if url.startswith("http")]
    guess = Link(f"{seed.home}/sitemap.xml", "sitemap", guessed=True)
    sitemaps, refused = services.router.route(seed, links or [guess])
    referrer = f"{seed.home}/robots.txt" if links else ""
    visit.links += (replace(task, referrer=referrer) for task in sitemaps)
    visit.refused += refused
    # A page may be gone, and its link too. If the site has moved, its old pages are checked too.
    earlier_home = queued.cached.location if queued.cached else ""
    await services.store.revisit(seed, {seed.home, origin, earlier_home or origin})
