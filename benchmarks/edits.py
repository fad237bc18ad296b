"""Photos, and the edits that the web makes of them: crops, frames, watermarks and so on.

Limits are tuned on `tuning_photos`, and measured on `held_out_photos`.
"""

import random
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

from benchmarks.copies_samples import saved

# How many of each folder are held out. COCO's are 640 px long, Flickr8k's 224, others up to 400.
_HELD_OUT = {
    "coco/images": 160,
    "regions/coco-stuff/images": 140,
    "nature/images": 100,
    "flickr8k/images": 100,
}
_TUNING = (
    *("regions/coco-stuff/images", "nature/images", "regions/stanford/images"),
    "flickr8k-train/images",
)
_MARKS = ("© Ann Lee 2019", "SAMPLE", "stockpix", "www.example.org", "PROOF", "Town Archive")


def held_out_photos(data: Path) -> list[Path]:
    """The 500 photos that nothing may be tuned on."""
    chosen: dict[str, Path] = {}
    for folder, count in _HELD_OUT.items():
        files = [path for path in sorted((data / folder).iterdir()) if path.name not in chosen]
        chosen |= {path.name: path for path in random.Random(0).sample(files, count)}
    return list(chosen.values())


def tuning_photos(data: Path, per_folder: int = 90) -> list[Path]:
    held_out = {path.name for path in held_out_photos(data)}
    chosen = []
    for folder in _TUNING:
        files = [path for path in sorted((data / folder).iterdir()) if path.name not in held_out]
        chosen += random.Random(1).sample(files, len(files))[:per_folder]
    return chosen


def cropped(photo: Image.Image, chance: random.Random) -> Image.Image:
    """Any part that has 60% to 95% of each side."""
    width, height = (round(side * chance.uniform(0.6, 0.95)) for side in photo.size)
    left, top = chance.randint(0, photo.width - width), chance.randint(0, photo.height - height)
    return photo.crop((left, top, left + width, top + height))


def mirrored(photo: Image.Image, chance: random.Random) -> Image.Image:
    return ImageOps.mirror(photo)


def recolored(photo: Image.Image, chance: random.Random) -> Image.Image:
    """Gray, sepia, with its hues turned, or with the tones and tint of a photo filter."""
    match chance.choice(["gray", "sepia", "hue", "filter"]):
        case "gray":
            return photo.convert("L").convert("RGB")
        case "sepia":
            return ImageOps.colorize(photo.convert("L"), "#2b1a0a", "#fff3dc", "#a07850")
        case "hue":
            hue, *others = photo.convert("HSV").split()
            turn = chance.randint(20, 235)
            turned = hue.point(lambda level: (level + turn) % 256)
            return Image.merge("HSV", (turned, *others)).convert("RGB")
    for enhancer, least, most in (
        (ImageEnhance.Color, 0.4, 1.8),
        (ImageEnhance.Contrast, 0.7, 1.4),
        (ImageEnhance.Brightness, 0.7, 1.3),
    ):
        photo = enhancer(photo).enhance(chance.uniform(least, most))
    gammas = [chance.uniform(0.75, 1.3) for _ in "RGB"]
    return Image.fromarray((255 * (np.asarray(photo) / 255) ** gammas).astype(np.uint8))


def blurred(photo: Image.Image, chance: random.Random) -> Image.Image:
    """By a Gaussian whose sigma is 0.4% to 1.2% of the longer side, and 1.5 px at least."""
    sigma = max(1.5, max(photo.size) * chance.uniform(0.004, 0.012))
    return photo.filter(ImageFilter.GaussianBlur(sigma))


