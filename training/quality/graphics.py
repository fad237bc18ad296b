"""Placeholders, and the pictures with words or icons that are neither those nor watermarked."""

from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps, ImageStat

from training.quality import lettering
from training.quality.lettering import Lettering, brand, joined, text_mask

_SIZES = ((300, 300), (400, 300), (600, 400), (150, 150), (300, 450), (640, 360), (500, 200))
_TIMES = "\N{MULTIPLICATION SIGN}"
_APOLOGIES = (
    *("No image", "No image available", "Image not available", "Image not found", "No photo"),
    *("Photo coming soon", "Image coming soon", "Placeholder", "No preview available"),
    *("No cover available", "Picture unavailable", "Awaiting image", "Your image here"),
    *("This image has been removed", "Sorry, this photo is no longer available", "Loading..."),
    *("Kein Bild vorhanden", "Image non disponible", "Imagen no disponible", "Sin foto"),
    *("Immagine non disponibile", "Geen afbeelding", "Brak zdjecia", "No thumbnail"),
)
_HEADLINES = (
    *("Summer sale", "50% off", "Welcome to our town", "Book your trip now", "Open day 12 May"),
    *("Free delivery", "New collection", "Join us this weekend", "Discover the coast"),
    *("Annual report", "Ten tips for spring", "Live music every Friday", "We are hiring"),
    *("Save up to $200", "The great outdoors", "Happy holidays", "Chapter 3", "Thank you"),
    *("Adventure starts here", "Win a family ticket", "Our story", "Festival 2019"),
)
_BUTTONS = ("Shop now", "Learn more", "Sign up", "Download", "Next", "Contact us", "Buy", "Search")
_SIGNS = (
    *("Bakery", "Hotel", "Open", "Exit", "Main St", "No parking", "Pharmacy", "Cafe", "For sale"),
    *("Platform 2", "Danger", "Books", "Market", "One way", "Pizza", "Museum", "Bus stop"),
)


