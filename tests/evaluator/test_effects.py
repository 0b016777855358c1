import numpy as np
import pytest
from scipy import stats

from coablate_evaluator.statistics.effects import holm, judge_family, mean_difference

STUDIES = 1500
# Three standard errors of a rate of 5% over that many studies.
SLACK = 3 * (0.05 * 0.95 / STUDIES) ** 0.5


def judge(matrices, bound):
    return judge_family(list(map(mean_difference, matrices)), bound)


def test_the_interval_on_a_case_worked_by_hand():
    # Seed means 2 and 4, item means 1, 3 and 5: vs = 2 / 2, vc = 4 / 3, df = (49 / 9) / (17 / 9).
    [effect] = judge([np.array([[0.0, 2, 4], [2, 4, 6]])], None)
    half = stats.t.ppf(0.975, 49 / 17) * (7 / 3) ** 0.5
    assert effect[:4] == (3, pytest.approx(3 - half), pytest.approx(3 + half), "inconclusive")


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def differences(chance, kind, truth=0.0, seeds=5, items=40):
    """Noise from seeds, from items and from both, in the shape that a kind of probe has."""
    by_seed, by_item, both = {"seeds": (1, 0.1, 0.1), "items": (0.02, 1, 0.1)}.get(
        kind, (0.2, 1, 1)
    )
    noise = (
        chance.normal(0, by_seed, (seeds, 1))
        + chance.normal(0, by_item, items)
        + chance.normal(0, both, (seeds, items))
    )
    # A classifier's answer mostly stays the same, and a rank moves in steps.
    shaped = {"classifier": np.sign(noise) * (abs(noise) > 2), "rank": np.round(noise) / 6}
    return truth + shaped.get(kind, noise)


KINDS = ["seeds", "items", "margin", "classifier", "rank"]


@pytest.mark.parametrize("seeds", [3, 5])
@pytest.mark.parametrize("kind", KINDS)
def test_the_interval_covers_the_truth(kind, seeds):
    chance = np.random.default_rng(1)
    effects = judge([differences(chance, kind, 0.3, seeds) for _ in range(STUDIES)], None)
    assert np.mean([effect.ci_low <= 0.3 <= effect.ci_high for effect in effects]) >= 0.92


@pytest.mark.parametrize("removals", [1, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_few_null_studies_get_an_effect(kind, removals):
    chance = np.random.default_rng(2)
    studies = ([differences(chance, kind) for _ in range(removals)] for _ in range(STUDIES))
    wrong = [any(e.verdict == "effect" for e in judge(study, None)) for study in studies]
    assert np.mean(wrong) <= 0.05 + SLACK


def test_the_detectable_difference_is_found_four_times_in_five():
    chance = np.random.default_rng(3)

    def judged(truth):
        return [judge([differences(chance, "items", truth)], None)[0] for _ in range(500)]

    detectable = np.mean([effect.detectable for effect in judged(0)])
    found = np.mean([effect.verdict == "effect" for effect in judged(detectable)])
    assert found == pytest.approx(0.8, abs=0.06)


def test_equivalence_needs_a_bound_that_holds_the_interval():
    null = differences(np.random.default_rng(4), "margin")
    verdicts = [judge([null], bound)[0].verdict for bound in (None, 0.01, 2)]
    assert verdicts == ["inconclusive", "inconclusive", "equivalent"]


def test_arms_that_never_differ_are_not_called_equivalent():
    assert judge([np.zeros((5, 40))], 1)[0].verdict == "inconclusive"


def test_items_that_all_move_alike_get_the_sign_test():
    few, many = (judge([np.ones((2, items))], None)[0] for items in (2, 10))
    assert (few.verdict, many.verdict) == ("inconclusive", "effect")
    assert many.p == stats.binomtest(10, 10).pvalue


def test_one_seed_gives_no_verdict():
    assert judge([np.array([[1.0, 1.1, 1.2]])], 9)[0][:4] == (
        pytest.approx(1.1),
        *[None] * 3,
    )


@pytest.mark.parametrize("seeds", [3, 5])
def test_the_luck_of_a_selection_that_all_seeds_share_is_no_effect(seeds):
    """Each seed draws its own placebo, but all lose the same documents, which stray as far."""
    chance, plain, covered = np.random.default_rng(5), [], []
    for _ in range(STUDIES):
        luck = chance.normal(size=(seeds, 1)) - chance.normal()
        found = luck + chance.normal(0, 0.3, (seeds, 40))
        plain.append(mean_difference(found).estimate.p < 0.05)
        covered.append(mean_difference(found, selection_luck=1).estimate.p < 0.05)
    assert np.mean(covered) <= 0.05 + SLACK < 0.15 < np.mean(plain)


def test_a_planted_selection_is_an_effect_in_spite_of_its_luck():
    found = 12 + np.random.default_rng(6).normal(size=(5, 1)) + np.zeros((5, 40))
    [effect] = judge_family([mean_difference(found, selection_luck=1)], None)
    assert effect.verdict == "effect"


def test_copies_of_an_item_in_one_cluster_add_no_certainty():
    found = np.random.default_rng(7).normal(0.5, 1, (3, 12))
    copied = mean_difference(found.repeat(100, axis=1), np.arange(12).repeat(100)).estimate
    assert (copied.error, copied.p) == pytest.approx(
        (mean_difference(found).estimate.error, mean_difference(found).estimate.p)
    )
