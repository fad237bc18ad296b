"""Whatever a parser is given, it returns a result or raises one of Saltic's own errors.

Any other exception is taken for a bug, and would stop a whole crawl or import.
"""

import io
import zipfile
from contextlib import suppress
from datetime import timedelta
from urllib.parse import parse_qsl

import PIL.Image
import pyarrow.parquet
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from werkzeug.datastructures import MultiDict

from saltic import dates
from saltic.crawler.extraction import extract
from saltic.crawler.policies import robots
from saltic.crawler.policies.usage_signals import SiteSignals
from saltic.errors import InputError, PictureError
from saltic.export import splits
from saltic.imaging.pdf import Pdf
from saltic.importer import edited_rows, folders, sidecars, zips
from saltic.importer.archives import BrokenArchiveError, read_archive
from saltic.importer.url_lists import read_url_list
from saltic.index import periods
from saltic.jobs import intervals
from saltic.records import Failure
from saltic.webui.publishing import oai_requests
from tests.damage import edited, flipped
from tests.importer.test_archives import page, record
from tests.importer.test_documents import XMP
from tests.importer.test_url_lists import workbook
from tests.pdfs import programme

URL = "https://site.test/photos/a.jpg"
FEED = b"""<rss xmlns:m="m"><channel><item><title>Fair</title><link>/1</link>
<pubDate>Tue, 10 Jun 2003 04:00:00 GMT</pubDate><m:content url="a.jpg" width="300"/>
<description>&lt;img src=b.jpg&gt;</description></item></channel></rss>"""
LIST = b'{"items": [{"image": "/a.jpg", "title": "Fair", "w": 300, "date": "2019-05-03"}]}'
PAGE = b"""<html><script>var all = [{thumb: "t/a.jpg", full: {url: "a.jpg", width: 1200}}]</script>
<h2>Fair, 12.5.2019</h2><a onclick="window.open('b.jpg')"><img src=t/b.jpg width=100></a>"""
TDMREP = b'[{"location": "/photos/*", "tdm-reservation": 1}]'
ROBOTS = b"User-agent: *\nContent-Signal: /photos ai-train=no\nDisallow: /a*$\nCrawl-delay: 2"
TAKEOUT = b'{"description": "Fair", "photoTakenTime": {"timestamp": "486475200"}}'
TABLE = b'file name,url,caption,date\na.jpg,https://site.test/a.jpg,"Fair, 1962",25/12/1962\n'
PDF = programme(logo=PIL.Image.new("L", (4, 4)))
WARC = page("<img src=a.png>") + record("/a.png", b"picture", status=206)


