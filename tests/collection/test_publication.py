"""The list of published records, as two servers of one site keep it."""

from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import count

import pytest

from saltic.collection import publication


@pytest.fixture
def clock(monkeypatch):
    """Each change that is noticed is dated a second after the last."""

    class Clock(datetime):
        moment = datetime(2030, 1, 1, tzinfo=UTC)

        @classmethod
        def now(cls, zone):
            cls.moment += timedelta(seconds=1)
            return cls.moment

    monkeypatch.setattr(publication, "datetime", Clock)


def test_two_servers_give_one_date_for_each_change(shelf, clock):
    collection, ids = shelf.collection, [shelf.add() for _ in range(4)]
    first, second = collection.view(public=True), collection.view(public=True)
    before = list(first.records())
    assert [each.id for each in before] == sorted(ids)
    assert list(second.records()) == before

    collection.sets.add("B", ids[:2])
    collection.sets.add("A", ids[1:2])
    collection.fields.edit(ids[2], title="Quay")
    after = second.records()
    assert list(first.records()) == list(after)
    changed = after.changed_when(lambda moment: moment > after.earliest)
    assert {each.id: each.sets for each in changed} == {
        ids[0]: ("B",),
        ids[1]: ("A", "B"),
        ids[2]: (),
    }
    assert [each.id for each in after.in_set("A".__eq__)] == [ids[1]]


def test_a_withdrawn_picture_keeps_its_sets(shelf, clock):
    kept, withdrawn = shelf.add(), shelf.add()
    shelf.collection.sets.add("A", withdrawn)
    shelf.collection.view(public=True).records()
    records = shelf.collection.view(public=True, only=f"id:{kept}").records()
    assert [each.id for each in records.shown()] == [kept]
    assert [(each.id, each.sets) for each in records if each.deleted] == [(withdrawn, ("A",))]


def test_an_id_may_end_in_zeros(shelf):
    shelf._numbers = (n for n in count() if sha256(b"%d" % n).hexdigest().endswith("00"))
    id_ = shelf.add()
    for _ in ("written", "read"):
        assert [each.id for each in shelf.collection.view(public=True).records()] == [id_]
