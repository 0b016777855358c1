"""The report's methods: paragraphs that could stand in a paper, and the works that they cite.

Each sentence is said only if the study did what it says.
"""

from dataclasses import dataclass

from coablate_flows.report import corpora, routes
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.methods import removals, scoring, text

_WORKS = {
    "Anderson and Camacho-Collados (2022)": "Anderson, M. and Camacho-Collados, J. 2022. Assessing "
    "the limits of the distributional hypothesis in semantic spaces: trait-based relational "
    "knowledge and the impact of co-occurrences.",
    "Chiang et al. 2020": "Chiang, H.-Y., Camacho-Collados, J. and Pardos, Z. 2020. Understanding "
    "the source of semantic regularities in word embeddings. CoNLL.",
    "Dunning 1993": "Dunning, T. 1993. Accurate methods for the statistics of surprise and "
    "coincidence. Computational Linguistics 19(1).",
    "Montani et al. 2022": "Montani, I., Honnibal, M., Van Landeghem, S., Boyd, A. et al. 2022. "
    "spaCy.",
    "Qi et al. 2020": "Qi, P., Zhang, Y., Zhang, Y., Bolton, J. and Manning, C. D. 2020. Stanza: a "
    "Python natural language processing toolkit for many human languages. ACL System "
    "Demonstrations.",
}


@dataclass(frozen=True)
class Methods:
    lookup: Lookup

    @property
    def own_meetings(self) -> str:
        return removals.own_meetings(self.lookup)

    def paragraphs(self) -> list[str]:
        lookup, record = self.lookup, self.lookup.record
        parts = [
            [*text.corpora(lookup, record), *text.mentions(lookup, record)],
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

    def references(self) -> list[str]:
        said = " ".join(self.paragraphs())
        cited = {work for mention, work in _WORKS.items() if mention in said}
        return sorted(cited.union(*(about.citations for about in self.lookup.described)))
