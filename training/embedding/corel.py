"""Corel 5k's photos and tags, and queries whose right answers follow from the tags."""

import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

QUERIES = tomllib.loads(Path(__file__).with_name("queries.toml").read_text(encoding="utf-8"))


def tags(data: Path, split: str) -> dict[Path, frozenset[str]]:
    """Each photo of "train" or "test" with its tags, in order of name."""
    folder = data / "corel5k"
    rows = (line.split("\t") for line in (folder / "tags.tsv").read_text().splitlines())
    return {
        folder / name: frozenset(words.split())
        for name, words in sorted(rows)
        if name.startswith(f"{split}/")
    }


def common(tagged: Sequence[frozenset[str]], photos: int) -> list[str]:
    """The tags that at least this many photos have."""
    counts = Counter(tag for each in tagged for tag in each)
    return sorted(tag for tag, count in counts.items() if count >= photos)


def answers(tagged: Sequence[frozenset[str]], photos: int) -> Mapping[str, NDArray[np.bool_]]:
    """Which photos match each written query, and each tag that at least this many photos have."""
    needs = {tag: tag for tag in common(tagged, photos) if tag not in QUERIES["misleading_tags"]}
    for queries, needed in QUERIES["present"].items():
        needs |= dict.fromkeys(queries.split("|"), needed)

    def matches(needed: str) -> NDArray[np.bool_]:
        choices = [set(part.split("|")) for part in needed.split()]
        return np.array([all(each & choice for choice in choices) for each in tagged])

    absent = dict.fromkeys(QUERIES["absent"], np.zeros(len(tagged), bool))
    return {query: matches(needed) for query, needed in needs.items()} | absent
