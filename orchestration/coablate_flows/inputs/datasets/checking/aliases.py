"""Finds in a corpus what a dataset's names lack: further aliases, and capitals that matter."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from coablate.nlp.languages import Language
from coablate_flows.inputs.datasets.checking.lexicon import other_names
from coablate_flows.inputs.datasets.checking.other_spellings import OtherSpelling
from coablate_flows.inputs.datasets.checking.spelling import without_accents
from coablate_flows.inputs.datasets.checking.term_counts import count_terms
from coablate_flows.inputs.datasets.names.name import Name, Names, Spelling

_FEWEST_USES = 3
# From this share of an alias's own uses, those in lower case are unlikely to be slips.
_FAIR_SHARE = 0.05

Texts = Callable[[], Iterable[pa.Array]]


class Survey(NamedTuple):
    # By term, the uses of all its spellings.
    counts: Counter[str]
    # Other names of the terms, and the lower-case words that their spellings take in.
    other_names: list[OtherSpelling]
    lower_case: list[OtherSpelling]
    # The spellings among those that should be case-sensitive.
    case_sensitive: list[str]


def lower_case_rivals(names: Names, texts: Iterable[pa.Array]) -> list[OtherSpelling]:
    """The aliases that were typed with capitals, and match a lower-case word too: `China`."""
    typed = _loose_aliases(names)
    counts = count_terms(texts, [*typed, *map(str.lower, typed)], any_case=False)
    return [_rival(alias, counts) for alias in typed if _has_rival(alias, counts)]


def survey(typed: Mapping[str, str], names: Names, language: Language, texts: Texts) -> Survey:
    """Search a corpus for the terms' other names.

    `typed` has each term with the capitals that its file gives it.
    """
    every = {term: names.get(term) or Name(Spelling(as_typed)) for term, as_typed in typed.items()}
    spellings = [spelling for name in every.values() for spelling in name.spellings]
    candidates = _candidates(typed, language, texts())
    taken = {spelling.text for spelling in spellings}
    candidates = {
        term: {c for c in others if c.lower() not in taken} for term, others in candidates.items()
    }
    loose = {
        term: as_typed if as_typed != term else term.capitalize()
        for term, as_typed in typed.items()
        if not every[term].is_narrowed
    }
    aliases = _loose_aliases(names)
    sought = {
        *loose.values(),
        *aliases,
        *(spelling.capitals for spelling in spellings if spelling.capitals),
    }
    sought = sought.union(*candidates.values())
    exact = count_terms(texts(), {*sought, *map(str.lower, sought)}, any_case=False)
    any_case = count_terms(
        texts(), {spelling.text for spelling in spellings if not spelling.capitals}
    )
    counts = Counter(
        {
            term: sum(exact[s.typed] if s.capitals else any_case[s.text] for s in name.spellings)
            for term, name in every.items()
        }
    )
    owners = Counter(other for others in candidates.values() for other in others)
    found = [
        OtherSpelling(term, counts[term], other, exact[other])
        for term, others in sorted(candidates.items())
        for other in sorted(others)
        if exact[other] >= _FEWEST_USES and owners[other] == 1
    ]
    # A common noun has a capital too, at the start of a sentence, but less often than not.
    mostly_names = [
        as_typed
        for term, as_typed in loose.items()
        if exact[as_typed] > exact[term] >= _FEWEST_USES
    ]
    doubtful = [*mostly_names, *(alias for alias in aliases if _has_rival(alias, exact))]
    # Of a term that was typed in lower case, either meaning may be the one that is wanted.
    wanted = [name for name in doubtful if typed.get(name.lower(), name) == name]
    wanted += [other.spelling for other in found if _has_rival(other.spelling, exact)]
    return Survey(counts, found, [_rival(name, exact) for name in doubtful], wanted)


def as_study_keys(aliases: Iterable[OtherSpelling], case_sensitive: Sequence[str]) -> str:
    """Lines to paste below a dataset's name in a study file."""
    by_term = defaultdict(list)
    for alias in sorted(aliases):
        by_term[alias.term].append(alias.spelling)
    lines = []
    if by_term:
        lines.append("aliases:")
        lines += [f"  {_yaml(term)}: {_yaml(spellings)}" for term, spellings in by_term.items()]
    if case_sensitive:
        lines.append(f"case_sensitive: {_yaml(sorted(case_sensitive))}")
    return "\n".join(f"    {line}" for line in lines)


def _yaml(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _loose_aliases(names: Names) -> list[str]:
    aliases = (alias for name in names.values() for alias in name.aliases)
    return sorted({alias.typed for alias in aliases if alias.has_capital and not alias.capitals})


def _has_rival(typed: str, counts: Counter[str]) -> bool:
    return counts[typed.lower()] >= max(_FEWEST_USES, _FAIR_SHARE * counts[typed])


def _rival(typed: str, counts: Counter[str]) -> OtherSpelling:
    return OtherSpelling(typed, counts[typed], typed.lower(), counts[typed.lower()])


def _candidates(
    typed: Mapping[str, str], language: Language, texts: Iterable[pa.Array]
) -> dict[str, set[str]]:
    """Each term's other names in WordNet, and the corpus's names that differ only by accents."""
    known = other_names(typed) if language.wordnet_code == "eng" else {}
    accented = defaultdict(set)
    for text in texts:
        words = pc.list_flatten(pc.utf8_split_whitespace(text))
        for word in pc.unique(words.filter(pc.invert(pc.string_is_ascii(words)))).to_pylist():
            for titled in filter(str.istitle, re.findall(r"\w+", word)):
                accented[without_accents(titled).lower()].add(titled)
    found = {}
    for term, as_typed in typed.items():
        # Only a name's accents can be passed over: `año` is not `ano`.
        respelt = {
            as_typed[: word.start()] + other + as_typed[word.end() :]
            for word in re.finditer(r"\w+", as_typed)
            for other in accented[without_accents(word[0]).lower()]
        } | {without_accents(as_typed)}
        # A name that holds the term, such as `Republic of Turkey`, is matched already.
        holds_term = re.compile(rf"\b{re.escape(term)}\b", re.IGNORECASE).search
        others = known.get(term, set()) | (respelt if as_typed != term or term in known else set())
        found[term] = {other for other in others if not holds_term(other)}
    return found
