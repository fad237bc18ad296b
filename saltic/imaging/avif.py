"""Mending a fault of early AVIF encoders, which Chromium forgives and libavif does not."""

_HEADER_BYTES = 16  # length, type, version and flags, number of entries


def with_one_association_box(data: bytes) -> bytes:
    """Merge the alpha plane's own `ipma` box into the colour plane's, keeping every offset."""
    first = data.find(b"ipma", 0, 4096) - 4
    second = first + _number(data, first)
    if first < 0 or data[first + 4 : first + 12] != data[second + 4 : second + 12]:
        return data
    end = second + _number(data, second)
    count = _number(data, first + 12) + _number(data, second + 12)
    entries = data[first + _HEADER_BYTES : second] + data[second + _HEADER_BYTES : end]
    header = (end - first).to_bytes(4) + data[first + 4 : first + 12] + count.to_bytes(4)
    merged = (header + entries).ljust(end - first, b"\0")
    return data[:first] + merged + data[end:]


def _number(data: bytes, start: int) -> int:
    return int.from_bytes(data[start : start + 4])
