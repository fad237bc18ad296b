"""Fonts, icons and made-up words, from which watermarks and graphics are drawn."""

import string
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from random import Random

import matplotlib
from PIL import Image, ImageDraw, ImageFont

ICON_FONT = "FontAwesome.otf"
PICTURE_ICONS = "\uf03e\uf03e\uf03e\uf030\uf030\uf083\uf1c5"
PERSON_ICONS = "\uf007\uf007\uf2bd\uf2be\uf2c0"
_ALL_ICONS = [chr(code) for code in range(0xF000, 0xF2B0) if code % 16 != 15]
OTHER_ICONS = "".join(each for each in _ALL_ICONS if each not in PICTURE_ICONS + PERSON_ICONS)

_NOT_LETTERS = ("awesome", "icons", "symbols", "d050000l", "display", "hairline")
_FIRST_NAMES = (
    *("Maria", "John", "Wei", "Olga", "Peter", "Aisha", "Tom", "Yuki", "Carlos", "Emma"),
    *("Lars", "Priya", "Dave", "Sofia"),
)
_SURNAMES = (
    *("Smith", "Novak", "Garcia", "Chen", "Müller", "Rossi", "Kim", "Brown", "Silva"),
    *("Dubois", "Khan", "Berg", "Walsh"),
)
_NOUNS = (
    *("pixel", "stock", "image", "photo", "lens", "light", "wild", "city", "travel", "art"),
    *("news", "daily", "press", "snap", "frame", "north", "blue", "studio", "media", "focus"),
    *("vista", "nature", "estate", "auto", "museum", "library", "county", "planet"),
)
_NOTICES = (
    *("Copyright", "Preview", "Draft", "Do not copy", "Confidential", "Watermark", "Demo"),
    *("All rights reserved", "For review only", "Not for sale", "Specimen", "Copy", "Muster"),
    *("Stock photo", "Low resolution", "Unregistered", "Trial version", "Protected"),
)


class Lettering:
    """The fonts in a folder, and Matplotlib's DejaVu, by family."""

    def __init__(self, folder: Path) -> None:
        bundled = Path(matplotlib.get_data_path(), "fonts", "ttf").glob("DejaVu*.ttf")
        files = sorted([*folder.rglob("*.[ot]tf"), *bundled], key=lambda path: path.name)
        self.icons = next(path for path in files if path.name == ICON_FONT)
        self.families: dict[str, list[Path]] = defaultdict(list)
        for path in files:
            if not any(word in path.name.lower() for word in _NOT_LETTERS):
                self.families[_font(path, 12).getname()[0].split()[0]].append(path)

    def choose(self, chance: Random) -> tuple[str, Path]:
        """A family and one of its fonts. The plain ones that editors offer first are likelier."""
        plain = [name for name in ("DejaVu", "Nimbus", "Open") if name in self.families]
        family = chance.choice(plain if chance.random() < 0.35 else sorted(self.families))
        return family, chance.choice(self.families[family])


def text_mask(text: str, font: Path, size_px: float, outline_px: int = 0) -> Image.Image:
    """The text in white on black, with a margin that leaves room for an outline or a shadow."""
    face = _font(font, max(round(size_px), 6))
    style = {"font": face, "align": "center", "spacing": size_px / 6}
    left, top, right, bottom = ImageDraw.Draw(Image.new("L", (1, 1))).textbbox(
        (0, 0), text, **style
    )
    margin = 2 + size_px // 12
    mask = Image.new("L", (int(right - left + 2 * margin), int(bottom - top + 2 * margin)))
    ImageDraw.Draw(mask).text(
        (margin - left, margin - top), text, 255, **style, stroke_width=outline_px
    )
    return mask


def joined(first: Image.Image, second: Image.Image, *, stacked: bool) -> Image.Image:
    """Two masks, centred side by side or one above the other."""
    if stacked:
        turn = Image.Transpose.TRANSPOSE
        return joined(first.transpose(turn), second.transpose(turn), stacked=False).transpose(turn)
    both = Image.new("L", (first.width + second.width, max(first.height, second.height)))
    both.paste(first, (0, (both.height - first.height) // 2))
    both.paste(second, (first.width, (both.height - second.height) // 2))
    return both


def brand(chance: Random) -> str:
    if chance.random() < 0.3:
        syllables = (chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in "abc")
        return "".join(syllables).title()
    words = chance.sample(_NOUNS, 2)
    return chance.choice(["".join(words), " ".join(words).title(), "".join(map(str.title, words))])


def credit(chance: Random) -> str:
    """What a watermark might say."""
    name = f"{chance.choice(_FIRST_NAMES)} {chance.choice(_SURNAMES)}"
    company, year = brand(chance), chance.randint(1998, 2027)
    handle = company.replace(" ", "").lower()
    site = f"{handle}.{chance.choice(['com', 'com', 'net', 'org', 'de', 'co.uk', 'ru'])}"
    number = "".join(chance.choices(string.digits, k=8))
    text = chance.choice(
        [
            *(f"© {name}", f"© {year} {name}", f"{name} Photography", f"Photo: {name}", name),
            *(f"© {company}", f"(c) {company} {year}", f"Copyright {company}", f"© {site}"),
            *(company, company, company, site, f"www.{site}", f"@{handle}", f"{site} · {number}"),
            *chance.sample(_NOTICES, 4),
        ]
    )
    return chance.choice([text, text, text, text.upper(), text.upper(), text.lower()])


@lru_cache(256)
def _font(path: Path, size_px: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size_px, layout_engine=ImageFont.Layout.BASIC)
