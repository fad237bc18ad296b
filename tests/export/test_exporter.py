import csv
import hashlib
import io
import json
import zipfile

import numpy as np
import PIL.Image
import pytest
import webdataset
from pycocotools.coco import COCO

from saltic.errors import CollectionError, InputError, QueryError
from saltic.index.catalog import annotations
from saltic.jobs import intake
from saltic.jobs.intake_worker import IntakeWorker
from saltic.records import Annotation, Label, Region
from tests.imaging.pictures import saved, scene
from tests.imaging.test_inspection import STATED, XMP
from tests.loopback import photo
from tests.shelf import seen
from tests.stocking import stocked

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

SKY = {"sky": (0.9, 0.5, 0.5, 0.2)}
TOP_LEFT = (((0, 0), (0.5, 0), (0.5, 0.25), (0, 0.25)),)


@pytest.fixture
def rows(collection, tmp_path):
    def export(query, format="csv", **choices):
        path = tmp_path / f"out.{format}"
        collection.export(query, format, path, **choices)
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file) if format == "csv" else map(json.loads, file))

    return export


@pytest.fixture
def marked(collection, tmp_path):
    """Files of several kinds, each with a red corner where its one region lies when upright."""
    files, kept = collection.store.files, []
    for number, name in enumerate(["plain.jpg", "plain.png", "turned.jpg", "web.webp", "scan.tif"]):
        picture = PIL.Image.open(io.BytesIO(photo(name, (128 + 16 * number, 96))))
        picture = picture.point(lambda level: level // 3)
        picture.paste("red", (0, 0, picture.width // 2, 24))
        exif = PIL.Image.Exif()
        if name == "turned.jpg":
            picture, exif[0x112] = picture.transpose(PIL.Image.Transpose.ROTATE_90), 6
        picture.save(tmp_path / name, exif=exif)
        kept.append((IntakeWorker(files, 1)((tmp_path / name).read_bytes()), [seen()]))
    found = Annotation((Label("sky", 0.9, "blobs"),), (Region("sky", 0.9, "blobs", TOP_LEFT),))
    with collection.store.catalog.writing() as tx:
        rows = intake.admit(tx, files, kept).rows
        annotations.save(tx, "blobs", "old", dict.fromkeys(rows.values(), found))
    return sorted(rows)


@pytest.mark.parametrize("format", ["csv", "jsonl"])
@pytest.mark.parametrize(
    "choices", [{}, {"copies": "all"}, {"weak": True}, {"limit": 2}, {"sort": "bytes"}]
)
def test_an_export_is_the_search(shelf, rows, format, choices):
    ids = [shelf.add(shows={"cat": odds}, bytes=9 - odds) for odds in (5, 4, 3, 2, -1, -2)]
    shelf.join(*ids[:2])
    assert [row["id"] for row in rows("cat", format, **choices)] == shelf.found("cat", **choices)


def test_a_record_says_where_everything_came_from(shelf, rows):
    page = seen("https://a.org/", license="CC0-1.0", license_scope="page")
    own = seen("https://b.org/", license="CC-BY-4.0", license_scope="picture")
    id_ = shelf.add(page, own, blobs=SKY)
    shelf.collection.correct(id_, "harbour")
    (record,), (row,) = rows("label:sky", "jsonl"), rows("label:sky")
    assert {e["name"]: e["given_by"] for e in record["labels"]} == {
        "harbour": "person",
        "sky": "model",
    }
    assert {each["page_url"] for each in record["sightings"]} == {
        "https://a.org/",
        "https://b.org/",
    }
    assert record["models"] == {"blobs": shelf.versions["blobs"]}
    for each in (record, row):
        assert (each["query"], each["license"], each["copy_group"]) == (
            "label:sky",
            "CC-BY-4.0",
            id_,
        )
    assert (row["person_labels"], row["model_labels"]) == ("harbour", "sky (blobs 0.90)")


def test_per_sighting_lists_the_pages_that_pass_the_filters(shelf, rows):
    bare = [seen(f"https://example.org/{number}") for number in range(30)]
    shelf.add(*bare, seen("https://example.org/good", alt="A boat"))
    found = rows("alt:missing", per="sighting")
    assert sorted(row["page_url"] for row in found) == sorted(e.context.page_url for e in bare)
    assert {row["alt_missing"] for row in found} == {"True"}
    assert len(rows("", "jsonl", per="sighting")) == 31


def test_per_sighting_leaves_out_the_pages_of_a_copy_that_does_not_match(shelf, rows):
    heavy = shelf.add(seen("https://example.org/heavy"), bytes=2_000_000)
    shelf.join(heavy, shelf.add(seen("https://example.org/light"), size=(200, 150)))
    (row,) = rows("bytes:>1MB", per="sighting")
    assert row["page_url"] == "https://example.org/heavy"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "\uff1d1"])
def test_crawled_text_is_no_formula(shelf, rows, text):
    shelf.add(alt=text, title="a;=1; b", caption='Zoë said "hi",\x1b[2J\nthen left')
    (row,) = rows("")
    assert row["alt"].startswith("'") and row["title"] == "a;'=1; b"
    assert row["caption"] == 'Zoë said "hi", [2J then left'
    assert rows("", "jsonl")[0]["sightings"][0]["alt"] == text


def test_the_summary_counts_what_awaits_annotation(shelf, tmp_path):
    done, _ = shelf.add(blobs=SKY, shows={}), shelf.add()
    shelf.find_nothing(done, "ocr", "sharpness", "marks")
    summary = shelf.collection.export("label:sky", "csv", tmp_path / "out.csv")
    assert (summary.pictures, summary.pending) == (1, 1)


def test_zip_holds_the_originals_and_a_manifest(collection, marked, tmp_path):
    collection.export("label:sky", "zip", tmp_path / "out.zip")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        manifest = [json.loads(line) for line in archive.read("manifest.jsonl").splitlines()]
        table = csv.DictReader(io.StringIO(archive.read("manifest.csv").decode("utf-8-sig")))
        assert [row["file"] for row in table] == [each["file"] for each in manifest]
        hashes = [hashlib.sha256(archive.read(each["file"])).hexdigest() for each in manifest]
        assert json.loads(archive.read("export.json"))["query"] == "label:sky"
        assert len(archive.namelist()) == len(marked) + 4
    assert hashes == [each["id"] for each in manifest] == marked
    assert manifest[0]["models"] == {"blobs": "old"}


@pytest.mark.parametrize(("name", "tars"), [("out.tar", 1), ("out", 3)])
def test_webdataset_loads(collection, marked, tmp_path, monkeypatch, name, tars):
    monkeypatch.setattr("saltic.export.webdataset.SHARD_PICTURES", 2)
    collection.export("", "webdataset", tmp_path / name)
    urls = sorted(map(str, tmp_path.rglob("*.tar")))
    samples = webdataset.WebDataset(urls, shardshuffle=False).decode("pil")
    loaded = list(samples.to_tuple("__key__", "jpg;png", "json"))
    assert ([key for key, _, _ in loaded], len(urls)) == (marked, tars)
    assert all(picture.size == (each["width"], each["height"]) for _, picture, each in loaded)
    assert sum(each["file_is_original"] for _, _, each in loaded) == 2


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_cut_off_file_is_exported_so_that_it_loads(collection, tmp_path, format):
    whole = photo("cut", (400, 300), format)
    stocked(collection, whole[: len(whole) * 9 // 10])
    collection.export("", "webdataset", tmp_path / "out.tar")
    (sample,) = webdataset.WebDataset(str(tmp_path / "out.tar"), shardshuffle=False).decode("pil")
    assert not sample["json"]["file_is_original"]


def test_csv_has_the_text_around_a_picture(shelf, rows):
    shelf.add(heading="The quay", nearby="Boats lie here in winter.")
    (row,) = rows("")
    assert (row["heading"], row["nearby"]) == ("The quay", "Boats lie here in winter.")


def test_csv_has_what_the_file_says_of_itself(collection, rows):
    stocked(collection, saved(scene(1), xmp=XMP))
    (row,) = rows("")
    assert (row["file_title"], row["keywords"]) == (STATED.title, "; ".join(STATED.keywords))


@pytest.mark.parametrize("name", ["out", "out/set.json", "out.zip"])
def test_coco_masks_line_up_with_the_exported_pixels(collection, marked, tmp_path, name):
    collection.export("", "coco", tmp_path / name)
    if name.endswith(".zip"):
        with zipfile.ZipFile(tmp_path / name) as archive:
            archive.extractall(tmp_path / "out")
    (document,) = (tmp_path / "out").glob("*.json")
    coco = COCO(document)
    assert [each["sha256"] for each in coco.imgs.values()] == marked
    for number, image in coco.imgs.items():
        (found,) = coco.loadAnns(coco.getAnnIds(number))
        pixels = np.asarray(PIL.Image.open(document.parent / image["file_name"]).convert("RGB"))
        assert np.mean(coco.annToMask(found) == (pixels[..., 0] > 160)) > 0.99
        assert coco.cats[found["category_id"]]["name"] == "sky"
        assert found["bbox"] == [0, 0, image["width"] // 2, 24]


def test_nothing_found_is_a_valid_empty_export(collection, rows, tmp_path):
    assert rows("label:sky") == rows("label:sky", "jsonl") == []
    collection.export("label:sky", "coco", tmp_path / "coco")
    assert not COCO(tmp_path / "coco/annotations.json").imgs


@pytest.mark.parametrize(
    ("format", "choices", "error"),
    [
        ("xlsx", {}, InputError),
        ("coco", {"per": "sighting"}, InputError),
        ("csv", {"limit": -1}, InputError),
        ("csv", {"copies": "some"}, QueryError),
    ],
)
def test_bad_choices_write_nothing(collection, tmp_path, format, choices, error):
    with pytest.raises(error):
        collection.export("", format, tmp_path / "out", **choices)
    assert not (tmp_path / "out").exists()


def test_a_failed_export_leaves_what_was_there(collection, marked, tmp_path):
    (folder := tmp_path / "exports").mkdir()
    (folder / "out.zip").write_text("last week's")
    collection.store.files.delete("originals", marked[-1])
    with pytest.raises(CollectionError, match="missing"):
        collection.export("", "zip", folder / "out.zip")
    with pytest.raises(InputError, match="exists already"):
        collection.export("", "coco", folder)
    assert {each.name: each.read_text() for each in folder.iterdir()} == {"out.zip": "last week's"}


def test_a_collections_own_file_is_never_replaced(collection):
    kept = collection.store.folder / "saltic.toml"
    kept.touch()
    before = kept.read_bytes()
    with pytest.raises(InputError, match="belongs to a collection"):
        collection.export("", "csv", kept)
    assert kept.read_bytes() == before
