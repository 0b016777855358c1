"""The expected influences, against seeds that are drawn around known means."""

import numpy as np
import pytest

from coablate_flows.pipeline.explanation.expectation import expected_influences

SENTENCES, TOP = 100_000, 200


def drawn(draw, seeds, real_share):
    """The true means, and influences whose luck has heavy tails and is most of their variance."""
    chance = np.random.default_rng(draw)
    means = chance.exponential(size=SENTENCES) * chance.choice([1, -1], SENTENCES)
    means[chance.random(SENTENCES) >= real_share] = 0
    return means, means + chance.standard_t(2.5, (seeds, SENTENCES)) / 2


def test_seeds_that_agree_keep_their_influences_and_one_seeds_luck_counts_for_nothing():
    agreed = np.linspace(-1, 1, 50)
    assert expected_influences(np.array([agreed] * 3)) == pytest.approx(agreed)
    assert expected_influences(agreed[None]) == pytest.approx(agreed)
    lucky = expected_influences(np.array([[0, 1, -1], [900, 1, -1], [0, 1, -1]], float))
    assert lucky[0] == pytest.approx(0, abs=1e-9) and lucky[1] == -lucky[2] > 0
    assert not expected_influences(np.zeros((3, 5))).any()


@pytest.mark.parametrize("seeds", [3, 5, 10])
@pytest.mark.parametrize("draw", range(3))
def test_the_top_has_more_true_influence_than_that_of_the_mean_and_is_not_overstated(draw, seeds):
    means, by_seed = drawn(draw, seeds, real_share=0.02)
    expected, plain = expected_influences(by_seed), by_seed.mean(axis=0)
    top, plain_top = np.argsort(-expected)[:TOP], np.argsort(-plain)[:TOP]
    assert means[top].sum() > means[plain_top].sum()
    assert 0.6 < expected[top].sum() / means[top].sum() < 1.1


def test_pure_luck_is_discounted_tenfold_and_still_predicts_a_fall():
    _, by_seed = drawn(0, 3, real_share=0)
    expected = expected_influences(by_seed)
    top = np.argsort(-expected)[:TOP]
    assert 0 < expected[top].sum() <= 0.1 * by_seed.mean(axis=0)[top].sum()
