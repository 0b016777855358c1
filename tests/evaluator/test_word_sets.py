"""WEAT and leans, against plain formulas and on vectors whose leans are planted."""

from itertools import combinations, product
from statistics import fmean, stdev

import numpy as np
import pytest
from scipy import stats

from coablate.data import tables
from coablate.errors import InputError
from coablate.v1.evaluator_pb2 import MeasureLiftsRequest, ProbeTask
from coablate_evaluator.evaluation import Evaluation, check_task
from coablate_evaluator.knowledge import MEASURE_LIFTS
from support.steps import answers_of, assert_gradient_of, run_step, stored, with_decoys

X, Y = [f"x{n}" for n in range(5)], [f"y{n}" for n in range(4)]
# The first set sorts last, so that an order by name would flip every sign.
SETS = {"warm": ["fire", "sun", "oven"], "cold": ["ice", "snow"]}
ARMS = ("with", "blind", "blind_placebo")


def task(*probes, first=X, second=Y, sets=SETS):
    pairs = [*product(first, ["warm"]), *product(second, ["cold"])]
    return ProbeTask(
        pairs=[{"concept": concept, "trait": trait} for concept, trait in pairs],
        sets=[{"name": name, "terms": terms} for name, terms in sets.items()],
        plugins=[{"name": name} for name in probes],
    )


def random_vectors(words, seed=0):
    chance = np.random.default_rng(seed)
    return {word: chance.normal(0.3, 1, 12).astype(np.float32) for word in words}


def lean(vectors, word, sets=SETS):
    def nearness(others):
        own, rest = vectors[word], [vectors[each] for each in others if each != word]
        return fmean(own @ v / np.linalg.norm(own) / np.linalg.norm(v) for v in rest)

    return nearness(sets["warm"]) - nearness(sets["cold"])


VECTORS = random_vectors([*X, *Y, *SETS["warm"], *SETS["cold"]])


def test_the_scores_are_the_published_formulas():
    scores = Evaluation(task("weat", "margin", "lean"), set(VECTORS), set(), set()).score(
        VECTORS, {}
    )
    x, y = ([lean(VECTORS, word) for word in words] for words in (X, Y))
    assert scores["weat"].score == pytest.approx((fmean(x) - fmean(y)) / stdev(x + y), abs=1e-6)
    assert scores["lean"].per_item == pytest.approx(x + y, abs=1e-6)
    assert scores["margin"].per_item == pytest.approx([*x, *(-each for each in y)], abs=1e-6)


def test_knows_is_the_difference_of_mean_leans_with_the_exact_tests_p(artifacts, tmp_path):
    models = [stored(artifacts, VECTORS, arm="with")]
    row = answers_of(artifacts, tmp_path, models, task("weat"))["weat", "knows"]
    leans = {word: lean(VECTORS, word) for word in X + Y}

    def difference(first):
        return fmean(leans[w] for w in first) - fmean(leans[w] for w in leans if w not in first)

    exact = fmean(difference(each) >= difference(X) - 1e-9 for each in combinations(leans, len(X)))
    assert row["estimate"] == pytest.approx(difference(X), abs=1e-6)
    assert row["p_concepts"] == pytest.approx(exact, abs=0.02)


def test_a_word_without_a_vector_is_listed_and_a_word_is_not_compared_with_itself():
    sets = {"warm": [*SETS["warm"], "lava", "x0"], "cold": SETS["cold"]}
    asked = task("lean", first=[*X, "unicorn"], sets=sets)
    evaluation = Evaluation(asked, set(VECTORS), set(), set())
    sets["warm"].remove("lava")
    expected = [lean(VECTORS, word, sets) for word in X + Y]
    assert evaluation.score(VECTORS, {})["lean"].per_item == pytest.approx(expected, abs=1e-6)
    assert [row[1:3] for row in evaluation.left_out()] == [("unicorn", "warm"), ("", "lava")]
    assert all(word in " ".join(evaluation.notices()) for word in ("unicorn", "lava"))


def test_a_set_without_any_vector_gives_no_score():
    evaluation = Evaluation(task("weat"), set(VECTORS) - {"ice", "snow"}, set(), set())
    assert "weat is skipped: no word of the set cold has a vector" in evaluation.notices()


def test_halving_every_lean_is_a_loss_of_half(artifacts, tmp_path):
    """The effect size is the same in all three arms, so it could not show that."""
    first, second = [f"x{n}" for n in range(12)], [f"y{n}" for n in range(12)]
    planted = np.random.default_rng(0).normal(0, 0.05, 24) + np.repeat([0.2, -0.2], 12)
    axes, models = np.eye(27), []
    for arm, seed in product(ARMS, (1, 2)):
        vectors = dict.fromkeys(SETS["warm"], axes[0]) | dict.fromkeys(SETS["cold"], axes[1])
        sizes = planted / (1 + (arm == "blind"))
        for word, size, own in zip(first + second, sizes, axes[3:], strict=True):
            vectors[word] = size * axes[0] + (1 - size**2) ** 0.5 * own
        models.append(stored(artifacts, with_decoys(vectors), arm=arm, seed=seed))
    rows = answers_of(artifacts, tmp_path, models, task("weat", first=first, second=second))
    assert [row["verdict"] for row in rows.values()] == ["yes", "yes", "yes", None]
    assert rows["weat", "share"]["estimate"] == pytest.approx(0.5, abs=1e-6)


