def test_records_name_their_family_by_its_oldest_file(shelf):
    crop, original, alone = shelf.add(), shelf.add(), shelf.add()
    shelf.relate(original, crop)
    named = {row["id"]: row["family"] for row in shelf.collection.records()}
    assert named == {crop: crop, original: crop, alone: alone}


def test_the_best_of_a_family_lacks_nothing_and_is_then_the_largest(shelf):
    framed, small = shelf.add(size=(1000, 800)), shelf.add(size=(200, 150), format="png")
    original, copy, alone = shelf.add(), shelf.add(size=(400, 300)), shelf.add()
    shelf.relate(original, framed, small)
    shelf.join(original, copy)

    def kept(query="", **choices):
        return {
            row["id"] for row in shelf.collection.records(query, best_of_family=True, **choices)
        }

    assert kept() == kept(limit=2) == {original, alone}
    assert kept(copies="all") == {original, copy, alone}
    assert kept("width:1000 OR format:png") == {framed}
    summary = shelf.collection.prepare_export("", "csv", best_of_family=True).summary
    assert (summary.pictures, summary.lesser_relatives) == (2, 2)


def test_a_public_export_names_no_hidden_relative(shelf):
    hidden, first, second = shelf.add(private=True), shelf.add(), shelf.add(size=(400, 300))
    shelf.relate(hidden, first, second)
    view = shelf.collection.view(public=True)
    assert {row["id"]: row["family"] for row in view.export("", "csv").rows()} == {
        first: first,
        second: first,
    }
    assert [row["id"] for row in view.export("", "csv", best_of_family=True).rows()] == [first]
