"""Every format in its real consumers, with mixed file types and records that differ in shape."""

import io
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import PIL.Image
import pyarrow.parquet
import pytest
import webdataset
from pycocotools.coco import COCO

from saltic.errors import InputError
from saltic.export import parquet
from saltic.index.catalog import opt_outs, sightings
from saltic.jobs import intake
from saltic.jobs.intake_worker import IntakeWorker
from tests.imaging.pictures import saved, scene
from tests.imaging.test_inspection import XMP
from tests.loopback import photo
from tests.shelf import NEW_YEAR, seen

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "GIF")
CLASSES = {"dog": "label:dog", "cat": "label:cat"}
DIVIDED = {"classes": CLASSES, "split": "60/20/20"}
DATA_SETS = ("webdataset", "coco", "parquet", "imagefolder")


@dataclass
class Expected:
    pixels: np.ndarray
    labels: list


@pytest.fixture
def stock(shelf):
    """Twenty pictures. Only the last has alt text, file metadata and a person's label."""
    collection, store = shelf.collection, shelf.collection.store
    files = [photo(n, (64 + n, 64), FORMATS[n % 5]) for n in range(19)] + [saved(scene(1), xmp=XMP)]
    kept = list(map(IntakeWorker(store.files, 1), files))
    described = seen("https://b.org/", alt="Rex", license="CC0-1.0", license_scope="picture")
    places = [[seen()]] * 19 + [[described]]
    with store.catalog.writing() as tx:
        intake.admit(tx, store.files, list(zip(kept, places, strict=True)))
    expected = {}
    for number, (each, data) in enumerate(zip(kept, files, strict=True)):
        label = ("dog", "cat")[number % 2]
        shelf.annotate(each.image.id, shows={label: number + 1})
        expected[each.image.id] = Expected(pixels(PIL.Image.open(io.BytesIO(data))), [label])
    collection.correct(kept[-1].image.id, "pet")
    expected[kept[-1].image.id].labels.append("pet")
    # The plain records come first, which is where loaders look for types.
    assert collection.ids("").index(kept[-1].image.id) >= 5
    return expected


def pixels(picture):
    return np.asarray(picture.convert("RGB"), float)


def compare(stock, loaded):
    """`loaded` has each picture's id, image and labels."""
    loaded = list(loaded)
    assert sorted(id_ for id_, _, _ in loaded) == sorted(stock)
    for id_, picture, labels in loaded:
        lossy = picture.format in ("JPEG", None)  # a WebP becomes a JPEG
        assert np.abs(pixels(picture) - stock[id_].pixels).mean() <= 2 * lossy
        assert sorted(labels) == stock[id_].labels


def names(record):
    return [each["name"] for each in record["labels"]]


def placed(collection):
    """Each picture's split and class, as the plainest export gives them."""
    rows = collection.prepare_export("", "csv", **DIVIDED).rows()
    return {row["id"]: (row["split"], row["class"]) for row in rows}


def test_a_tar_loads_in_datasets_and_webdataset(collection, stock, tmp_path, load_dataset):
    collection.export("", "webdataset", tar := tmp_path / "out.tar")
    rows = load_dataset("webdataset", data_files=str(tar))["train"]
    compare(stock, ((each["__key__"], each["jpg"], names(each["json"])) for each in rows))
    assert "Rex" in {each["sightings"][0]["alt"] for each in rows["json"]}
    samples = webdataset.WebDataset(str(tar), shardshuffle=False).decode("pil")
    compare(stock, ((each["__key__"], each["jpg"], names(each["json"])) for each in samples))
    with tarfile.open(tar) as archive:
        assert archive.pax_headers["comment"] == (tmp_path / "out.tar.README.md").read_text()


def test_shards_load_by_split(collection, stock, tmp_path, load_dataset, monkeypatch):
    monkeypatch.setattr("saltic.export.webdataset.SHARD_PICTURES", 7)
    collection.export("", "webdataset", tmp_path / "out", **DIVIDED)
    assert len(list(tmp_path.glob("out/train/*.tar"))) == 2
    rows = [(s, row) for s, part in load_dataset(tmp_path / "out").items() for row in part]
    compare(stock, ((row["__key__"], row["jpg"], names(row["json"])) for _, row in rows))
    assert {e["__key__"]: (s, list(CLASSES)[e["cls"]]) for s, e in rows} == placed(collection)
    assert any(row["json"]["metadata"].get("keywords") for _, row in rows)


@pytest.mark.parametrize("format", ["webdataset", "imagefolder", "parquet"])
def test_a_folder_without_splits_is_all_train(collection, stock, tmp_path, load_dataset, format):
    collection.export("", format, tmp_path / "out")
    assert load_dataset(tmp_path / "out").num_rows == {"train": len(stock)}


@pytest.mark.parametrize("way", ["card", "data_dir", "zip"])
def test_imagefolder_loads(collection, stock, tmp_path, load_dataset, way):
    folder = tmp_path / "out"
    if way == "zip":
        collection.export("", "imagefolder", tmp_path / "out.zip", **DIVIDED)
        with zipfile.ZipFile(tmp_path / "out.zip") as archive:
            archive.extractall(folder)
    else:
        collection.export("", "imagefolder", folder, **DIVIDED)
    loaded = load_dataset(folder) if way == "card" else load_dataset("imagefolder", data_dir=folder)
    rows = [(split, row) for split, part in loaded.items() for row in part]
    compare(stock, ((row["id"], row["image"], row["labels"].split("; ")) for _, row in rows))
    assert {row["id"]: (split, row["label"]) for split, row in rows} == placed(collection)
    assert {e.stem: e.parts[-3:-1] for e in folder.glob("*/*/*")} == placed(collection)


