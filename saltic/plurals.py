"""Counts with their nouns, for messages and pages."""


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, such as "1 page" or "2,000 pages"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
