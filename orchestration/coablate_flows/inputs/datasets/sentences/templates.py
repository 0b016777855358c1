"""Concepts and traits that are put into sentences, for a language model to score."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import ClassVar, Self

from coablate.data.decoys import DECOYS_FOR_A_TEMPLATE, Decoys
from coablate.data.minimal_pairs import (
    MAX_TEMPLATE_SENTENCES,
    filled,
    template_problem,
    template_sentences,
)
from coablate.data.text import normalize
from coablate.errors import require
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate_flows.inputs.datasets.kinds import LabelledSentence, LoadedDataset, Wording
from coablate_flows.inputs.datasets.sentences.base import SentenceDataset


def checked_template(template: str) -> str:
    if problem := template_problem(template):
        raise ValueError(problem)
    return normalize(template)


@dataclass(frozen=True, kw_only=True)
class TemplateDataset(SentenceDataset):
    kind: ClassVar[str] = "templates"
    wording: ClassVar[Wording] = Wording(
        nearness="the log-probability of the templates that hold the two"
    )

    templates: Sequence[str]
    # By trait, the decoy that is written in its place.
    cast: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, pairs: LoadedDataset, templates: Sequence[str], where: object) -> Self:
        concepts, traits = (set(side) for side in zip(*pairs.pairs, strict=True))
        size = len(templates) * len(concepts) * len(traits)
        require(
            size <= MAX_TEMPLATE_SENTENCES,
            f"{where}: its concepts, traits and templates make {size:,} sentences, and the limit "
            f"is {MAX_TEMPLATE_SENTENCES:,}. Use fewer.",
        )
        kept = ("pairs", "digest", "synonyms", "names", "notices")
        return cls(**{name: getattr(pairs, name) for name in kept}, templates=templates)

    @property
    def _spellings(self) -> dict[str, str]:
        """Each term as it is written in a template. A case-sensitive one has its capitals."""
        capitals = {term: name.main.capitals for term, name in self.names.items()}
        return {term: capitals.get(term) or term for term in self.terms} | dict(self.cast)

    @property
    def sentences(self) -> list[str]:
        return sorted(set(template_sentences(self.templates, self.pairs, self._spellings)))

    def labelled_sentences(self) -> Iterator[LabelledSentence]:
        """An item is a template with a concept, and its conditions are the traits."""
        concepts, traits = (sorted(set(side)) for side in zip(*self.pairs, strict=True))
        spellings = self._spellings
        for number, (template, concept) in enumerate(product(self.templates, concepts), 1):
            for trait in traits:
                text = filled(template, spellings[concept], spellings[trait])
                yield LabelledSentence(number, trait, text, concept=concept)

    def choose_decoys(self, words: Mapping[str, str], frequencies: Mapping[str, float]) -> Decoys:
        return super().choose_decoys(self._spellings, frequencies)

    @property
    def decoys_for_a_trait(self) -> int:
        """How many decoys a trait gets: fewer in a dataset that is near the limit of sentences."""
        return min(DECOYS_FOR_A_TEMPLATE, 2 * MAX_TEMPLATE_SENTENCES // len(self.sentences))

    def decoy_sentences(self, decoys: Collection[str]) -> list[str]:
        concepts = {self._spellings[concept] for concept, _ in self.pairs}
        fillings = product(self.templates, concepts, decoys)
        return sorted({filled(*filling) for filling in fillings})

    def telling_words(self) -> set[str]:
        return {trait for _, trait in self.pairs}

    def with_decoys(self, cast: Mapping[str, str]) -> Self:
        return replace(self, cast=cast)

    def as_task(self) -> ProbeTask:
        task = super().as_task()
        task.templates.extend(self.templates)
        task.words.update(self._spellings)
        return task

    def check_words(self, name: str, words: Mapping[str, str]) -> list[str]:
        return []
