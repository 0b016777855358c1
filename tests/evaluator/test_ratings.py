"""The ratings probe, against scipy and on ratings that are planted or that mean nothing."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from coablate.errors import InputError
from coablate.v1.evaluator_pb2 import ProbeTask
from coablate_evaluator.evaluation import Evaluation
from coablate_evaluator.statistics.lifts import measure_lifts, p_value
from support.steps import answers_of, assert_gradient_of, stored, with_decoys

CONCEPTS, TRAITS = [f"c{n:02}" for n in range(24)], [f"t{n}" for n in range(6)]


def task(ratings, concepts=CONCEPTS, **more):
    cells = zip(product(concepts, TRAITS), ratings.ravel(), strict=True)
    rated = [{"concept": c, "trait": t, "value": x} for (c, t), x in cells if not np.isnan(x)]
    return ProbeTask(ratings=rated, plugins=[{"name": "ratings"}], **more)


def random_vectors(chance):
    """Some words are near to everything, as common ones are."""
    return {w: chance.normal(chance.uniform(0, 1.5), 1, 10) for w in CONCEPTS + TRAITS}


def cosines(vectors):
    rows = np.array([vectors[w] / np.linalg.norm(vectors[w]) for w in CONCEPTS + TRAITS])
    return rows[: len(CONCEPTS)] @ rows[len(CONCEPTS) :].T


def correlation(ratings, similarities, measure=stats.spearmanr, row=None):
    """By a regression on a column for each concept and each trait."""
    rows, columns = np.nonzero(~np.isnan(ratings))
    design = np.hstack([np.eye(len(ratings))[rows], np.eye(len(TRAITS))[columns]])
    cells = np.column_stack([ratings[rows, columns], similarities[rows, columns]])
    residuals = cells - design @ np.linalg.lstsq(design, cells)[0]
    asked = residuals.round(10 if measure is stats.spearmanr else 16)[(rows == row) | (row is None)]
    return measure(*asked.T).statistic


def score(asked, vectors):
    return Evaluation(asked, set(vectors), set(), set()).score(vectors, {})["ratings"].score


@pytest.mark.parametrize("gaps", [0, 0.25])
def test_the_score_is_spearmans_after_both_means(gaps):
    chance = np.random.default_rng(1)
    vectors = random_vectors(chance)
    # Whole numbers, so that there are ties.
    ratings = (4 * cosines(vectors) + chance.normal(0, 1, (24, 6))).round()
    ratings[:, 2:][chance.random((24, 4)) < gaps] = np.nan
    assert score(task(ratings), vectors) == pytest.approx(correlation(ratings, cosines(vectors)))


def test_an_axis_leans_to_its_high_end_and_a_words_rating_with_itself_does_not_count():
    chance = np.random.default_rng(2)
    vectors = random_vectors(chance)
    near, ratings = cosines(vectors), chance.normal(0, 1, (13, 6))
    axes = [{"name": f"a{n}", "low": CONCEPTS[n], "high": CONCEPTS[n + 12]} for n in range(12)]
    asked = task(ratings, [*(axis["name"] for axis in axes), "t0"], axes=axes)
    own = cosines(vectors | {"c00": vectors["t0"]})[0]
    ratings[12, 0] = np.nan
    expected = correlation(ratings, np.vstack([near[12:] - near[:12], own]))
    assert score(asked, vectors) == pytest.approx(expected)


def test_a_set_with_only_the_concepts_own_word_is_not_compared_with_it():
    chance = np.random.default_rng(2)
    vectors, ratings = random_vectors(chance), chance.normal(0, 1, (24, 6))
    asked = task(ratings, sets=[{"name": "t0", "terms": ["c00", "rare"]}])
    ratings[0, 0] = np.nan
    expected = correlation(ratings, cosines(vectors | {"t0": vectors["c00"]}))
    assert score(asked, vectors) == pytest.approx(expected)


def test_a_trait_and_the_end_of_an_axis_may_be_sets():
    chance = np.random.default_rng(3)
    vectors = random_vectors(chance)
    unit = {word: vector / np.linalg.norm(vector) for word, vector in vectors.items()}
    sets = [{"name": "t0", "terms": ["t0", "c23"]}, {"name": "end", "terms": ["c21", "c22"]}]
    ratings, axis = chance.normal(0, 1, (11, 6)), {"name": "z", "low": "c20", "high": "end"}
    rows = [*map(unit.get, CONCEPTS[:10]), (unit["c21"] + unit["c22"]) / 2 - unit["c20"]]
    columns = [(unit["t0"] + unit["c23"]) / 2, *map(unit.get, TRAITS[1:])]
    asked = task(ratings, [*CONCEPTS[:10], "z"], sets=sets, axes=[axis])
    expected = correlation(ratings, np.array(rows) @ np.array(columns).T)
    assert score(asked, vectors) == pytest.approx(expected)


@pytest.mark.parametrize(("noise", "gaps"), [(0, 0), (0.1, 0), (0.1, 0.6)])
def test_ratings_that_hold_only_the_means_are_not_known(noise, gaps):
    """The means are those of the cosines themselves, which is the worst case."""
    small = 0
    for seed in range(60):
        chance = np.random.default_rng(seed)
        near = cosines(vectors := random_vectors(chance))
        ratings = near.mean(axis=0) + near.mean(axis=1)[:, None] + chance.normal(0, noise, (24, 6))
        ratings[chance.random((24, 6)) < gaps] = np.nan
        evaluation = Evaluation(task(ratings), set(vectors), set(), set())
        probe, selection = evaluation.probes["ratings"], evaluation.selections["ratings"]
        found = measure_lifts(probe, selection, [evaluation.by_term(vectors, {})], 1)
        small += p_value(found.scores.mean(), found.shuffled) < 0.05
    assert small <= (7 if noise else 0)


def test_planted_ratings_are_known_until_the_blind_arm_forgets_them(artifacts, tmp_path):
    chance = np.random.default_rng(4)
    knowing, other = random_vectors(chance), random_vectors(chance)
    ratings = cosines(knowing) + chance.normal(0, 0.15, (24, 6))
    arms = {"with": knowing, "blind": other, "blind_placebo": knowing}
    models = [stored(artifacts, with_decoys(vectors), arm=arm) for arm, vectors in arms.items()]
    rows = answers_of(artifacts, tmp_path, models, task(ratings))
    assert [row["verdict"] for row in rows.values()] == ["yes", "inconclusive", "yes", None]
    assert rows["ratings", "share"]["ci_low"] < 1 < rows["ratings", "share"]["ci_high"]
    samples = chance.integers(24, size=(300, 24))
    error = np.std([correlation(ratings[each], cosines(knowing)[each]) for each in samples])
    knows = rows["ratings", "knows"]
    assert knows["estimate"] == pytest.approx(correlation(ratings, cosines(knowing)), abs=0.01)
    assert knows["ci_high"] - knows["estimate"] == pytest.approx(2.07 * error, rel=0.2)
    assert knows["n_items"] == 24


@pytest.mark.parametrize("row", [None, 3])
def test_the_gradient_is_that_of_pearsons_r_for_axes_with_gaps(row):
    chance = np.random.default_rng(5)
    vectors, ratings = random_vectors(chance), chance.normal(0, 1, (12, 6))
    ratings[[0, 3, 3, 7], [1, 2, 5, 0]] = np.nan
    axes = [{"name": f"a{n}", "low": CONCEPTS[n], "high": CONCEPTS[n + 12]} for n in range(12)]

    def formula(moved):
        near = cosines(moved)
        return correlation(ratings, near[12:] - near[:12], stats.pearsonr, row)

    asked = task(ratings, [axis["name"] for axis in axes], axes=axes)
    assert_gradient_of(formula, asked, vectors, "" if row is None else f"a{row}")


def test_a_concept_with_two_ratings_has_nothing_to_explain():
    chance = np.random.default_rng(6)
    vectors, ratings = random_vectors(chance), chance.normal(0, 1, (24, 6))
    ratings[0, 2:] = np.nan
    with pytest.raises(InputError, match="only 2 rated traits"):
        assert_gradient_of(lambda _: 1, task(ratings), vectors, CONCEPTS[0])
