"""Reading a referrer policy from markup or a header. Each gives its standard name, or ""."""

_STANDARD = (
    *("no-referrer", "no-referrer-when-downgrade", "same-origin", "origin", "strict-origin"),
    *("origin-when-cross-origin", "strict-origin-when-cross-origin", "unsafe-url"),
)
_LEGACY = {
    "never": "no-referrer",
    "always": "unsafe-url",
    "default": "strict-origin-when-cross-origin",
    "origin-when-crossorigin": "origin-when-cross-origin",
}


def in_markup(value: str) -> str:
    name = value.strip().lower()
    return name if name in _STANDARD else _LEGACY.get(name, "")


def in_header(value: str) -> str:
    """The last in the header's list that is known."""
    names = (name.strip() for name in reversed(value.lower().split(",")))
    return next((name for name in names if name in _STANDARD), "")
