"""A dataset's concepts and traits, as far as the results name them, with links to their views."""

from collections import defaultdict
from dataclasses import dataclass, field

from coablate_flows.report.by_item.grouping import once_for_a_study
from coablate_flows.report.by_item.scores import item_scores
from coablate_flows.report.by_item.treatments import treatment_cell, treatments
from coablate_flows.report.links import Link, link_in
from coablate_flows.report.lookup import Lookup
from coablate_flows.results.rows import CellKey, Relation, Row, relation_of


@dataclass
class DatasetTerms:
    relation: Relation
    # Each with its own traits. The scored come first, and of them those that lost most sentences.
    concepts: dict[str, list[str]] = field(default_factory=dict)
    # Each with its concepts.
    traits: dict[str, list[str]] = field(default_factory=dict)
    # By treatment and word, its row of concepts.csv or knowledge_concepts.csv.
    counts: dict[CellKey, dict[str, Row]] = field(default_factory=dict)
    # By concept and reason, each rule and probe that left it out. The blind arms have no rule.
    left_out: dict[str, dict[str, list[tuple[str, str]]]] = field(default_factory=dict)
    _links: dict[tuple[str, str], Link] = field(default_factory=dict)

    def link(self, kind: str, term: str) -> Link:
        if (kind, term) not in self._links:
            self._links[kind, term] = link_in(self.relation, term, **{kind: term})
        return self._links[kind, term]

    def any_link(self, word: str) -> str:
        """The word, as a link if it is a concept or a trait."""
        if word in self.concepts:
            return self.link("concept", word)
        return self.link("trait", word) if word in self.traits else word


@once_for_a_study
def dataset_terms(lookup: Lookup) -> dict[Relation, DatasetTerms]:
    terms = {r: DatasetTerms(r) for r in treatments(lookup) if lookup.has_traits(r)}
    blind = dict.fromkeys(("rule", "dose", "replacement", "second_order"))
    for row in (*lookup.rows("knowledge_concepts"), *lookup.rows("concepts")):
        if found := terms.get(relation_of(row)):
            cell = treatment_cell(lookup, blind | row)
            found.counts.setdefault(cell, {})[row["concept"]] = row
    own_traits: dict[Relation, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for cell, scores in item_scores(lookup).items():
        for concept, traits in scores.traits.items():
            own_traits[cell[:2]][concept].update(traits)
    for row in lookup.rows("leans"):
        own_traits[relation_of(row)][row["concept"]].update(filter(None, [row["trait"]]))
    scored = {relation: set(by_concept) for relation, by_concept in own_traits.items()}
    for row in (*lookup.rows("knowledge_left_out"), *lookup.rows("left_out")):
        if row["concept"] and (found := terms.get(relation_of(row))):
            reasons = found.left_out.setdefault(row["concept"], {})
            reasons.setdefault(row["reason"], []).append((row.get("rule", ""), row["probe"]))
            own_traits[found.relation][row["concept"]].update(filter(None, row["trait"].split("|")))
    for relation, found in terms.items():
        _fill(lookup, found, own_traits[relation], scored.get(relation, set()))
    return terms


def _fill(
    lookup: Lookup, terms: DatasetTerms, own_traits: dict[str, set[str]], scored: set[str]
) -> None:
    dataset = lookup.datasets[terms.relation[1]]
    counts = next(iter(terms.counts.values()), {})

    def priority(concept: str) -> tuple[bool, int, str]:
        lost = sum(
            counts.get(word, {}).get("removed", 0) for word in dataset.concept_words(concept)
        )
        return concept not in scored, -lost, concept

    by_trait: dict[str, list[str]] = defaultdict(list)
    rated = lookup.results.ratings.get(terms.relation[1], {})
    for concept in sorted(own_traits, key=priority):
        terms.concepts[concept] = sorted(own_traits[concept])
        for trait in rated.get(concept) or own_traits[concept]:
            by_trait[trait].append(concept)
    terms.traits.update(sorted(by_trait.items(), key=lambda item: (-len(item[1]), item[0])))
