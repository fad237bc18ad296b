"""Parsing a query with Whoosh. Whatever is not well-formed syntax is taken as words."""

import re
import string
from itertools import accumulate
from typing import Any

from whoosh.qparser import QueryParser, plugins, syntax
from whoosh.qparser.taggers import FnTagger

from saltic.errors import QueryError
from saltic.search.fields import FIELDS, SPELLINGS, quoted
from saltic.search.query import And, Description, Filter, Not, Or, Query

MAX_CHARACTERS = 4_000
MAX_DEPTH = 20
MAX_TERMS = 100
MAX_DESCRIPTIONS = 20
"""Each costs a run of the text model."""
MAX_STARS = 10
"""Each can stand for thousands of words."""

_STRAIGHT = str.maketrans(
    dict.fromkeys("\u201c\u201d\u201e\uff02", '"') | dict.fromkeys("\u2018\u2019", "'")
)
_UNTYPED = re.compile("[\x00-\x1f\ud800-\udfff]")
_DASH_FOR_MINUS = re.compile(r'(?<![^\s(])[\u2013\u2212](?=[^\W\d]|["(])')
_OPEN_END = re.compile(r"[^\s*]\*+(?![\w*.])")  # but not the star of site:*.org

_OPENING, _CLOSING = plugins.GroupPlugin.OpenBracket, plugins.GroupPlugin.CloseBracket
_START = r"(?<![^\s(])"
_TERM_START = rf"(?:{_START}|(?<={_START}-))"
_NAME = rf"(?P<name>(?ai:{'|'.join(SPELLINGS).replace('-', '[-_]')})):"
_QUOTED = r'"(?P<quoted>(?:\\.|[^"\\])*)"'
_BARE = r"(?:[^\s()]|\([^\s()]*\))+"  # a URL may hold brackets of its own
# As in "> 1 MB" and "[1 TO 9]", but not the first half of "[::1]:8080".
_SPACED = r"\s*[<>]=?\s*[^\s()]+(?:\s+(?i:[kmg]i?b|px)\b)?|\[[^\[\]]+\](?![:/])"
_VALUELESS = re.compile(rf"{_TERM_START}{_NAME}(?:\s+|$)")
_WORDLESS = re.compile(rf"[\s{re.escape(string.punctuation)}]*")


class _Term(syntax.SyntaxNode):  # type: ignore[misc]
    """A field with its value, or a phrase."""

    def __init__(self, name: str = "text", quoted: str | None = None, bare: str = "") -> None:
        value = bare.strip() if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
        self.filter = Filter(_field(name), value)


class _Prefix(_Term):
    """A field before brackets, which applies to each word in them."""


class _Terms(plugins.Plugin):  # type: ignore[misc]
    """Saltic's fields and phrases, and the rule that adjacent words are one description."""

    def taggers(self, parser: QueryParser) -> list[tuple[FnTagger, int]]:
        patterns = {
            rf"{_NAME}(?=\()": _Prefix,
            rf"{_NAME}'(?P<bare>[^']+)'(?![^\s)])": _Term,
            rf"{_NAME}(?:{_QUOTED}|(?P<bare>{_SPACED}|{_BARE}))": _Term,
            rf'(?!"\s*"){_QUOTED}': _Term,
            rf"(?P<text>\w+://{_BARE})": syntax.WordNode,
        }
        return [
            (FnTagger(_TERM_START + pattern, node), priority)
            for priority, (pattern, node) in enumerate(patterns.items(), -len(patterns))
        ]

    def filters(self, parser: QueryParser) -> list[tuple[Any, int]]:
        return [(self._join, 550)]  # after white space goes, and before operators apply

    def _join(self, parser: QueryParser, group: Any, field: str = "") -> Any:
        joined: list[Any] = []
        for node in group:
            if isinstance(node, syntax.GroupNode):
                prefixed = joined and isinstance(joined[-1], _Prefix)
                inner = joined.pop().filter.field if prefixed else field
                node = _Term(inner) if prefixed and not node else self._join(parser, node, inner)
            elif field and isinstance(node, syntax.WordNode):
                node = _Term(field, bare=node.text)
            elif field and type(node) is _Term and node.filter.field == "text":
                node = _Term(field, bare=node.filter.value)
            elif isinstance(node, syntax.WordNode) and _continues_description(joined):
                joined[-1].text += f" {node.text}"
                continue
            joined.append(node)
        return parser.group(joined)


def _continues_description(before: list[Any]) -> bool:
    after_minus = len(before) > 1 and getattr(before[-2], "text", "") == "-"
    only_one_word = after_minus and isinstance(before[-2], syntax.PrefixOperator)
    return bool(before) and isinstance(before[-1], syntax.WordNode) and not only_one_word


def _parser() -> QueryParser:
    tagger = plugins.OperatorsPlugin.OpTagger
    end = r"(?![^\s()])"
    # A minus before a digit is a sign, as in "-5 degrees", and "->" is an arrow.
    negation = rf"{_START}(?:NOT{end}|-(?![\s\d)-]|$|[<>=_.~-]+{end}))"
    operators = [
        (tagger(negation, syntax.NotGroup, syntax.PrefixOperator, leftassoc=False), 0),
        (tagger(rf"(?<![^\s()])AND{end}", syntax.AndGroup), 0),
        (tagger(rf"(?<![^\s()])OR{end}", syntax.OrGroup), 0),
    ]
    operating = plugins.OperatorsPlugin(operators, clean=True)
    return QueryParser(None, None, [_Terms(), plugins.GroupPlugin(), operating])


