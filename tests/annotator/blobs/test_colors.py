import pytest
from PIL import ImageColor

from saltic.annotator.blobs import colors
from saltic.annotator.blobs.scene import Scene
from saltic.records import COLORS
from tests.annotator.blobs.patterns import BLUE, GREEN, RED, flat, speckle, with_patch

SHADES = {
    "navy": "blue",
    "skyblue": "blue",
    "royalblue": "blue",
    "crimson": "red",
    "darkred": "red",
    "gold": "yellow",
    "darkorange": "orange",
    "forestgreen": "green",
    "olivedrab": "green",
    "turquoise": "teal",
    "indigo": "purple",
    "hotpink": "pink",
    "silver": "gray",
    "snow": "white",
}


def colors_of(picture):
    return colors.prominent(Scene(picture).cell_rgb)


@pytest.mark.parametrize("shade", [*COLORS, *SHADES])
def test_the_colors_of_css_get_their_everyday_names(shade):
    assert colors_of(flat(ImageColor.getrgb(shade))) == (SHADES.get(shade, shade),)


@pytest.mark.parametrize("shade", ["saddlebrown", "tan", "wheat", "sienna", "darkkhaki"])
def test_browns_are_not_orange_red_or_yellow(shade):
    assert colors_of(flat(ImageColor.getrgb(shade))) == ()


def test_the_largest_comes_first_and_a_speck_does_not_count():
    picture = with_patch(flat(GREEN), flat(BLUE), 0, 40, 0, 192)
    assert colors_of(with_patch(picture, flat(RED), 60, 80, 60, 80)) == ("green", "blue")


def test_a_rough_surface_keeps_its_color():
    assert colors_of(speckle((20, 70, 10), (90, 220, 60))) == ("green",)
