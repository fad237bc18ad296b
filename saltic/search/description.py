"""How well each picture fits a description: what it shows first, then the text around it.

Evidence is in log-odds, in bands that never overlap:

- from zero up, the picture shows it, and text that agrees adds to that;
- between -1 and zero, only its text says so, which is a match but ranks below every sight of it;
- below -1, it is a weak match.
"""

import re

import numpy as np

from saltic.index.search_index.shards import Array, Mask
from saltic.index.search_index.text_query import AnyOf, Field
from saltic.search import text_queries
from saltic.search.likeness import Likeness
from saltic.search.scope import Match, Scope, log_odds

TEXT_BONUS = 1.5
"""What the strongest text adds to a picture that shows the thing."""

SUPPORT_BONUS = 1.0
"""What a certain label of a supporting annotator adds to the embedding's log-odds."""

CODE_BONUS = 30.0
"""No picture looks like a part number, so the text of one outranks any likeness."""

# The weight of each place where all the words are found.
_AROUND, _OWN, _OWN_PHRASE = 0.4, 0.8, 1.0
_CODE = re.compile(r"\d{5}|\d[-_/.]\d+[-_/.]\d|[^\W\d]-?\d|\d-?[^\W\d]+-?\d")
_UNLIKE = -100.0  # the log-odds of a picture that was not compared


def matching(scope: Scope, words: str, likeness: Likeness | None, *, weak: bool) -> Match:
    """Return the pictures that match a description. With `weak`, any that has a score matches."""
    snapshot = scope.snapshot
    looks = np.full(snapshot.pictures.size, _UNLIKE, np.float32)
    if likeness:
        looks[likeness.rows] = likeness.log_odds
    unembedded = scope.images & ~scope.space.embedded if likeness and scope.space else scope.images
    # No caption says "photos of", but a label may be called "wedding photos".
    subject = words if scope.label_names.matching(words) else text_queries.subject(words)
    labelled = _add_labels(scope, subject, looks, unembedded)
    said, mentions = _text_weights(scope, subject)
    _add_words_as_labels(scope, subject, looks, unembedded, weak=weak)

    shown = looks >= 0
    evidence = np.subtract(looks, ~shown, dtype=np.float32)
    rows = np.flatnonzero(said > 0)
    seen, weight = looks[rows], said[rows]
    only_said = (weight - 2 + 1 / (1 - np.minimum(seen, 0))) / 2
    evidence[rows] = np.where(seen >= 0, seen + TEXT_BONUS * weight, only_said)
    if _CODE.search(words):
        evidence[rows] += CODE_BONUS
    images = looks > _UNLIKE if weak else shown
    images[rows] = True
    for rejected in {words, subject}:
        images[scope.label_names.rejecting(rejected)] = False

    def explain(row: int) -> list[str]:
        reasons = [f"it is labelled {name}" for name, rows in labelled.items() if row in rows]
        if looks[row] > _UNLIKE and (shown[row] or not said[row]):
            reasons.insert(0, f"it looks {'' if shown[row] else 'a little '}like “{words}”")
        if said[row]:
            where = "its own text" if said[row] > np.float32(_AROUND) else "the text around it"
            reasons.append(f"{where} has “{subject}”")
        return reasons

    return Match(images, None, evidence, described=True, mentions=mentions, explain=explain)


def _add_labels(scope: Scope, words: str, looks: Array, unembedded: Mask) -> dict[str, Array]:
    """Count the labels that the whole description names. Returns the rows that have each.

    A person's label always decides. How an annotator's label counts is told by its `Ranking`.
    """
    snapshot, code = scope.snapshot, scope.snapshot.names.code
    labelled = {}
    bonus = np.zeros_like(looks)
    for name in scope.label_names.matching(words):
        rows, annotators, confidence = (
            snapshot.labels.column(code(name), column)
            for column in ("image", "annotator", "confidence")
        )
        supports = np.isin(annotators, scope.ranked_as("supporting"))
        decides = unembedded[rows] | ~(supports | np.isin(annotators, scope.ranked_as("redundant")))
        np.maximum.at(looks, rows[decides], _as_shown(confidence[decides]))
        np.maximum.at(bonus, rows[supports & ~decides], confidence[supports & ~decides])
        labelled[name] = rows
    if labelled:
        looks += SUPPORT_BONUS * bonus
    return labelled


def _add_words_as_labels(
    scope: Scope, words: str, looks: Array, unembedded: Mask, *, weak: bool
) -> None:
    """Without an embedding, "blue sky over Oslo" is met word by word: colour, label and text.

    A picture that meets only some of the words is a weak match.
    """
    keywords = text_queries.keywords(words)
    if not keywords or not unembedded.any():
        return
    if not weak and not any(
        scope.label_names.matching(w) or len(_colored(scope, w)) for w in keywords
    ):
        return
    met, total = np.zeros(len(looks), np.int16), np.zeros_like(looks)
    for word in keywords:
        confidence = _seen(scope, word)
        total += confidence
        holds = confidence > 0
        if len(keywords) > 1:
            holds |= scope.with_text(text_queries.every_word([word])).images
        met += holds
    rows = np.flatnonzero(unembedded & (met > 0))
    lacking = len(keywords) - met[rows]
    sure = (lacking == 0) & (total[rows] > 0)
    by_words = np.where(sure, _as_shown(total[rows] / len(keywords)), -1.0 - lacking)
    looks[rows] = np.maximum(looks[rows], by_words)


def _colored(scope: Scope, word: str) -> Array:
    return scope.snapshot.colors.rows(scope.snapshot.names.code(word.lower()))


def _seen(scope: Scope, word: str) -> Array:
    """Each picture's confidence in a label or colour of this name."""
    snapshot = scope.snapshot
    confidence = snapshot.mask(_colored(scope, word)) * np.float32(0.5)
    for label in map(snapshot.names.code, scope.label_names.matching(word)):
        rows = snapshot.labels.rows(label)
        np.maximum.at(confidence, rows, snapshot.labels.column(label, "confidence"))
    return confidence


def _as_shown(confidence: Array) -> Array:
    """Turn a label's confidence into positive log-odds, since every stored label is a match."""
    return log_odds(0.5 + confidence / 2)


def _text_weights(scope: Scope, words: str) -> tuple[Array, Array | None]:
    """For each image, the weight of the best place where one sighting has all the words."""
    weights = np.zeros(scope.snapshot.pictures.size, np.float32)
    keywords = text_queries.keywords(words)
    if not keywords:
        return weights, None
    anywhere = text_queries.every_word(keywords)
    if "://" in words and not scope.public:
        anywhere = AnyOf([anywhere, text_queries.address(words, [Field.URL, Field.PAGE])])
    tiers = [(_AROUND, anywhere), (_OWN, text_queries.every_word(keywords, text_queries.OWN_TEXT))]
    if len(keywords) > 1:
        tiers.append((_OWN_PHRASE, text_queries.phrase(words, text_queries.OWN_TEXT)))
    mentions = np.zeros(len(scope.sightings), np.uint8)
    for strength, (weight, query) in enumerate(tiers, 1):
        places = scope.places_with_text(query)
        if not len(places):
            break
        weights[scope.snapshot.pictures.owner.take(places)] = weight
        mentions[places] = strength
    return weights, mentions
