import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pylibjxl
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageDraw

from saltic.errors import PictureError
from saltic.imaging import FORMATS, Decoder, decode, encode, inspect, sniff
from tests.imaging.pictures import RED, gap, opened, quarters, saved, scene, tiff

PICTURE = quarters((64, 64))
VALUES = np.asarray(PICTURE)
OPAQUE = np.full((64, 64, 1), 255, np.uint8)
SAMPLES = {
    "jpeg": saved(PICTURE, quality=95),
    "jpeg progressive": saved(PICTURE, quality=95, progressive=True),
    "jpeg cmyk": saved(PICTURE.convert("CMYK"), quality=95),
    "jpeg from a phone": saved(PICTURE, "MPO", save_all=True, append_images=[scene(0, (64, 64))]),
    "png": saved(PICTURE, "PNG"),
    "png palette": saved(PICTURE.quantize(4), "PNG"),
    "gif": saved(PICTURE, "GIF"),
    "webp": saved(PICTURE, "WEBP"),
    "avif": saved(PICTURE, "AVIF", speed=10),
    "bmp": saved(PICTURE, "BMP"),
    "ico": saved(PICTURE, "ICO", sizes=[(16, 16), (64, 64)]),
    "tiff lzw": saved(PICTURE, "TIFF", compression="tiff_lzw"),
    "tiff 16-bit": tiff(VALUES * np.uint16(257), photometric="rgb"),
    "tiff float": tiff(VALUES / np.float32(255), photometric="rgb"),
    "tiff float planes": tiff(
        VALUES.transpose(2, 0, 1) / np.float32(255), photometric="rgb", planarconfig="separate"
    ),
    "tiff cmyk with alpha": tiff(
        np.dstack([PICTURE.convert("CMYK"), OPAQUE]),
        photometric="separated",
        extrasamples=[2],
        compression="lzw",
    ),
    "jp2": saved(PICTURE, "JPEG2000"),
    "jxl": pylibjxl.encode(VALUES.copy()),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_picture(name):
    pixels, found = decode(SAMPLES[name]), inspect(SAMPLES[name])
    assert (pixels.dtype, pixels.shape) == (np.uint8, (64, 64, 3))
    assert gap(pixels, PICTURE) < 5
    assert gap(opened(found.thumbnail), PICTURE) < 5
    assert found.image.format == name.split()[0]
    assert found.image.format in FORMATS


@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ((900, 600), (100, 150)),
        ((333, 777), (233, 100)),
        ((90, 60), (60, 90)),
        ((4000, 200), (40, 800)),
    ],
)
@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_reduction_bounds_both_sides_and_never_enlarges(size, shape, format):
    pixels = decode(saved(quarters(size), format), 100)
    assert pixels.shape == (*shape, 3)
    assert gap(pixels, quarters(shape[::-1])) < 4


GRAY = np.linspace(0, 1, 64 * 64).reshape(64, 64)
DEEP_GRAYS = {
    "12-bit": tiff((GRAY * 4095).astype("u2"), bitspersample=12),
    "14-bit, white as zero": tiff(
        ((1 - GRAY) * 16383).astype("u2"), bitspersample=14, photometric="miniswhite"
    ),
    "16-bit, white as zero": tiff(((1 - GRAY) * 65535).astype("u2"), photometric="miniswhite"),
    "16-bit, big-endian": tiff((GRAY * 65535).astype("u2"), byteorder=">"),
    "12 bits in 16": tiff((GRAY * 4095).astype("u2")),
    "32-bit": tiff((GRAY * (2**32 - 1)).astype("u4")),
}


@pytest.mark.parametrize("name", DEEP_GRAYS)
def test_a_gray_tiff_is_read_as_its_tags_say(name):
    assert gap(decode(DEEP_GRAYS[name]), 255 * GRAY[..., None]) < 2


def test_a_tiff_that_starts_with_a_preview_gives_its_picture():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as pages:
        pages.write(VALUES[::4, ::4], subfiletype=1)
        pages.write(VALUES)
    assert gap(decode(file.getvalue()), PICTURE) == 0


