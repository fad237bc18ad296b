"""The phrases that calibration compares a description with."""

import tomllib

from saltic.annotator.embedding.vocabulary import DATA

PHRASES = DATA / "phrases.toml"


def descriptions() -> list[str]:
    return _read("descriptions")


def nonsense() -> list[str]:
    """Names, codes and gibberish."""
    return _read("nonsense")


def _read(name: str) -> list[str]:
    return list(tomllib.loads(PHRASES.read_text(encoding="utf-8"))[name])
