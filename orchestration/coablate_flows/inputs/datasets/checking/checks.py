"""Finds a dataset's duplicates, small classes, variants, misspellings and rare terms."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from coablate.data.pairs import Pair, traits_by_concept
from coablate_flows.inputs.datasets.building.subsets import class_sizes
from coablate_flows.inputs.datasets.checking.aliases import Survey
from coablate_flows.inputs.datasets.checking.other_spellings import OtherSpelling
from coablate_flows.inputs.datasets.checking.spelling import Speller, singulars, without_accents
from coablate_flows.inputs.datasets.labels import read_label
from coablate_flows.inputs.datasets.names.name import Names
from coablate_flows.inputs.datasets.pair_files import PairEntry, is_phrase

_MAX_SUGGESTIONS = 3


class Finding(NamedTuple):
    # The first line that has the term.
    line: int
    finding: str
    term: str
    detail: str


def check_pairs(entries: Sequence[PairEntry], min_concepts: int) -> Iterator[Finding]:
    concept_lines, trait_lines = (first_lines(entries, [role]) for role in Pair._fields)
    seen: dict[Pair, int] = {}
    for entry in entries:
        concept, trait = pair = entry.pair
        if seen.setdefault(pair, entry.line) != entry.line:
            yield Finding(
                entry.line, "duplicate", concept, f"line {seen[pair]} has it with {trait}"
            )
        elif concept == trait:
            yield Finding(entry.line, "own_trait", concept, "a study leaves the pair out")
    for concept, traits in traits_by_concept(seen).items():
        if len(traits) > 1:
            detail = f"{', '.join(sorted(traits))}: the classifiers leave it out"
            yield Finding(concept_lines[concept], "several_traits", concept, detail)
    for trait, size in class_sizes(entries).items():
        if is_phrase(trait):
            detail = "all its words must occur together. Give only the one that names the trait"
            yield Finding(trait_lines[trait], "phrase", trait, detail)
        if size < min_concepts:
            detail = f"it has {size} of the {min_concepts} concepts wanted"
            yield Finding(trait_lines[trait], "small_class", trait, detail)


def check_labels(entries: Sequence[PairEntry]) -> Iterator[Finding]:
    for label, line in {entry.label: entry.line for entry in reversed(entries)}.items():
        if (reading := read_label(label)).is_guess:
            yield Finding(line, "guess", label, f"it is read as {reading.trait}")


def first_lines(
    entries: Sequence[PairEntry], roles: Sequence[str] = Pair._fields
) -> dict[str, int]:
    lines: dict[str, int] = {}
    for entry in entries:
        pair = entry.pair
        for role in roles:
            lines.setdefault(getattr(pair, role), entry.line)
    return lines


def check_variants(entries: Sequence[PairEntry]) -> Iterator[Finding]:
    """Find variants such as `wheel` and `wheels`, which split a class or leak between folds."""
    for role in Pair._fields:
        lines = first_lines(entries, [role])
        by_key = defaultdict(list)
        for term in lines:
            by_key[re.sub("[ -]", "", without_accents(term))].append(term)
        for key, terms in by_key.items():
            bare = [
                term for singular in sorted(singulars(key)) for term in by_key.get(singular, ())
            ]
            first, *others = bare[:1] + terms
            for term in others:
                yield Finding(lines[term], "variant", term, f"line {lines[first]} has {first}")


def check_spelling(
    entries: Sequence[PairEntry], speller: Speller, vouched_for: Collection[str] = ()
) -> Iterator[Finding]:
    for term, line in first_lines(entries).items():
        if term in vouched_for:
            continue
        for word in filter(str.isalpha, re.split("[ -]", term)):
            if near := speller.suggest(word)[:_MAX_SUGGESTIONS]:
                detail = f"{word} may be meant as {' or '.join(near)}"
                yield Finding(line, "misspelling", term, detail)


def check_other_spellings(
    entries: Sequence[PairEntry], rivals: Iterable[OtherSpelling]
) -> Iterator[Finding]:
    lines = first_lines(entries)
    for rival in rivals:
        yield Finding(
            lines[rival.term], "other_spelling", rival.term, f"a sample of the corpus has {rival}"
        )


def check_names(entries: Sequence[PairEntry], names: Names, survey: Survey) -> Iterator[Finding]:
    lines = first_lines(entries)
    lines = {a.text: lines[term] for term, name in names.items() for a in name.aliases} | lines
    for other in survey.other_names:
        yield Finding(lines[other.term], "other_name", other.term, f"the corpus has {other}")
    for rival in survey.lower_case:
        detail = f"the corpus has {rival}. If they are two words, make yours case-sensitive"
        yield Finding(lines[rival.spelling], "letter_case", rival.spelling, detail)


def check_counts(
    entries: Sequence[PairEntry], counts: Mapping[str, int], min_count: int
) -> Iterator[Finding]:
    for term, line in first_lines(entries).items():
        if counts[term] < min_count:
            kind = "rare" if counts[term] else "absent"
            yield Finding(line, kind, term, f"mentions in the corpus: {counts[term]}")
