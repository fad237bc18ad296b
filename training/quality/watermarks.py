"""Putting watermarks on pictures, in the styles that people and photo agencies use."""

from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

from training.quality.lettering import OTHER_ICONS, Lettering, brand, credit, joined, text_mask

STYLES = {
    "corner": 28,
    "logo": 11,
    "center": 15,
    "diagonal": 10,
    "tiled": 14,
    "bar": 9,
    "anywhere": 6,
    "stamp": 4,
    "crossed": 3,
}
"""Each is a method of `Watermarker`, with how often it is used."""

_MIN_CHANGE = 14
"""A mark that changes its pixels by fewer levels than this, as white on cloud does, is redrawn."""


class Watermarker:
    """Marks one picture. A style draws the mark's shape on a mask, which is then inked."""

    def __init__(self, picture: Image.Image, lettering: Lettering, chance: Random) -> None:
        self._picture, self._lettering, self._chance = picture, lettering, chance
        self._side = min(picture.size)
        self.family, self._font = lettering.choose(chance)
        self._mask = Image.new("L", picture.size)

    def marked(self, style: str) -> Image.Image:
        least, most = getattr(self, style)()
        for _ in range(6):
            result = self._inked(self._chance.uniform(least, most))
            change = np.asarray(ImageChops.difference(result, self._picture).convert("L"))
            if (
                change[np.asarray(self._mask) >= self._mask.getextrema()[1] / 2].mean()
                > _MIN_CHANGE
            ):
                break
        return result

    # Each style returns the range of its opacity.

    def corner(self) -> tuple[float, float]:
        mark = self._words(self._size(0.025, 0.09))
        if self._one_in(12):
            mark = mark.rotate(self._chance.choice([90, 270]), expand=True)
        self._at_edge(mark)
        return 0.4, 1.15

    def logo(self) -> tuple[float, float]:
        size = self._size(0.07, 0.2)
        mark = self._emblem(size)
        if not self._one_in(3):
            name = text_mask(brand(self._chance), self._font, size * self._chance.uniform(0.3, 0.6))
            mark = joined(mark, name, stacked=self._one_in(2))
        self._at_edge(mark)
        return 0.4, 1.15

    def center(self) -> tuple[float, float]:
        mark = self._emblem(self._size(0.2, 0.5)) if self._one_in(8) else self._wide(0.25, 0.92)
        self._put(mark, 0.5, 0.5 if self._one_in(2) else self._chance.uniform(0.3, 0.85))
        return 0.15, 0.8

    def diagonal(self) -> tuple[float, float]:
        self._put(self._turned(self._wide(0.45, 1.1), self._slant()), 0.5, 0.5)
        return 0.15, 0.75

    def tiled(self) -> tuple[float, float]:
        chance, (width, height) = self._chance, self._mask.size
        size = self._size(0.03, 0.11)
        mark = self._emblem(1.5 * size) if self._one_in(8) else self._words(size)
        gap_x, gap_y = size * chance.uniform(0.6, 5), size * chance.uniform(0.8, 5)
        step_x, step_y = round(mark.width + gap_x), round(mark.height + gap_y)
        side = round(np.hypot(width, height))
        sheet, stagger = Image.new("L", (side, side)), chance.choice([0, step_x // 2])
        for row, y in enumerate(range(-chance.randrange(step_y), side, step_y)):
            for x in range(-(row % 2) * stagger, side, step_x):
                sheet.paste(mark, (x, y))
        self._put(sheet.rotate(0 if self._one_in(3) else self._slant(), Image.BILINEAR), 0.5, 0.5)
        return 0.12, 0.65

    def bar(self) -> tuple[float, float]:
        chance, (width, height) = self._chance, self._mask.size
        mark = self._words(self._size(0.03, 0.08))
        thickness = round(mark.height * chance.uniform(1.1, 2))
        length = width if not self._one_in(4) else min(round(mark.width * 1.3), width)
        down = chance.choice([1, 1, 1, 0, 0.5, chance.uniform(0.55, 0.9)])
        left, top = width - length, round(down * (height - thickness))
        shade = Image.new("L", (length, thickness), min(chance.randint(70, 290), 255))
        self._picture = self._picture.copy()
        self._picture.paste(
            chance.choice(["black"] * 4 + ["white", "gray", self._hue()]), (left, top), shade
        )
        x = left + round(chance.choice([0.03, 0.5, 0.97]) * max(length - mark.width, 0))
        self._mask.paste(mark, (x, top + (thickness - mark.height) // 2))
        return 0.6, 1.3

    def anywhere(self) -> tuple[float, float]:
        mark = self._words(self._size(0.045, 0.13))
        self._put(mark, self._chance.random(), self._chance.random())
        return 0.25, 0.85

    def stamp(self) -> tuple[float, float]:
        words = self._wide(0.25, 0.6)
        mark = ImageOps.expand(words, words.height // 3)
        outline = (0, 0, mark.width - 1, mark.height - 1), self._chance.randint(0, mark.height // 2)
        ImageDraw.Draw(mark).rounded_rectangle(*outline, outline=255, width=1 + mark.height // 20)
        place = (self._chance.uniform(0.2, 0.8) for _ in "xy")
        self._put(self._turned(mark, self._chance.uniform(-30, 30)), *place)
        return 0.3, 0.9

    def crossed(self) -> tuple[float, float]:
        draw, (width, height) = ImageDraw.Draw(self._mask), self._mask.size
        for line in (0, 0, width, height), (0, height, width, 0):
            draw.line(line, 255, 1 + self._side // 250)
        self._put(self._wide(0.2, 0.5), 0.5, 0.5)
        return 0.25, 0.7

    def _inked(self, opacity: float) -> Image.Image:
        chance, result = self._chance, self._picture.copy()
        ink = chance.choice(["white"] * 9 + ["black"] * 2 + ["silver", "gray", "red", self._hue()])
        strength = self._mask.point(lambda level: round(level * min(opacity, 1)))
        behind, offset = "white" if ink == "black" else "black", 1 + self._side // 400
        match chance.choice(["plain"] * 5 + ["shadow", "shadow", "outline"]):
            case "shadow":
                result.paste(behind, mask=ImageChops.offset(strength, offset))
            case "outline":
                rim = strength.filter(ImageFilter.BoxBlur(offset)).point(lambda level: 3 * level)
                rim = ImageChops.darker(rim, Image.new("L", rim.size, strength.getextrema()[1]))
                result.paste(behind, mask=ImageChops.subtract(rim, strength))
        result.paste(ink, mask=strength)
        return result

    def _words(self, size_px: float) -> Image.Image:
        mark = text_mask(credit(self._chance), self._font, size_px)
        if self._one_in(8):
            second = text_mask(credit(self._chance), self._font, 0.6 * size_px)
            return joined(mark, second, stacked=True)
        return joined(self._emblem(size_px), mark, stacked=False) if self._one_in(10) else mark

    def _emblem(self, size_px: float) -> Image.Image:
        """An icon or a monogram, which may be ringed or cut out of a badge."""
        chance = self._chance
        if self._one_in(2):
            mark = text_mask(
                chance.choice(OTHER_ICONS + "\uf030" * 60), self._lettering.icons, size_px
            )
        else:
            letters = chance.choice(["©", brand(chance)[: chance.randint(1, 3)].upper()])
            mark = text_mask(letters, self._font, size_px)
        if self._one_in(3):
            return mark
        side = round(1.35 * max(mark.size))
        badge, solid = Image.new("L", (side, side)), self._one_in(2)
        shape = (0, 0, side - 1, side - 1), chance.choice([0, side // 6, side // 2, side // 2])
        ImageDraw.Draw(badge).rounded_rectangle(*shape, 255 * solid, 255, 1 + side // 20)
        badge.paste(255 * (not solid), ((side - mark.width) // 2, (side - mark.height) // 2), mark)
        return badge.resize((round(1.2 * size_px),) * 2)

    def _wide(self, least: float, most: float) -> Image.Image:
        """Words that span between these shares of the picture's width."""
        mark = self._words(64)
        width = self._mask.width * self._chance.uniform(least, most)
        scale = min(width / mark.width, 0.35 * self._mask.height / mark.height)
        return mark.resize([max(round(side * scale), 1) for side in mark.size])

    def _at_edge(self, mark: Image.Image) -> None:
        margin = self._chance.uniform(0.005, 0.06)
        x = self._chance.choice([margin, margin, 0.5, *[1 - margin] * 4])
        self._put(mark, x, margin if self._one_in(4) else 1 - margin)

    def _put(self, mark: Image.Image, x: float, y: float) -> None:
        """Place a mark, at 0 against the left or top edge and at 1 against the other."""
        corner = (
            round(x * (self._mask.width - mark.width)),
            round(y * (self._mask.height - mark.height)),
        )
        self._mask.paste(mark, corner)

    def _turned(self, mark: Image.Image, degrees: float) -> Image.Image:
        return mark.rotate(degrees, Image.BILINEAR, expand=True)

    def _slant(self) -> float:
        return self._chance.uniform(15, 50) * self._chance.choice([1, 1, -1])

    def _size(self, least: float, most: float) -> float:
        """Pixels, between these shares of the shorter side. Small sizes are the likelier."""
        return max(self._side * least * (most / least) ** self._chance.random(), 9)

    def _hue(self) -> str:
        return f"hsl({self._chance.randrange(360)}, 85%, {self._chance.randint(35, 65)}%)"

    def _one_in(self, count: int) -> bool:
        return self._chance.randrange(count) == 0
