"""The requests of "load more" and "next page" buttons that submit a form by GET."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from urllib.parse import urlencode

from saltic.crawler.extraction.links import asks_for_more
from saltic.crawler.extraction.markup import Element, Markup
from saltic.crawler.extraction.urls import resolve

_MAX_CONTROLS = 100  # of one form, since each button repeats all the fields
_NEVER_SENT = ("button", "reset", "file", "image")


def load_more_urls(
    markup: Markup, page_url: str, base: str, label: Callable[[Element], str]
) -> Iterator[str]:
    """The URLs that such buttons ask for, with each field as the page has filled it in."""
    for form, controls in _controls_by_form(markup).items():
        if any(each.get("type").lower() == "password" for each in controls):
            continue
        for button in filter(_submits, controls):
            if (button.get("formmethod") or form.get("method") or "get").lower() != "get":
                continue
            action = (button.get("formaction") or form.get("action")).partition("#")[0].strip()
            fields = [
                (each.get("name"), value)
                for each in controls
                if each.get("name") and (each is button or not _submits(each))
                if (value := _value(markup, each)) is not None
            ]
            target = resolve(base, action) if action else page_url
            url = f"{target.partition('?')[0]}?{urlencode(fields)}".removesuffix("?")
            text = label(button) or button.get("value")
            if target and (asks_for_more(button, text, url) or asks_for_more(form, "", url)):
                yield url


def _controls_by_form(markup: Markup) -> dict[Element, list[Element]]:
    by_id = {each.get("id"): each for each in markup.elements if each.tag == "form"}
    controls: dict[Element, list[Element]] = defaultdict(list)
    last = None
    for each in markup.elements if by_id else ():
        if each.tag == "form":
            last = each
        elif each.tag in ("input", "button", "select") and "disabled" not in each.attributes:
            around = last if last and last.contains(each) else None
            form = by_id.get(each.get("form")) if each.get("form") else around
            if form and len(controls[form]) < _MAX_CONTROLS:
                controls[form].append(each)
    return controls


def _submits(control: Element) -> bool:
    usual = "submit" if control.tag == "button" else "text"
    return (control.get("type").lower() or usual) == "submit"


def _value(markup: Markup, control: Element) -> str | None:
    """What a control sends, or None if it sends nothing."""
    kind = control.get("type").lower()
    if control.tag == "select":
        inside = markup.elements[control.index + 1 : min(control.last, control.index + 500) + 1]
        options = [each for each in inside if each.tag == "option"]
        chosen = [each for each in options if "selected" in each.attributes] or options
        return chosen[0].attributes.get("value") if chosen else None
    if kind in ("checkbox", "radio"):
        return control.attributes.get("value", "on") if "checked" in control.attributes else None
    return None if kind in _NEVER_SENT else control.get("value")
