"""Copies as the web makes them, and look-alikes that are not copies."""

import io
import random
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

_FILTERS = [Image.Resampling[name] for name in ("BOX", "BILINEAR", "BICUBIC", "LANCZOS")]
_MIN_SIDE_PX = 50  # the default of --min-size


def saved(picture: Image.Image, format: str = "JPEG", quality: int = 85) -> bytes:
    file = io.BytesIO()
    picture.save(file, format, quality=quality, speed=9)
    return file.getvalue()


def copy_of(picture: Image.Image, chance: random.Random) -> tuple[str, bytes]:
    """A copy at a quarter to all of the size, with how it was made."""
    scale = max(
        chance.choice([0.25, 0.33, 0.5, 0.6, 0.75, 0.9, 1]), _MIN_SIDE_PX / min(picture.size)
    )
    size = int(picture.width * scale), int(picture.height * scale)
    resampling = chance.choice(_FILTERS)
    copy = picture.resize(size, resampling)
    if sharpened := chance.random() < 0.15:
        copy = copy.filter(ImageFilter.UnsharpMask(0.7, 60, 2))
    format = chance.choices(["JPEG", "WEBP", "AVIF", "PNG", "GIF"], [10, 5, 1, 2, 1])[0]
    quality = chance.choice([30, 40, 50, 60, 70, 80, 90])
    recipe = f"{scale:.2f} {resampling.name} {format} {quality}{' sharpened' * sharpened}"
    return recipe, saved(copy, format, quality)


def card(number: int, size: tuple[int, int] = (400, 300)) -> Image.Image:
    """A flat card that differs from the next in one digit."""
    picture = Image.new("RGB", size, "#ddd")
    font = ImageFont.load_default(size[0] / 8)
    center = size[0] / 2, size[1] / 2
    ImageDraw.Draw(picture).text(center, f"No. {number:05}", "#777", font, anchor="mm")
    return picture


def coin(face: Image.Image) -> Image.Image:
    """A small bronze disc on white, embossed with `face`."""
    relief = np.asarray(face.convert("L").resize((120, 120)), float)
    bronze = (relief[..., None] - relief.mean()) * 0.4 + (150, 115, 70)
    mask = Image.new("L", (120, 120))
    ImageDraw.Draw(mask).ellipse((0, 0, 119, 119), 255)
    picture = Image.new("RGB", (400, 400), "white")
    picture.paste(Image.fromarray(bronze.clip(0, 255).astype(np.uint8)), (140, 140), mask)
    return picture


def form(number: int) -> Image.Image:
    """A page of text, alike but for one number."""
    picture = Image.new("RGB", (850, 1100), "white")
    lines = [f"Line {line} of the accession register, entered as usual" for line in range(30)]
    lines[12] = f"Accession number {number * 7919 % 10_000:04}"
    font = ImageFont.load_default(22)
    ImageDraw.Draw(picture).multiline_text((90, 70), "\n".join(lines), "black", font, spacing=10)
    return picture


def next_frames(photo: Image.Image) -> Iterator[tuple[str, Image.Image, Image.Image]]:
    """Pairs in which the camera, or one thing in view, has moved a little."""
    width, height = photo.size
    step = max(2, width // 100)
    left, right = (photo.crop((x, 0, width - step + x, height)) for x in (0, step))
    yield "panned by 1%", left, right
    moved = photo.copy()
    side = width // 8
    thing = photo.crop((width // 2, height // 2, width // 2 + side, height // 2 + side))
    moved.paste(thing, (width // 2 + side // 3, height // 2))
    yield "one thing moved", photo, moved