def zipped(name, data, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        package.writestr(zipfile.ZipInfo(name), data, compression)
    return file.getvalue()


def damaged_zips(name, data):
    """Damaged ZIP files of one member, by each method of packing."""
    methods = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA
    return st.one_of(flipped(zipped(name, data, method)) for method in methods)


def parquet():
    table = pyarrow.table({"url": [URL], "caption": ["Fair"]})
    pyarrow.parquet.write_table(table, file := io.BytesIO(), compression="none", store_schema=False)
    return file.getvalue()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("damaged")

    def save(name, data):
        (folder / name).write_bytes(data)
        return folder / name

    return save


@given(edited(FEED) | edited(LIST) | edited(PAGE))
def test_documents(body):
    with suppress(InputError):
        document = extract(body, "https://site.test/")
        for picture in document.pictures if document else ():
            assert all(url.startswith(("http", "data:image/")) for url in picture.urls)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_emoji_that_is_written_in_halves_costs_a_feed_nothing_else(encoding):
    feed = FEED.decode().replace("Fair", "Fair &#55357;&#xDE00;day").encode(encoding)
    titles = [each.context.page_title for each in extract(feed, "https://site.test/").pictures]
    assert titles == ["Fair day"] * 2


@given(edited(TDMREP), edited(ROBOTS))
@example(TDMREP.replace(b"*", b"\\ud800"), ROBOTS)
def test_site_rules(tdmrep, robots_txt):
    assert SiteSignals.from_tdmrep(tdmrep).at(URL) <= {"tdm-reservation=1"}
    assert SiteSignals.from_robots_txt(robots_txt).at(URL) <= {"ai-train=no"}
    assert 0 <= robots.Rules.parse(robots_txt).delay_s < float("inf")


@pytest.mark.parametrize(
    "body", [TDMREP.replace(b"1}", b"1,},"), b"// Ours\n" + TDMREP, b"\xef\xbb\xbf/* a */" + TDMREP]
)
def test_a_slip_in_hand_written_json_does_not_void_a_reservation(body):
    assert SiteSignals.from_tdmrep(body).at(URL) == {"tdm-reservation=1"}


@given(edited(XMP.format("Fair").encode()) | edited(TAKEOUT))
def test_sidecars(data):
    caption = sidecars.read_sidecars([data]).caption
    assert "\0" not in caption
    assert not (sidecars.is_damaged("a.json", data) and caption)
    assert not (sidecars.is_damaged("a.xmp", data) and caption)


def test_a_null_in_a_sidecar_costs_no_other_field():
    assert sidecars.read_sidecars([TAKEOUT.replace(b'"Fair"', b"null")]).taken.year == 1985


@given(edited(TABLE) | flipped(parquet()) | damaged_zips("xl/workbook.xml", b"<workbook/>"))
@example(parquet().replace(b"url", b"\xffrl"))
@example(parquet().replace(b"Fair", b"\xffair"))
def test_tables(saved, data):
    path = saved("table.csv", data)
    with suppress(InputError):
        assert all(each.url.startswith("http") for each in read_url_list(path))
    with suppress(InputError):
        assert all(row.line > 1 for row in edited_rows.read(path))


def test_blank_rows_of_a_workbook_are_counted_and_not_held(tmp_path):
    path = workbook(tmp_path / "list.xlsx", [["url"], *[[]] * 1000, [URL]])
    assert [(each.url, each.line) for each in read_url_list(path)] == [(URL, 1002)]


@given(damaged_zips("scans/a.jpg", b"picture" * 9))
@example(zipped("x", b"").replace(b"x", b"\0"))
def test_zip_files(saved, data):
    for file in folders.walk(saved("a.zip", data), lambda folder: False, lambda *cause: None):
        with suppress(OSError, PictureError):
            assert len(file.read(file.size_bytes)) <= file.size_bytes
    zips.close()


@given(edited(WARC) | damaged_zips("archive/a.warc", WARC))
@example(record("/", status=103).replace(b"Content-Length", b"Length"))
@example(WARC.replace(b"2010-01-01T00:00:00Z", b"9999-12-31T23:59:59-01:00"))
def test_web_archives(saved, data):
    with suppress(BrokenArchiveError, OSError):
        for each in read_archive(saved("a.warc", data)):
            assert each.captured + timedelta(days=1) > each.captured


@given(edited(PDF))
@example(PDF.replace(b"/DCTDecode", b"/DCT#9bcode"))
@example(PDF.replace(b"400 0 0 300", b"400 0 0 000"))
def test_pdfs(data):
    with suppress(PictureError):
        for each in Pdf(data, URL).read_page(1):
            assert isinstance(each, Failure) or each[1].page_number == 1


TYPED = b"7d", b"80/10/10", b"late 1960s", b"1914-18", b"12 March 1923", b"10 Jun 2003 04:00 +0100"


@given(st.one_of(map(edited, TYPED)).map(lambda data: data.decode(errors="surrogateescape")))
def test_dates_intervals_and_splits(text):
    if value := dates.parse(text):
        assert dates.Dated.from_code(dates.Dated(value, "page").code).value == value
    with suppress(InputError):
        assert periods.parse(text).first <= periods.parse(text).last
    with suppress(InputError):
        assert intervals.seconds(intervals.as_text(every_s := intervals.seconds(text))) == every_s
    with suppress(InputError):
        assert sum(splits.shares(text).values()) == 1


@given(edited(b"verb=ListRecords&metadataPrefix=oai_dc&from=2020-01-01&until=2021-01-01&set=a"))
def test_oai_arguments(query):
    with suppress(oai_requests.ProtocolError):
        _, arguments = oai_requests.checked(MultiDict(parse_qsl(query.decode(errors="replace"))))
        listing = oai_requests.Listing.of(arguments)
        assert oai_requests.Listing.of({"resumptionToken": listing.token_after("")}) == listing
