"""HTML pages: their pictures, each with what the page says about it."""

import re
from dataclasses import replace

from saltic.crawler import reasons
from saltic.crawler.extraction import referrer_policies
from saltic.crawler.extraction.contexts import describe, is_shown
from saltic.crawler.extraction.display import display_of
from saltic.crawler.extraction.markup import parse
from saltic.crawler.extraction.offer_groups import Groups, candidates_of, group
from saltic.crawler.extraction.offers import Offer
from saltic.crawler.extraction.references import References
from saltic.crawler.extraction.results import Document, Link, Picture
from saltic.crawler.extraction.sizes import access_copy, best_first
from saltic.crawler.extraction.urls import names_picture
from saltic.records import Context, shortened

SHELL_TEXT_CHARS = 200
"""Room for "Loading..." and a plea to switch JavaScript on."""

_START, _END = re.compile("<html", re.IGNORECASE), re.compile("</(?:html|body)", re.IGNORECASE)


def read_page(source: str, url: str, max_size_px: int, *, nested: bool = False) -> Document:
    """Read HTML. If it is `nested` in another page, the HTML nested in it in turn is left out."""
    markup = parse(source)
    references = References(markup, url, max_size_px)
    groups = group(references.offers.found)
    contexts = describe(markup, references, groups.pictures, url)
    pictures = [
        _picture(offers, context, references.referrer_policy, max_size_px)
        for offers, context in zip(groups.pictures, contexts, strict=True)
    ]
    links = dict(references.links)
    if not nested:
        _add_nested(references, pictures, links, url, max_size_px)
    is_empty = len(markup.text) < SHELL_TEXT_CHARS and not any(
        is_shown(offers[0].element) and offers[0].kind != "script" for offers in groups.pictures
    )
    leads_on = any(link.kind == "page" and not link.embedded for link in references.links.values())
    is_viewer = any(link.kind == "manifest" for link in references.links.values())
    shows_nothing = is_empty and not is_viewer and not (leads_on and markup.text)
    goes_on = any(link.embedded and link.guessed for link in links.values())
    return Document(
        tuple(pictures),
        tuple(links.values()),
        references.title,
        frozenset(references.robots),
        script_shell=references.has_scripts and shows_nothing,
        hides_more=references.has_load_more and not goes_on,
        cut_off=bool(_START.search(source, 0, 1000)) and not _END.search(source),
        refresh=references.refresh if is_empty else "",
        skipped=_skipped(references, groups, pictures),
        referrer_policy=references.referrer_policy,
    )


def _picture(offers: list[Offer], context: Context, page_policy: str, max_size_px: int) -> Picture:
    candidates = candidates_of(offers)
    urls = best_first(candidates, max_size_px)
    element = offers[0].element
    policy = referrer_policies.in_markup(element.get("referrerpolicy")) or page_policy
    if "noreferrer" in element.words("rel"):
        policy = "no-referrer"
    return Picture(
        urls,
        context,
        access_copy(candidates, urls[0], max_size_px),
        referrer_policy=policy,
        guessed=offers[0].kind == "script",
        display=display_of(offers),
    )


def _skipped(
    references: References, groups: Groups, pictures: list[Picture]
) -> tuple[tuple[str, str], ...]:
    found = {
        **dict.fromkeys(references.other_files, reasons.OTHER_FILE),
        **dict.fromkeys(references.offers.stand_ins + groups.placeholders, reasons.PLACEHOLDER),
        **dict.fromkeys(groups.tracking_pixels, reasons.TRACKING_PIXEL),
    }
    named = {url for picture in pictures for url in picture.urls}
    return tuple((shortened(url), reason) for url, reason in found.items() if url not in named)


def _add_nested(
    references: References,
    pictures: list[Picture],
    links: dict[str, Link],
    url: str,
    max_size_px: int,
) -> None:
    """Add the pictures and links that only inline frames and the HTML in scripts name."""
    named = {each for picture in pictures for each in picture.urls}
    framed = [(fragment, True) for fragment in references.fragments]
    for fragments, guessed in ((framed, False), (references.scripted_fragments, True)):
        for fragment, is_whole in fragments:
            found = read_page(fragment, references.base, max_size_px, nested=True)
            for each in found.pictures:
                # A string that is only the start of a tag names half a URL.
                if each.urls[0] not in named and (is_whole or names_picture(each.urls[0])):
                    named.update(each.urls)
                    context = replace(each.context, page_url=url, page_title=references.title)
                    pictures.append(replace(each, context=context, guessed=guessed))
            for link in found.links if is_whole else ():
                links.setdefault(link.url, replace(link, guessed=guessed or link.guessed))
