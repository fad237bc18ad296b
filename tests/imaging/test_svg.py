import base64

import pytest

from saltic.errors import PictureError
from saltic.imaging import decode, inspect
from tests.imaging.pictures import gap, quarters, saved
from tests.loopback import Site

SQUARE = '<rect width="100%" height="100%" fill="#00f"/>'


def svg(content=SQUARE, size='width="96" height="64"', prolog=""):
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"{prolog}<svg {namespaces} {size}>{content}</svg>".encode()


def image(reference, attribute="href"):
    return f'<image {attribute}="{reference}" width="96" height="64"/>'


def embedded(data, media_type):
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


@pytest.mark.parametrize(
    ("stated", "size"),
    [
        ('width="2in" height="72pt"', (192, 96)),
        ('viewBox="0,0, 40 30"', (40, 30)),
        ('viewBox="0 0 40 30" width="100%" height="100%"', (40, 30)),
        ('viewBox="0 0 40 30" width="80"', (80, 60)),
        ("", (300, 150)),
    ],
)
def test_size(stated, size):
    found = inspect(svg(size=stated)).image
    assert (found.format, found.width, found.height) == ("svg", *size)
    assert gap(decode(svg(size=stated)), (0, 0, 255)) == 0


def test_a_drawing_is_drawn_at_the_size_asked_for_within_a_limit():
    assert decode(svg(), 128).shape == (128, 192, 3)
    assert decode(svg(size='width="1e6" height="1e4"')).shape == (41, 4096, 3)


def test_a_file_as_illustrator_saves_it():
    prolog = (
        '\ufeff<?xml version="1.0"?>\n<!-- Generator -->\n<!DOCTYPE svg [<!ENTITY ink "#00f">]>'
    )
    data = svg("<title>A mark</title>" + SQUARE.replace("#00f", "&ink;"), prolog=prolog)
    assert gap(decode(data), (0, 0, 255)) == 0
    assert inspect(data).image.metadata.title == "A mark"


def test_a_missing_namespace_is_forgiven():
    assert gap(decode(f'<svg width="9" height="9">{SQUARE}</svg>'.encode()), (0, 0, 255)) == 0


@pytest.mark.parametrize("font", ["", "sans-serif", "serif", "monospace", "No Such Font"])
def test_text_is_drawn(font, chromium):  # Wherever Chromium is installed, so are some fonts.
    assert decode(svg(f'<text y="50" font-size="50" font-family="{font}">Hi</text>')).min() < 50


def test_an_embedded_picture_is_drawn():
    assert gap(decode(svg(image(embedded(saved(quarters(), "PNG"), "image/png")))), quarters()) < 2


@pytest.mark.parametrize(
    "content",
    [
        image("{path}"),
        image("file://{path}"),
        image("a.png", "xlink:href"),
        image("data:a.png"),
        '<filter id="f"><feImage href="{path}"/></filter>'
        '<rect width="96" height="64" filter="url(#f)"/>',
    ],
)
@pytest.mark.parametrize("nested", [False, True])
def test_no_file_is_read(content, nested, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a.png", "data:a.png"):
        (tmp_path / name).write_bytes(saved(quarters(), "PNG"))
    data = svg(content.format(path=tmp_path / "a.png"))
    assert gap(decode(svg(image(embedded(data, "image/svg+xml"))) if nested else data), 255) == 0


def test_no_url_is_fetched():
    with Site({"/a.png": saved(quarters(), "PNG")}) as site:
        prolog = f'<!DOCTYPE svg SYSTEM "{site.url}/a.dtd">'
        style = f'<style>@import "{site.url}/a.css";</style>'
        assert gap(decode(svg(style + image(f"{site.url}/a.png"), prolog=prolog)), 255) == 0
        assert not site.asked


def test_no_external_entity_is_read(tmp_path):
    (tmp_path / "a.xml").write_text(SQUARE)
    prolog = f'<!DOCTYPE svg [<!ENTITY e SYSTEM "{(tmp_path / "a.xml").as_uri()}">]>'
    with pytest.raises(PictureError, match=r"^damaged"):
        decode(svg("&e;", prolog=prolog))


def test_endless_nesting_and_expansion_are_refused():
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    expanding = svg("<desc>&e9;</desc>", prolog=f'<!DOCTYPE svg [<!ENTITY e0 "ha">{entities}]>')
    for data in (expanding, svg("<g>" * 5000 + "</g>" * 5000)):
        with pytest.raises(PictureError, match=r"^damaged"):
            decode(data)
