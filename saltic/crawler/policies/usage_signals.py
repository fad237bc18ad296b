"""Reading what sites say of how their content may be used, as against whether it may be fetched.

That is TDMRep (w3.org/community/tdmrep), Cloudflare's `Content-Signal`, and the IETF's
`Content-Usage`. Each is given the names in `saltic.opt_outs`.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Self

from protego import Protego

from saltic.crawler.extraction import linked_data
from saltic.crawler.policies import robots
from saltic.opt_outs import RECORDED, TDM_RESERVED

TDMREP_PATH = "/.well-known/tdmrep.json"
MAX_RULES = 1000

_PREFERENCE = re.compile(r"([a-z-]+)\s*=\s*([yn])")
_USES = {
    **dict.fromkeys(("ai-train", "train-ai", "train-genai", "bots", "tdm", "ai"), "ai-train"),
    **dict.fromkeys(("ai-input", "ai-use"), "ai-input"),
    "search": "search",
}
_SIGNAL_RECORDS = ("content-signal", "content-usage")
_HEADERS = ("x-robots-tag", "tdm-reservation", *_SIGNAL_RECORDS)


def of_headers(headers: Mapping[str, str]) -> frozenset[str]:
    """The opt-outs in a response's headers, which are keyed by their names in lower case."""
    if headers.keys().isdisjoint(_HEADERS):
        return frozenset()
    signals = set(robots.header_directives(headers.get("x-robots-tag", "").splitlines()))
    for name in _SIGNAL_RECORDS:
        signals.update(
            f"{use}=no" for use, refused in _preferences(headers.get(name, "")) if refused
        )
    signals.add(f"tdm-reservation={headers.get('tdm-reservation', '').strip()[:1]}")
    return RECORDED & signals


@dataclass(frozen=True, slots=True)
class _Rule:
    signal: str
    is_stated: bool
    """False for a rule that allows the use, and so overrides a later one that refuses it."""
    path: Protego

    @classmethod
    def of(cls, signal: str, is_stated: bool, pattern: str) -> Self:
        # Both standards take their path patterns from robots.txt, so its parser can match them.
        pattern = "/" + "".join(pattern.split()).removeprefix("/")
        pattern = pattern.encode(errors="replace").decode()  # JSON can spell half a character
        return cls(signal, is_stated, Protego.parse(f"User-agent: *\nDisallow: {pattern}"))


@dataclass(frozen=True, slots=True)
class SiteSignals:
    """The rules of one origin's robots.txt or `tdmrep.json`, those that take precedence first."""

    rules: tuple[_Rule, ...] = ()

    @classmethod
    def from_robots_txt(cls, body: bytes) -> Self:
        """Rules for Saltic come before those for all robots, and longer paths before shorter."""
        found = sorted(islice(_signal_lines(body), MAX_RULES), key=lambda e: (not e[0], -len(e[1])))
        return cls(
            tuple(
                _Rule.of(f"{use}=no", refused, path)
                for _, path, value in found
                for use, refused in _preferences(value)
            )
        )

    @classmethod
    def from_tdmrep(cls, body: bytes) -> Self:
        text = body.decode(json.detect_encoding(body), errors="replace")
        entries = linked_data.nodes(linked_data.load(text))[:MAX_RULES]
        return cls(
            tuple(
                _Rule.of(TDM_RESERVED, each.get("tdm-reservation") in (1, "1"), location)
                for each in entries
                if isinstance(location := each.get("location"), str)
            )
        )

    def at(self, url: str) -> frozenset[str]:
        """The opt-outs that hold for a URL of this origin."""
        decided: dict[str, bool] = {}
        for rule in self.rules:
            if rule.signal not in decided and not rule.path.can_fetch(url, robots.AGENT):
                decided[rule.signal] = rule.is_stated
        return frozenset(signal for signal, is_stated in decided.items() if is_stated)


def _preferences(value: str) -> Iterator[tuple[str, bool]]:
    """Each use in a value such as "search=yes, ai-train=no", and whether it is refused."""
    for name, choice in _PREFERENCE.findall(value.lower()[:1000]):
        if name in _USES:
            yield _USES[name], choice == "n"


def _signal_lines(body: bytes) -> Iterator[tuple[bool, str, str]]:
    """Each signal that concerns Saltic: whether its group names Saltic, its path and its value."""
    agents, in_group_head = {"*"}, False  # a signal above every group is for all
    for line in body[: robots.MAX_BYTES].decode("utf-8-sig", errors="replace").splitlines():
        name, _, value = (part.strip() for part in line.partition("#")[0].partition(":"))
        name = name.lower()
        if name == "user-agent":
            agents = agents if in_group_head else set()
            agents.add(robots.addressee(value))
            in_group_head = True
        elif name in ("allow", "disallow", *_SIGNAL_RECORDS):
            in_group_head = False
            if name in _SIGNAL_RECORDS and not agents.isdisjoint({"*", robots.AGENT}):
                yield robots.AGENT in agents, value.split()[0] if value[:1] == "/" else "/", value
