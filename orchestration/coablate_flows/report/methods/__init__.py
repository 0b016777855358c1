"""The report's methods: paragraphs that could stand in a paper, and the works that they cite.

Each sentence is said only if the study did what it says.
"""

from dataclasses import dataclass

from coablate.data.citation import Citation
from coablate_flows.report import corpora, routes
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.manuscript import Manuscript, cited_by, software
from coablate_flows.report.methods import datasets, removals, scoring, text


@dataclass(frozen=True)
class Methods:
    lookup: Lookup

    @property
    def own_meetings(self) -> str:
        return removals.own_meetings(self.lookup)

    def paragraphs(self) -> list[str]:
        lookup, record = self.lookup, self.lookup.record
        parts = [
            [
                *text.corpora(lookup, record),
                *datasets.sources(lookup),
                *text.mentions(lookup, record),
            ],
            [
                *removals.blind_arms(lookup),
                *routes.methods(lookup),
                *removals.by_rule(lookup, record),
                *removals.by_edit(lookup, record),
            ],
            [*text.training(lookup), *scoring.probes(lookup)],
            [
                *scoring.questions(lookup),
                *scoring.paradigms(lookup),
                *scoring.leans(lookup),
                *scoring.effects(lookup),
                *corpora.methods(lookup),
            ],
        ]
        return [" ".join(dict.fromkeys(sentences)) for sentences in parts if sentences]

    def manuscript(self) -> Manuscript:
        lookup = self.lookup
        cited: list[Citation | str] = [software(lookup.record["versions"]["coablate"])]
        cited += (work for plugin in lookup.described for work in cited_by(plugin))
        cited += (work for dataset in lookup.datasets.values() for work in dataset.works)
        return Manuscript(self.paragraphs(), cited)
