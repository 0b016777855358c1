"""The three questions, on vectors whose knowledge is known from the way they are made."""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest

from coablate.data import tables
from coablate.data.pairs import Pair
from coablate.plugins import Candidates, WordModel
from coablate.plugins.probes import PROBES
from coablate.plugins.registry import Chosen
from coablate.v1.evaluator_pb2 import AnswerQuestionsRequest, MeasureLiftsRequest
from coablate_evaluator.evaluation import Evaluation
from coablate_evaluator.statistics import questions
from coablate_evaluator.statistics.effects import mean_estimate
from coablate_evaluator.statistics.lifts import measure_lifts, p_value
from coablate_evaluator.statistics.questions import answer_family, share_lost
from support.calls import probe_task, refusal
from support.steps import answers_of, stored, with_decoys

TRAITS = ["red", "green", "blue", "brown"]
PAIRS = [Pair(f"thing{n}", TRAITS[n % 7 % 4]) for n in range(42)]
ARMS = ("with", "blind", "blind_placebo")


def models(artifacts, strengths, seed=0, pairs=PAIRS):
    """In each arm, a concept is its own noise plus so much of its trait. Red is near everything."""
    chance = np.random.default_rng(seed)
    traits = dict(zip(TRAITS, np.eye(4, 12), strict=True))
    own = {concept: chance.normal(0, 0.5, 12) + traits["red"] for concept, _ in pairs}
    made = []
    for (arm, strength), number in product(zip(ARMS, strengths, strict=False), (1, 2, 3)):
        noise = {concept: chance.normal(0, 0.05, 12) for concept in own}
        vectors = traits | {c: own[c] + noise[c] + strength * traits[t] for c, t in pairs}
        made.append(stored(artifacts, with_decoys(vectors), arm=arm, seed=number))
    return made


def measure(client, models, pairs=PAIRS, probes=("margin",), shuffles=19):
    request = MeasureLiftsRequest(models=models, task=probe_task(pairs, probes), shuffles=shuffles)
    return client.run(request).artifact.files


def answer(client, artifacts, *measured, no_share=False, **equivalence):
    datasets = [{"lifts": f["lifts"], "tests": f["tests"], "no_share": no_share} for f in measured]
    done = client.run(AnswerQuestionsRequest(datasets=datasets, equivalence=equivalence)).artifact
    rows = artifacts.read_table(done.files["knowledge"], tables.KNOWLEDGE).to_pylist()
    return {(row["number"], row["probe"], row["question"]): row for row in rows}


@pytest.mark.parametrize(
    ("left", "survives", "lost", "share"),
    [
        (0, "inconclusive", "yes", (0.8, 1.2)),
        (0.5, "yes", "yes", (0.35, 0.6)),
        (1, "yes", "no", (-0.05, 0.05)),
    ],
)
def test_a_planted_share_is_found(client, artifacts, left, survives, lost, share):
    rows = answer(client, artifacts, measure(client, models(artifacts, (1, left, 1))), margin=0.02)
    verdicts = [row["verdict"] for row in rows.values()]
    assert verdicts == ["yes", survives, lost, None]
    found = rows[0, "margin", "share"]
    assert share[0] < found["estimate"] < share[1]
    assert found["ci_low"] < found["estimate"] < found["ci_high"]


@pytest.mark.parametrize("probe", ["rank", "multiclass"])
def test_the_other_probes_tell_true_traits_from_shuffled_ones(client, artifacts, probe):
    made = models(artifacts, [2])
    traits = np.random.default_rng(0).permutation([trait for _, trait in PAIRS])
    shuffled = [Pair(pair.concept, str(trait)) for pair, trait in zip(PAIRS, traits, strict=True)]
    measured = [measure(client, made, pairs, [probe], 49) for pairs in (PAIRS, shuffled)]
    true, false = answer(client, artifacts, *measured).values()
    assert (true["question"], true["verdict"], false["verdict"]) == ("knows", "yes", "inconclusive")
    assert true["p_holm"] == 2 * true["p"]


def test_a_trait_that_is_near_every_concept_is_no_knowledge(client, artifacts):
    measured = [measure(client, models(artifacts, (0, 0, 0), seed)) for seed in range(3)]
    rows = answer(client, artifacts, *measured).values()
    assert "yes" not in {row["verdict"] for row in rows}
    assert {row["estimate"] for row in rows if row["question"] == "share"} == {None}


def test_on_random_vectors_p_is_uniform_and_the_intervals_hold_zero():
    chance, words = np.random.default_rng(0), {word for pair in PAIRS for word in pair}
    evaluation = Evaluation(probe_task(PAIRS, ["margin"]), words, set(), set())
    answers = []
    for _ in range(400):
        vectors = {word: chance.normal(size=12) for word in sorted(words)}
        vectors |= {concept: vectors[concept] + vectors["red"] for concept, _ in PAIRS}
        found = measure_lifts(
            evaluation.probes["margin"],
            evaluation.selections["margin"],
            [WordModel(vectors, {})],
            1,
        )
        tests = questions.Tests(p_value(found.scores.mean(), found.shuffled), p_traits=0)
        answers += answer_family("knows", [(mean_estimate(found.lifts), tests)], None)
    assert 0.025 < np.mean([each.p <= 0.05 for each in answers]) < 0.075
    assert 0.92 < np.mean([each.ci_low < 0 < each.ci_high for each in answers]) < 0.98


