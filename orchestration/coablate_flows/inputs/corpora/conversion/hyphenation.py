"""Mends the words that a hyphen breaks at the end of a line."""

import re
import unicodedata
from functools import cache

from spellchecker import SpellChecker

from coablate.nlp.words import word_form

SOFT_HYPHEN = "\u00ad"
_LINE_END = r"[^\S\r\n]*(?:\r\n?|\n)[^\S\r\n]*"
_SOFT_BREAK = re.compile(f"{SOFT_HYPHEN}{_LINE_END}")
# `¬` is what some scanned books have for the hyphen at a line's end.
_BREAK = re.compile(rf"(?<!\w)(\w+)([-‐‑¬]){_LINE_END}(?=(\w+))")
_CONJUNCTIONS = ("and", "or", "y")
# Of a compound, in letters. The Spanish list has no verb forms, so `de-` `cía` would pass for one.
_SHORTEST_PART = {"en": 2, "es": 4}
_CONTEXT = 200


def rejoin_words(paragraph: str) -> str:
    """Join `ba-` and `nana` on the next line as `banana`, and `well-` and `known` as `well-known`.

    A soft hyphen always goes. Other line ends are left as they are.
    """
    text = unicodedata.normalize("NFC", _SOFT_BREAK.sub("", paragraph)).replace(SOFT_HYPHEN, "")
    return _BREAK.sub(lambda found: found[1] + _joint(found), text)


def _joint(found: re.Match[str]) -> str:
    """What is left between the two halves: nothing, or the hyphen of a compound."""
    left, hyphen, right = found.groups()
    if hyphen == "¬":
        return ""
    # As in `mid-1990s` and `anti-American`.
    if not (left[-1] + right[0]).isalpha() or (left[-1].islower() and right[0].isupper()):
        return hyphen
    left, right = word_form(left.lstrip("_")), word_form(right.rstrip("_"))
    # The lists lack many plurals.
    whole = {(left + right).removesuffix(ending) for ending in ("", "s", "es") if ending != right}
    if any(word in words for words in _word_lists().values() for word in whole):
        return ""
    # As in `pre- and post-war`.
    if right in _CONJUNCTIONS:
        return hyphen + " "
    if len(left) == 1:
        return hyphen
    language = _language(found.string[max(found.start() - _CONTEXT, 0) : found.end() + _CONTEXT])
    words, shortest = _word_lists()[language], _SHORTEST_PART[language]
    is_compound = all(half in words and len(half) >= shortest for half in (left, right))
    return hyphen if is_compound else ""


def _language(text: str) -> str:
    """The language whose list has most of the text's words. A corpus is read without its own."""
    words = re.findall(r"\w+", text.lower())
    return max(_word_lists(), key=lambda code: sum(word in _word_lists()[code] for word in words))


@cache
def _word_lists() -> dict[str, frozenset[str]]:
    checkers = {code: SpellChecker(language=code) for code in _SHORTEST_PART}
    return {code: frozenset(checker.word_frequency.words()) for code, checker in checkers.items()}