def framed(photo: Image.Image, chance: random.Random) -> Image.Image:
    """In a plain border, a mat and a frame, an instant print's with its caption, or a letterbox."""
    border = round(max(photo.size) * chance.uniform(0.03, 0.15))
    color = chance.choice(["white", "black", "#eee4cc", "#5a3a1e", "#b22", "#246"])
    match chance.choice(["plain", "mat", "print", "letterbox"]):
        case "plain":
            return ImageOps.expand(photo, border, color)
        case "mat":
            return ImageOps.expand(ImageOps.expand(photo, border, "#f6f2e8"), border // 3, color)
        case "print":
            edge = border // 2
            print_ = ImageOps.expand(photo, (edge, edge, edge, 2 * border), "white")
            middle = print_.width / 2, print_.height - border
            font = ImageFont.load_default(border)
            ImageDraw.Draw(print_).text(middle, "Summer 1987", "#334", font, anchor="mm")
            return print_
    return ImageOps.expand(photo, chance.choice([(0, border), (border, 0)]), "black")


def watermarked(photo: Image.Image, chance: random.Random) -> Image.Image:
    """With translucent words in a corner, across the middle, on a band, or tiled all over."""
    text, style = chance.choice(_MARKS), chance.choice(["corner", "middle", "band", "tiled"])
    share = {"corner": 0.35, "middle": 0.75, "band": 0.45, "tiled": 0.25}[style]
    length = share * photo.width * chance.uniform(0.8, 1.2)
    font = ImageFont.load_default(max(9, 20 * length / ImageFont.load_default(20).getlength(text)))
    side = 2 * max(photo.size)  # so that it still covers the photo when it is turned
    layer = Image.new("RGBA", (side, side), (255, 255, 255, 0))
    left, top = (side - photo.width) // 2, (side - photo.height) // 2
    right, bottom = left + photo.width, top + photo.height
    draw, ink = ImageDraw.Draw(layer), (255, 255, 255, chance.randint(100, 200))
    outline = {"stroke_width": 1, "stroke_fill": (0, 0, 0, ink[3] // 2)}
    if style == "corner":
        x, anchor = chance.choice([(left + 6, "ld"), (right - 6, "rd")])
        draw.text((x, bottom - 6), text, ink, font, anchor, **outline)
    elif style == "band":
        middle = top + photo.height * chance.choice([0.5, 0.7, 0.9])
        draw.rectangle(
            (0, middle - font.size * 0.8, side, middle + font.size * 0.8), (0, 0, 0, 120)
        )
        draw.text((side / 2, middle), text, (255, 255, 255, 220), font, "mm")
    elif style == "middle":
        draw.text((side / 2, side / 2), text, ink, font, "mm", **outline)
    else:
        for line, y in enumerate(np.arange(0, side, 4 * font.size)):
            for x in np.arange(-length * (line % 2), side, 1.6 * length):
                draw.text((x, y), text, ink, font, **outline)
    if style in ("middle", "tiled"):
        layer = layer.rotate(chance.choice([0, 30, 45]), Image.Resampling.BILINEAR)
    marked = Image.alpha_composite(photo.convert("RGBA"), layer.crop((left, top, right, bottom)))
    return marked.convert("RGB")


EDITS: dict[str, Callable[[Image.Image, random.Random], Image.Image]] = {
    each.__name__: each for each in (cropped, mirrored, recolored, blurred, watermarked, framed)
}


def edited(path: Path, *kinds: str) -> bytes:
    """The photo after these `EDITS`, as a JPEG. Half of all are also reduced, to 60% at least."""
    chance = random.Random(f"{path.name} {kinds}")
    picture = Image.open(path).convert("RGB")
    for kind in kinds:
        picture = EDITS[kind](picture, chance)
    if chance.random() < 0.5:
        scale = chance.uniform(0.6, 1)
        picture = picture.resize((round(picture.width * scale), round(picture.height * scale)))
    return saved(picture, quality=chance.randint(60, 92))


def five_edits(path: Path) -> Iterator[tuple[str, bytes]]:
    """Five of the six kinds of edit, each with its name."""
    return ((kind, edited(path, kind)) for kind in random.Random(path.name).sample([*EDITS], 5))


def combined_edits(path: Path, count: int) -> tuple[str, bytes]:
    """Several kinds of edit, one after the other."""
    chosen = random.Random(f"{path.name} {count}").sample([*EDITS], count)
    kinds = [kind for kind in EDITS if kind in chosen]
    return " and ".join(kinds), edited(path, *kinds)
