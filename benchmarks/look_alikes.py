"""Series of pictures that are alike but for one small thing."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

_font = ImageFont.load_default


def scans(count: int) -> Iterator[Image.Image]:
    """A typed letter at 150 dpi on grainy paper. Only the digits of its date differ."""
    for number in range(count):
        page = Image.new("L", (1240, 1754), 232)
        lines = [f"Item {n}: received in good order, and returned to the lender" for n in range(40)]
        lines[2] = f"Dated {number % 9 + 1} March 19{number // 9 + 50}"
        ImageDraw.Draw(page).multiline_text((140, 150), "\n".join(lines), 40, _font(25), spacing=11)
        yield _grainy(page.filter(ImageFilter.GaussianBlur(0.7)).convert("RGB"), 4, number)


def ticked_forms(count: int) -> Iterator[Image.Image]:
    """One questionnaire, with other boxes ticked."""
    for number in range(count):
        page = Image.new("RGB", (700, 900), "#fffdf5")
        draw = ImageDraw.Draw(page)
        for row in range(16):
            top = 60 + 50 * row
            draw.text((60, top), f"{row + 1}. Was the object inspected?", "#222", _font(18))
            draw.line((50, top + 34, 650, top + 34), "#999")
            draw.rectangle((600, top, 618, top + 18), outline="#222")
            if number >> row & 1:
                draw.line((603, top + 9, 608, top + 15, 616, top + 3), "#238", 2)
        yield page


def charts(count: int) -> Iterator[Image.Image]:
    """One bar chart, with one bar 4 to 20 px higher."""
    for number in range(count):
        chart = Image.new("RGB", (640, 480), "white")
        draw = ImageDraw.Draw(chart)
        for level in range(5):
            draw.line((50, 440 - 90 * level, 620, 440 - 90 * level), "#ccc")
            draw.text((15, 432 - 90 * level), str(25 * level), "black", _font(14))
        for bar in range(10):
            height = 80 + bar * 67 % 250 + (bar == number % 10) * 4 * (number // 10 + 1)
            draw.rectangle((65 + 55 * bar, 440 - height, 100 + 55 * bar, 440), "#4878a8")
        yield chart


def dated_coins(face: Image.Image, count: int) -> Iterator[Image.Image]:
    """Coins from one die on gray felt, but for the year that is struck in them."""
    for number in range(count):
        relief = face.convert("L").resize((360, 360)).point(lambda level: 110 + level // 4)
        ImageDraw.Draw(relief).text((180, 310), str(1900 + number), 200, _font(30), anchor="mm")
        mask = Image.new("L", relief.size)
        ImageDraw.Draw(mask).ellipse((0, 0, 359, 359), 255)
        picture = _grainy(Image.new("RGB", (500, 500), "#445"), 3, 0)
        picture.paste(relief.filter(ImageFilter.GaussianBlur(0.8)), (70, 70), mask)
        yield picture


def bursts(photos: Sequence[Image.Image]) -> Iterator[Image.Image]:
    """Three frames of each, with their own sensor noise. A thing 1/16 as wide as the view moves."""
    for number, photo in enumerate(photos):
        chance, side = random.Random(number), photo.width // 16
        thing = photos[number - 1].resize((side, side))
        mask = Image.new("L", thing.size)
        ImageDraw.Draw(mask).ellipse((0, 0, side - 1, side - 1), 255)
        left, top = (chance.randrange(length - 2 * side) for length in photo.size)
        for step in range(3):
            frame = photo.copy()
            frame.paste(thing, (left + step * side // 4, top), mask)
            yield _grainy(frame, 2, 3 * number + step)


def flat_colors(count: int) -> Iterator[Image.Image]:
    """Swatches that are 8 levels apart in one channel or more."""
    for number in range(count):
        color = 120 + number % 4 * 8, 90 + number // 4 % 4 * 8, 60 + number // 16 * 8
        yield Image.new("RGB", (240, 240), color)


def ledgers(count: int) -> Iterator[Image.Image]:
    """A ruled table of 150 amounts, of which one is corrected."""
    for number in range(count):
        page = Image.new("RGB", (1000, 760), "#f4ecd8")
        draw = ImageDraw.Draw(page)
        for cell in range(150):
            left, top = 20 + cell % 6 * 160, 5 + cell // 6 * 30
            amount = cell * 3571 % 9000 + 1000 + (cell == number * 37 % 150) * (number + 1)
            draw.rectangle((left, top, left + 160, top + 30), outline="#c99")
            draw.text((left + 150, top + 6), f"{amount / 100:.2f}", "#234", _font(17), anchor="ra")
        yield page


def stamps(design: Image.Image, count: int) -> Iterator[Image.Image]:
    """One engraving in one ink, in different values."""
    for number in range(count):
        stamp = ImageOps.colorize(design.convert("L").resize((300, 360)), "#722", "#fdf3e3")
        draw = ImageDraw.Draw(stamp)
        draw.ellipse((230, 290, 290, 350), "#fdf3e3")
        draw.text((260, 320), f"{number + 1}c", "#722", _font(26), anchor="mm")
        yield _grainy(ImageOps.expand(stamp, 20, "black"), 3, number)


def maps(count: int) -> Iterator[Image.Image]:
    """One street plan, with a small marker in another place."""
    chance, plan = random.Random(0), Image.new("RGB", (800, 600), "#e8e4d8")
    for _ in range(60):
        ends = [chance.randrange(-100, 900) for _ in range(4)]
        ImageDraw.Draw(plan).line(ends, chance.choice(["white", "#fc8", "#ace"]), 5)
    for _ in range(count):
        marked, spot = plan.copy(), (chance.randrange(20, 780), chance.randrange(20, 580))
        ImageDraw.Draw(marked).circle(spot, 5, "#d33")
        yield marked


def _grainy(picture: Image.Image, levels: float, seed: int) -> Image.Image:
    grain = np.random.default_rng(seed).normal(0, levels, (picture.height, picture.width, 1))
    return Image.fromarray((np.asarray(picture) + grain).clip(0, 255).astype(np.uint8))