def test_lift_and_p_are_those_of_trying_every_shuffle(client, artifacts):
    chance = np.random.default_rng(1)
    # `olive` is a concept and a trait, and so no rival of its own.
    pairs = [
        Pair(*each.split())
        for each in ("olive green", "a olive", "b red", "c red", "d green", "e red")
    ]
    vectors = {
        w: chance.normal(size=5).astype(np.float32) for w in sorted({w for p in pairs for w in p})
    }
    unit = {word: vector / np.linalg.norm(vector) for word, vector in vectors.items()}

    def margin(concept, trait):
        rivals = [unit[concept] @ unit[t] for t in {"olive", "green", "red"} - {concept, trait}]
        return 0 if concept == trait else unit[concept] @ unit[trait] - np.mean(rivals)

    concepts, traits = zip(*pairs, strict=True)
    scores = np.array([np.mean(list(map(margin, concepts, each))) for each in permutations(traits)])
    model = stored(artifacts, vectors, arm="with", seed=1)
    [row] = answer(client, artifacts, measure(client, [model], pairs, shuffles=199)).values()
    assert row["estimate"] == pytest.approx(scores[0] - scores.mean(), abs=1e-6)
    assert row["p_concepts"] == pytest.approx((scores >= scores[0] - 1e-7).mean(), abs=0.01)


def test_a_poor_placebo_gives_no_share(client, artifacts):
    measured = measure(client, models(artifacts, (1, 0.5, 1)))
    assert (
        answer(client, artifacts, measured, no_share=True)[0, "margin", "share"]["estimate"] is None
    )


def test_the_interval_of_a_share_holds_the_true_one():
    chance, held = np.random.default_rng(0), []
    for _ in range(400):
        knows, loses = chance.normal(1, 1.5, 60), chance.normal(0.4, 0.5, 60)
        placebo = knows + chance.normal(0, 0.1, (5, 1)) + chance.normal(0, 0.3, (5, 60))
        share = share_lost(placebo, placebo - loses + chance.normal(0, 0.05, (5, 1)))
        held.append(share.ci_low is None or share.ci_low < 0.4 < share.ci_high)
    assert 0.92 < np.mean(held) < 0.99


def test_arms_with_different_seeds_and_probes_without_a_lift_are_refused(client, artifacts):
    made = models(artifacts, (1, 1))
    assert "each of its seeds" in refusal(measure, client, made[:-1])[1]
    assert "gives no lift" in refusal(measure, client, made, PAIRS, ["swapped"])[1]


@pytest.mark.parametrize(
    ("kept", "reason"),
    [([0, 4, 7, 11], "have the same trait"), ([0, 1], "under 3 of its concepts")],
)
def test_concepts_that_shuffling_cannot_tell_apart_get_no_answer(client, artifacts, kept, reason):
    made = models(artifacts, [1], pairs=[PAIRS[number] for number in kept])
    request = MeasureLiftsRequest(models=made, task=probe_task(PAIRS, ["margin"]), shuffles=9)
    measured = client.run(request).artifact
    assert reason in " ".join(measured.notices)
    assert answer(client, artifacts, measured.files) == {}


def lifts_under(score):
    """Of a lab's itemwise probe that selects by pair, on vectors that know every trait."""
    traits = dict(zip(TRAITS, np.eye(4), strict=True))
    model = WordModel(traits | {concept: traits[trait] for concept, trait in PAIRS}, {})
    selection = Candidates(PAIRS, model.vectors.keys()).by_pair()
    plugin = replace(PROBES.choose("margin", {}, "probe").plugin, function=score)
    return measure_lifts(Chosen(plugin, None), selection, [model], 1)


def test_a_labs_itemwise_probe_keeps_its_rivals_under_every_shuffle():
    def nearest(selection, model):
        return selection.own[np.arange(len(PAIRS)), model.cosines(selection).argmax(axis=1)]

    found, sizes = lifts_under(nearest), np.array([12, 12, 12, 6])
    assert found.scores.mean() == 1
    assert found.chance.mean() == pytest.approx(((sizes / len(PAIRS)) ** 2).sum())


def test_a_false_promise_of_itemwise_scores_is_refused():
    def class_size(selection, model):
        return selection.own @ selection.own.sum(axis=0)

    assert "is marked `itemwise`" in refusal(lifts_under, class_size)[1]


def test_the_classifiers_interval_holds_zero_when_twins_get_random_traits(artifacts, tmp_path):
    """A concept and its twin are right or wrong together, and so are no independent samples."""
    chance, task, missed = np.random.default_rng(0), probe_task(PAIRS, ["multiclass"]), 0
    for _ in range(40):
        twins = chance.normal(size=(len(PAIRS) // 2, 40)).repeat(2, axis=0)
        vectors = dict(zip(chance.permutation([c for c, _ in PAIRS]).tolist(), twins, strict=True))
        model = stored(artifacts, vectors, arm="with")
        [row] = answers_of(artifacts, tmp_path, [model], task, shuffles=14).values()
        missed += not row["ci_low"] < 0 < row["ci_high"]
    assert missed <= 4
