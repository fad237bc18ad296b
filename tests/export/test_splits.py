from collections import Counter

import pytest

from saltic.errors import InputError
from saltic.export import splits

CLASSES = ["dog=label:dog", "cat = label:cat"]
USUAL = list(splits.shares("80/10/10").values())


def placed(shelf, query="", **choices):
    export = shelf.collection.prepare_export(query, "csv", **{"split": "80/10/10", **choices})
    return {row["id"]: (row.get("class"), row["split"]) for row in export.rows()}


def test_each_class_is_balanced_and_growth_moves_nothing(shelf):
    for label in ["dog"] * 30 + ["cat"] * 10:
        shelf.add(shows={label: 3})
    before = placed(shelf, classes=CLASSES)
    assert Counter(before.values()) == {
        ("dog", "train"): 24,
        ("dog", "validation"): 3,
        ("dog", "test"): 3,
        ("cat", "train"): 8,
        ("cat", "validation"): 1,
        ("cat", "test"): 1,
    }
    assert placed(shelf, classes=CLASSES, sort="bytes") == before
    assert placed(shelf, classes=CLASSES, seed=1) != before
    for id_ in list(before)[:10]:  # better copies, which take their places in the results
        shelf.join(id_, better := shelf.add(shows={before[id_][0]: 3}, size=(1600, 1200)))
        before[better] = before.pop(id_)
    for label in ["dog", "cat"] * 10:
        shelf.add(shows={label: 3})
    assert placed(shelf, classes=CLASSES).items() > before.items()


def test_copies_are_never_divided(shelf):
    groups = [[shelf.add() for _ in range(3)] for _ in range(10)]
    for group in groups:
        shelf.join(*group)
    found = placed(shelf, copies="all", split="50/50")
    assert [len({found[id_] for id_ in group}) for group in groups] == [1] * 10
    assert Counter(split for _, split in found.values()) == {"train": 15, "test": 15}


def test_families_are_never_divided_and_new_relatives_move_nothing(shelf):
    originals = [shelf.add() for _ in range(20)]
    before = placed(shelf, split="50/50")
    crops = {}
    for id_ in originals:
        crop, copy, crop_of_copy = (shelf.add(size=(400, 300)) for _ in range(3))
        shelf.relate(id_, crop)
        shelf.join(crop, copy)
        shelf.relate(copy, crop_of_copy)
        crops[crop_of_copy] = before[id_]
    assert placed(shelf, split="50/50").items() > (before | crops).items()
    # They keep to their originals' split in an export that leaves the originals out.
    assert placed(shelf, "width:400", split="50/50").items() > crops.items()


def test_a_split_says_when_families_may_be_incomplete(shelf, tmp_path, caplog):
    searched, waiting = shelf.add(), shelf.add()
    shelf.relate(searched)
    assert shelf.collection.export("", "csv", tmp_path / "plain.csv").families_pending == 1
    assert not caplog.text
    shelf.collection.records(split="50/50")
    assert "looked for in 1 picture," in caplog.text
    caplog.clear()
    shelf.relate(waiting)
    shelf.collection.records(split="50/50")
    assert not caplog.text


@pytest.mark.parametrize("count", [10, 37, 100, 5_000])
def test_a_split_is_at_most_a_picture_and_two_points_over_its_share(count):
    for seed in range(5):
        counts = Counter(splits.deal(map(str, range(count)), USUAL, seed))
        assert all(counts[n] < (share + 0.02) * count + 1 for n, share in enumerate(USUAL))


def test_a_removal_moves_few_others():
    ids = list(map(str, range(1_000)))
    for seed in range(10):
        before, after = (list(splits.deal(each, USUAL, seed)) for each in (ids, ids[1:]))
        assert sum(a != b for a, b in zip(before[1:], after, strict=True)) < 50


@pytest.mark.parametrize("split", ["80/20", " 80% / 20% ", "0.8/.2", "80/0/20", (0.8, 0.2)])
def test_ways_to_write_a_split(split):
    assert {k: float(v) for k, v in splits.shares(split).items()} == {"train": 0.8, "test": 0.2}


@pytest.mark.parametrize("split", ["", "100", "80/10", "80/10/5/5", "120/-20", "a/b", "nan/1"])
def test_a_bad_split_is_refused(split):
    with pytest.raises(InputError, match="such as 80/10/10"):
        splits.shares(split)


@pytest.mark.parametrize("thirds", ["33.3/33.3/33.3", [1 / 3] * 3])
def test_rounded_shares_add_up(thirds):
    assert [3 * share for share in splits.shares(thirds).values()] == [1, 1, 1]
