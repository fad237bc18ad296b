"""One pass over a page's elements, which collects its links, pictures and metadata."""

# ruff: noqa: SIM905

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from urllib.parse import unquote

from saltic import dates
from saltic.crawler.extraction import (
    forms,
    linked_data,
    links,
    referrer_policies,
    script_targets,
    scripts,
)
from saltic.crawler.extraction.css import read_css
from saltic.crawler.extraction.markup import Element, Markup, tidy
from saltic.crawler.extraction.offers import LIGHTBOX_ATTRIBUTES, Offers
from saltic.crawler.extraction.page_dates import DATE_METAS
from saltic.crawler.extraction.results import Link
from saltic.crawler.extraction.rights import spdx
from saltic.crawler.extraction.sizes import Candidate
from saltic.crawler.extraction.urls import is_data, may_be_document, names_picture, resolve
from saltic.records import Context

ROBOT_NAMES = ("robots", "saltic")

_PICTURE_METAS = frozenset(
    """og:image og:image:url og:image:secure_url twitter:image twitter:image:src image thumbnail
    thumbnailurl contenturl""".split()
)
_LICENSE_METAS = frozenset({"license", "dc.rights", "dcterms.license", "dcterms.rights"})
_AUTHOR_METAS = frozenset({"author", "dc.creator", "dcterms.creator"})
_CREATOR_PROPERTIES = frozenset({"creator", "creditText", "cc:attributionName"})
_PICTURE_LIGHTBOX = LIGHTBOX_ATTRIBUTES - {"data-fancybox"}  # which opens films and pages too
_HANDLERS = frozenset(
    {"onclick", "ondblclick", "onmousedown", "onmouseover", "x-on:click", "@click"}
)
_REDIRECT_CHARS = 200
_JUMP_MENU = re.compile(r"location|jump|window\.open|\.src\b", re.IGNORECASE)
_REFRESH = re.compile(r"""\s*(\d*)[\d.]*\s*[;,]?\s*(?:url\s*=\s*)?["']?([^"']*)""", re.IGNORECASE)


