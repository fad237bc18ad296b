"""The URLs of servers, taken apart so that their secrets can be kept out of every message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qsl, unquote

from saltic.errors import InputError

# People paste secrets without escaping them. The usual parsers then take the part after a slash
# or an at sign for the host, and it is printed when that host cannot be found.
_SERVER = r"(?:[\w.%-]*|\[[\w:.%]+\])(?::\d{0,5})?"
_URL = re.compile(
    rf"""(?P<scheme>[\w+]+)://
    (?: (?P<user>[^:/?]*) (?: :(?P<secret>(?:(?!\?\w+=).)*) )? @ )?
    (?P<servers>{_SERVER}(?:,{_SERVER})*)
    (?: /(?P<path>[^?@]*) )? (?: \?(?P<options>.*) )?""",
    re.VERBOSE,
)
_PORT = re.compile(r":(\d*)$")


@dataclass(frozen=True, slots=True)
class Location:
    """Where a server is, and how to log in. As a string, it is only the first."""

    scheme: str
    servers: str
    """As they were written: one HOST:PORT or, for PostgreSQL, several with commas between."""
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
            servers=parts["servers"],
            path=unquote(parts["path"]).strip("/"),
            user=unquote(parts["user"]),
            secret=unquote(parts["secret"]),
            # A plus sign stands for a space only in a web form.
            options=dict(parse_qsl(parts["options"].replace("+", "%2B"))),
        )

    @property
    def host(self) -> str:
        """Of each server, with commas between, as libpq takes them."""
        hosts = (_PORT.sub("", server).strip("[]") for server in self.servers.split(","))
        return ",".join(map(unquote, hosts))

    @property
    def port(self) -> str:
        """Likewise. It is empty if no server has one."""
        ports = [found[1] if (found := _PORT.search(s)) else "" for s in self.servers.split(",")]
        return ",".join(ports) if any(ports) else ""

    def __str__(self) -> str:
        return f"{self.scheme}://{self.servers}/{self.path}"
