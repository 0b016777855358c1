"""Finds terms that claim the same spelling, in one dataset or in those that share a corpus."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

from coablate.errors import InputError
from coablate.nlp.words import word_form
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.names.name import Name, Spelling, merged
from coablate_flows.inputs.listings import Listing

_EXAMPLES = 10


class _Claim(NamedTuple):
    dataset: str
    name: Name
    spelling: Spelling

    @property
    def is_alias(self) -> bool:
        return self.spelling.text != self.name.main.text

    @property
    def narrowness(self) -> tuple[bool, bool]:
        """How narrow the claim is. Of two that match one place, the narrower gets it."""
        return self.spelling.is_case_sensitive, bool(self.name.part_of_speech)


def _rivals(datasets: Mapping[str, LoadedDataset]) -> Iterator[tuple[_Claim, _Claim]]:
    """Each two spellings that can match the same place and would train it as different words."""
    if not any(dataset.names for dataset in datasets.values()):
        return
    by_letters = defaultdict(list)
    for label, dataset in datasets.items():
        for term in sorted(dataset.terms):
            name = dataset.names.get(term) or Name(Spelling(term))
            for spelling in name.spellings:
                by_letters[re.sub("[-–_ ]", "", word_form(spelling.text))].append(
                    _Claim(label, name, spelling)
                )
    for claims in by_letters.values():
        for one, other in permutations(claims, 2):
            limits = (
                (one.spelling.capitals, other.spelling.capitals),
                (one.name.part_of_speech, other.name.part_of_speech),
            )
            if one.name.word != other.name.word and not any(a and b and a != b for a, b in limits):
                yield one, other


def refuse_conflicts(datasets: Mapping[str, LoadedDataset]) -> None:
    """Refuse an alias that belongs to two terms, or is another term. The keys name the datasets."""
    for one, other in _rivals(datasets):
        # The country `US` leaves the pronoun `us` its own uses.
        has_capital = [
            claim.spelling.has_capital and claim.spelling.capitals for claim in (one, other)
        ]
        same_term = one.name.main.text == other.name.main.text
        if not one.is_alias or same_term or (any(has_capital) and not all(has_capital)):
            continue
        there = f" in {other.dataset}" if one.dataset != other.dataset else ""
        said = f"In {one.dataset}, {one.spelling.typed!r} is an alias of {one.name.main.text!r}"
        if other.is_alias:
            raise InputError(
                f"{said}, but also of {other.name.main.text!r}{there}. A spelling can be trained "
                "as only one word, so delete it from one of them. If it was meant for their trait, "
                "put it in the column `trait_aliases`."
            )
        raise InputError(
            f"{said}, but {other.name.main.text!r} is also a term{there}. Delete the alias or, if "
            f"the two are one word, write {one.name.main.text!r} for that term too."
        )


def sharing_a_text(datasets: Mapping[str, LoadedDataset]) -> dict[str, LoadedDataset]:
    """The datasets of one language, which are scored on the same models.

    An alias is then one word with its term for them all, so each must remove its sentences too.
    """
    alike = defaultdict(list)
    for dataset in datasets.values():
        for term, name in dataset.names.items():
            alike[term, name.word].append(name)
    whole = {(term, word): merged(parts, word)[term] for (term, word), parts in alike.items()}
    common = {name.main.text: name for name in whole.values() if not name.is_narrowed}
    labels = {label: f"the dataset {label!r}" for label in datasets}
    refuse_conflicts({labels[label]: dataset for label, dataset in datasets.items()})
    shared = {
        label: dataset.with_names(
            common | {term: whole[term, name.word] for term, name in dataset.names.items()}
        )
        for label, dataset in datasets.items()
    }
    losses = defaultdict(set)
    for loser, winner in _rivals(shared):
        if loser.narrowness < winner.narrowness and loser.dataset != winner.dataset:
            losses[loser.dataset].add(f"{loser.name} to {winner.name} of {labels[winner.dataset]}")
    for label, lost in losses.items():
        heading = (
            "all of a language's datasets share one text, so these terms lose some of their uses, "
            "and score otherwise than they would alone"
        )
        notice = Listing(heading, sorted(lost)).brief(_EXAMPLES)
        shared[label] = replace(shared[label], notices=[*shared[label].notices, notice])
    return shared