_PARSER = _parser()


def parse(text: str) -> Query:
    """Parse a query. Only an empty one, or "*", matches everything."""
    text = normalised(text)
    if text in ("", "*"):
        return And()
    if len(_OPEN_END.findall(text)) > MAX_STARS:
        raise QueryError(f"the query has more than {MAX_STARS} words that end in *")
    tagged = _PARSER.tag(text)
    _check_limits(tagged)
    query = _converted(_PARSER.filterize(tagged)) or Description(text)
    check_descriptions(query)
    return query


def normalised(text: str) -> str:
    """The text as it was before autocorrection, without control characters.

    One that is too long is refused.
    """
    if len(text) > MAX_CHARACTERS:
        raise QueryError(f"the query is longer than {MAX_CHARACTERS:,} characters")
    return _DASH_FOR_MINUS.sub("-", _UNTYPED.sub(" ", text).translate(_STRAIGHT)).strip()


def check_descriptions(query: Query) -> None:
    if sum(map(uses_the_model, leaves(query))) > MAX_DESCRIPTIONS:
        raise QueryError(f"the query has more than {MAX_DESCRIPTIONS} separate descriptions")


def leaves(query: Query) -> list[Query]:
    match query:
        case Not(part):
            return leaves(part)
        case And(parts) | Or(parts):
            return [leaf for part in parts for leaf in leaves(part)]
    return [query]


def parse_whole(text: str) -> Query:
    """Parse a query, refusing the gaps that a script leaves when a variable is not set."""
    query = parse(text)
    outline = "".join(_role(node) for node in _PARSER.tag(text) if not node.is_ws())
    if re.search(r"^&|[(&-](?:[)&]|$)", outline):
        raise QueryError("the query has empty brackets, or an operator with nothing beside it")
    _require_values(query)
    return query


def _role(node: Any) -> str:
    if isinstance(node, syntax.Operator):
        return "-" if isinstance(node, syntax.PrefixOperator) else "&"
    return {_OPENING: "(", _CLOSING: ")"}.get(type(node), "x")


def _require_values(query: Query) -> None:
    """Refuse words such as `site:` or `""`, where taking them as text would do harm."""
    for leaf in leaves(query):
        if isinstance(leaf, Description):
            if found := _VALUELESS.search(leaf.text):
                field = _field(found["name"])
                raise QueryError(f"{field}: has no value; try {FIELDS[field].example}")
            if _WORDLESS.fullmatch(leaf.text):
                raise QueryError(f"{leaf.text!r} has no word in it")


def written(query: Query) -> str:
    """Return text that parses to this query."""
    match query:
        case Description(text):
            return text
        case Filter("text", value) if " " in value and value.strip():
            return quoted("text", value).removeprefix("text:")
        case Filter(field, value):
            return quoted(field, value)
        case Not(Filter() as part):
            return f"-{written(part)}"
        case Not(Description(text)) if text.isalpha():
            return f"-{text}"
        case Not(part):
            return f"-({written(part)})"
        case Or(parts):
            return " OR ".join(
                f"({written(p)})" if isinstance(p, And) else written(p) for p in parts
            )
    assert isinstance(query, And)
    words, before = [], None
    for part in query.parts:
        if isinstance(part, Description) and isinstance(before, Description):
            words.append("AND")  # or the two would be read as one
        words.append(f"({written(part)})" if isinstance(part, Or) else written(part))
        before = part
    return " ".join(words)


def is_for_the_model(leaf: Query) -> bool:
    return not isinstance(leaf, Filter) or leaf.field == "like"


def uses_the_model(leaf: Query) -> bool:
    """Whether a term needs embeddings, as descriptions, examples and `layout:` do."""
    return is_for_the_model(leaf) or (isinstance(leaf, Filter) and leaf.field == "layout")


def _field(name: str) -> str:
    return SPELLINGS[name.casefold().replace("_", "-")]


def _check_limits(nodes: Any) -> None:
    steps = {_OPENING: 1, _CLOSING: -1}
    depths = accumulate((steps.get(type(node), 0) for node in nodes), lambda a, b: max(0, a + b))
    if max(depths) > MAX_DEPTH:
        raise QueryError(f"the query has brackets more than {MAX_DEPTH} deep")
    for kind, name in ((_Term, "filters"), (syntax.Operator, "operators")):
        if sum(isinstance(node, kind) for node in nodes) > MAX_TERMS:
            raise QueryError(f"the query has more than {MAX_TERMS} {name}")


def _converted(node: Any) -> Query | None:
    """Convert a Whoosh node to a query, or to None if it is empty, as `()` is."""
    if isinstance(node, syntax.WordNode):
        return Description(node.text)
    if type(node) is _Term:
        return node.filter
    if not isinstance(node, syntax.GroupNode):
        return None
    parts = tuple(part for child in node if (part := _converted(child)))
    if not parts:
        return None
    if isinstance(node, syntax.NotGroup):
        _require_values(parts[0])  # or it would match everything
        return Not(parts[0])
    if len(parts) == 1:
        return parts[0]
    return Or(parts) if isinstance(node, syntax.OrGroup) else And(parts)
