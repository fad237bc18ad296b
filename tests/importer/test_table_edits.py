"""An edited CSV export is read back as spreadsheets save it."""

import csv
from datetime import date

import pytest

from saltic import FieldChange
from saltic.errors import InputError
from saltic.importer import edited_rows
from tests.shelf import seen


@pytest.fixture
def ids(shelf):
    pages = (seen(f"https://example.org/{n}", title=f"View {n}", creator="007") for n in "12")
    made = [shelf.add(*pages, taken=date(2023, 9, 8)), shelf.add()]
    typed = {"title": "=Regatta;+1", "description": "Two\nlines", "date": "March 1923"}
    shelf.collection.fields.edit(made[1], note="Private", **typed)
    return made


@pytest.fixture
def preview(collection, ids, tmp_path):
    """Exports the collection, changes the first row of each picture, and previews the file."""

    def preview(*cells, delimiter=",", encoding="utf-8", above="", **choices):
        path = tmp_path / "table.csv"
        collection.export("", "csv", path, **choices)
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        for id_, changed in zip(ids, cells, strict=False):
            next(row for row in rows if row["id"] == id_).update(changed)
        with path.open("w", encoding=encoding, newline="") as file:
            file.write(above)
            writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
            writer.writeheader()
            writer.writerows(rows)
        return collection.fields.preview(path)

    return preview


@pytest.mark.parametrize("choices", [{}, {"per": "sighting"}, {"notes": True}])
def test_an_export_as_it_was_written_changes_nothing(preview, choices):
    assert preview(**choices).changes == []


@pytest.mark.parametrize(
    ("day", "month"),
    [("9/8/2023", "Mar-23"), ("08.09.23", "01.03.1923"), ("2023-09-08 00:00:00", "1923-03-01")],
)
def test_a_spreadsheets_rewriting_is_no_edit(preview, day, month):
    rewritten = {"date": day, "creator": "7"}, {"date": month, "title": "=Regatta;+1"}
    assert preview(*rewritten).changes == []


@pytest.mark.parametrize(
    "saved",
    [{"delimiter": ";", "above": "sep=;\r\n"}, {"delimiter": "\t", "encoding": "utf-16"}],
)
def test_edits_are_previewed_applied_and_undone_together(collection, ids, preview, saved):
    cells = {"title": 'Quai "Émile"', "date": "2023-08-09"}, {"description": ""}
    found = preview(*cells, per="sighting", **saved)
    assert set(found.changes) == {
        FieldChange(ids[0], "title", "", 'Quai "Émile"'),
        FieldChange(ids[0], "date", "", "2023-08-09"),
        FieldChange(ids[1], "description", "Two\nlines", ""),
    }
    assert collection.ids("emile") == []
    number = collection.fields.apply(found)
    assert (collection.ids("emile"), collection.details(ids[1]).note) == ([ids[0]], "Private")
    collection.fields.undo(number)
    assert collection.ids("lines") == [ids[1]]


def test_the_order_of_day_and_month_comes_from_the_file_or_is_refused(preview):
    found = preview({"date": "3/4/1950"}, {"date": "25/12/1950"})
    assert {each.after for each in found.changes} == {"1950-04-03", "25/12/1950"}
    with pytest.raises(InputError, match=r"line \d: 3/4/1950 may be 1950-03-04 or 1950-04-03"):
        preview({"date": "3/4/1950"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("url,title\na,b", "no header with id"),
        ("id,title,Title\n", "two columns"),
        ('id,title\n{0},"open\n{1},b', "line 2: a quote"),
        ("id,title\n{0},one, two", "line 2 has more cells"),
        ("id,title\n{0},one\n{0},two", "lines 2 and 3"),
    ],
)
def test_a_broken_table_is_refused(collection, ids, tmp_path, text, message):
    (tmp_path / "table.csv").write_text(text.format(*ids))
    with pytest.raises(InputError, match=message):
        collection.fields.preview(tmp_path / "table.csv")


def test_short_ids_are_completed_and_unknown_ones_listed(collection, ids, tmp_path):
    (tmp_path / "table.csv").write_text(f"ID,Title\n{ids[0][:12]},Quay\n,,\n{'0' * 64},Lost\n")
    found = collection.fields.preview(tmp_path / "table.csv")
    assert (found.changes, found.unknown_lines) == ([FieldChange(ids[0], "title", "", "Quay")], [4])


def test_undated_rows_do_not_stop_a_table(tmp_path):
    (path := tmp_path / "a.csv").write_text("file,date\na,n.d.\nb,[Undated]\nc,1962?\n")
    assert [row.cells for row in edited_rows.read(path)] == [{}, {}, {"date": "1962?"}]
