"""The score of the concepts that an inserted text names, by the number of its copies."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from coablate.data.arms import WITH
from coablate_flows.outputs.tables.knowledge import Row
from coablate_flows.study.cells import Group


def exposures(
    items: Iterable[Row], results: Iterable[Row], named: Mapping[Group, Set[str]]
) -> Iterator[Row]:
    """The rows of exposures.csv, from those of items.csv and results.csv.

    `named` has each insertion's concepts. If it names none, all of the dataset's stand in.
    """
    # By group and probe, times, whether the concept is named, and seed: each item's score.
    scores: dict[tuple[Group, str], dict[int, dict[bool, dict[int, dict[object, float]]]]]
    scores = defaultdict(lambda: defaultdict(lambda: defaultdict(lambda: defaultdict(dict))))
    for row in items:
        group, times = _place(row)
        # Only a triple is scored whether or not it is `related`.
        if group in named and (row["related"] or row["other"]):
            is_named = not named[group] or row["concept"] in named[group]
            item = row["concept"], row["trait"], row["other"]
            scores[group, row["probe"]][times][is_named][row["seed"]][item] = row["score"]
    chances = defaultdict(list)
    for row in (row for row in results if row["baseline_shuffled"] is not None):
        chances[*_place(row), row["probe"]].append(row["baseline_shuffled"])
    for (group, probe), by_times in scores.items():
        if not by_times[0][True]:
            continue
        before = _by_seed(by_times[0][True])
        for times, parts in sorted(by_times.items()):
            own = _by_seed(parts[True])
            score, gain = _with_interval(own), _with_interval(own - before) if times else [None] * 3
            yield {
                **group._asdict(),
                "probe": probe,
                "times": times,
                **dict(zip(("score", "ci_low", "ci_high"), score, strict=True)),
                **dict(zip(("gain", "gain_ci_low", "gain_ci_high"), gain, strict=True)),
                "others": float(_by_seed(parts[False]).mean()) if parts[False] else None,
                "chance": fmean(chance) if (chance := chances[group, times, probe]) else None,
                "n_items": len(next(iter(parts[True].values()))),
                "n_seeds": len(own),
            }


def _place(row: Row) -> tuple[Group, int]:
    """A row's group, and its model's number of exposures."""
    times = 0 if row["arm"] == WITH else int(row["dose"])
    return Group(row["corpus"], row["dataset"], row["rule"]), times


def _by_seed(scores: Mapping[int, Mapping[object, float]]) -> NDArray[np.float64]:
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
