"""The difference between two corpora, and the forecast of what more seeds would buy."""

import numpy as np
import pytest
from scipy import stats

from coablate.data import tables
from coablate.v1.evaluator_pb2 import JudgeDifferencesRequest, MeasureDifferenceRequest
from coablate_evaluator.differences import JUDGE_DIFFERENCES, MEASURE_DIFFERENCE
from coablate_evaluator.statistics.effects import (
    bootstrap_estimate,
    estimate_from,
    mean_difference,
    mean_estimate,
)
from coablate_evaluator.statistics.two_corpora import difference_variances
from support.calls import probe_task, refusal
from support.steps import run_step, stored

STUDIES, DOCUMENTS, ITEMS = 400, 100, 20
PAIRS = [(f"concept{letter}", f"trait{'xyz'[n % 3]}") for n, letter in enumerate("abcdefghijklmno")]


def estimate(first, second, share):
    variances = difference_variances(first, second, (share, share), mean_estimate)
    return estimate_from(first.mean() - second.mean(), variances)


def test_the_interval_on_a_case_worked_by_hand():
    # Each corpus's seeds have s² = 2, so vs = 2 (1 + 1/2). The items' differences are 1, 3 and 5.
    first, second = np.array([[0.0, 2, 4], [2, 4, 6]]), np.array([[1.0, 1, 1], [-1, -1, -1]])
    half = np.hypot(stats.t.ppf(0.975, 2) * 6**0.5, stats.t.ppf(0.975, 2) * (4 / 3) ** 0.5)
    assert estimate(first, second, 0.5).with_interval == pytest.approx((3, 3 - half, 3 + half))


@pytest.mark.parametrize(("share", "seeds"), [(0.3, 5), (0.5, 3), (0.8, 5)])
def test_two_samples_of_one_kind_of_text_differ_in_one_study_of_twenty(share, seeds):
    chance = np.random.default_rng(seeds)

    def corpus():
        """A document moves all the items alike, and a model has the mean of those that it drew."""
        documents = chance.normal(size=DOCUMENTS)
        drawn = [chance.permutation(documents)[: int(share * DOCUMENTS)] for _ in range(seeds)]
        return np.mean(drawn, axis=1, keepdims=True) + chance.normal(0, 0.01, (seeds, ITEMS))

    studies = [(corpus(), corpus()) for _ in range(STUDIES)]
    right, naive = (
        np.mean([estimate(*study, given).with_interval[1] > 0 for study in studies])
        + np.mean([estimate(*study, given).with_interval[2] < 0 for study in studies])
        for given in (share, 0)
    )
    assert 0.015 < right < 0.08
    assert naive > 0.15


def models(artifacts, knowledge, lacking=()):
    chance = np.random.default_rng(int(10 * knowledge))
    for seed in (1, 2, 3):
        vectors = {trait: chance.normal(size=12) for _, trait in PAIRS}
        vectors |= {c: knowledge * vectors[t] + chance.normal(size=12) for c, t in PAIRS}
        kept = {word: vector for word, vector in vectors.items() if word not in lacking}
        yield kept, stored(artifacts, kept, arm="with", seed=seed)


def margin_over_chance(vectors, pairs):
    unit = {word: vector / np.linalg.norm(vector) for word, vector in vectors.items()}
    traits = {trait for _, trait in pairs}

    def margin(concept, trait):
        rivals = [unit[concept] @ unit[other] for other in traits - {trait}]
        return unit[concept] @ unit[trait] - np.mean(rivals)

    chance = np.mean([margin(concept, trait) for concept, _ in pairs for _, trait in pairs])
    return np.mean([margin(*pair) for pair in pairs]) - chance


def test_both_lifts_are_measured_on_the_concepts_that_both_corpora_can_score(artifacts, tmp_path):
    first = list(models(artifacts, 3, ["concepta", "conceptd"]))
    second = list(models(artifacts, 0, ["conceptg"]))
    request = MeasureDifferenceRequest(
        task=probe_task(PAIRS, ["margin", "multiclass"]),
        first=[model for _, model in first],
        second=[model for _, model in second],
        first_share=0.5,
        second_share=0.5,
    )
    measured = run_step(MEASURE_DIFFERENCE, request, artifacts, tmp_path).files["differences"]
    comparisons = [{"differences": measured, "untested": n == 2} for n in range(3)]
    judge = JudgeDifferencesRequest(comparisons=comparisons)
    judged = run_step(JUDGE_DIFFERENCES, judge, artifacts, tmp_path).files["differences"]
    rows = artifacts.read_table(judged, tables.JUDGED_DIFFERENCES).to_pylist()
    tested, _, untested = (row for row in rows if row["probe"] == "margin")
    shared = [pair for pair in PAIRS if pair[0] not in ("concepta", "conceptd", "conceptg")]
    lifts = [np.mean([margin_over_chance(v, shared) for v, _ in side]) for side in (first, second)]
    assert [tested["first_lift"], tested["second_lift"]] == pytest.approx(lifts, abs=1e-6)
    assert (tested["n_items"], tested["verdict"]) == (12, "effect")
    # Only the tested ones count in the correction.
    assert tested["p_holm"] == pytest.approx(2 * tested["p"])
    assert (untested["p"], untested["verdict"], untested["ci_low"]) == (
        None,
        None,
        tested["ci_low"],
    )
    assert all(row["estimate"] > 0.3 for row in rows if row["probe"] == "multiclass")
    del request.second[-1]
    assert "the same seeds" in refusal(MEASURE_DIFFERENCE.check, request)[1]


def by_bootstrap(values):
    samples = np.random.default_rng(0).integers(values.shape[1], size=(100, values.shape[1]))
    resampled = np.column_stack([values.mean(axis=1), values[:, samples].mean(axis=2)])
    return bootstrap_estimate(resampled, values.shape[1])


@pytest.mark.parametrize("estimator", [mean_estimate, by_bootstrap])
@pytest.mark.parametrize(
    ("by_seed", "by_item", "by_both", "limit"),
    [(0.02, 1, 0.2, "items"), (0.3, 0.5, 0.1, "seeds"), (0, 0.5, 2, "seeds")],
)
def test_the_forecast_is_what_more_seeds_then_give(estimator, by_seed, by_item, by_both, limit):
    chance, forecasts, found = np.random.default_rng(2), [], []
    for _ in range(30):
        values = chance.normal(0, by_seed, (120, 1)) + chance.normal(0, by_item, 60)
        values += chance.normal(0, by_both, values.shape)
        forecasts.append(estimator(values[:5]).forecast)
        doubled, endless = estimator(values[:10]), mean_estimate(values.mean(axis=0, keepdims=True))
        found.append([doubled.reach(0.975), endless.reach(0.975)])
    foretold = np.mean([forecast[:2] for forecast in forecasts], axis=0)
    assert foretold == pytest.approx(np.mean(found, axis=0), rel=0.15)
    assert np.mean([forecast.limited_by == limit for forecast in forecasts]) > 0.8


def test_no_number_of_seeds_takes_away_the_luck_of_a_selection():
    values = np.random.default_rng(3).normal(size=(20, 1)) + np.zeros(10)
    forecast = mean_difference(values, selection_luck=1).estimate.forecast
    assert forecast.half_width_limit == pytest.approx(1.96 * values[:, 0].std(ddof=1), rel=1e-3)
    assert forecast.limited_by == "text"
    assert mean_estimate(values[:1]).forecast == (None, None, None)
