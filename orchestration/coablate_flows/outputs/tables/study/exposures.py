"""The score of the concepts that an inserted text names, by the number of its copies."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from coablate.data.arms import WITH
from coablate_flows.design.experiment import SCORES, Group
from coablate_flows.interventions.edit import PreparedEdit
from coablate_flows.outputs.tables.study.base import StudyTables, group_columns, table
from coablate_flows.results.rows import Row

# Its concept, its trait and, in a triple, its second word.
_Item = tuple[str, str, str | None]


def insertions(study: StudyTables) -> dict[Group, PreparedEdit]:
    """The groups whose edit brings text about some concepts."""
    found = {}
    for treatment, _ in study.edited(SCORES):
        prepared = study.outcome.edits[treatment.corpus].get(treatment.group.intervention)
        if prepared and prepared.concepts:
            found[treatment.group] = prepared
    return found


@table("exposures")
def exposures_table(study: StudyTables) -> Iterator[Row]:
    named = {}
    for group, prepared in insertions(study).items():
        dataset, terms = (
            study.outcome.plan.datasets[group.dataset].loaded,
            prepared.concepts[group.dataset],
        )
        # A term may be part of a scored concept, such as an axis.
        scored = {row["concept"] for row in study["items"]}
        named[group] = {
            *terms,
            *(c for c in scored if not terms.isdisjoint(dataset.concept_words(c))),
        }
    return exposures(study["items"] if named else [], study["results"], named)


def exposures(
    items: Iterable[Row], results: Iterable[Row], named: Mapping[Group, Set[str]]
) -> Iterator[Row]:
    """The rows of exposures.csv, from those of items.csv and results.csv.

    `named` has each insertion's concepts. If it names none, all of the dataset's stand in.
    """
    # By group and probe, times, whether the concept is named, and seed: each item's score.
    scores: dict[tuple[Group, str], dict[int, dict[bool, dict[int, dict[_Item, float]]]]]
    scores = defaultdict(lambda: defaultdict(lambda: defaultdict(lambda: defaultdict(dict))))
    # Where the dataset's score, and so its chance, also rests on items that are passed over here.
    with_negatives = set()
    for row in items:
        group, times = _place(row)
        # Only a triple is scored whether or not it is `related`.
        if group in named and (row["related"] or row["other"]):
            is_named = not named[group] or row["concept"] in named[group]
            item = row["concept"], row["trait"], row["other"]
            scores[group, row["probe"]][times][is_named][row["seed"]][item] = row["score"]
        else:
            with_negatives.add((group, row["probe"]))
    chances = defaultdict(list)
    for row in (row for row in results if row["baseline_shuffled"] is not None):
        chances[*_place(row), row["probe"]].append(row["baseline_shuffled"])
    for (group, probe), by_times in scores.items():
        if not by_times[0][True]:
            continue
        before = _by_seed(by_times[0][True])
        is_typical = _has_all_traits_alike(by_times[0]) and (group, probe) not in with_negatives
        for times, parts in sorted(by_times.items()):
            after, chance = _by_seed(parts[True]), chances[group, times, probe]
            score, gain = (
                _with_interval(after),
                _with_interval(after - before) if times else [None] * 3,
            )
            yield {
                **group_columns(group),
                "probe": probe,
                "times": times,
                **dict(zip(("score", "ci_low", "ci_high"), score, strict=True)),
                **dict(zip(("gain", "gain_ci_low", "gain_ci_high"), gain, strict=True)),
                "others": float(_by_seed(parts[False]).mean()) if parts[False] else None,
                "chance": fmean(chance) if chance and is_typical else None,
                "n_items": len(next(iter(parts[True].values()))),
                "n_seeds": len(after),
            }


def _place(row: Row) -> tuple[Group, int]:
    """A row's group, and its model's number of exposures."""
    times = 0 if row["arm"] == WITH else int(row["dose"])
    return Group(row["corpus"], row["dataset"], row["rule"]), times


def _has_all_traits_alike(parts: Mapping[bool, Mapping[int, Mapping[_Item, float]]]) -> bool:
    """Whether the named items have the traits in the dataset's own shares.

    Only then is its chance theirs too: some traits are near to any word that has been trained.
    """
    named, others = (
        Counter(trait for _, trait, _ in next(iter(parts[part].values()), ()))
        for part in (True, False)
    )
    return all(named[t] * others.total() == others[t] * named.total() for t in named | others)


def _by_seed(scores: Mapping[int, Mapping[_Item, float]]) -> NDArray[np.float64]:
    return np.array([fmean(scores[seed].values()) for seed in sorted(scores)])


def _with_interval(values: NDArray[np.float64]) -> list[float | None]:
    """Their mean, and Student's 95% interval for it. One value has none."""
    mean = float(values.mean())
    if len(values) < 2:
        return [mean, None, None]
    half = _critical_t(len(values) - 1) * float(values.std(ddof=1)) / math.sqrt(len(values))
    return [mean, mean - half, mean + half]


@cache
def _critical_t(freedom: int) -> float:
    """The flows do without scipy. As √freedom · tan θ, t has the density cos θ ^ (freedom - 1)."""
    edges = np.linspace(0, math.pi / 2, 100_001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(0.95, mass / mass[-1], edges[1:]))
