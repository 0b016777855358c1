"""`knows` for minimal pairs, on scores that the tests make up."""

from itertools import product

import numpy as np
import pytest
from scipy import stats

from coablate.data import tables
from coablate.data.reasons import FREQUENCIES_DO_AS_WELL, NO_FREQUENCIES
from coablate.v1.evaluator_pb2 import MeasureLiftsRequest, Model, ProbeTask
from coablate_evaluator.knowledge import MEASURE_LIFTS
from coablate_evaluator.statistics.paradigms import ParadigmScores, weigh_paradigm
from coablate_evaluator.statistics.questions import answer_family
from support.calls import refusal
from support.steps import answers_of

WORDS = ["".join(letters) for letters in product("abcdefgh", repeat=2)]
# The first 60 differ in `is` and `are`, and `is` is the good word in 45 of them.
PAIRS = [(f"{w} is", f"{w} are")[:: 1 if n < 45 else -1] for n, w in enumerate(WORDS[:60])]
COUNTS = {"is": 100, "are": 10}


def task_of(pairs, probe="preference"):
    minimal_pairs = [{"good": good, "bad": bad} for good, bad in pairs]
    return ProbeTask(minimal_pairs=minimal_pairs, plugins=[{"name": probe}])


@pytest.fixture
def knows(artifacts, tmp_path):
    def answer(pairs, *right_by_seed, counts=COUNTS, pretraining=None):
        earlier = pretraining and tables.from_rows(tables.VOCABULARY, pretraining.items())
        vocabulary = artifacts.put_table(tables.from_rows(tables.VOCABULARY, counts.items()))
        models = []
        for seed, right in enumerate(right_by_seed, 1):
            scores = {good: -1.0 if r else -3.0 for (good, _), r in zip(pairs, right, strict=True)}
            rows = [(text, scores.get(text, -2.0), 2) for pair in pairs for text in pair]
            sentences = artifacts.put_table(tables.from_rows(tables.SENTENCE_SCORES, rows))
            word_counts = vocabulary if counts else ""
            models.append(
                Model(arm="with", seed=seed, sentences=sentences, word_counts=word_counts)
            )
            if earlier:
                models[-1].pretraining_counts = artifacts.put_table(earlier)
        [row] = answers_of(artifacts, tmp_path, models, task_of(pairs)).values()
        return row

    return answer


def test_one_seed_gets_two_paired_t_tests_and_the_larger_p(knows):
    right, by_frequency = np.arange(60) < 55, np.arange(60) < 45
    row = knows(PAIRS, right)
    against_chance = stats.ttest_1samp(right * 1.0, 0.5)
    against_words = stats.ttest_rel(right * 1.0, by_frequency * 1.0)
    assert (row["verdict"], row["reason"], row["n_items"]) == ("yes", None, 60)
    assert row["p_concepts"] == pytest.approx(against_chance.pvalue)
    assert row["p"] == row["p_traits"] == pytest.approx(against_words.pvalue)
    assert (row["ci_low"] + 0.5, row["ci_high"] + 0.5) == pytest.approx(
        against_chance.confidence_interval()
    )
    assert (row["over_unigram_low"], row["over_unigram_high"]) == pytest.approx(
        against_words.confidence_interval()
    )


def test_what_word_frequencies_give_is_not_known(knows):
    row = knows(PAIRS, np.arange(60) < 46)
    assert row["ci_low"] > 0
    assert (row["verdict"], row["reason"]) == ("inconclusive", FREQUENCIES_DO_AS_WELL)


def test_beating_misleading_frequencies_is_not_enough(knows):
    row = knows(PAIRS, np.arange(60) % 2, counts={"is": 10, "are": 100})
    assert row["p_traits"] < 0.05 and (row["p"], row["verdict"]) == (1, "inconclusive")


@pytest.mark.parametrize(
    ("counts", "pretraining"),
    [({"is": 1, "are": 10}, {"is": 9000, "are": 900}), (COUNTS, {"is": 900, "are": 9000})],
)
def test_a_pretrained_model_must_beat_the_frequencies_of_either_text(knows, counts, pretraining):
    row = knows(PAIRS, np.arange(60) < 46, counts=counts, pretraining=pretraining)
    assert row["over_unigram"] == pytest.approx(1 / 60)
    assert (row["verdict"], row["reason"]) == ("inconclusive", FREQUENCIES_DO_AS_WELL)
    assert knows(PAIRS, [True] * 60, counts=counts, pretraining=pretraining)["verdict"] == "yes"


def test_without_frequencies_there_is_no_yes(knows):
    row = knows(PAIRS, [True] * 60, counts={})
    assert (row["verdict"], row["p_traits"], row["reason"]) == (
        "inconclusive",
        None,
        NO_FREQUENCIES,
    )


def test_seeds_that_disagree_give_no_yes(knows):
    assert knows(PAIRS, [True] * 60, np.arange(60) % 2)["verdict"] == "inconclusive"


def test_repeated_pairs_and_pairs_that_differ_in_the_same_words_count_once(knows):
    four = [(f"{word} is", f"is {word}") for word in WORDS[:4]]
    assert knows(four * 100, [True] * 400) == knows(four, [True] * 4)
    assert knows(four, [True] * 4)["verdict"] == "inconclusive"
    # Twelve contrasts, each in 20 sentences, of which the model gets eight right.
    pairs = [(f"{frame} {w}x", f"{frame} {w}y") for w in WORDS[:12] for frame in WORDS[:20]]
    row = knows(pairs, np.arange(240) < 160)
    by_cluster = stats.ttest_1samp([1] * 8 + [0] * 4, 0.5)
    assert (row["p"], row["n_items"]) == (pytest.approx(by_cluster.pvalue), 240)


def test_paradigms_are_corrected_together():
    chance = np.full((1, 100), 0.5)
    lucky, poor = (
        weigh_paradigm(ParadigmScores(1.0 * (np.arange(100) < right)[None], chance, chance, None))
        for right in (62, 50)
    )
    assert answer_family("knows", [lucky], None)[0].verdict == "yes"
    among_many = answer_family("knows", [lucky, *[poor] * 22], None)[0]
    assert among_many.verdict == "inconclusive"
    assert among_many.p_holm == pytest.approx(23 * among_many.p)


@pytest.mark.parametrize(
    ("probe", "arm", "said"),
    [("preference_gap", "with", "gives no lift"), ("preference", "blind", "must be one of with.")],
)
def test_only_the_full_texts_accuracy_is_asked(probe, arm, said):
    models = [Model(arm=arm, sentences="0" * 64)]
    request = MeasureLiftsRequest(models=models, task=task_of(PAIRS, probe), shuffles=1)
    assert said in refusal(MEASURE_LIFTS.check, request)[1]
