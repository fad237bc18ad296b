"""Testing whether the parameters in a page's URL make any difference to the page."""

from collections.abc import Collection
from dataclasses import replace

from saltic.crawler.harvest import body_worker
from saltic.crawler.harvest.body_worker import ParsedDocument
from saltic.crawler.harvest.downloads import ACCEPT_PAGE, Download
from saltic.crawler.harvest.services import Services
from saltic.crawler.policies import parameters
from saltic.errors import PictureError

_TESTS_PER_PAGE = 3
_CHANCE_FACTOR = 2  # how much more a page's random corner may differ one time than another


async def without_idle_parameters(
    services: Services, download: Download, parsed: ParsedDocument, *, reserved_only: bool
) -> tuple[Download, ParsedDocument]:
    """The same page under its URL less the parameters that prove to make no difference to it."""
    known = services.router.parameters
    for names in known.untested(download.url)[:_TESTS_PER_PAGE]:
        is_reserved = names[0] in parameters.reserved(download.url)
        if reserved_only and not is_reserved:
            break
        test = _adds_nothing if is_reserved else _is_idle
        try:
            plain, plain_parsed = await _read(services, parameters.without(download.url, names))
            is_idle = await test(services, download.url, names, parsed, plain_parsed)
        except PictureError:
            is_idle = False
        if is_idle:
            download, parsed = plain, plain_parsed
        else:
            known.note_significant(download.url, names)
    return download, parsed


async def _is_idle(
    services: Services, url: str, names: list[str], given: ParsedDocument, plain: ParsedDocument
) -> bool:
    """Whether a page is the same without a parameter that may mean anything."""
    ours, theirs = given.content, plain.content
    if ours.template_digest != theirs.template_digest and ours.exact_digest != theirs.exact_digest:
        return False
    if _targets(given, names) != _targets(plain, names):
        return False
    if ours.exact_digest != theirs.exact_digest:
        # Only numbers differ, which counts unless they differ each time, as a clock's do.
        _, again = await _read(services, parameters.without(url, names))
        if again.content.exact_digest == theirs.exact_digest:
            return False
    issued = _values(plain, names)
    if issued - _values(given, names):
        # The links carry other values. Those of a cursor would be the same next time.
        _, again = await _read(services, parameters.without(url, names))
        if not issued.isdisjoint(_values(again, names)):
            return False
        services.router.parameters.note_session_id(url, names[0])
    return True


async def _adds_nothing(
    services: Services, url: str, names: list[str], given: ParsedDocument, plain: ParsedDocument
) -> bool:
    """Whether reserved parameters add no more to a page than merely reading it again does.

    An exact match would be too much to ask of a page with a clock or a random picture.
    """

    def additions(page: ParsedDocument) -> list[int]:
        both = zip(_targets(page, names), _targets(plain, names), strict=True)
        words = set(page.content.words.tolist()).difference(plain.content.words.tolist())
        return [len(words), *(len(ours - theirs) for ours, theirs in both)]

    if any(added := additions(given)):
        _, again = await _read(services, parameters.without(url, names))
        if any(a > _CHANCE_FACTOR * b for a, b in zip(added, additions(again), strict=True)):
            return False
    services.router.parameters.note_idle(url, names)
    return True


async def _read(services: Services, url: str) -> tuple[Download, ParsedDocument]:
    fetched = await services.fetch(url, headers={"Accept": ACCEPT_PAGE}, document=True)
    # A site may insist on a session id, and redirect to the same page with a new one.
    download = replace(fetched, url=url, redirects=(), moved=False)
    if services.render and download.is_html:
        download = await services.render(download)
    return download, await services.parse(download)


def _targets(page: ParsedDocument, names: Collection[str]) -> list[set[str]]:
    """A page's pictures and links, but for the parameters themselves and any cache busters."""
    found = body_worker.unpack(page.findings)
    both = [each.urls[0] for each in found.pictures], [each.url for each in found.links]
    return [{parameters.unversioned(parameters.without(e, names)) for e in urls} for urls in both]


def _values(page: ParsedDocument, names: Collection[str]) -> set[str]:
    links = body_worker.unpack(page.findings).links
    return {value for link in links for value in parameters.values(link.url, names)}
