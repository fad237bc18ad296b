import hashlib
import struct
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, PngImagePlugin

from saltic.errors import PictureError
from saltic.imaging import decode, inspect
from saltic.records import Metadata
from tests.imaging.pictures import gap, opened, quarters, saved, scene, tiff

Tag = ExifTags.Base
STATED = Metadata(
    "Harbour", "Boats in Tromsø", ("boat", "fjörd"), "Åse Berg", "© 1931", date(1931, 5, 17)
)
XMP = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"
  xmlns:ps="http://ns.adobe.com/photoshop/1.0/" ps:DateCreated="1931-05-17T10:00">
<dc:title><rdf:Alt><rdf:li xml:lang="x-default">Harbour</rdf:li></rdf:Alt></dc:title>
<dc:description><rdf:Alt><rdf:li>Boats in
  Tromsø</rdf:li></rdf:Alt></dc:description>
<dc:subject><rdf:Bag><rdf:li>boat</rdf:li><rdf:li>fjörd</rdf:li></rdf:Bag></dc:subject>
<dc:creator><rdf:Seq><rdf:li>Åse Berg</rdf:li></rdf:Seq></dc:creator>
<dc:rights>© 1931</dc:rights>
</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>""".encode()
IPTC = [
    *[(5, "Harbour"), (120, "Boats in Tromsø"), (25, "boat"), (25, "fjörd")],
    *[(80, "Åse Berg"), (116, "© 1931"), (55, "19310517")],
]


def iptc_block(fields, encoding="utf-8"):
    encoded = [(number, text.encode(encoding)) for number, text in fields]
    return b"".join(struct.pack(">BBBH", 28, 2, n, len(text)) + text for n, text in encoded) + b"\0"


def with_segment(jpeg, marker, content):
    return jpeg[:2] + struct.pack(">BBH", 255, marker, len(content) + 2) + content + jpeg[2:]


def with_iptc(jpeg, block):
    resource = b"Photoshop 3.0\0" + b"8BIM\x04\x04\0\0" + len(block).to_bytes(4) + block
    return with_segment(jpeg, 0xED, resource)


def exif(tags, taken=None):
    found = Image.Exif()
    found.update(tags)
    if taken:
        found.get_ifd(ExifTags.IFD.Exif)[Tag.DateTimeOriginal] = taken
    return found.tobytes()


def metadata(data):
    return inspect(data).image.metadata


def test_the_facts():
    data = saved(quarters((1600, 1200)))
    image = inspect(data).image
    assert (image.id, image.bytes) == (hashlib.sha256(data).hexdigest(), len(data))
    assert (image.format, image.width, image.height) == ("jpeg", 1600, 1200)
    assert image.metadata == Metadata()


def test_the_shorter_side_decides_what_is_too_small():
    data = saved(quarters((500, 49)))
    assert inspect(data, 49).image.height == 49
    with pytest.raises(PictureError, match=r"^too small: 500x49$"):
        inspect(data, 50)


@pytest.mark.parametrize("size", [(640, 480), (1001, 751), (700, 2100), (4000, 3000)])
@pytest.mark.parametrize("format", ["JPEG", "BMP"])
def test_a_thumbnail_suits_a_row_of_the_grid(size, format):
    thumbnail = opened(inspect(saved(quarters(size), format)).thumbnail)
    assert 240 <= thumbnail.height <= 480
    assert thumbnail.width / thumbnail.height == pytest.approx(size[0] / size[1], rel=0.02)
    assert gap(thumbnail, quarters(thumbnail.size)) < 4


@pytest.mark.parametrize("size", [(300, 200), (1200, 800)])
def test_a_thumbnail_gives_away_no_metadata(size):
    tags = exif({Tag.Artist: "secret"})
    data = saved(scene(0, size), exif=tags, xmp=b"secret", comment=b"secret") + b"secret\xff\xd9"
    assert b"secret" not in inspect(with_iptc(data, b"secret")).thumbnail


@pytest.mark.parametrize("trailer", [b"", b"\n", b"what a phone adds"])
def test_a_small_jpeg_is_not_encoded_again(trailer):
    data = saved(scene(0), exif=exif({Tag.Artist: "Someone"})) + trailer
    assert gap(opened(inspect(data).thumbnail), decode(data)) == 0


def test_a_small_jpeg_bears_out_what_was_made_by_encoding_it_again(monkeypatch):
    noise = np.random.default_rng(0).integers(0, 256, (200, 260, 3), np.uint8)
    data = saved(Image.fromarray(noise), quality=95, subsampling=0)
    found = inspect(data)
    monkeypatch.setattr("saltic.imaging.jpeg.Jpeg.as_plain_jpeg", lambda _: None)
    earlier = inspect(data)

    assert found.bears_out_thumbnail(earlier.thumbnail)
    assert found.bears_out_fingerprint(earlier.fingerprint)
    assert not found.bears_out_thumbnail(inspect(saved(scene(1, (260, 200)))).thumbnail)


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "AVIF"])
def test_xmp(format):
    assert metadata(saved(quarters(), format, xmp=XMP)) == STATED


@pytest.mark.parametrize("samples", ["u1", "f4"])
@pytest.mark.parametrize("bigtiff", [False, True])
@pytest.mark.parametrize(
    ("tag", "kind", "block"),
    [
        (Tag.XMLPacket, "B", XMP),
        (Tag.XMLPacket, "s", XMP),
        (Tag.IPTCNAA, "I", iptc_block(IPTC).ljust(400, b"\0")),
        (Tag.ImageResources, "B", b"8BIM\x04\x04\x04IPTC\0size" + iptc_block(IPTC)),
    ],
    ids=["xmp", "xmp as text", "iptc as integers", "iptc among resources"],
)
def test_xmp_and_iptc_in_tiff(samples, bigtiff, tag, kind, block):
    tags = [(tag, kind, len(block) // struct.calcsize(kind), block)]
    data = tiff(
        np.ones((8, 8, 3), samples),
        photometric="rgb",
        bigtiff=bigtiff,
        metadata=None,
        extratags=tags,
    )
    assert metadata(data) == STATED


def test_exif_in_a_tiff_that_pillow_cannot_open():
    data = tiff(np.ones((8, 8, 3), "f4"), photometric="rgb", description="Boats", metadata=None)
    assert metadata(data).caption == "Boats"


@pytest.mark.parametrize(
    ("stated", "taken"),
    [("1923", date(1923, 1, 1)), ("1923-05", date(1923, 5, 1)), ("19230500", date(1923, 5, 1))],
)
def test_a_year_or_a_month_is_preferred_to_the_day_of_scanning(stated, taken):
    xmp = XMP.replace(b"1931-05-17T10:00", stated.encode())
    assert metadata(saved(quarters(), xmp=xmp, exif=exif({}, "2021:03:04"))).taken == taken


def test_png_text_and_xmp():
    text, xmp = PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
    text.add_text("Description", "Boats")
    xmp.add_itxt("XML:com.adobe.xmp", XMP.decode())
    assert metadata(saved(quarters(), "PNG", pnginfo=text)) == Metadata(caption="Boats")
    assert metadata(saved(quarters(), "PNG", pnginfo=xmp)) == STATED


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptc(encoding):
    assert metadata(with_iptc(saved(quarters()), iptc_block(IPTC, encoding))) == STATED


def test_exif():
    tags = {
        Tag.XPTitle: "Harbour\0".encode("utf-16-le"),
        Tag.XPKeywords: "boat; fjörd\0".encode("utf-16-le"),
        Tag.ImageDescription: "Boats in Tromsø".encode(),
        Tag.Artist: "Åse Berg".encode(),
        Tag.Copyright: "© 1931".encode(),
    }
    assert metadata(saved(quarters(), exif=exif(tags, "1931:05:17 10:00:00"))) == STATED


def test_what_a_camera_fills_in_is_no_caption():
    tags = exif({Tag.ImageDescription: "OLYMPUS DIGITAL CAMERA   "}, "0000:00:00 00:00:00")
    assert metadata(saved(quarters(), exif=tags)) == Metadata()
    tags = exif({Tag.ImageDescription: "Girl holding a digital camera"})
    assert metadata(saved(quarters(), exif=tags)).caption


def test_blocks_that_differ_are_all_kept_and_repeats_are_not():
    jpeg = saved(quarters(), xmp=XMP, exif=exif({Tag.ImageDescription: "Herring season"}))
    found = metadata(with_iptc(jpeg, iptc_block([(120, "Boats in"), (25, "boat"), (25, "sea")])))
    assert found.caption == "Boats in Tromsø; Herring season"
    assert found.keywords == ("boat", "fjörd", "sea")


def test_xmp_reads_no_file(tmp_path):
    (tmp_path / "a.txt").write_text("secret")
    declaration = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "a.txt").as_uri()}">]>'.encode()
    xmp = declaration + XMP.replace(b"Harbour", b"&e;")
    assert "secret" not in str(metadata(saved(quarters(), xmp=xmp)))


@given(st.sampled_from(["exif", "xmp", "iptc"]), st.integers(0, 200), st.binary(max_size=40))
def test_broken_metadata_never_loses_the_picture(kind, position, junk):
    def broken(block):
        return block[:position] + junk + block[position + 20 :]

    tags = exif({Tag.Artist: "Someone", Tag.XResolution: 72}, "1931:05:17")[6:]
    jpeg = saved(quarters())
    data = {
        "exif": with_segment(jpeg, 0xE1, b"Exif\0\0" + broken(tags)),
        "xmp": saved(quarters(), xmp=broken(XMP)),
        "iptc": with_segment(
            jpeg, 0xED, b"Photoshop 3.0\0" + broken(b"8BIM\x04\x04\0\0\0\0\0\x09")
        ),
    }[kind]
    assert gap(opened(inspect(data).thumbnail), quarters()) < 6


@pytest.mark.parametrize("format", ["PNG", "WEBP", "AVIF"])
def test_broken_exif_loses_no_other_format(format):
    data = saved(quarters(), format, exif=exif({Tag.Artist: "Someone"}))
    assert inspect(data.replace(b"MM\0*", b"MM\0?")).image.width == 96


def test_a_png_with_megabytes_of_text_is_read():
    text = PngImagePlugin.PngInfo()
    text.add_text("History", "saved " * 500_000, zip=True)
    assert gap(decode(saved(quarters(), "PNG", pnginfo=text)), quarters()) == 0


def test_a_jpeg_with_half_a_profile_is_read():
    assert gap(decode(with_segment(saved(quarters()), 0xE2, b"ICC_PROFILE\0")), quarters()) < 6


def test_a_name_within_another_is_no_repeat():
    xmp = XMP.replace("Åse Berg".encode(), b"Ann Lee</rdf:li><rdf:li>Joann Leeds")
    assert metadata(saved(quarters(), xmp=xmp)).creator == "Ann Lee; Joann Leeds"


def test_a_drawings_size_is_recorded_within_bounds():
    image = inspect(b'<svg xmlns="http://www.w3.org/2000/svg" width="3e20" height="1e20"/>').image
    assert (image.width, image.height) == (65_535, 21_845)
