"""Reads a request's pattern, and finds what a sentence must have to match it."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coablate.errors import InputError, require
from coablate.rpc.request_checks import MAX_SENTENCE_TOKENS, numbered
from coablate.v1.parser_pb2 import AnyWord, Pattern, WordTest
from coablate_parser.patterns.sequences import Repeat
from coablate_parser.patterns.trees import RELATIONS, TreeLink

# The attributes that take a tagger or a parser.
ANALYZED = ("LEMMA", "POS", "TAG", "MORPH", "DEP")
FORMS = ("ORTH", "TEXT", "LOWER")
_OF_THE_FORM = re.compile("NORM|LENGTH|SHAPE|PREFIX|SUFFIX|SPACY|OP|(IS|LIKE)_[A-Z_]+|SENT_START")
_OF_A_NODE = ("RIGHT_ID", "RIGHT_ATTRS", "LEFT_ID", "REL_OP", "PHRASE")
# So that no pattern misses only by its capitals.
_CASES = {"LOWER": str.lower, "LEMMA": str.lower, "NORM": str.lower, "POS": str.upper}
_LISTS = ("IN", "NOT_IN", "INTERSECTS", "IS_SUBSET", "IS_SUPERSET")
_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_REPEATS = {
    "1": Repeat(),
    "!": Repeat(is_negated=True),
    "?": Repeat(0, 1),
    "+": Repeat(1, None),
    "*": Repeat(0, None),
}
_COUNTED = re.compile(r"\{([0-9]{0,20})(,?)([0-9]{0,20})\}")
_APOSTROPHES = str.maketrans("’ʼ", "''")
_MAX_ENTRIES = 1000
_MAX_WORDS = 100
_MAX_CHARACTERS = 1_000_000


def straight(text: str) -> str:
    """The text with one kind of apostrophe. Every character keeps its place."""
    return text.translate(_APOSTROPHES)


class PatternEntry(NamedTuple):
    """One of spaCy's patterns."""

    # As an error names it, such as `pattern.tokens[1]`.
    field: str
    # Each word's tests, as spaCy takes them, and how many words it stands for.
    tokens: list[dict[str, Any]]
    repeats: list[Repeat]
    # In a piece of a tree, a link for each word but the first. A sequence has None.
    links: list[TreeLink] | None = None
    # For a rewriting, each word's part, or "". In a tree, also whether it carries its phrase, or
    # None if the pattern does not say.
    names: Sequence[str] = ()
    phrases: Sequence[bool | None] = ()

    @property
    def reads(self) -> set[str]:
        named = {name for token in self.tokens for name in token if name in ANALYZED}
        return named if self.links is None else named | {"DEP"}

    @property
    def test(self) -> WordTest:
        """A test of words that passes every sentence that the entry can match."""
        both = zip(self.tokens, self.repeats, strict=True)
        needed = (token for token, repeat in both if repeat.least and not repeat.is_negated)
        choices = (_listed(token.get(name)) for token in needed for name in FORMS)
        distinct = {
            tuple(sorted({word.lower() for word in choice})) for choice in choices if choice
        }
        return WordTest(needs=[AnyWord(words=words) for words in sorted(distinct)])

    def labels(self) -> Iterator[tuple[str, str]]:
        """The tags and labels that it asks for, each after its attribute."""
        for token in self.tokens:
            for name in ("POS", "TAG", "DEP"):
                yield from ((name, value) for value in _listed(token.get(name)))

    def values(self, name: str) -> list[str]:
        """The texts that an attribute must have, or must not have."""
        given = [token[name] for token in self.tokens if name in token]
        return [text for value in given for key in _LISTS for text in _listed(value, key)]

    def expressions(self, name: str) -> list[str]:
        """An attribute's regular expressions."""
        given = (token[name] for token in self.tokens if isinstance(token.get(name), dict))
        found = (tests.get("REGEX") for tests in given)
        return [text for value in found for key in ("IN", "NOT_IN") for text in _listed(value, key)]


def _listed(value: Any, key: str = "IN") -> list[str]:
    """The values of which an attribute must have one, if it has such a list."""
    listed = value.get(key) if isinstance(value, dict) else [value]
    is_plain = isinstance(listed, list) and all(isinstance(item, str) for item in listed)
    return list(listed or ()) if is_plain else []


def as_matched(text: str) -> str:
    """A pattern's text in the form that a corpus's has when the two are compared."""
    return straight(unicodedata.normalize("NFC", text))


def read_entries(pattern: Pattern) -> list[PatternEntry]:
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


def _entry(field: str, is_tree: bool, text: str) -> PatternEntry:
    try:
        parts = json.loads(text)
    except (ValueError, RecursionError):
        parts = None
    require(
        parts and isinstance(parts, list) and all(isinstance(part, dict) for part in parts),
        f"{field} should be a list with an entry for each word, such as "
        + ("[{RIGHT_ID: verb, RIGHT_ATTRS: {POS: VERB}}]." if is_tree else "[{LOWER: there}]."),
    )
    require(len(parts) <= _MAX_WORDS, f"{field} is over the limit of {_MAX_WORDS} words.")
    return _piece_of_tree(field, parts) if is_tree else _sequence(field, parts)


