from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from coablate_flows.design.experiment import Group
from coablate_flows.outputs.tables.study.base import group_columns
from coablate_flows.outputs.tables.study.exposures import exposures
from coablate_flows.report.exposures import findings
from coablate_flows.results.rows import CurveKey

GROUP = Group("toy", "colour", "told")
CONCEPTS = ["zorp", "wug", "frog"]


def items(scores):
    """`scores` is by 0, 1 and 4 times, seed and concept."""
    for place, dose in [(1, 1.0), (2, 4.0)]:
        for arm, own in {"with": scores[0], "inserted": scores[place]}.items():
            for (seed, concept), score in np.ndenumerate(own):
                labels = {"arm": arm, "dose": dose, "seed": seed, "concept": CONCEPTS[concept]}
                fixed = {"probe": "margin", "trait": "red", "related": True, "other": None}
                yield group_columns(GROUP) | labels | fixed | {"score": score}


@pytest.mark.parametrize("seeds", [2, 3, 30])
def test_the_intervals_are_students_over_the_seeds_of_the_named_concepts(seeds):
    scores = np.random.default_rng(0).normal(size=(3, seeds, 3))
    rows = list(exposures(items(scores), [], {GROUP: {"zorp", "wug"}}))
    named = scores[:, :, :2].mean(axis=2)
    assert [(r["times"], r["n_items"], r["n_seeds"]) for r in rows] == [
        (n, 2, seeds) for n in (0, 1, 4)
    ]
    assert rows[0]["gain"] is None
    for row, own, every in zip(rows[1:], named[1:], scores[1:], strict=True):
        tests = stats.ttest_1samp(own, 0), stats.ttest_rel(own, named[0])
        ends = [row[f"{of}ci_{end}"] for of in ("", "gain_") for end in ("low", "high")]
        assert ends == pytest.approx([e for t in tests for e in t.confidence_interval()], rel=1e-6)
        assert (row["score"], row["others"]) == pytest.approx((own.mean(), every[:, 2].mean()))


def test_one_seed_has_no_interval_and_no_named_concept_means_all():
    rows = list(items(np.arange(9.0).reshape(3, 1, 3)))
    results = [row | {"baseline_shuffled": row["score"] / 10} for row in rows]
    *_, row = exposures(rows, results, {GROUP: set()})
    assert (row["score"], row["gain"], row["ci_low"], row["others"]) == (7, 6, None, None)
    assert row["chance"] == pytest.approx(0.7)


@pytest.mark.parametrize(("traits", "has_chance"), [("rrr", True), ("rrg", False), ("rgr", False)])
def test_chance_is_given_only_for_concepts_whose_traits_are_typical(traits, has_chance):
    own = dict(zip(CONCEPTS, traits, strict=True))
    rows = [row | {"trait": own[row["concept"]]} for row in items(np.zeros((3, 2, 3)))]
    results = [row | {"baseline_shuffled": 0.5} for row in rows]
    found = {row["chance"] for row in exposures(rows, results, {GROUP: {"zorp", "wug"}})}
    assert found == {0.5 if has_chance else None}


def test_a_score_without_the_negatives_is_not_set_against_a_chance_with_them():
    rows = list(items(np.ones((3, 2, 3))))
    rows += [row | {"concept": "noun", "related": False, "score": 0} for row in rows]
    results = [row | {"baseline_shuffled": 0.5} for row in rows]
    found = exposures(rows, results, {GROUP: set()})
    assert {(row["score"], row["chance"]) for row in found} == {(1, None)}


def test_a_reliable_fall_is_said_to_be_one():
    scores = np.array([0.9, 0.5, 0.1])[:, None, None] * np.array([[1] * 3, [1.01] * 3])
    lookup = SimpleNamespace(
        curves={CurveKey(*GROUP): list(exposures(items(scores), [], {GROUP: {"zorp"}}))},
        results=SimpleNamespace(inserted={}),
        edits={"told": SimpleNamespace(phrase="the text")},
        measures={"margin": SimpleNamespace(phrase="the margin")},
        relation_label=str,
        number=lambda value, probe: value,
        interval=lambda row: row["ci_low"],
    )
    [said] = findings(lookup)
    assert "It lies reliably below its score at 0 from 1 exposure on." in said
