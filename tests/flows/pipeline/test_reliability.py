"""Which sentences are reliable, on influences whose true means are known."""

import numpy as np
import pyarrow as pa
import pytest

from coablate_flows.pipeline.explanation.concept_scores import best_concepts, draw_decoys
from coablate_flows.pipeline.explanation.reliability import find_reliable

SENTENCES = 4000


def influences(draw, seeds, real_share, strength):
    """The true means, and the seeds' influences. Spreads differ widely, and tails are heavy."""
    chance = np.random.default_rng(draw)
    scales = np.exp(chance.normal(0, 2, SENTENCES))
    means = np.where(
        chance.random(SENTENCES) < real_share, chance.normal(0, strength, SENTENCES), 0
    )
    return means * scales, (means + chance.standard_t(2, (seeds, SENTENCES))) * scales


@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_pure_luck_is_seldom_reliable(seeds):
    assert sum(find_reliable(influences(n, seeds, 0, 1)[1]).any() for n in range(20)) <= 2


@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_about_a_tenth_of_the_reliable_sentences_are_luck_at_most(seeds):
    found = false = 0
    for draw in range(10):
        means, by_seed = influences(draw, seeds, 0.3, 5)
        is_reliable = find_reliable(by_seed)
        found += is_reliable.sum()
        false += (np.sign(by_seed.mean(axis=0)) != np.sign(means))[is_reliable].sum()
    assert found > 10 * 0.3 * SENTENCES / 4
    assert false / found < 0.11


def test_three_seeds_that_correlate_find_most_of_the_strongest():
    chance = np.random.default_rng(0)
    by_seed = 0.7**0.5 * chance.normal(size=SENTENCES) + 0.3**0.5 * chance.normal(
        size=(3, SENTENCES)
    )
    assert find_reliable(by_seed)[np.argsort(-by_seed.mean(axis=0))[:100]].mean() > 0.9


def test_faint_steady_influences_do_not_pay_for_large_lucky_ones():
    by_seed = np.random.default_rng(0).normal(size=(3, 20_000))
    by_seed[:, 1024:] = 1e-6 * (20 + by_seed[:, 1024:])
    is_reliable = find_reliable(by_seed)
    assert is_reliable[1024:].all() and not is_reliable[:1024].any()


def test_no_influence_and_two_seeds_are_never_reliable():
    assert not find_reliable(np.zeros((3, 100))).any()
    assert not find_reliable(np.ones((2, 100))).any()
    assert find_reliable(np.ones((3, 100))).all()


def test_a_rare_or_unsteady_concept_is_not_among_the_best():
    by_concept = {"rare": [0.4, 0.4], "usual": [0.2, 0.2], "unsteady": [0.9, -0.1]}
    rows = [
        {"concept": concept, "trait": "red|green", "lift": lift}
        for concept, lifts in by_concept.items()
        for lift in lifts
    ]
    best = best_concepts(pa.Table.from_pylist(rows), lambda word: 5 if word == "rare" else 200)
    assert [(score.part, score.note) for score in best] == [
        ("usual", "red, green"),
        ("rare", "red, green"),
    ]


def test_each_trait_with_a_vector_gets_a_decoy_of_its_own_or_there_is_none():
    words = {trait: trait for trait in ("red", "green", "mauve")}
    decoys = {"green": ["cup", "rare"], "red": ["cup", "run"], "mauve": ["cup"]}
    vocabulary = {"red", "green", "cup", "run"}
    assert draw_decoys(decoys, words, vocabulary) == {"green": "cup", "red": "run"}
    assert draw_decoys(decoys, words, vocabulary - {"run"}) == {}
