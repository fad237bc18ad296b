"""Pictures that are not photographs, drawn at random, to teach "none of these"."""

import io
import string
from collections.abc import Callable
from pathlib import Path
from random import Random

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from saltic.annotator.blobs import Blobs
from saltic.imaging import decode
from saltic.records import Pixels

Color = tuple[int, int, int]
Box = tuple[int, int, int, int]

_SIZES = (
    *((640, 400), (512, 384), (400, 400), (256, 256), (360, 640), (420, 594), (600, 200)),
    *((728, 90), (300, 250), (200, 60), (128, 128)),
)
_ICON_SIDES = (8, 16, 24, 32, 32, 48, 64, 96)


class Artist:
    """Draws the same picture for the same seed."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.noise = np.random.default_rng(seed)
        self.palette = [self.any_color() for _ in range(self.random.randint(2, 6))]
        self.canvas = Image.new("RGB", self.random.choice(_SIZES), self.paper())
        self.draw = ImageDraw.Draw(self.canvas)

    def picture(self) -> Pixels:
        """One drawing, saved and decoded as a crawled file would be."""
        kinds: list[Callable[[Box], None]] = [
            *(self.logo, self.logo, self.text, self.chart, self.screenshot, self.screenshot),
            *(self.gradient, self.pattern, self.scenery, self.diagram),
        ]
        whole = (0, 0, *self.canvas.size)
        if self.chance(0.2):
            self.gradient(whole)
        self.random.choice(kinds)(whole)
        if self.chance(0.2):
            self.logo(self.within(whole))
        canvas = self.canvas
        if self.chance(0.15):
            side = self.random.choice(_ICON_SIDES)
            canvas = canvas.resize((side, side), self.random.choice(list(Image.Resampling)))
        elif self.chance(0.1):
            canvas = canvas.filter(ImageFilter.GaussianBlur(self.random.uniform(0.5, 3)))
        if self.chance(0.12):
            canvas = canvas.convert("L")
        elif self.chance(0.06):
            canvas = canvas.convert(self.random.choice("1P")).convert("RGB")
        file = io.BytesIO()
        if self.chance(0.35):
            canvas.save(file, "JPEG", quality=self.random.randint(40, 92))
        else:
            canvas.save(file, "BMP")
        return decode(file.getvalue(), Blobs.side_px)

    def logo(self, box: Box) -> None:
        for _ in range(self.random.randint(0, 5)):
            self.shape(self.within(box))
        if self.chance(0.7):
            left, top, right, bottom = box
            font = self.font((bottom - top) * self.random.uniform(0.1, 0.6))
            place = (left + right) / 2, self.random.uniform(top, bottom)
            self.draw.text(place, self.words(self.random.randint(1, 2)), self.ink(), font, "mm")

    def text(self, box: Box) -> None:
        left, top, right, bottom = box
        size = self.random.choice((8, 10, 12, 14, 20, 32))
        font, ink = self.font(size), self.ink()
        # Setting type is slow, so a few lines are set once and repeated.
        lines = [Image.new("L", (max(right - left - 20, 1), 2 * size)) for _ in range(3)]
        for line in lines:
            words = self.words(self.random.randint(1, line.width // size // 3 + 1))
            ImageDraw.Draw(line).text((0, 0), words, 255, font)
        for y in range(top + size, bottom - size, round(size * self.random.uniform(1.2, 2))):
            if self.chance(0.85):
                self.canvas.paste(ink, (left + 10, y), self.random.choice(lines))

    def chart(self, box: Box) -> None:
        left, top, right, bottom = box
        xs = np.linspace(left + 20, right - 10, self.random.randint(4, 30)).tolist()
        for y in np.linspace(top + 10, bottom - 15, 6).tolist():
            self.draw.line((left + 20, y, right, y), "silver")
            self.draw.text((left, y), str(self.random.randint(0, 99)), "gray", self.font(9))
        style = self.random.choice(("bars", "lines", "areas", "dots", "pie"))
        for color in self.palette:
            walk = self.noise.normal(0, 0.1, len(xs)).cumsum() + self.random.random()
            points = list(zip(xs, (top + walk.clip(0, 1) * (bottom - top)).tolist(), strict=True))
            if style == "lines":
                self.draw.line(points, color, self.random.randint(1, 4))
            elif style == "areas":
                self.draw.polygon([*points, (xs[-1], bottom), (xs[0], bottom)], color)
            elif style == "pie":
                self.draw.pieslice(box, *self.noise.uniform(0, 360, 2).tolist(), color)
            for x, y in points:
                if style == "bars":
                    self.draw.rectangle((x, y, x + abs(xs[1] - xs[0]) * 0.7, bottom), color)
                elif style == "dots":
                    self.draw.circle((x, y), 3, color)

    def screenshot(self, box: Box, depth: int = 0) -> None:
        left, top, right, bottom = box
        if depth >= 4 or min(right - left, bottom - top) < 60 or (depth and self.chance(0.25)):
            self.draw.rectangle(box, self.paper(), self.random.choice((None, "silver")))
            fill = self.random.choice((self.text, self.text, self.logo, self.chart, self.gradient))
            return fill(box) if self.chance(0.8) else None
        cut = self.random.choice((0.1, 0.2, 0.33, 0.5, 0.8))
        x, y = round(left + cut * (right - left)), round(top + cut * (bottom - top))
        side_by_side = [(left, top, x, bottom), (x, top, right, bottom)]
        stacked = [(left, top, right, y), (left, y, right, bottom)]
        for pane in side_by_side if self.chance(0.4) else stacked:
            self.screenshot(pane, depth + 1)
        return None

    def gradient(self, box: Box) -> None:
        make = self.random.choice((Image.linear_gradient, Image.radial_gradient))
        ramp = make("L").rotate(self.random.choice((0, 0, 90, 180, 45))).crop((40, 40, 216, 216))
        middle = self.color() if self.chance(0.4) else None
        colored = ImageOps.colorize(ramp, self.color(), self.paper(), middle)
        self.canvas.paste(colored.resize((box[2] - box[0], box[3] - box[1])), box[:2])

    def pattern(self, box: Box) -> None:
        """Checks, stripes, swatches, colour fields and noise."""
        rows, columns = self.noise.choice((1, 2, 2, 3, 8, 40), 2)
        tile = self.noise.integers(256, size=(rows, columns, 3))
        if self.chance(0.6):
            tile = self.noise.choice(self.palette, (rows, columns))
        repeats = self.random.choice((1, 1, 2, 4, 8, 20))
        tiled = Image.fromarray(np.tile(tile, (repeats, repeats, 1)).astype(np.uint8))
        smoothing = self.random.choice((Image.Resampling.NEAREST, Image.Resampling.BILINEAR))
        self.canvas.paste(tiled.resize(box[2:], smoothing))

    def scenery(self, box: Box) -> None:
        """Flat illustration: bands and large shapes."""
        _, _, width, height = box
        for y in sorted(self.noise.integers(height, size=self.random.randint(1, 3)).tolist()):
            self.draw.rectangle((0, y, width, height), self.color())
        for _ in range(self.random.randint(0, 30)):
            self.shape(self.within(self.within(box)))

    def diagram(self, box: Box) -> None:
        ink = self.ink()
        for _ in range(self.random.randint(3, 25)):
            part = self.within(self.within(box))
            stroke = self.random.choice((self.draw.rectangle, self.draw.ellipse))
            stroke(part, None if self.chance(0.6) else self.paper(), ink, self.random.randint(1, 3))
            self.draw.line((*part[:2], *self.within(box)[2:]), ink)
            self.draw.text(part[:2], self.words(1), ink, self.font(12))

    def shape(self, box: Box) -> None:
        kind, color = self.random.randrange(5), self.color()
        if kind == 0:
            self.draw.ellipse(box, color, self.ink(), self.random.choice((0, 0, 3)))
        elif kind == 1:
            self.draw.rounded_rectangle(box, self.random.choice((0, 6, 20)), color)
        elif kind == 2:
            self.draw.arc(box, 0, self.random.randint(90, 360), color, self.random.randint(2, 25))
        elif kind == 3:
            self.gradient(box)
        else:
            corners = self.noise.uniform(box[:2], box[2:], (self.random.randint(3, 7), 2))
            self.draw.polygon(corners.ravel().tolist(), color)

    def within(self, box: Box) -> Box:
        left, top, right, bottom = box
        width, height = (
            max(1, round(side * self.random.uniform(0.2, 0.9)))
            for side in (right - left, bottom - top)
        )
        x, y = self.random.randint(left, right - width), self.random.randint(top, bottom - height)
        return x, y, x + width, y + height

    def font(self, size: float) -> ImageFont.FreeTypeFont:
        fonts = Path(matplotlib.get_data_path(), "fonts", "ttf")
        family = self.random.choice(("DejaVuSans", "DejaVuSerif", "DejaVuSansMono"))
        path = fonts / f"{family}{self.random.choice(('', '-Bold'))}.ttf"
        return ImageFont.truetype(path, max(round(size), 6), layout_engine=ImageFont.Layout.BASIC)

    def words(self, count: int) -> str:
        letters = (
            self.random.choices(string.ascii_lowercase, k=self.random.randint(2, 8))
            for _ in range(count)
        )
        return " ".join(map("".join, letters)).capitalize()

    def any_color(self) -> Color:
        color = self.noise.integers(256, size=3)
        if self.chance(0.2):
            color = color // 128 * 255
        elif self.chance(0.3):
            color = (color + 2 * self.random.randrange(256)) // 3
        return tuple(color.tolist())

    def color(self) -> Color:
        return self.random.choice(self.palette)

    def paper(self) -> Color:
        level = self.random.choice((255, 255, 255, 245, 235, 204, 128, 40, 0))
        return (level, level, level) if self.chance(0.65) else self.color()

    def ink(self) -> Color:
        return self.random.choice(((0, 0, 0), (60, 60, 60), (255, 255, 255), self.color()))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability
