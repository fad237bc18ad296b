from collections import Counter

import numpy as np
import pytest

from saltic.annotator.blobs.concepts import CONCEPTS
from saltic.annotator.embedding import Concepts, Siglip, blob_codes, categories, vocabulary
from saltic.annotator.embedding.calibration import BIAS, VECTOR
from saltic.annotator.embedding.concepts import (
    BACKGROUND,
    MAX_OTHER_LABELS,
    SUPPORT_FOR_TREES,
    vocabulary_rows,
)
from saltic.records import Embedding
from saltic.settings import Settings


def names(concepts, embedding):
    return {label.name for label in concepts.annotate_embeddings([embedding])[0].labels}


def with_plain_blobs(vector):
    cells = np.zeros((blob_codes.MAP_SIDE,) * 2, np.uint8)
    blobs = np.random.default_rng(0).bytes(blob_codes.RECORD.itemsize)
    return Embedding(vector.astype(np.float32), blobs, blob_codes.compress_map(cells))


def test_the_vocabulary_lists_about_a_thousand_plain_names_once_each():
    listed = Counter(name for names in categories().values() for name in names)
    assert len(listed) > 1000
    assert max(listed.values()) == 1
    assert all(name == " ".join(name.lower().split()) and "(" not in name for name in listed)
    assert {"photo", "drawing", "logo", "chart", "screenshot", "map"} <= {
        *categories()["kinds of picture"]
    }
    assert {*BACKGROUND}.union(*SUPPORT_FOR_TREES.values()) <= listed.keys()
    assert SUPPORT_FOR_TREES.keys() == {*CONCEPTS}


def test_the_version_follows_model_and_words_but_not_their_spelling(fast):
    version = Concepts(fast, ["Tabby  Cat", "loom"]).version
    assert Concepts(fast, ["loom", "tabby cat", "dog", " "]).version == version
    assert Concepts(fast, ["loom"]).version != version
    assert Concepts(Siglip(Settings(precision="float32")), ["loom", "tabby cat"]).version != version


def test_the_default_model_labels_without_a_download(tmp_path):
    embedder = Siglip(Settings(cache_dir=str(tmp_path)))
    concepts = Concepts(embedder)
    assert "photo" in names(concepts, with_plain_blobs(embedder.centre))
    assert concepts.annotate_embeddings([]) == []
    assert not any(tmp_path.iterdir())


def test_broad_words_survive_a_crowd_of_stronger_labels(fast):
    words = [*vocabulary.words()]
    crowd = [word.name for word in vocabulary.words().values() if not word.narrower][::20]
    chosen = [words.index(name) for name in crowd]
    _, rows = vocabulary_rows(fast.calibration)
    everything = np.linalg.lstsq(rows[chosen][:, VECTOR], 12 - rows[chosen][:, BIAS])[0]
    found = names(Concepts(fast), with_plain_blobs(everything))
    assert sum(not vocabulary.words()[name].narrower for name in found) == MAX_OTHER_LABELS
    assert {"people", "animal", "vehicle", "food"} <= found


@pytest.mark.model
def test_what_a_cup_holds_is_labelled_in_float32(sample):
    """In eight bits it is so near the cut-off that the processor decides."""
    exact = Siglip(Settings(precision="float32"))
    found = names(Concepts(exact), exact.embed_with_blobs(sample("coffee.png")))
    assert {"coffee", "drink"} <= found


@pytest.mark.model
@pytest.mark.parametrize(
    ("subject", "present", "absent"),
    [
        ("cat", {"cat", "animal", "photo"}, {"dog", "tiger", "people"}),
        ("astronaut", {"astronaut", "people", "photo"}, {"animal", "logo"}),
        ("coffee", {"cup", "tableware", "photo"}, {"beer", "people"}),
        ("motorcycle", {"motorcycle", "vehicle"}, {"car", "people"}),
        ("logo", {"logo"}, {"photo", "building"}),
    ],
)
def test_labels(fast, shown, subject, present, absent):
    found = names(Concepts(fast), shown[subject])
    assert present <= found
    assert not absent & found
    assert len(found) <= 14


@pytest.mark.model
def test_a_printed_page_is_still_a_document(fast, sample):
    assert "document" in names(Concepts(fast), fast.embed_with_blobs(sample("page.png")))


@pytest.mark.model
def test_an_added_word_labels_only_what_shows_it(fast, shown):
    concepts = Concepts(fast, ["Espresso"])
    assert [each for each in shown if "espresso" in names(concepts, shown[each])] == ["coffee"]


@pytest.mark.model
def test_a_thing_is_outlined_once_under_its_everyday_name(fast, shown):
    (found,) = Concepts(fast).annotate_embeddings([shown["cat"]])
    outlined = {region.name for region in found.regions}
    assert "cat" in outlined
    assert not outlined & {"animal", "kitten", "photo"}
    areas = {label.name: label.area for label in found.labels}
    assert areas["photo"] is None
    assert areas["cat"] > 0.1
    confidences = [label.confidence for label in found.labels]
    assert confidences == sorted(confidences, reverse=True)
    assert min(confidences) >= 0.5


@pytest.mark.model
def test_the_trees_are_overruled_only_on_what_is_plainly_absent(fast, shown):
    cat, rocket = Concepts(fast).annotate_embeddings([shown["cat"], shown["rocket"]])
    assert {"sky", "water", "tarmac"} <= {*cat.overrules}
    assert "animal-fur" not in cat.overrules
    assert "sky" not in rocket.overrules
