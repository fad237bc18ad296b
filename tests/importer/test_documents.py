"""PDFs, multi-page TIFFs, ZIP files and sidecars, through the Python API."""

import io
import json
import zipfile

import pytest
from PIL import Image
from warcio.warcwriter import WARCWriter

from saltic.importer import zips
from saltic.index.catalog import imports
from saltic.jobs import pdf_intake
from saltic.jobs.intake_worker import IntakeWorker
from saltic.jobs.sandbox import Sandbox
from saltic.jobs.worker_process import Budget
from tests.imaging.pictures import gap, opened, quarters, saved, scene
from tests.importer.test_archives import gzipped, page, record
from tests.pdfs import PdfWriter, programme
from tests.posters import poster

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF
 xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description
 xmlns:dc="http://purl.org/dc/elements/1.1/" dc:description="{}"/></rdf:RDF></x:xmpmeta>"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def bring_in(collection, folder):
    return lambda *paths: collection.import_(paths or folder, annotators="none")


def contexts(collection, query):
    return [hit.sightings[0].context for hit in collection.search(f"text:{query}")]


def album(*seeds):
    first, *later = (scene(seed, (120, 90)) for seed in seeds)
    return saved(first, "TIFF", save_all=True, append_images=later)


def test_a_pdf_gives_its_pictures_and_its_logo_takes_no_text(collection, folder, bring_in):
    (folder / "fair.pdf").write_bytes(programme(pages=5, logo=quarters()))
    (folder / "cut.pdf").write_bytes(b"%PDF-1.4 and no more")
    summary = bring_in()
    assert (summary.new, summary.known, summary.failed) == (6, 0, {"damaged": 1})
    assert sorted(each.page_number for each in contexts(collection, "ploughing")) == [2, 4]
    assert len(contexts(collection, "programme")) == 5
    assert bring_in().unchanged_files == 1

    (folder / "fair.pdf").write_bytes(programme(pages=2))
    bring_in()
    assert collection.search("is:gone").total == 4


def test_an_archived_pdf_links_to_its_pages(collection, folder, bring_in):
    with (folder / "a.warc").open("wb") as file:
        writer, url, data = WARCWriter(file, gzip=False), "http://e.org/fair.pdf", programme()
        record = writer.create_warc_record(
            url, "resource", io.BytesIO(data), len(data), "application/pdf"
        )
        writer.write_record(record)
    bring_in()
    (hit,) = collection.search("text:ploughing")
    assert [(e.context.page_url, e.private) for e in hit.sightings] == [(f"{url}#page=2", False)]


def test_a_page_that_costs_too_much_is_one_failure(store, monkeypatch):
    pdf = PdfWriter()
    blank = pdf.image(Image.new("1", (16_000, 16_000)))
    for image in (blank, pdf.image(quarters())):
        pdf.page(pdf.draw(image, 0, 0, 300, 300))
    sandbox = Sandbox(Budget(cpu_s=20, memory_bytes=300 * 2**20), most_calls=1)
    monkeypatch.setattr(pdf_intake, "_sandbox", lambda: sandbox)
    try:
        stored = pdf_intake.store_pdf(IntakeWorker(store.files, 50), pdf.save(), "file:///a.pdf")
    finally:
        sandbox.close()
    assert [(e.url, e.reason) for e in stored.failures] == [("file:///a.pdf#page=1", "too large")]
    assert [contexts[0].page_number for contexts in stored.pictures.values()] == [2]


def test_each_page_of_a_tiff_is_a_picture_and_follows_its_file(collection, folder, bring_in):
    (folder / "album.tif").write_bytes(album(1, 2, 3))
    assert bring_in().new == 1
    pages = {e.sightings[0].context.page_number: e.id for e in collection.search("text:album")}
    assert pages.keys() == {None, 2, 3}
    assert gap(opened(collection.original(pages[3])), scene(3, (120, 90))) == 0
    assert collection.search("is:gone").total == 0

    (folder / "album.tif").write_bytes(album(4, 5))
    bring_in()
    assert set(collection.ids("is:gone")) == set(pages.values())


