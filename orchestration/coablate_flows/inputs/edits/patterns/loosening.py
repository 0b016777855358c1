"""Makes a pattern's looser search, for its audit. It shares no code with the parser's reader."""

import json
import re
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from coablate.v1.filter_pb2 import NearbyWords, WordChoice
from coablate.v1.parser_pb2 import Pattern

_NAMING_WORDS = ("LOWER", "TEXT", "ORTH", "NORM", "LEMMA")
# In words: how much further apart than in the pattern its words may be, and what a repeat without
# a limit, or a piece of a tree, is taken to span.
_SLACK, _OPEN_STRETCH = 4, 10
_MOST_SPELLINGS, _MOST_WORDS, _WIDEST_WINDOW = 5000, 100, 256
# In a regular expression's spelling, it stands for whatever is not spelt out.
_UNKNOWN = "\0"
# RE2's classes, which Python's reader lacks.
_RE2_CLASS = re.compile(r"\[:\^?[a-z]+:\]|\\[pP](?:\{[^}]*\}|.)")
_OF_RE2 = {r"\z": "$", "(?U)": "", "(?<": "(?P<"}


class LooserSearch(NamedTuple):
    """The words of a pattern's entries, and the number of entries that name none."""

    words: list[NearbyWords]
    wordless: int


def search_by_words(pattern: Pattern) -> LooserSearch:
    """For a pattern that the parser has found sound."""
    by_entry = [
        *(_of_sequence(json.loads(entry)) for entry in pattern.tokens),
        *(_of_tree(json.loads(entry)) for entry in pattern.dependencies),
        *(_of_expression(entry) for entry in pattern.regex),
    ]
    words = [group for groups in by_entry for group in groups]
    return LooserSearch(words=words, wordless=by_entry.count([]))


def _nearby(choices: Iterable[set[str]], span: int) -> list[NearbyWords]:
    """One group of words, or none if there is no word."""
    named = [WordChoice(words=sorted(words)) for words in choices if words][:_MOST_WORDS]
    return [NearbyWords(choices=named, window=min(span + _SLACK, _WIDEST_WINDOW))] if named else []


def _upper_keys(mapping: Mapping[str, Any]) -> dict[str, Any]:
    return {key.upper(): value for key, value in mapping.items()}


def _of_sequence(tokens: Sequence[Mapping[str, Any]]) -> list[NearbyWords]:
    choices, span = [], 0
    for token in map(_upper_keys, tokens):
        operator = str(token.get("OP", "1")).replace(" ", "")
        if operator.endswith(("*", "+", ",}")):
            span += _OPEN_STRETCH
        else:
            span += max(map(int, re.findall("[0-9]+", operator)), default=1)
        may_be_absent = operator in ("!", "?", "*") or re.match(r"\{0*,", operator)
        if not may_be_absent:
            choices.append(_words_of(token))
    return _nearby(choices, span)


def _of_tree(nodes: Sequence[Mapping[str, Any]]) -> list[NearbyWords]:
    tokens = [_upper_keys(_upper_keys(node).get("RIGHT_ATTRS") or {}) for node in nodes]
    return _nearby(map(_words_of, tokens), _OPEN_STRETCH)


def _words_of(token: Mapping[str, Any]) -> set[str]:
    """The words that a token's tests name. Punctuation is no word."""
    named: list[str] = []
    for value in (token[name] for name in _NAMING_WORDS if name in token):
        tests = _upper_keys(value) if isinstance(value, dict) else {"IN": value}
        for key, operand in tests.items():
            if key in ("IN", "INTERSECTS", "IS_SUBSET") or key.startswith("FUZZY"):
                named += _texts(operand)
            elif key == "REGEX":
                named += [text for expression in _texts(operand) for text in _spell(expression)]
    return set(filter(_is_word, (text.strip().lower() for text in named)))


def _texts(operand: Any) -> list[str]:
    if isinstance(operand, dict):
        return _texts(_upper_keys(operand).get("IN", []))
    return list(map(str, operand)) if isinstance(operand, list) else [str(operand)]


def _is_word(text: str) -> bool:
    return _UNKNOWN not in text and any(map(str.isalnum, text))


def _of_expression(expression: str) -> list[NearbyWords]:
    """A group for each number of words that it may spell out, with a choice for each place."""
    by_length, span = defaultdict(list), 0
    for spelling in _spell(expression):
        pieces = re.findall(rf"[\w{_UNKNOWN}]+", spelling.lower())
        words = list(filter(_is_word, pieces))
        by_length[len(words)].append(words)
        span = max(span, len(pieces) + _OPEN_STRETCH * spelling.count(_UNKNOWN))
    return [
        group
        for spellings in by_length.values()
        for group in _nearby(map(set, zip(*spellings, strict=True)), span)
    ]


def _spell(expression: str) -> list[str]:
    """The texts that a regular expression spells out, with a space at each edge of a word."""
    expression = _RE2_CLASS.sub(r"\\w", expression)
    for theirs, ours in _OF_RE2.items():
        expression = expression.replace(theirs, ours)
    try:
        with warnings.catch_warnings(action="ignore"):
            # Python's own reader of expressions has no public name.
            return _spell_items(import_module("re._parser").parse(expression))
    except (re.error, RecursionError):
        return []


def _spell_items(items: Iterable[tuple[Any, Any]]) -> list[str]:
    spellings = [""]
    for kind, value in items:
        endings = sorted(set(_spell_item(str(kind), value)))
        if len(spellings) * len(endings) > _MOST_SPELLINGS:
            endings = [_UNKNOWN]
        spellings = [spelling + ending for spelling in spellings for ending in endings]
    return spellings


def _spell_item(kind: str, value: Any) -> Iterator[str]:
    match kind:
        case "LITERAL":
            yield chr(value).lower()
        case "AT":
            yield " "
        case "CATEGORY":
            yield " " if str(value) in ("CATEGORY_SPACE", "CATEGORY_NOT_WORD") else _UNKNOWN
        case "IN" if str(value[0][0]) != "NEGATE":
            yield from (text for member in value for text in _spell_items([member]))
        case "SUBPATTERN":
            yield from _spell_items(value[-1])
        case "BRANCH":
            yield from (text for branch in value[1] for text in _spell_items(branch))
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, items = value
            once = _spell_items(items)
            if once == [_UNKNOWN] and str(items[0][0]) == "ANY":
                # As in `not.*ever`, which is meant to stand between words.
                yield f" {_UNKNOWN} "
                return
            yield from once
            if not least and (most == 1 or once != [_UNKNOWN]):
                yield ""
        case _:
            yield _UNKNOWN