def _sequence(field: str, parts: Sequence[Mapping[str, Any]]) -> PatternEntry:
    words = [_in_upper_case(field, part) for part in parts]
    names = [str(word.pop("NAME", None) or "") for word in words]
    runs = [name for name, _ in groupby(names) if name]
    require(len(runs) == len(set(runs)), f"{field}: only neighbouring words may have one NAME.")
    tokens = [_token(field, word) for word in words]
    repeats = [_repeat(field, token.pop("OP", "1")) for token in tokens]
    require(
        (least := sum(repeat.least for repeat in repeats)) <= MAX_SENTENCE_TOKENS,
        f"{field} asks for {least:,} words, but no sentence has over {MAX_SENTENCE_TOKENS}. Lower "
        "the count in its OP.",
    )
    for token, repeat in zip(tokens, repeats, strict=True):
        require(
            token or not repeat.is_negated, f'{field}: `OP: "!"` alone fits no word. Add a test.'
        )
    return PatternEntry(field, tokens, repeats, names=names)


def _repeat(field: str, operator: Any) -> Repeat:
    if str(operator) in _REPEATS:
        return _REPEATS[str(operator)]
    counted = _COUNTED.fullmatch(str(operator).replace(" ", ""))
    if not (isinstance(operator, str) and counted and (counted[1] or counted[3])):
        raise InputError(
            f'{field}: OP is {str(operator)[:40]}, but should be "!", "?", "+", "*" or a count '
            'such as "{2}" or "{0,3}", in quotes.'
        )
    first, comma, last = counted.groups()
    least = int(first or 0)
    most = int(last) if last else (None if comma else least)
    require(
        most is None or max(least, 1) <= most, f"{field}: the OP {operator} allows no word at all."
    )
    return Repeat(least, most)


def _piece_of_tree(field: str, parts: Sequence[Mapping[str, Any]]) -> PatternEntry:
    names: list[str] = []
    tokens, links, phrases = [], [], []
    for node in (_in_upper_case(field, part) for part in parts):
        attributes = node.get("RIGHT_ATTRS") or {}
        require(isinstance(attributes, dict), f"{field}: RIGHT_ATTRS should have keys and values.")
        tokens.append(_token(field, attributes))
        require(
            "OP" not in node and "OP" not in tokens[-1],
            f"{field}: OP is for `tokens` alone. A piece of a tree cannot say that a word is "
            "absent, optional or repeated. Delete it.",
        )
        for unknown in sorted(node.keys() - set(_OF_A_NODE)):
            raise InputError(
                f"{field} has {unknown[:40]} beside RIGHT_ID, where it would be ignored. A word "
                f"has only {', '.join(_OF_A_NODE)}, and its tests go inside RIGHT_ATTRS."
            )
        name = node.get("RIGHT_ID")
        require(name and name not in names, f"{field}: give each word a RIGHT_ID of its own.")
        if names:
            links.append(_link(field, node, names))
        else:
            is_linked = "LEFT_ID" in node or "REL_OP" in node
            require(not is_linked, f"{field}: the first word takes no LEFT_ID or REL_OP.")
        names.append(node["RIGHT_ID"])
        phrases.append(_TRUTH.get(str(node.get("PHRASE")).lower()))
        is_read = "PHRASE" not in node or phrases[-1] is not None
        require(is_read, f"{field}: PHRASE should be true or false.")
    # A word whose name begins with `_` is only a condition.
    part_names = ["" if name.startswith("_") else name for name in map(str, names)]
    return PatternEntry(field, tokens, [Repeat()] * len(tokens), links, part_names, phrases)


def _link(field: str, node: Mapping[str, Any], earlier: Sequence[str]) -> TreeLink:
    about = f"{field}: the word {str(node['RIGHT_ID'])[:40]} needs"
    require(node.get("LEFT_ID") in earlier, f"{about} a LEFT_ID that is an earlier RIGHT_ID.")
    relation = str(node.get("REL_OP"))
    require(relation in RELATIONS, f"{about} a REL_OP, in quotes: {' '.join(RELATIONS)}")
    return TreeLink(earlier.index(node["LEFT_ID"]), relation)


def _in_upper_case(field: str, given: Mapping[str, Any]) -> dict[str, Any]:
    upper = {key.upper(): value for key, value in given.items()}
    require(len(upper) == len(given), f"{field} has a key twice in one word. Delete one.")
    return upper


def _token(field: str, given: Mapping[str, Any]) -> dict[str, Any]:
    token = _in_upper_case(field, given)
    for name, value in token.items():
        require(
            name in (*ANALYZED, *FORMS) or _OF_THE_FORM.fullmatch(name),
            f"{field} has {name[:40]}, which no word has here. Use {', '.join(FORMS + ANALYZED)}, "
            "or another attribute of the word's form, such as IS_DIGIT.",
        )
        tests = list(value.values()) if isinstance(value, dict) else [value]
        require(
            tests and not any(test in (None, "", [], {}) for test in tests),
            f"{field}: {name} has an empty value or list. Fill it in, or delete it.",
        )
    token = {name: _value(name, value) for name, value in token.items()}
    require(token.get("IS_SPACE") is not True, f"{field}: no word is a space. Delete IS_SPACE.")
    require(
        not {"ORTH", "TEXT"} <= token.keys(), f"{field}: ORTH and TEXT are the same. Delete one."
    )
    return token


def _value(name: str, value: Any) -> Any:
    """An attribute's value in its own type.

    A YAML file gives every value as text, so that the words `no` and `on` stay words.
    """
    if isinstance(value, dict):
        tests = {key.upper(): operand for key, operand in value.items()}
        return {
            key: _value("" if key == "REGEX" else name, operand) for key, operand in tests.items()
        }
    if isinstance(value, list):
        return [_value(name, item) for item in value]
    if not isinstance(value, str):
        return value
    if name.startswith(("IS_", "LIKE_", "SPACY", "SENT_START")):
        return _TRUTH.get(value.lower(), value)
    if name == "LENGTH":
        return int(value) if value.isdecimal() and len(value) < 10 else value
    return _CASES.get(name, str)(as_matched(value))
