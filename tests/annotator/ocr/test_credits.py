"""Which lines of text are signs of a watermark."""

import pytest

from saltic.annotator.ocr.credits import CLAIMED, SIGNED, watermark_probability
from saltic.records import TextLine


def line(text, top=0.92, height=0.05, tilt=0.0):
    corners = (0.6, top), (0.9, top + tilt), (0.9, top + tilt + height), (0.6, top + height)
    return TextLine(text, 0.99, (corners,))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([], None),
        ([line("© Ann Lee", top=0.5), line("BAKERY", top=0.3)], CLAIMED),
        ([line("(c) 2019 Town Archive")], CLAIMED),
        ([line("Ann Lee")], SIGNED),
        ([line("annlee.example", top=0.02)], SIGNED),
        ([line("12/05/2004")], None),
        ([line("BAKERY", top=0.4)], None),
        ([line("BAKERY", tilt=0.02)], None),
        ([line("BAKERY", top=0.86, height=0.13)], None),
        ([line("Summer sale", top=0.4), line("Shop now")], None),
        ([*[line("a line of a web page", top=0.5)] * 9, line("© 2024 Example")], None),
    ],
)
def test_signs(lines, expected):
    assert watermark_probability(lines, 640, 480) == expected
