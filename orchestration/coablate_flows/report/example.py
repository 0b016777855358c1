"""The report's parts about single concepts: one worked example, and a table of them all."""

from collections import Counter, defaultdict
from statistics import fmean
from typing import NamedTuple
from weakref import WeakKeyDictionary

from coablate.data.arms import BLIND, BLIND_PLACEBO, WITH
from coablate.data.text_table import Table
from coablate_flows.report.by_item.blocks import without_empty_columns
from coablate_flows.report.details import Sample, sample_of
from coablate_flows.report.links import link_in, trait_link
from coablate_flows.report.lookup import Lookup
from coablate_flows.report.sentence_lists.changes import changes, count_link
from coablate_flows.results.rows import (
    Relation,
    Row,
    relation_of,
)

_SENTENCES = 4
_PLEASANT_LENGTH = 120


class Ranked(NamedTuple):
    trait: str
    rank: int
    cosine: float
    is_own: bool


class Example(NamedTuple):
    relation: Relation
    concept: str
    traits: list[str]
    # The sentences in which it meets any trait, and how many of those hold its own.
    removed: int
    with_own: int
    samples: list[Sample]
    # By arm, nearest first.
    rankings: dict[str, list[Ranked]]
    # Highest first, if the dataset has any.
    ratings: list[tuple[str, float]]


# The top of the page and a section both show it, and finding it reads every removed sentence.
_examples: WeakKeyDictionary[Lookup, Example | None] = WeakKeyDictionary()


def worked_example(lookup: Lookup) -> Example | None:
    """Of a relation that the model knows, if any. The concept is not chosen by its score."""
    if lookup not in _examples:
        _examples[lookup] = _first_example(lookup)
    return _examples[lookup]


def _first_example(lookup: Lookup) -> Example | None:
    known_first = sorted(
        lookup.relations, key=lambda r: lookup.answer(r, "knows")["verdict"] != "yes"
    )
    return next(filter(None, (_example(lookup, relation) for relation in known_first)), None)


def _example(lookup: Lookup, relation: Relation) -> Example | None:
    results = lookup.results
    if relation not in results.blind_removed:
        return None
    rankings, removed = (
        results.rankings[relation].to_pylist(),
        results.blind_removed[relation].to_pylist(),
    )
    ranked = {row["concept"] for row in rankings}
    true_traits = {row["concept"]: row["trait"].split("|") for row in _items(lookup, relation)}
    dataset, having = lookup.datasets[relation[1]], defaultdict(list)
    for name in ranked:
        for word in dataset.concept_words(name):
            having[word].append(name)
    words = {
        c: {w for trait in traits for w in dataset.trait_words(trait)}
        for c, traits in true_traits.items()
    }

    def meeting(row: Row, only_own: bool) -> set[str]:
        met = ((concept, t) for word, t in row["pairs"] for concept in having.get(word, ()))
        return {c for c, t in met if not only_own or t in words.get(c, ())}

    with_own, with_any = (
        Counter(c for row in removed for c in meeting(row, o)) for o in (True, False)
    )
    if not (candidates := sorted(with_any.keys() & true_traits.keys())):
        return None
    concept = max(candidates, key=lambda name: (with_own[name], with_any[name]))
    sentences = sorted(
        (row for row in removed if concept in meeting(row, False)),
        key=lambda row: abs(len(row["text"]) - _PLEASANT_LENGTH),
    )
    # Mostly those with its own trait, and one with another, to show that those go too.
    mine, others = (
        [r for r in sentences if (concept in meeting(r, True)) == o] for o in (True, False)
    )
    most = _SENTENCES - 1 if others else _SENTENCES
    shown = [*mine[:most], *others][:_SENTENCES]
    by_arm = {
        arm: [
            Ranked(row["trait"], row["rank"], row["cosine"], row["trait"] in true_traits[concept])
            for row in rankings
            if (row["arm"], row["concept"]) == (arm, concept)
        ]
        for arm in (WITH, BLIND)
    }
    samples = [sample_of(lookup, relation[0], row) for row in shown]
    ratings = results.ratings.get(relation[1], {}).get(concept, {})
    rated = sorted(ratings.items(), key=lambda item: -item[1])
    return Example(
        relation, concept, true_traits[concept], len(sentences), len(mine), samples, by_arm, rated
    )


def _items(lookup: Lookup, relation: Relation) -> list[Row]:
    wanted = relation, lookup.relations[relation]
    return [r for r in lookup.rows("knowledge_items") if (relation_of(r), r["probe"]) == wanted]


def concepts(lookup: Lookup, relation: Relation) -> Table:
    """Each concept's counts under the first seed, and its lifts over all seeds."""
    probe, traits = lookup.relations[relation], {}
    lifts: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in _items(lookup, relation):
        traits[row["concept"]] = row["trait"]
        lifts[row["arm"]][row["concept"]].append(row["lift"])
    counts = {
        r["concept"]: r for r in lookup.rows("knowledge_concepts") if relation_of(r) == relation
    }
    dataset, change = lookup.datasets[relation[1]], changes(lookup).of_step(relation)
    axes = traits.keys() & dataset.axes.keys()
    ends = {word for axis in axes for word in dataset.axes[axis]}
    sums = {"knew": {WITH: 1}, "survived": {BLIND: 1}, "lost": {BLIND_PLACEBO: 1, BLIND: -1}}
    sums = {name: signs for name, signs in sums.items() if signs.keys() <= lifts.keys()}

    def taken_out(concept: str) -> int | None:
        # A sentence may hold both ends of an axis, so their counts do not add up.
        if concept in axes and change:
            return change.lost_by(concept)
        return counts.get(concept, {}).get("removed")

    def counted(concept: str) -> list[str]:
        held, lost = counts.get(concept), taken_out(concept)
        return [
            f"{held['sentences']:,}" if held else "",
            "" if lost is None else count_link(lost, change, concept=concept),
        ]

    rows = [
        [
            link_in(relation, concept, concept=concept),
            trait_link(relation, traits.get(concept, "")),
            *counted(concept),
            *(
                lookup.number(
                    sum(sign * fmean(lifts[arm][concept]) for arm, sign in signs.items()),
                    probe,
                    signed=True,
                )
                if concept in traits
                else ""
                for signs in sums.values()
            ),
        ]
        for concept in sorted(
            traits.keys() | (counts.keys() - ends),
            key=lambda c: (c not in traits, -(taken_out(c) or 0), c),
        )
    ]
    header = ["concept", dataset.wording.trait_heading, "sentences", "taken out", *sums]
    return without_empty_columns(Table("", header, rows, (0, 1)))
