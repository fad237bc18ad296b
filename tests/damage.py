"""Hypothesis strategies that damage a sound sample, as editors, programs and disks do."""

import re

from hypothesis import strategies as st

# Values at which parsers tend to break.
_AWKWARD = [
    *(b"", b"\0", b"\xff", b"\r", b'"', b"%ff", b"&#xD800;", b"\\ud800", b"null", b"[]"),
    *(b"-1", b"0", b"0001", b"9999", b"9" * 30, b"9" * 4400, b"1e999", b"nan", b"http://["),
    *(each.encode() for each in "\u00b2\u0663\u017f\u0130\u2028"),
]


@st.composite
def edited(draw, sample):
    """The sample with a few of its words, numbers and marks replaced."""
    tokens = re.findall(rb"\d+|[A-Za-z]+|.", sample, re.DOTALL)
    places = st.integers(0, len(tokens) - 1)
    replacements = st.sampled_from(_AWKWARD) | st.sampled_from(tokens)
    for place, token in draw(st.lists(st.tuples(places, replacements), min_size=1, max_size=4)):
        tokens[place] = token
    return b"".join(tokens)


@st.composite
def flipped(draw, sample):
    """The sample with a few of its bytes changed, so that its lengths and offsets still stand."""
    data = bytearray(sample)
    changes = st.tuples(st.integers(0, len(data) - 1), st.integers(0, 255))
    for place, byte in draw(st.lists(changes, min_size=1, max_size=4)):
        data[place] = byte
    return bytes(data)