def test_a_zip_is_read_like_a_folder(collection, folder, bring_in, png):
    with zipfile.ZipFile(folder / "holiday.zip", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("Kraków/tram.png", png(1))
        package.writestr("Kraków/tram.png.xmp", XMP.format("Night depot"))
        package.writestr("../../outside.png", png(2))
        package.writestr("fair.pdf", programme())
        package.writestr("__MACOSX/._tram.png", b"junk")
        package.writestr("broken.jpg", b"junk")
    summary = bring_in(folder / "holiday.zip")
    assert (summary.new, summary.failed) == (4, {"not a picture": 1})
    (hit,) = collection.search("text:krakow text:holiday text:depot")
    assert hit.sightings[0].url == f"{folder.as_uri()}/holiday.zip/Krak%C3%B3w/tram.png"
    assert bring_in(folder / "holiday.zip").unchanged_files == 3


def test_a_zip_that_is_broken_or_past_a_limit_is_a_failure(folder, bring_in, monkeypatch):
    monkeypatch.setattr(zips, "_ALWAYS_ALLOWED_BYTES", 0)
    with zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("a.bmp", bytes(2**21))
    (folder / "cut.zip").write_bytes((folder / "bomb.zip").read_bytes()[:-30])
    with zipfile.ZipFile(folder / "locked.zip", "w") as package:
        package.writestr("a.jpg", b"secret")
        package.getinfo("a.jpg").flag_bits |= 1
    assert bring_in().failed == {"too large": 1, "damaged": 1, "encrypted": 1}


def test_a_pdf_without_pictures_is_counted_and_explained(collection, folder, bring_in):
    pdf = PdfWriter()
    (folder / "minutes.pdf").write_bytes(pdf.page(pdf.text("Apologies", 50, 700)).save())
    assert bring_in().skipped == {"PDF without pictures": 1}
    explained = collection.outcomes.why(f"{folder}/../{folder.name}/minutes.pdf")
    assert explained.happened == "Skipped: PDF without pictures."


def test_sidecars_are_searched_and_survive_a_check(collection, folder, bring_in, png):
    takeout = {"description": "Lifeboat day", "photoTakenTime": {"timestamp": "486475200"}}
    long_name = "PXL_20230514_101530123.PORTRAIT.ORIGINAL.png"
    sidecars = {
        "a.png": ("a.XMP", XMP.format("footbridge")),
        "b(1).png": ("b.png.supplemental-metadata(1).json", json.dumps(takeout)),
        long_name: (f"{long_name}.s.json", json.dumps({"description": "cannery"})),
        "d.png": ("d.png.json", "[not, JSON"),
    }
    for number, (picture, (name, text)) in enumerate(sidecars.items()):
        (folder / picture).write_bytes(saved(scene(number), "PNG"))
        (folder / name).write_text(text, "utf-8-sig")
    assert bring_in().new == 4
    collection.check()
    for query in ("text:footbridge", "text:lifeboat taken:1985", "text:cannery"):
        assert collection.search(query).total == 1

    (folder / "a.XMP").write_text(XMP.format("a viaduct, in fact"))
    bring_in(folder / "a.png")
    assert [collection.search(f"text:{word}").total for word in ("footbridge", "viaduct")] == [0, 1]


def test_folder_names_are_searched_from_the_imported_one_down(collection, folder, bring_in, png):
    (folder / "1962" / "Harvest_fair").mkdir(parents=True)
    (folder / "1962" / "Harvest_fair" / "IMG_1.png").write_bytes(png(1))
    bring_in(folder / "1962")
    assert collection.search('"harvest fair" text:1962').total == 1
    assert collection.search("text:in").total == 0
    public = collection.view(public=True)
    assert public.search("text:harvest").total == 0
    assert "Harvest" not in json.dumps(public.search("").to_json())


def test_a_tiff_is_found_by_any_page_and_leaves_whole(collection, folder, tmp_path):
    for name, last in (("a", "Cannery"), ("b", "Lifeboat")):
        first, *later = (poster(text) for text in ("Minutes", "Harbour dues", last))
        first.save(folder / f"{name}.tif", save_all=True, append_images=later)
    collection.import_(folder, annotators="ocr")
    (page,) = collection.search("ocr:cannery")
    file_id = collection.details(page.id).pages[0]
    assert collection.original(file_id) == (folder / "a.tif").read_bytes()

    for query, count in (("ocr:cannery", 1), ("", 2)):
        assert collection.export(query, "zip", tmp_path / "out.zip").pictures == count
        with zipfile.ZipFile(tmp_path / "out.zip") as package:
            assert package.namelist().count(f"images/{file_id}.tif") == 1
            assert sum(name.startswith("images/") for name in package.namelist()) == count
            assert b"Minutes Harbour dues Cannery" in package.read("manifest.csv")

    assert collection.remove(file_id) == 3
    collection.import_(folder, annotators="none")
    assert [collection.search(f"ocr:{e}").total for e in ("cannery", "lifeboat", "dues")] == [
        0,
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("name", "damaged", "mended"),
    [
        ("a.png.json", '{"description": "footbr', '{"description": "footbridge"}'),
        ("a.png.json", "", '{"other program": []}'),
        ("a.xmp", XMP.format("footbridge")[:30], XMP.format("footbridge")),
    ],
)
def test_a_damaged_sidecar_is_a_failure_until_it_is_mended(
    collection, folder, bring_in, png, name, damaged, mended
):
    (folder / "a.png").write_bytes(png(1))
    (folder / name).write_text(damaged)
    assert bring_in().new == 1
    (failure,) = collection.crawls.failures()
    assert (failure.reason, failure.detail) == ("damaged sidecar", name)
    (folder / name).write_text(mended)
    bring_in()
    assert not list(collection.crawls.failures())


def test_a_sidecar_that_arrives_later_is_read(collection, folder, bring_in, png):
    (folder / "a.png").write_bytes(png(1))
    bring_in()
    (folder / "a.xmp").write_text(XMP.format("footbridge"))
    assert bring_in().known == 1
    (hit,) = collection.search("text:footbridge")
    assert len(hit.sightings) == 1


def test_files_that_older_readers_read_are_read_again_once(
    collection, folder, bring_in, png, monkeypatch
):
    (folder / "album.tif").write_bytes(album(1, 2))
    (folder / "a.warc.gz").write_bytes(gzipped(page("<img src=a>"), record("/a", png(1))))
    bring_in()
    monkeypatch.setattr(imports, "READERS_VERSION", imports.READERS_VERSION + 1)
    summary = bring_in()
    assert (summary.new, summary.known, summary.unchanged_files) == (0, 2, 0)
    assert [len(hit.sightings) for hit in collection.search("")] == [1, 1, 1]
    assert bring_in().unchanged_files == 2