STORED_AS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
def test_orientation_is_applied_once(orientation, format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = saved(quarters().transpose(STORED_AS[orientation]), format, exif=exif, speed=10)
    found = inspect(data)
    assert (found.image.width, found.image.height) == (96, 64)
    assert gap(decode(data, 32), quarters((48, 32))) < 8
    assert gap(opened(found.thumbnail), quarters()) < 6
    assert not opened(found.thumbnail).getexif()


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bit_gray_is_not_clipped(format):
    deep = Image.fromarray(np.full((8, 8), 100 * 257, np.uint16))
    assert gap(decode(saved(deep, format)), 100) == 0


def swapping_red_and_blue():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_profile_is_applied_to_pixels_and_thumbnail(format):
    data = saved(Image.new("RGB", (32, 32), RED), format, icc_profile=swapping_red_and_blue())
    assert gap(decode(data), RED[::-1]) < 3
    assert gap(opened(inspect(data).thumbnail), RED[::-1]) < 3


@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize("exif", [None, b"II*\0\x08\0\0\0\0\0"], ids=["bare", "in a container"])
def test_jpeg_xl_with_a_profile(lossless, exif):
    values = np.full((32, 32, 3), RED, np.uint8)
    data = pylibjxl.encode(values, lossless=lossless, icc=swapping_red_and_blue(), exif=exif)
    assert gap(decode(data), RED[::-1]) < 3


@pytest.mark.parametrize(
    ("name", "mean_by_djxl"), [("grayscale", 155.1), ("alpha_premultiplied", (223.5, 191.3, 191.4))]
)
def test_jpeg_xl_whose_pixels_need_its_header(public_data, name, mean_by_djxl):
    data = (public_data / f"formats/jpeg-xl/conformance/{name}.jxl").read_bytes()
    assert gap(decode(data).mean(axis=(0, 1)), mean_by_djxl) < 1


def test_a_heic_with_a_garbled_type_of_metadata(public_data):
    data = min(map(Path.read_bytes, public_data.glob("formats/**/*.hei[cf]")), key=len)
    garbled = data.replace(b"application/rdf", b"application/\xc6df", 1)
    assert garbled != data
    assert gap(decode(garbled), decode(data)) == 0


def test_a_broken_profile_is_ignored():
    assert gap(decode(saved(PICTURE, "PNG", icc_profile=b"nonsense" * 30)), PICTURE) == 0


@pytest.mark.parametrize("inks", [("black",), ("white",), ("black", "white")])
def test_a_logo_of_any_ink_stays_visible(inks):
    logo = Image.new("RGBA", (200, 100), (0, 0, 0, 0))
    for number, ink in enumerate(inks):
        ImageDraw.Draw(logo).rectangle((20 + 100 * number, 20, 80 + 100 * number, 80), ink)
    pixels = decode(saved(logo, "PNG"))
    for number in range(len(inks)):
        assert gap(pixels[50, 50 + 100 * number], pixels[0, 0]) > 100


def test_white_inside_a_dark_outline_stays_on_white():
    logo = Image.new("RGBA", (100, 100), (0, 0, 0, 0))
    ImageDraw.Draw(logo).ellipse((10, 10, 90, 90), "white", "black", 4)
    assert gap(decode(saved(logo, "PNG"))[0, 0], 255) == 0


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP"])
def test_an_animation_is_shown_by_a_frame_with_content(format):
    blank = Image.new("RGB", PICTURE.size)
    frames = [Image.blend(blank, PICTURE, 0.1), PICTURE, PICTURE.rotate(180)]
    data = saved(blank, format, save_all=True, append_images=frames)
    assert gap(decode(data), PICTURE) < 5


@pytest.mark.parametrize(
    ("format", "options"),
    [("JPEG", {}), ("JPEG", {"progressive": True}), ("PNG", {}), ("GIF", {}), ("WEBP", {})],
)
@pytest.mark.parametrize("kept", [0.9, 0.999])
def test_a_file_cut_a_little_short_shows_what_it_has(format, options, kept):
    whole = saved(scene(1), format, **options)
    cut = whole[: int(len(whole) * kept)]
    assert decode(cut).shape == (300, 400, 3)
    assert gap(decode(cut)[:200], decode(whole)[:200]) < 2
    assert gap(opened(inspect(cut).thumbnail).crop((0, 0, 400, 200)), decode(whole)[:200]) < 4


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "WEBP", "TIFF"])
def test_a_file_that_is_mostly_missing_is_damaged(format):
    whole = saved(scene(1), format)
    with pytest.raises(PictureError, match=r"^damaged"):
        inspect(whole[: len(whole) // 5])


@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0"])
@pytest.mark.parametrize("restart_marker_rows", [0, 1])
def test_skipping_progressive_scans_changes_no_pixel(subsampling, restart_marker_rows):
    options = {"subsampling": subsampling, "restart_marker_rows": restart_marker_rows}
    data = saved(scene(2, (800, 640)), progressive=True, **options)
    reference = opened(data)
    reference.draft(None, (100, 80))
    assert gap(decode(data, 80), reference) == 0


def stating_size(format, width, height):
    data = saved(PICTURE, format)
    if format == "JPEG":
        start = data.index(b"\xff\xc0") + 5
        return data[:start] + struct.pack(">HH", height, width) + data[start + 4 :]
    if format == "GIF":
        return data[:6] + struct.pack("<HH", width, height) + data[10:]
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + zlib.crc32(header).to_bytes(4) + data[33:]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF"])
def test_a_picture_past_the_pixel_limit_is_refused(format):
    with pytest.raises(PictureError, match=r"^too large: .*300 megapixels"):
        inspect(stating_size(format, 20_000, 20_000))


def test_a_scan_past_pillows_own_limit_is_read(recwarn):
    data = saved(Image.new("L", (16_000, 12_000), 90), quality=10)
    assert gap(decode(data, 100), 90) < 4
    assert not recwarn


@pytest.mark.parametrize(
    ("data", "detail"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><svg>", "web page"),
        (b"%PDF-1.4", "PDF"),
        (b"BMW", "unknown"),
    ],
)
def test_what_is_no_picture_is_named(data, detail):
    assert sniff(data) is None
    with pytest.raises(PictureError, match=rf"^not a picture: .*{detail}"):
        decode(data)


@pytest.mark.parametrize("name", SAMPLES)
@given(st.lists(st.tuples(st.integers(4, 400), st.integers(0, 255)), max_size=4), st.integers(0, 9))
def test_bad_bytes_give_a_picture_or_a_picture_error(name, changes, tenths_cut):
    data = bytearray(SAMPLES[name])
    for position, value in changes:
        data[position % len(data)] = value
    try:
        found = inspect(bytes(data[: len(data) * (10 - tenths_cut) // 10]))
    except PictureError as error:
        assert "\n" not in str(error)
    else:
        assert opened(found.thumbnail).format == "JPEG"


def test_a_damaged_tiff_prints_nothing(capfd):
    data = bytearray(saved(scene(3), "TIFF", compression="tiff_lzw"))
    data[100:3000] = b"\xff" * 2900
    with pytest.raises(PictureError, match=r"^damaged"):
        decode(bytes(data))
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("format", ["jpeg", "png"])
def test_encoded_pixels_decode_again(format):
    data = encode(VALUES, format)
    assert sniff(data) == format
    assert gap(decode(data), VALUES) < 2


def test_common_formats_load_no_rare_library():
    program = (
        "import sys; from saltic.imaging import inspect; inspect(sys.stdin.buffer.read());"
        "print({'cv2', 'pi_heif', 'pylibjxl', 'resvg_py', 'tifffile'} & sys.modules.keys())"
    )
    output = subprocess.check_output([sys.executable, "-c", program], input=SAMPLES["jpeg"])
    assert output.strip() == b"set()"


def test_the_sample_files_are_read(public_data):
    refused = set()
    for path in (public_data / "formats").rglob("*.*"):
        try:
            inspect(path.read_bytes())
        except PictureError:
            refused.add(path.name)
    assert refused == {"SOURCE.txt", "testorig12.jpg", "star-8bpc-with-alpha.avifs"}


def test_a_phones_heic_is_upright(public_data):
    data = (public_data / "formats/exif-samples/heic/IMG_5195.HEIC").read_bytes()
    image = inspect(data).image
    assert decode(data).shape == (image.height, image.width, 3)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_shared_decoding_gives_the_same_pixels_at_every_size(name):
    decoder = Decoder(SAMPLES[name])
    for side_px in (7, 8, 9, 16, 31, 32, 33, None, 12, 200):
        np.testing.assert_array_equal(decoder(side_px), decode(SAMPLES[name], side_px))
        assert decoder.has_decoded(side_px)
