"""The probes of suites and of SLOR, on surprisals that the tests make up."""

import math
from itertools import permutations

import numpy as np
import pytest

from coablate.data import tables
from coablate.data.suites import Suite, SuiteEntry
from coablate.v1.evaluator_pb2 import EvaluateRequest, Model, ProbeTask
from coablate_evaluator.steps import EVALUATE
from support.calls import refusal
from support.steps import answers_of, run_step

INTERACTION = "[(2;%a%) > (2;%b%)] & [[(2;%a%) - (2;%b%)] > [(2;%c%) - (2;%d%)]]"


def model_of(artifacts, surprisals, counts=(("x", 1),), seed=1):
    rows = [(text, -sum(bits) * math.log(2), 2, bits) for text, bits in surprisals.items()]
    return Model(
        arm="with",
        seed=seed,
        sentences=artifacts.put_table(tables.from_rows(tables.WORD_SCORES, rows)),
        word_counts=counts and artifacts.put_table(tables.from_rows(tables.VOCABULARY, counts)),
    )


def task_of(suite, *probes):
    return ProbeTask(suite=suite.as_message(), plugins=[{"name": name} for name in probes])


@pytest.fixture
def evaluate(artifacts, tmp_path):
    def scores(task, model):
        request = EvaluateRequest(task=task, models=[model])
        files = run_step(EVALUATE, request, artifacts, tmp_path).files
        rows = artifacts.read_table(files["scores"], tables.SCORES).to_pylist()
        return {row["probe"]: {"score": row["score"], **dict(row["baselines"])} for row in rows}

    return scores


def planted(bits, formula=INTERACTION, conditions="abcd"):
    """A suite, and surprisals in which its region 2 has `bits`, by item and condition."""
    items = [
        SuiteEntry(number, tuple((f"{name}{number} then", "x") for name in conditions))
        for number in range(len(bits))
    ]
    suite = Suite(list(conditions), [formula], "sum", items)
    by_word = ([9.0, 9.0, value] for value in np.ravel(bits))
    return suite, dict(zip(suite.sentences, by_word, strict=True))


def test_a_suite_scores_as_a_plain_count_does_and_chance_permutes_its_conditions(
    artifacts, evaluate
):
    bits = np.random.default_rng(0).integers(5, size=(30, 4)).astype(float)
    suite, surprisals = planted(bits)
    scores = evaluate(task_of(suite, "suite", "suite_gap"), model_of(artifacts, surprisals))
    right = [[a > b and a - b > c - d for a, b, c, d in permutations(row)] for row in bits]
    expected = {"score": np.mean(right, axis=0)[0], "shuffled": np.mean(right), "unigram": 0}
    assert scores["suite"] == pytest.approx(expected)
    gaps = [min(a - b, a - b - c + d) for a, b, c, d in bits]
    assert scores["suite_gap"]["score"] == pytest.approx(np.mean(gaps))


def test_many_conditions_get_a_sample_of_their_orders(artifacts, evaluate):
    formula = "[(2;%a%) > (2;%b%)] & [(2;%b%) > (2;%c%)]"
    suite, surprisals = planted([range(12, 0, -1)], formula, "abcdefghijkl")
    scores = evaluate(task_of(suite, "suite"), model_of(artifacts, surprisals))["suite"]
    assert (scores["score"], scores["shuffled"]) == (1, pytest.approx(1 / 6, abs=0.04))


@pytest.mark.parametrize(
    ("metric", "bits"),
    {"sum": 9, "mean": 3, "median": 2, "range": 5, "max": 6, "min": 1}.items(),
)
def test_a_region_takes_its_metric_and_an_empty_one_has_0(artifacts, evaluate, metric, bits):
    item = SuiteEntry(1, (("u", "x y z"), ("u", "")))
    model = model_of(artifacts, {"u x y z": [4, 1, 6, 2], "u": [4]})
    for formula in ("(2;%a%) > (2;%b%)", "(*;%a%) > (1;%b%)"):
        suite = Suite(["a", "b"], [formula], metric, [item])
        assert evaluate(task_of(suite, "suite_gap"), model)["suite_gap"]["score"] == bits


