import pytest

from saltic.errors import InputError, QueryError
from saltic.export import Overlap

CLASSES = {"dog": "label:dog", "cat": "label:cat"}


def test_a_picture_that_fits_two_classes_is_reported_and_left_out(shelf):
    dog, both = shelf.add(shows={"dog": 3}), shelf.add(shows={"dog": 3, "cat": 3})
    shelf.add(shows={"boat": 3})
    export = shelf.collection.prepare_export("", "csv", classes=CLASSES)
    assert [(row["id"], row["class"]) for row in export.rows()] == [(dog, "dog")]
    assert export.summary.overlaps == (Overlap(both, ("dog", "cat")),)
    assert (export.summary.classes, export.summary.unclassified) == ({"dog": 1, "cat": 0}, 1)


def test_copies_that_disagree_fit_both_classes(shelf):
    shelf.join(shelf.add(alt="dog"), shelf.add(alt="cat"))
    classes = {"dog": "text:dog", "cat": "text:cat"}
    summary = shelf.collection.prepare_export("", "csv", classes=classes, copies="all").summary
    assert (summary.pictures, len(summary.overlaps)) == (0, 2)


def test_the_query_and_the_ids_narrow_every_class(shelf):
    wide = [shelf.add(shows={"dog": 3}) for _ in range(3)]
    narrow = shelf.add(shows={"dog": 3}, size=(100, 100))
    ids = [wide[0], wide[1][:12], narrow]
    export = shelf.collection.prepare_export("width:>500", "csv", classes=CLASSES, ids=ids)
    assert {row["id"] for row in export.rows()} == set(wide[:2])


def test_a_class_may_be_named_in_any_script(collection):
    names = ["कुत्ता", "สุนัข", "سگ\u200cها", "cafe\u0301"]  # noqa: RUF001
    export = collection.prepare_export("", "csv", classes=dict.fromkeys(names, "format:png"))
    assert list(export.summary.classes) == names


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        (["dog"], "has no query"),
        (["../up=dog"], "cannot be named"),
        (["NUL=dog"], "cannot be named"),
        (["=dog"], "cannot be named"),
        (["dog=dog", "Dog=puppy"], "given twice"),
        (["dog=width:wide"], "in the class 'dog'"),
    ],
)
def test_a_bad_class_is_named(collection, classes, message):
    with pytest.raises((InputError, QueryError), match=message):
        collection.prepare_export("", "csv", classes=classes)
