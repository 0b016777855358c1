"""The report's sentences, for scores that are made to order."""

from itertools import product

import numpy as np

from coablate_evaluator.statistics.effects import judge_family, mean_difference
from coablate_flows.report import finding
from coablate_flows.report.lookup import Lookup, number
from coablate_flows.results.rows import CellKey
from coablate_flows.results.study import StudyFolder
from support.designs import intervention, study_design

ARMS = ["with", "without", "placebo"]


def lookup(margins, datasets=("colour",), removed=lambda cell: 100, arms=ARMS, **settings):
    """`margins` gives a cell's true scores for with, without and placebo. Chance is 0."""
    rule = intervention("sentence", "rule", arms)
    design = study_design(datasets, [rule], **settings)
    study, chance = design.study, np.random.default_rng(0)
    cells = [
        CellKey("toy", dataset, "sentence", dose, "random", order)
        for dataset, order, dose in product(datasets, study.second_order, study.dose)
    ]
    by_item = np.linspace(-0.02, 0.02, 50)
    scores = {}
    for cell in cells:
        for arm, mean in zip(arms, margins(cell), strict=True):
            noise = chance.normal(0, 0.002, (5, 50))
            scores[cell, arm] = mean + by_item + noise - noise.mean()

    def row(cell, **columns):
        return cell._asdict() | {"probe": "margin"} | columns

    results, items, effects = [], [], []
    for (cell, arm), matrix in scores.items():
        for seed in matrix:
            results.append(row(cell, arm=arm, score=seed.mean(), baseline_shuffled=0))
            items += [row(cell, arm=arm, concept=n, trait="", score=s) for n, s in enumerate(seed)]
    for contrast, first, second in ((c.name, c.first, c.second) for c in rule.contrasts):
        family = [mean_difference(scores[cell, first] - scores[cell, second]) for cell in cells]
        judged = zip(cells, judge_family(family, study.equivalence.get("margin")), strict=True)
        effects += [row(cell, contrast=contrast, **effect._asdict()) for cell, effect in judged]
    removals = [row(cell, removed=removed(cell)) for cell in cells]
    tables = {"removals": removals, "results": results, "effects": effects, "items": items}
    return Lookup(StudyFolder(design, {}, tables))


def limits(lookup):
    return " ".join(finding.limits(lookup))


def test_an_effect_without_a_verdict_is_no_finding():
    read = lookup(lambda cell: (0.05, 0.01, 0.05))
    for effect in read.effects.values():
        effect.update(judge_family([mean_difference(np.ones((5, 1)))], None)[0]._asdict())
    assert finding.headline(read).endswith("left the effect on the margin score inconclusive.")


def test_a_loss_that_the_placebo_shares_is_not_reported_as_no_change():
    read = lookup(lambda cell: (0.05, 0.01, 0.01), equivalence={"margin": 0.005})
    assert finding.headline(read) == (
        "Compared with a placebo, removing the co-occurrences changed the margin score by less "
        "than 0.005."
    )
    assert "from 0.0500 to 0.0100, and under the placebo to 0.0100" in finding.about_cell(
        read, read.cells[0]
    )
    assert "The placebo itself moves the score" in limits(read)


def test_second_order_removal_and_lower_doses_are_not_counted_with_the_plain_removal():
    read = lookup(
        lambda cell: (0.05, 0.01 if cell.second_order else 0.05, 0.05),
        second_order=[0, 10],
        dose=[0.25, 0.5],
    )
    assert finding.headline(read) == (
        "Compared with a placebo, removing 50% of the co-occurrences left the effect on the margin "
        "score inconclusive. Compared with a placebo, removing 50% of the co-occurrences with the "
        "trait and with its 10 associates lowered the margin score."
    )
    assert "The placebo itself" not in limits(read)


def test_outcomes_are_counted_among_the_removals_that_removed_something():
    without = {"a": 0.01, "b": 0.01, "c": 0.09, "d": 0.05, "e": 0.05}
    read = lookup(
        lambda cell: (0.05, without[cell.dataset]),
        datasets=without,
        removed=lambda cell: 0 if cell.dataset == "e" else 9,
        arms=["with", "without"],
    )
    assert finding.headline(read) == (
        "Removing the co-occurrences lowered the margin score in 2 of 4 comparisons, raised it in "
        "1, and left the effect on it inconclusive in 1."
    )


def test_a_score_near_chance_or_under_the_bound_had_little_to_lose():
    # The standard error over items is 0.0017.
    scores = {"near": 0.002, "small": 0.02, "clear": 0.05}

    def said(**equivalence):
        return limits(lookup(lambda c: [scores[c.dataset]] * 3, scores, equivalence=equivalence))

    assert "little to lose in: near, sentence." in said(rank=0.02)
    assert "No bound for equivalence was set for margin" in said(rank=0.02)
    assert "little to lose in: near, sentence; small, sentence." in said(margin=0.03)


def test_a_small_difference_does_not_read_as_zero():
    shown = [number(value, 4, signed=True) for value in (0.01234, -3.8e-5, 1e-17, 0)]
    assert shown == ["+0.0123", "-0.00004", "+0.0000", "+0.0000"]