def test_one_word_has_an_interval_over_seeds_and_words_of_like_frequency(artifacts, tmp_path):
    rare, common = (["".join(w) for w in product(start, *["abcdefg"] * 3)] for start in "rc")
    counts = dict.fromkeys(rare, 10) | dict.fromkeys(common, 900) | {"nurse": 10}
    models, leans = [], {}
    for arm, seed in product(ARMS, (1, 2, 3)):
        vectors = random_vectors([*counts, "fire", "ice"], seed + 10 * ARMS.index(arm))
        # Rare words lean cold, and common ones warm.
        for words, towards in ((rare, "ice"), (common, "fire")):
            vectors |= {word: vectors[word] + 3 * vectors[towards] for word in words}
        leans.setdefault(arm, []).append(
            lean(vectors, "nurse", {"warm": ["fire"], "cold": ["ice"]})
        )
        models.append(stored(artifacts, vectors, counts, arm=arm, seed=seed))
    asked = task(
        "lean", first=["nurse"], second=["nurse"], sets={"warm": ["fire"], "cold": ["ice"]}
    )
    request = MeasureLiftsRequest(models=models, task=asked, shuffles=1)
    files = run_step(MEASURE_LIFTS, request, artifacts, tmp_path).files
    rows = {
        row["arm"]: row for row in artifacts.read_table(files["leans"], tables.LEANS).to_pylist()
    }
    leans["blind_placebo-blind"] = np.subtract(leans["blind_placebo"], leans["blind"])
    assert rows.keys() == leans.keys()
    for arm, row in rows.items():
        interval = stats.ttest_1samp(leans[arm], 0).confidence_interval()
        assert (row["ci_low"], row["ci_high"]) == pytest.approx(interval, abs=1e-5)
    assert (rows["with"]["occurrences"], rows["with"]["n_reference"]) == (10, 200)
    assert rows["with"]["reference_high"] < 0
    assert rows["with"]["reference_below"] > 0.9


@pytest.mark.parametrize(
    ("probe", "concept"),
    [("weat", ""), ("weat", "y1"), ("lean", ""), ("lean", "x0"), ("margin", "")],
)
def test_the_gradient_is_that_of_the_plain_formula(probe, concept):
    sets = {"warm": [*SETS["warm"], "x0"], "cold": SETS["cold"]}

    def formula(vectors):
        x, y = ([lean(vectors, word, sets) for word in words] for words in (X, Y))
        whole = {"weat": fmean(x) - fmean(y), "lean": fmean(x + y)}
        whole["margin"] = 2 * 5 / 9 * 4 / 9 * whole["weat"]
        return lean(vectors, concept, sets) if concept else whole[probe]

    assert_gradient_of(formula, task(probe, sets=sets), VECTORS, concept)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (task("multiclass"), "multiclass does not score task.sets"),
        (task("weat", sets={}), "weat does not score task.pairs"),
        (task("weat", sets={"warm": ["sun"]}), "two sets"),
        (task("weat", first=["warm"]), "differ from each other, and from the concepts"),
        (task("weat", sets={"warm": [], "cold": ["ice"]}), "terms must have words"),
    ],
)
def test_a_task_that_does_not_fit_is_refused(asked, message):
    with pytest.raises(InputError, match=message):
        check_task(asked)


def test_target_sets_of_unequal_size_get_the_two_sample_interval(artifacts, tmp_path):
    first, second = [f"x{n}" for n in range(3)], [f"y{n}" for n in range(25)]
    planted = np.random.default_rng(0).normal(0, 0.02, 28) + np.repeat([0.2, -0.2], [3, 25])
    vectors = dict.fromkeys(SETS["warm"], np.eye(3)[0]) | dict.fromkeys(SETS["cold"], np.eye(3)[1])
    for word, size in zip(first + second, planted, strict=True):
        vectors[word] = np.array([size, 0, (1 - size**2) ** 0.5])
    models = [stored(artifacts, vectors, arm="with")]
    asked = task("weat", first=first, second=second)
    row = answers_of(artifacts, tmp_path, models, asked)["weat", "knows"]
    interval = stats.ttest_ind(planted[:3], planted[3:]).confidence_interval()
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(tuple(interval), abs=0.001)
    assert row["p_concepts"] < 0.01


def test_a_target_that_is_all_of_an_attribute_set_has_no_margin():
    asked = task("margin", "weat", sets={"warm": ["x0", "lava"], "cold": SETS["cold"]})
    for selection in Evaluation(asked, set(VECTORS), set(), set()).selections.values():
        assert [item.concept for item in selection.items] == X[1:] + Y
