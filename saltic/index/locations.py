"""The URLs of servers, taken apart so that their secrets can be kept out of every message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qsl, unquote

from saltic.errors import InputError

# People paste secrets without escaping them. The usual parsers then take the part after a slash
# or an at sign for the host, and it is printed when that host cannot be found.
_URL = re.compile(
    r"""(?P<scheme>[\w+]+)://
    (?: (?P<user>[^:/?]*) (?: :(?P<secret>(?:(?!\?\w+=).)*) )? @ )?
    (?P<host>[\w.%-]*|\[[\w:.]+\]) (?: :(?P<port>\d{1,5}) )?
    (?: /(?P<path>[^?@]*) )? (?: \?(?P<options>.*) )?""",
    re.VERBOSE,
)


@dataclass(frozen=True, slots=True)
class Location:
    """Where a server is, and how to log in. As a string, it is only the first."""

    scheme: str
    host: str
    port: int | None
    path: str
    user: str = field(repr=False)
    secret: str = field(repr=False)
    options: Mapping[str, str] = field(repr=False)

    @classmethod
    def parse(cls, url: str, schemes: tuple[str, ...], expected: str) -> Self:
        """Raises `InputError` with `expected`, since no part of a bad URL is safe to show."""
        match = _URL.fullmatch(url.strip())
        if not match or match["scheme"].lower() not in schemes:
            raise InputError(expected)
        parts = match.groupdict("")
        return cls(
            scheme=schemes[0],
            host=unquote(parts["host"]).strip("[]"),
            port=int(parts["port"]) if parts["port"] else None,
            path=unquote(parts["path"]).strip("/"),
            user=unquote(parts["user"]),
            secret=unquote(parts["secret"]),
            options=dict(parse_qsl(parts["options"])),
        )

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}{f':{self.port}' if self.port else ''}/{self.path}"
