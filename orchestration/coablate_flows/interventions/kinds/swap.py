"""The edit `swap`: it exchanges words both ways, keeping their capitals."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator

from coablate.data import tables
from coablate.data.listing import first_few
from coablate.data.text import normalize
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.interventions.base import Telling
from coablate_flows.interventions.capitals import has_capital, opens_sentence, with_capital
from coablate_flows.interventions.edit import EditedCorpus, NewText
from coablate_flows.interventions.rewriting import RewritingEdit

_MAX_PAIRS, _MAX_LETTERS, _NAMED = 1000, 100, 10
_APOSTROPHE = "['’ʼ]"
# English words that take in a following "not". "isn't" goes with "is", if its partner has one too.
_NEGATED = {
    **{word: f"{word}n't" for word in ("is", "are", "was", "were", "do", "does", "did", "has")},
    **{word: f"{word}n't" for word in ("have", "had", "could", "would", "should", "might", "must")},
    **{"can": "can't", "will": "won't", "shall": "shan't", "need": "needn't"},
}


def _straight(word: str) -> str:
    return re.sub(_APOSTROPHE, "'", word)


def _checked_word(given: Any) -> str:
    word = _straight(normalize(given)) if isinstance(given, str) else ""
    if " " in word or len(word) > _MAX_LETTERS or not any(map(str.isalnum, word)):
        raise ValueError(
            f"{given or ''!r:.60} is not one word. Give each word one partner, as in {{he: she}}. "
            "To change a phrase, use `rewrite`"
        )
    return word


def _checked_pairs(given: Any) -> dict[str, str]:
    """A pair may be given in both directions, and then counts once."""
    if not isinstance(given, dict) or not 0 < len(given) <= _MAX_PAIRS:
        raise ValueError(f"should have from 1 to {_MAX_PAIRS:,} pairs of words, as in {{he: she}}")
    pairs: dict[str, str] = {}
    partners: dict[str, str] = {}
    for first, second in (map(_checked_word, pair) for pair in given.items()):
        if first.lower() == second.lower():
            raise ValueError(f"{first!r} is swapped with itself. Give it another partner")
        if partners.get(first.lower()) == second.lower():
            continue
        for word, partner in [(first.lower(), second.lower()), (second.lower(), first.lower())]:
            if partners.setdefault(word, partner) != partner:
                raise ValueError(
                    f"{word!r} is swapped with both {partners[word]!r} and {partner!r}. A swap "
                    "goes both ways, so a word can have only one partner. Delete one of the pairs"
                )
        pairs[first] = second
    return pairs


@cache
def _part_of_a_word() -> str:
    """A letter, a digit or an accent of its own, but no footnote's superscript."""
    marks = "".join(
        chr(code) for code in range(0x2000) if unicodedata.category(chr(code))[0] == "M"
    )
    return rf"(?:[^\W_²³¹⁰-₟]|[{marks}])"


class Swapper:
    """Swaps the words of any text."""

    def __init__(self, pairs: Mapping[str, str], language: str) -> None:
        both_ways = {**pairs, **{second: first for first, second in pairs.items()}}
        letter = _part_of_a_word()
        before, after = f"(?<!{letter})", f"(?!{letter})"
        if language == "en":
            listed = set(map(str.lower, both_ways))
            for word, partner in list(both_ways.items()):
                if {word, partner} <= _NEGATED.keys():
                    negated = {_NEGATED[word]: _NEGATED[partner]}
                    both_ways |= negated if listed.isdisjoint(*negated.items()) else {}
            # "he's" has the word "he", but "won't" has no "won", and "ma'am" no "am".
            before += f"(?<!{letter}{_APOSTROPHE})"
            after += f"(?!{_APOSTROPHE}(?!(?:s|d|ll|re|ve|m)(?!{letter})){letter})"
        self._pairs = {word.lower(): (word, partner) for word, partner in both_ways.items()}
        longest_first = sorted(both_ways, key=len, reverse=True)
        words = "|".join(re.escape(word).replace("'", _APOSTROPHE) for word in longest_first)
        # Looking for the words first makes the search several times as fast.
        self._words = re.compile(f"(?=(?:{words})){before}(?:{words}){after}", re.IGNORECASE)
        # By a word as it was typed: how often it was swapped, and how often it lacked its capital.
        self.swapped: Counter[str] = Counter()
        self.passed_over: Counter[str] = Counter()

    def __call__(self, text: str) -> str:
        return self._words.sub(self._partner_of, text)

    def _partner_of(self, found: re.Match[str]) -> str:
        text, written = found.string, _straight(found[0])
        # A few rare letters match in any case, but are not the same in lower case.
        word, partner = self._pairs.get(written.lower(), (written, found[0]))
        if has_capital(word) and not has_capital(written):
            self.passed_over[word] += 1
            return found[0]
        self.swapped[word] += 1
        if "’" in text:
            partner = partner.replace("'", "’")
        is_as_typed = written == word
        # "I" and "A" are in capitals only if their sentence is.
        if written.isupper() and (text.isupper() or (len(written) > 1 and not is_as_typed)):
            return partner.upper()
        if has_capital(written) and (not has_capital(word) or opens_sentence(text, found.start())):
            return with_capital(partner)
        return partner


class Swap(RewritingEdit):
    key: ClassVar[str] = "swap"
    verb: ClassVar[str] = "swaps"
    keeps_capitals: ClassVar[bool] = True

    swap: Annotated[dict[str, str], BeforeValidator(_checked_pairs)]

    @property
    def _listed(self) -> list[str]:
        return [f"“{first}” with “{second}”" for first, second in self.swap.items()]

    @property
    def phrase(self) -> str:
        return first_few(self._listed, _NAMED)

    def method(self, name: str, telling: Telling) -> str:
        return (
            f"The edit {name} swapped {', '.join(self._listed)}, in both directions. Each sentence "
            "kept its capitals and its place in the training order."
        )

    def leaves_alone(self, dataset: LoadedDataset) -> bool:
        # A term is in lower case, whatever its spelling in the corpus.
        pairs = {a.lower(): b.lower() for a, b in self.swap.items()}
        # Only English has "is" in "isn't", and only other languages have "eau" in "l'eau".
        swappers = Swapper(pairs, "en"), Swapper(pairs, language="")
        texts = *dataset.terms, *dataset.sentences
        return all(swapper(text) == text for swapper in swappers for text in texts)

    def new_texts(self, corpus: EditedCorpus) -> Iterator[NewText]:
        swapper = Swapper(self.swap, corpus.source.corpus.language)
        for table in corpus.sentences("id", "document", "text"):
            for id_, document, text in tables.to_rows(table):
                if (swapped := swapper(text)) != text:
                    yield NewText(id_, document, text, swapped)
        words = [word for pair in self.swap.items() for word in pair]
        if absent := [repr(word) for word in words if not swapper.swapped[word]]:
            corpus.notify(f"the corpus has no {first_few(absent, _NAMED)} to swap")
        for word, count in swapper.passed_over.items():
            corpus.notify(
                f"{word!r} was typed with a capital, so {word.lower()!r} is not swapped. The "
                f"corpus has {count:,} of those",
                may_bias=count > swapper.swapped[word],
            )
