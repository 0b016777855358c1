"""Reads a request's pattern, and finds what a sentence must have to match it."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coablate.errors import InputError, require
from coablate.rpc.request_checks import numbered
from coablate.v1.parser_pb2 import AnyWord, Pattern, WordTest

# The attributes that take a tagger or a parser.
ANALYZED = ("LEMMA", "POS", "TAG", "MORPH", "DEP")
_FORMS = ("ORTH", "TEXT", "LOWER")
_OF_THE_FORM = re.compile("NORM|LENGTH|SHAPE|PREFIX|SUFFIX|SPACY|OP|(IS|LIKE)_[A-Z_]+|SENT_START")
# So that no pattern misses only by its capitals.
_CASES = {"LOWER": str.lower, "LEMMA": str.lower, "POS": str.upper}
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_AT_LEAST_ONCE = re.compile(r"1|\+|\{0*[1-9][0-9]*(,[0-9]*)?\}")
_MAX_ENTRIES = 1000
_MAX_CHARACTERS = 1_000_000


class Entry(NamedTuple):
    """One of spaCy's patterns."""

    # As an error names it, such as `pattern.tokens[1]`.
    field: str
    is_tree: bool
    # As spaCy takes it.
    parts: list[dict[str, Any]]

    @property
    def tokens(self) -> list[dict[str, Any]]:
        return [part["RIGHT_ATTRS"] for part in self.parts] if self.is_tree else self.parts

    @property
    def reads(self) -> set[str]:
        named = {name for token in self.tokens for name in token if name in ANALYZED}
        return named | {"DEP"} if self.is_tree else named

    @property
    def test(self) -> WordTest:
        """It passes every sentence that the entry can match."""
        needed = (t for t in self.tokens if _AT_LEAST_ONCE.fullmatch(str(t.get("OP", "1"))))
        choices = (_listed(token.get(name)) for token in needed for name in _FORMS)
        distinct = {tuple(sorted({word.lower() for word in own})) for own in choices if own}
        return WordTest(needs=[AnyWord(words=words) for words in sorted(distinct)])

    def labels(self) -> Iterator[tuple[str, str]]:
        """The tags and labels that it asks for, each after its attribute."""
        for token in self.tokens:
            for name in ("POS", "TAG", "DEP"):
                yield from ((name, value) for value in _listed(token.get(name)))


def _listed(value: Any) -> list[str]:
    """The values of which an attribute must have one, if it has such a list."""
    listed = value.get("IN") if isinstance(value, dict) else [value]
    is_plain = isinstance(listed, list) and all(isinstance(each, str) for each in listed)
    return list(listed or ()) if is_plain else []


def read_entries(pattern: Pattern) -> list[Entry]:
    """Refuse a pattern that is not sound, as far as that can be told without spaCy."""
    require(pattern.ListFields(), "pattern has no tokens, dependencies or regex.")
    require(pattern.ByteSize() <= _MAX_CHARACTERS, f"pattern has over {_MAX_CHARACTERS:,} bytes.")
    for field, expression in numbered(pattern.regex, "pattern.regex", _MAX_ENTRIES):
        try:
            [anything] = pc.match_substring_regex(pa.array([""]), expression).to_pylist()
        except pa.ArrowInvalid as error:
            raise InputError(
                f"{field}: {str(error)[:200]}. The syntax is RE2's, which has no look-ahead, "
                "look-behind or back-reference."
            ) from None
        require(not anything, f"{field} matches even an empty text. Make it ask for something.")
    kinds = {"tokens": pattern.tokens, "dependencies": pattern.dependencies}
    return [
        _entry(field, kind == "dependencies", text)
        for kind, texts in kinds.items()
        for field, text in numbered(texts, f"pattern.{kind}", _MAX_ENTRIES)
    ]


def _entry(field: str, is_tree: bool, text: str) -> Entry:
    try:
        parts = json.loads(text)
    except (ValueError, RecursionError):
        parts = None
    require(
        parts and isinstance(parts, list) and all(isinstance(part, dict) for part in parts),
        f"{field} should be a list with an entry for each word, such as "
        + ("[{RIGHT_ID: verb, RIGHT_ATTRS: {POS: VERB}}]." if is_tree else "[{LOWER: there}]."),
    )
    if not is_tree:
        return Entry(field, False, [_token(field, part) for part in parts])
    nodes = [{key.upper(): value for key, value in part.items()} for part in parts]
    for node in nodes:
        attributes = node.get("RIGHT_ATTRS") or {}
        require(isinstance(attributes, dict), f"{field}: RIGHT_ATTRS should have keys and values.")
        node["RIGHT_ATTRS"] = _token(field, attributes)
        require("OP" not in node["RIGHT_ATTRS"], f"{field}: OP is for `tokens` alone. Delete it.")
    return Entry(field, True, nodes)


def _token(field: str, given: Mapping[str, Any]) -> dict[str, Any]:
    token = {name.upper(): value for name, value in given.items()}
    for name in token:
        require(
            name in (*ANALYZED, *_FORMS) or _OF_THE_FORM.fullmatch(name),
            f"{field} has {name[:40]}, which no word has here. Use {', '.join(_FORMS + ANALYZED)}, "
            "or another attribute of the word's form, such as IS_DIGIT.",
        )
    return {name: _value(name, value) for name, value in token.items()}


def _value(name: str, value: Any) -> Any:
    """A YAML file gives every value as text, so that the words `no` and `on` stay words."""
    if isinstance(value, dict):
        tests = {key.upper(): each for key, each in value.items()}
        return {key: each if key == "REGEX" else _value(name, each) for key, each in tests.items()}
    if isinstance(value, list):
        return [_value(name, each) for each in value]
    if not isinstance(value, str):
        return value
    if name.startswith(("IS_", "LIKE_", "SPACY", "SENT_START")):
        return _TRUTH.get(value.lower(), value)
    if name == "LENGTH":
        return int(value) if value.isdecimal() and len(value) < 10 else value
    return _CASES.get(name, str)(value)
