import json

from hypothesis import given
from hypothesis import strategies as st

from saltic.crawler.extraction.srcset import Source, parse_srcset


def test_web_platform_tests(public_data):
    cases = json.loads((public_data / "srcset.json").read_text())["cases"]
    assert len(cases) == 235
    # No case has two valid candidates of different density, so a browser takes the first.
    chosen = [next(parse_srcset(case["srcset"]), Source("")).url for case in cases]
    assert chosen == [case["expected"] for case in cases]


def test_commas_inside_urls_do_not_split():
    srcset = "/i/0,0,9,9/400,/0/default.jpg 400w,/i/full/!8,8/0/default.jpg 2x, plain.jpg,"
    assert list(parse_srcset(srcset)) == [
        Source("/i/0,0,9,9/400,/0/default.jpg", width_px=400),
        Source("/i/full/!8,8/0/default.jpg", density=2),
        Source("plain.jpg"),
    ]


def test_an_invalid_candidate_costs_only_itself():
    assert [each.url for each in parse_srcset("a 0w, b 1x 2x, c (x, y) , d 10w 10h")] == ["d"]


@given(st.text(" ,()wxh.1e-a\n"))
def test_any_text_parses(text):
    assert all(each.url and each.url in text for each in parse_srcset(text))