def test_parquet_loads_in_datasets(collection, stock, tmp_path, load_dataset):
    collection.export("", "parquet", tmp_path / "out", **DIVIDED)
    loaded = load_dataset(tmp_path / "out")
    rows, name = [(s, row) for s, part in loaded.items() for row in part], list(CLASSES)
    compare(stock, ((row["id"], row["image"], row["labels"]) for _, row in rows))
    assert loaded["train"].features["label"].names == name
    assert {row["id"]: (s, name[row["label"]]) for s, row in rows} == placed(collection)


def test_parquet_has_types_and_embeddings(shelf, collection, stock, tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 3)
    collection.export("", "parquet", path := tmp_path / "out.parquet")
    table = pd.read_parquet(path)
    pictures = (PIL.Image.open(io.BytesIO(each["bytes"])) for each in table.image)
    compare(stock, zip(table.id, pictures, table.labels, strict=True))
    assert (table.first_seen == NEW_YEAR).all()
    assert (table.width.dtype, table.weak.dtype) == (np.int64, bool)
    assert [type(each) for each in table.taken.dropna()] == [date]
    vectors = np.stack(table.embedding)
    assert vectors.dtype == np.float32
    assert [shelf.embedder.subject(each) for each in vectors] == [
        stock[e].labels[0] for e in table.id
    ]
    assert b"Pictures: 20." in pyarrow.parquet.read_metadata(path).metadata[b"README.md"]


def test_a_picture_without_an_embedding_has_null(shelf, collection, stock, tmp_path):
    kept = IntakeWorker(collection.store.files, 1)(photo("late"))
    with collection.store.catalog.writing() as tx:
        intake.admit(tx, collection.store.files, [(kept, [seen()])])
    for query in ("", f"id:{kept.image.id}"):
        collection.export(query, "parquet", tmp_path / "out.parquet")
        table = pd.read_parquet(tmp_path / "out.parquet")
        assert list(table.id[table.embedding.isna()]) == [kept.image.id]


def test_coco_has_a_file_for_each_split(collection, stock, tmp_path):
    collection.export("", "coco", folder := tmp_path / "out", **DIVIDED)
    every = COCO(folder / "annotations.json").imgs.values()
    compare(
        stock, ((e["sha256"], PIL.Image.open(folder / e["file_name"]), names(e)) for e in every)
    )
    assert placed(collection) == {
        each["sha256"]: (split, each["class"])
        for split in ("train", "validation", "test")
        for each in COCO(folder / f"{split}.json").imgs.values()
    }


@pytest.mark.parametrize("way", ["zipped", "unpacked", "data_dir"])
def test_the_zip_loads_in_datasets_with_its_labels(collection, stock, load_dataset, tmp_path, way):
    collection.export("", "zip", tmp_path / "out.zip", **DIVIDED)
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        archive.extractall(tmp_path / "out")
    if way == "zipped":
        loaded = load_dataset("imagefolder", data_files=str(tmp_path / "out.zip"))
    elif way == "unpacked":
        loaded = load_dataset(tmp_path / "out")
    else:
        loaded = load_dataset("imagefolder", data_dir=str(tmp_path / "out"))
    rows = list(loaded["train"])
    compare(stock, ((row["id"], row["image"], row["labels"].split("; ")) for row in rows))
    assert all(row["label"] in row["labels"] and row["family"] == row["id"] for row in rows)


def test_tables_and_the_zip_load_in_pandas(collection, stock, tmp_path):
    for format in ("csv", "jsonl", "zip"):
        collection.export("", format, tmp_path / f"out.{format}", **DIVIDED)
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        manifest = pd.read_csv(archive.open("manifest.csv"))
        pictures = [PIL.Image.open(io.BytesIO(archive.read(each))) for each in manifest.file]
    compare(stock, zip(manifest.id, pictures, manifest.labels.str.split("; "), strict=True))
    for table in (
        manifest,
        pd.read_csv(tmp_path / "out.csv"),
        pd.read_json(tmp_path / "out.jsonl", lines=True),
    ):
        found = {row["id"]: (row["split"], row["class"]) for _, row in table.iterrows()}
        assert found == placed(collection)


@pytest.mark.parametrize("format", DATA_SETS)
def test_a_data_set_keeps_to_opt_outs_and_has_a_card(shelf, collection, stock, tmp_path, format):
    refused = shelf.add(seen("https://c.org/"), shows={"dog": 3})
    refusal = opt_outs.Stated({"ai-train=no"}, NEW_YEAR)
    with shelf.catalog.writing() as tx:
        sightings.note_opt_outs(tx, "response", {"https://c.org/": refusal})
    both = shelf.add(shows={"dog": 3, "cat": 3})
    summary = collection.export("width:>10", format, tmp_path / "out", **DIVIDED)
    assert (summary.pictures, summary.opted_out) == (20, 1)
    card = (tmp_path / "out/README.md").read_text()
    assert refused not in card
    for part in (
        "    width:>10",
        "| dog | label:dog | 6 | 2 | 2 |",
        f"| {both} | dog, cat |",
        "| example.org | 19 |",
        "| CC0-1.0 | 1 |",
        "refuse training: 1.",
        "| a person | 1 |",
        "| the model embedding ",
    ):
        assert part in card


@pytest.mark.parametrize("format", DATA_SETS)
def test_an_empty_data_set_is_written(collection, tmp_path, format):
    collection.export("", format, tmp_path / "out", **DIVIDED)
    assert "Pictures: 0." in (tmp_path / "out/README.md").read_text()
    assert b"".join(collection.prepare_export("", format).chunks())


def test_parquet_names_its_extra(collection, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"\[parquet\]"):
        collection.prepare_export("", "parquet")