class Designer:
    """Makes one picture."""

    def __init__(self, fonts: Lettering, chance: Random) -> None:
        self._chance, self._icons = chance, fonts.icons
        self.family, self._font = fonts.choose(chance)

    def placeholder(self) -> Image.Image:
        chance = self._chance
        card, ink = self._card(gray=chance.random() < 0.75)
        words = self._text(self._wrapped(chance.choice(_APOLOGIES)))
        icon = self._icon(lettering.PICTURE_ICONS)
        match chance.choice(
            ["size", "size", "words", "words", "both", "both", "icon", "person", "cross"]
        ):
            case "size":
                by = chance.choice(["x", " x ", _TIMES, f" {_TIMES} "])
                mark = self._text(f"{card.width * chance.choice([1, 2])}{by}{card.height}")
            case "words":
                mark = words
            case "both":
                mark = joined(icon, words, stacked=True)
            case "icon":
                mark = icon
            case "person":
                mark = self._icon(lettering.PERSON_ICONS)
            case _:
                draw, (width, height) = ImageDraw.Draw(card), card.size
                draw.line((0, 0, width, height, width, 0, 0, height), ink, chance.randint(1, 3))
                return ImageOps.expand(card, 2, ink)
        return self._centered(card, mark, ink)

    def graphic(self) -> Image.Image:
        """A logo, an icon, a button or a title card, laid out as a placeholder is."""
        chance = self._chance
        card, ink = self._card(gray=chance.random() < 0.4)
        icon, name = self._icon(lettering.OTHER_ICONS), self._text(brand(chance))
        mark = chance.choice(
            [
                *(icon, icon, name, joined(icon, name, stacked=chance.random() < 0.5)),
                self._text(self._wrapped(chance.choice(_HEADLINES))),
                self._text(chance.choice(_BUTTONS)),
            ]
        )
        return self._centered(card, mark, ink)

    def emblem(self) -> Image.Image:
        """Large, crisp shapes or letters in plain or graded colours, as vector art has."""
        chance = self._chance
        size = chance.choice(
            [(512, 512), (300, 300), (700, 500), (900, 900), (1200, 260), (180, 180)]
        )
        picture = Image.new(
            "RGB", size, chance.choice(["white", "white", "#333", self._color(5, 95)])
        )
        for layer in range(chance.randint(1, 4)):
            side_px = min(size) * chance.uniform(0.7, 1) * 0.7**layer
            match chance.choice(["icon", "icon", "icon", "letters", "polygon"]):
                case "icon":
                    mask = text_mask(chance.choice(lettering.OTHER_ICONS), self._icons, side_px)
                case "letters":
                    mask = text_mask(brand(chance)[: 2 * size[0] // size[1]], self._font, side_px)
                case _:
                    mask, circle = Image.new("L", (int(2 * side_px),) * 2), (int(side_px),) * 3
                    sides, turn = (
                        chance.choice([3, 4, 5, 6, 60]),
                        chance.choice([0, chance.randrange(90)]),
                    )
                    ImageDraw.Draw(mask).regular_polygon(circle, sides, turn, 255)
                    mask = mask.reduce(2)
            ends = self._color(10, 90), self._color(10, 90)
            shades = Image.linear_gradient("L").resize(mask.size, Image.Resampling.BILINEAR)
            paint = ImageOps.colorize(shades, ends[0], chance.choice(ends))
            corner = [
                round((a - b) * chance.uniform(0.3, 0.7))
                for a, b in zip(size, mask.size, strict=True)
            ]
            picture.paste(paint, corner, mask)
        return picture

    def banner(self, photo: Image.Image) -> Image.Image:
        """An advert or a page's header: a headline, and more, over or beside a photo."""
        chance = self._chance
        size = chance.choice([(728, 240), (600, 315), (600, 500), (400, 600), (900, 300)])
        banner = ImageEnhance.Brightness(ImageOps.fit(photo, size)).enhance(chance.uniform(0.5, 1))
        width = banner.width if (whole := chance.random() < 0.5) else banner.width // 2
        left = 0 if whole else chance.choice([0, width])
        if not whole and chance.random() < 0.7:
            banner.paste(self._color(20, 45), (left, 0, left + width, banner.height))
        mark = text_mask(
            self._wrapped(chance.choice(_HEADLINES)), self._font, 64, chance.randint(0, 1)
        )
        mark = joined(mark, text_mask(chance.choice(_HEADLINES), self._font, 28), stacked=True)
        if chance.random() < 0.6:
            button = ImageOps.invert(
                ImageOps.expand(text_mask(chance.choice(_BUTTONS), self._font, 26), 10)
            )
            mark = joined(mark, ImageOps.expand(button, 12), stacked=True)
        part = banner.crop((left, 0, left + width, banner.height))
        ink = chance.choice(["white", "white", self._color(60, 85)])
        banner.paste(self._centered(part, mark, ink, least=0.6), (left, 0))
        return banner

    def sign(self, photo: Image.Image) -> Image.Image:
        """The photo with a board in it, seen at an angle and lit as the scene is."""
        chance = self._chance
        words = self._text(self._wrapped(chance.choice([*_SIGNS, brand(chance), brand(chance)])))
        words = ImageOps.expand(words, chance.randint(8, 30))
        paper, ink = chance.sample([self._color(15, 40), self._color(75, 100)], 2)
        board = ImageOps.expand(
            ImageOps.colorize(words, paper, ink), chance.randint(2, 6), self._color(10, 70)
        )
        light = ImageOps.autocontrast(photo.convert("L").resize((3, 3))).resize(board.size)
        board = Image.blend(board, light.convert("RGB"), 0.2).filter(ImageFilter.BoxBlur(1))
        board = ImageEnhance.Brightness(board).enhance(0.5 + ImageStat.Stat(photo).mean[1] / 300)
        square = np.float32([(0, 0), (1, 0), (1, 1), (0, 1)])
        scale = min(photo.size) * chance.uniform(0.15, 0.5) / max(board.size)
        skew = np.float32(
            [[chance.uniform(-0.05, 0.05), chance.uniform(-0.15, 0.15)] for _ in square]
        )
        center = [side * chance.uniform(0.2, 0.75) for side in photo.size]
        corners = (square - 0.5 + skew) * board.size * scale + center
        matrix = cv2.getPerspectiveTransform(np.float32(square * board.size), np.float32(corners))
        seen = Image.fromarray(
            cv2.warpPerspective(np.asarray(board.convert("RGBA")), matrix, photo.size)
        )
        return Image.alpha_composite(photo.convert("RGBA"), seen).convert("RGB")

    def dated(self, photo: Image.Image) -> Image.Image:
        """The photo with the date that a camera prints, which claims nothing."""
        chance, photo = self._chance, photo.copy()
        parts = [
            f"{chance.randint(1, 12):02}",
            f"{chance.randint(1, 28):02}",
            f"{chance.randint(1995, 2015)}",
        ]
        text = chance.choice("/.- ").join(parts[:: chance.choice([1, -1])])
        mark = text_mask(text, self._font, min(photo.size) * chance.uniform(0.035, 0.06))
        corner = round(0.93 * photo.width) - mark.width, round(0.94 * photo.height) - mark.height
        photo.paste(chance.choice(["orange", "darkorange", "orangered", "gold"]), corner, mark)
        return photo

    def _card(self, *, gray: bool) -> tuple[Image.Image, str]:
        """A plain background, and an ink that shows on it."""
        chance = self._chance
        paper = chance.choice([100, 96, 93, 90, 87, 80, 80, 65, 45, 20, 8])
        ink = (
            max(paper - chance.randint(14, 70), 0) if paper > 55 else paper + chance.randint(25, 55)
        )
        if 55 < paper < 90 and chance.random() < 0.25:
            ink = 100
        saturation = chance.choice([0, 0, 8]) if gray else chance.randint(30, 90)
        colors = [f"hsl({chance.randrange(360)}, {saturation}%, {each}%)" for each in (paper, ink)]
        return Image.new("RGB", chance.choice(_SIZES), colors[0]), colors[1]

    def _centered(
        self, card: Image.Image, mark: Image.Image, ink: str, least: float = 0.25
    ) -> Image.Image:
        share = self._chance.uniform(least, 0.85)
        scale = share * min(card.width / mark.width, card.height / mark.height)
        mark = mark.resize([max(round(side * scale), 1) for side in mark.size])
        card.paste(ink, ((card.width - mark.width) // 2, (card.height - mark.height) // 2), mark)
        return card

    def _text(self, text: str) -> Image.Image:
        return text_mask(text.upper() if self._chance.random() < 0.4 else text, self._font, 48)

    def _icon(self, choices: str) -> Image.Image:
        return text_mask(self._chance.choice(choices), self._icons, self._chance.randint(90, 220))

    def _wrapped(self, text: str) -> str:
        first, *rest = text.split()
        return first + "".join(self._chance.choice("  \n") + word for word in rest)

    def _color(self, darkest: int, lightest: int) -> str:
        chance = self._chance
        hue, saturation = chance.randrange(360), chance.randint(0, 90)
        return f"hsl({hue}, {saturation}%, {chance.randint(darkest, lightest)}%)"
