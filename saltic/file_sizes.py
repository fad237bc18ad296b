"""Numbers of bytes, for messages and pages."""

from saltic.plurals import counted


def file_size(count_bytes: int) -> str:
    """Return a number of bytes as people write it, such as "1.4 MB"."""
    if count_bytes < 1000:
        return counted(count_bytes, "byte")
    for unit, step, decimals in (("kB", 1e3, 0), ("MB", 1e6, 1), ("GB", 1e9, 1)):
        if (size := round(count_bytes / step, decimals)) < 1000:
            return f"{size:.{decimals}f} {unit}"
    return f"{count_bytes / 1e12:,.1f} TB"