def test_word_frequencies_pass_a_suite_that_sets_a_rare_word_against_a_common_one(
    artifacts, evaluate
):
    item = SuiteEntry(1, (("The", "wug."), ("The", "dog.")))
    suite = Suite(["rare", "common"], ["(2;%rare%) > (2;%common%)"], "sum", [item])
    model = model_of(artifacts, {"The wug.": [1, 1], "The dog.": [1, 2]}, [("Dog", 7)])
    scores = evaluate(task_of(suite, "suite", "suite_gap"), model)
    assert scores["suite"] == {"score": 0, "shuffled": 0.5, "unigram": 1}
    assert scores["suite_gap"]["unigram"] == pytest.approx(math.log2(8))


def test_a_planted_garden_path_is_known_and_noise_is_not(artifacts, tmp_path):
    def verdict(effect, seed):
        bits = np.random.default_rng(seed).normal(10, 1, (24, 4))
        bits[:, 0] += effect
        suite, surprisals = planted(bits)
        model = model_of(artifacts, surprisals)
        return answers_of(artifacts, tmp_path, [model], task_of(suite, "suite"))["suite", "knows"]

    assert verdict(3, 0)["verdict"] == "yes"
    # Noise is right in three items of eight, and so far above word frequencies, which always tie.
    assert sum(verdict(0, seed)["verdict"] == "yes" for seed in range(20)) <= 2


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda task: task.pairs.add(concept="a", trait="b"), "task must have its suite alone"),
        (lambda task: task.suite.Clear(), "task.suite has 0 sentences"),
        (lambda task: task.suite.predictions.append("print(1)"), "number 2, that has 'print(1)'"),
        (lambda task: task.suite.predictions.extend(["1"] * 20), "has 21 predictions"),
        (lambda task: task.suite.items[0].versions.pop(), "a sentence for each condition"),
        (lambda task: task.suite.items[0].versions[0].Clear(), "must have a word"),
        (lambda task: task.suite.items[0].versions[0].regions.extend("x" * 99), "at most 100"),
        (lambda task: task.plugins.add(name="preference"), "does not score task.suite"),
    ],
)
def test_a_bad_suite_is_refused(artifacts, evaluate, spoil, said):
    suite, surprisals = planted([[1, 2, 3, 4]])
    spoil(task := task_of(suite, "suite"))
    status, message = refusal(evaluate, task, model_of(artifacts, surprisals))
    assert (status, said in message) == ("INVALID_ARGUMENT", True), message


def test_a_suite_needs_a_surprisal_for_each_word(artifacts, evaluate):
    suite, surprisals = planted([[1, 2, 3, 4]])
    task, model = task_of(suite, "suite"), model_of(artifacts, surprisals | {"a0 then x": [1]})
    assert "a finite surprisal for each word of 'a0 then x'" in refusal(evaluate, task, model)[1]
    rows = [(text, -1, 2) for text in surprisals]
    model.sentences = artifacts.put_table(tables.from_rows(tables.SENTENCE_SCORES, rows))
    assert "gave no surprisals for the words" in refusal(evaluate, task, model)[1]


def test_slor_forgives_a_good_sentence_its_rare_word_and_its_length(artifacts, evaluate):
    good, bad = "The wug sleeps.", "The dog."
    task = ProbeTask(
        minimal_pairs=[{"good": good, "bad": bad}],
        plugins=[{"name": name} for name in ("preference", "slor", "slor_gap")],
    )
    surprisals, counts = {good: [2, 3, 1], bad: [2, 3]}, [("the", 7), ("dog", 3), ("sleeps", 2)]
    scores = evaluate(task, model_of(artifacts, surprisals, counts))
    assert (scores["preference"]["score"], scores["slor"]["score"]) == (0, 1)
    # With 1 added to each count, and 1 for all other words, the counts come to 16.
    slor_of_good = math.log(2**-6 / (8 * 1 * 3 / 16**3)) / 3
    slor_of_bad = math.log(2**-5 / (8 * 4 / 16**2)) / 2
    assert scores["slor_gap"]["score"] == pytest.approx(slor_of_good - slor_of_bad)
    continued = model_of(artifacts, surprisals, [("the", 5), ("sleeps", 2)])
    earlier = tables.from_rows(tables.VOCABULARY, [("the", 2), ("dog", 3)])
    continued.pretraining_counts = artifacts.put_table(earlier)
    assert evaluate(task, continued)["slor_gap"]["score"] == scores["slor_gap"]["score"]
    without_counts = model_of(artifacts, surprisals, "")
    assert "SLOR needs word frequencies" in refusal(evaluate, task, without_counts)[1]