class References:
    """All that a page refers to and declares, collected as the object is made."""

    def __init__(self, markup: Markup, url: str, max_size_px: int) -> None:
        self._markup = markup
        bases = (e.get("href") for e in markup.elements if e.tag == "base" and e.get("href"))
        base = resolve(url, next(bases, ""))
        self._url = url
        self.base = base if base and not is_data(base) else url
        self.offers = Offers(self.base, max_size_px)
        self.links: dict[str, Link] = {}
        self.title = self.referrer_policy = self.author = self.published = ""
        self.robots: set[str] = set()
        self.licenses: list[tuple[Element, str]] = []
        """Each element that states a licence, with its SPDX identifier."""
        self.creators: list[Element] = []
        self.other_files: list[str] = []
        """The links to films, archives and the like."""
        self.fragments: list[str] = []
        """The HTML of inline frames."""
        self.scripted_fragments: list[tuple[str, bool]] = []
        """The HTML that scripts hold in strings, and whether each is known to be whole."""
        self.refresh = ""
        """The URL to which a meta tag sends the browser at once."""
        self.has_load_more = False
        self.has_scripts = False
        """Whether it has scripts that could add pictures, unlike one that only redirects."""
        readers: dict[str, Callable[[Element], None]] = {
            **dict.fromkeys(("a", "area"), self._anchor),
            **dict.fromkeys(("frame", "iframe", "object", "embed"), self._frame),
            "link": self._link,
            "meta": self._meta,
            "script": self._script,
            "style": self._style,
            "title": self._title,
            "button": self._button,
            "input": self._input,
            "option": self._option,
        }
        for element in markup.elements:
            if reader := readers.get(element.tag):
                reader(element)
            if element.attributes:
                self._any(element)
        for more in forms.load_more_urls(markup, url, self.base, self._label):
            self._load_more(more)
        for served in self.offers.served:
            self.links.pop(served, None)

    def _follow(self, link: Link) -> None:
        """Keep a link. Of several to one URL, the one that is most certainly followed counts."""
        if not may_be_document(link.url):
            self.other_files += [link.url] if link.url else []
            return
        if (known := self.links.get(link.url)) and known != link:
            link = replace(
                link if link.embedded and not link.guessed else known,
                nofollow=known.nofollow and link.nofollow,
                guessed=known.guessed and link.guessed,
                around_image=known.around_image or link.around_image,
            )
        self.links[link.url] = link

    def _manifest(self, reference: str) -> None:
        if reference:
            self._follow(Link(resolve(self.base, reference), "manifest", embedded=True))

    def _resolve(self, element: Element, *names: str) -> str:
        return next((url for name in names if (url := resolve(self.base, element.get(name)))), "")

    def _label(self, element: Element) -> str:
        return tidy(element.raw) or self._markup.text_of(element)

    def _any(self, element: Element) -> None:
        """Read the attributes that any element may have."""
        handlers = _HANDLERS.intersection(element.attributes)
        for name in sorted(handlers):  # first, since a thumbnail looks for what it opens
            self._handler(element, element.get(name))
        self.offers.read(element)
        may_load_more = element.tag in (*links.FRAGMENT_TAGS, "button") or "onclick" in handlers
        for name, value in element.attributes.items():
            if name == "poster":
                self.offers.add_url(element, "poster", value)
            elif name == "background":
                self.offers.add_url(element, "css", value)
            elif name == "srcdoc":
                self.fragments.append(value)
            elif name in ("itemprop", "property", "class") and _names_creator(element, value):
                self.creators.append(element)
            elif name == "x-data" or value.lstrip().startswith(("{", "[")):
                self._data(element, value)
            elif value.startswith(("%7B", "%5B")):
                self._data(element, unquote(value))
            elif "/" in value and ("iiif" in name or name.startswith("data-manifest")):
                self._manifest(value)
            elif name.startswith(("data-", "hx-")):
                may_load_more = True
        if may_load_more and element.tag != "img":
            self._load_more(links.load_more_reference(element, self._label))

    def _load_more(self, reference: str) -> None:
        if (url := resolve(self.base, reference)) and not names_picture(url):
            self._follow(Link(url, embedded=True, guessed=True))

    @cached_property
    def _url_templates(self) -> dict[str, script_targets.UrlTemplate]:
        sources = (each.raw for each in self._markup.elements if each.tag == "script")
        return script_targets.url_templates("\n".join(sources))

    def _handler(self, element: Element, source: str) -> None:
        for url in script_targets.handler_targets(source, self.base, self._url_templates):
            if picture := url if names_picture(url) else links.viewer_picture(url):
                self.offers.add_link(element, picture)
            else:
                self._follow(Link(url, nofollow="nofollow" in element.words("rel"), guessed=True))

    def _data(self, element: Element, source: str) -> None:
        """Read a script, or JSON in an attribute."""
        script = scripts.read_script(source, self.base)
        for picture in script.pictures:
            self.offers.add_listed(element, picture)
        for url in script.manifests:
            self._manifest(url)
        for url in script.next_urls:
            self._load_more(url)
        for url in script.pages:
            self._follow(Link(url, guessed=True))
        self.scripted_fragments += script.fragments

    def _anchor(self, anchor: Element) -> None:
        reference = anchor.get("href").strip()
        if reference[:11].lower() == "javascript:":
            self._handler(anchor, unquote(reference[11:]))
        if not (url := resolve(self.base, reference)):
            self._button(anchor)
            return
        rel = anchor.words("rel")
        if "license" in rel or "creativecommons.org" in url or "rightsstatements.org" in url:
            self._license(anchor, url)
        download = links.is_download(anchor, url)
        if (
            names_picture(url)
            or anchor.get("type").startswith("image/")
            or anchor.get("data-type") == "image"
            or not _PICTURE_LIGHTBOX.isdisjoint(anchor.attributes)
            or (download and links.names_picture_file(anchor, self._label(anchor)))
        ):
            self.offers.add_link(anchor, url)
        elif links.is_manifest(url):
            self._manifest(url)
        else:
            self._manifest(links.viewer_manifest(reference))
            if shown := links.viewer_picture(url):
                self.offers.add_link(anchor, shown)
            inside = self._markup.elements[
                anchor.index + 1 : min(anchor.last, anchor.index + 8) + 1
            ]
            has_image = bool(inside) and any(each.tag == "img" for each in inside)
            self._follow(
                Link(url, nofollow="nofollow" in rel, download=download, around_image=has_image)
            )

    def _button(self, control: Element) -> None:
        self.has_load_more |= links.is_load_more(control, self._label(control))

    def _option(self, option: Element) -> None:
        """Take the target of a jump menu, which is a `select` that navigates when it changes."""
        handlers = " ".join(each.get("onchange")[:200] for each in option.ancestors(2))
        if _JUMP_MENU.search(handlers) and re.search("[./]", option.get("value")):
            self._follow(Link(self._resolve(option, "value"), guessed=True))

    def _frame(self, frame: Element) -> None:
        url = self._resolve(frame, "data-src", "data-lazy-src", "src", "data")
        if url and (names_picture(url) or frame.get("type").startswith("image/")):
            self.offers.add(frame, "object", Candidate(url))
        elif url:
            self._manifest(links.viewer_manifest(frame.get("src")))
            self._follow(Link(url, embedded=True))

    def _link(self, link: Element) -> None:
        rel, url = link.words("rel"), self._resolve(link, "href")
        if "stylesheet" in rel or link.get("as") == "style":
            self._follow(Link(url, "stylesheet", embedded=True))
        elif "image_src" in rel or link.get("itemprop").lower() in _PICTURE_METAS:
            self.offers.add_url(link, "meta", url)
        elif "icon" in rel or "apple-touch-icon" in rel:
            self.offers.add_icon(link, url)
        elif "license" in rel or link.get("itemprop") == "license":
            self._license(link, url)
        elif "sitemap" in rel or links.is_feed(link):
            self._follow(Link(url, "sitemap"))  # a feed lists pages and pictures, as a sitemap does
        elif "iiif.io" in link.get("type") or any("iiif" in each for each in rel):
            self._manifest(url)
        elif "next" in rel or "prev" in rel:
            self._follow(Link(url))

    def _meta(self, meta: Element) -> None:
        name = (meta.get("property") or meta.get("name") or meta.get("itemprop")).strip().lower()
        content = meta.get("content")
        if name in ROBOT_NAMES:
            rules = [rule for rule in re.split("[,;]", content.lower()) if ":" not in rule]
            self.robots.update(" ".join(rules).split())
        elif name == "tdm-reservation":
            self.robots.add(f"{name}={content.strip()[:1]}")
        elif name in DATE_METAS:
            self.published = self.published or dates.parse(content)
        elif name == "referrer":
            self.referrer_policy = referrer_policies.in_markup(content) or self.referrer_policy
        elif name in _PICTURE_METAS:
            self.offers.add_url(meta, "meta", content)
        elif name in ("og:image:alt", "twitter:image:alt"):
            for offer in self.offers.found[-1:]:
                if offer.kind == "meta":
                    offer.stated = Context(alt=tidy(content))
        elif name in _LICENSE_METAS:
            self._license(meta, content)
        elif name in _AUTHOR_METAS:
            self.author = self.author or tidy(content)
        elif meta.get("http-equiv").lower() == "refresh" and (refresh := _REFRESH.match(content)):
            url, at_once = resolve(self.base, refresh[2]), not refresh[1].strip("0")
            self._follow(Link(url, embedded=at_once))
            if at_once and not meta.unseen:  # in `noscript`, it is for other visitors
                self.refresh = url or self._url

    def _script(self, script: Element) -> None:
        if "ld+json" in script.get("type").lower():
            document = linked_data.load(script.raw.strip().removesuffix(";"))
            for reference, stated in linked_data.schema_pictures(document):
                self.offers.add_url(script, "meta", reference, stated)
            self.published = self.published or linked_data.schema_date(document)
            if license := linked_data.schema_license(document):
                self.licenses.append((script, license))
            return
        targets = script_targets.navigation_targets(script.raw, self.base)
        self.has_scripts |= not targets or len(script.raw) > _REDIRECT_CHARS
        if script.raw.lstrip().startswith("<") and not script.raw.lstrip().startswith("<!--"):
            self.scripted_fragments.append((script.raw, False))  # a template
            return
        self._data(script, script.raw)
        for reference in script_targets.requested_lists(script.raw):
            self._load_more(reference)
        for url in targets:
            if not names_picture(url):
                self._follow(Link(url, guessed=True))

    def _style(self, element: Element) -> None:
        style = read_css(element.raw, self.base)
        for sizes in style.pictures:
            self.offers.add(element, "css", *sizes)
        for url in style.imports:
            self._follow(Link(url, "stylesheet", embedded=True))

    def _title(self, title: Element) -> None:
        if title.parent and not title.parent.unseen:
            self.title = self.title or tidy(title.raw)

    def _input(self, control: Element) -> None:
        if control.get("type").lower() == "image":
            self.offers.add_url(control, "object", control.get("src"))

    def _license(self, element: Element, statement: str) -> None:
        if license := spdx(tidy(statement)):
            self.licenses.append((element, license))


def _names_creator(element: Element, role: str) -> bool:
    """Whether a class or property marks a picture's credit. An author is mostly an article's."""
    if role == "author":
        return any(each.get("itemtype").endswith("ImageObject") for each in element.ancestors(3))
    return role in _CREATOR_PROPERTIES or role.endswith("credit")
