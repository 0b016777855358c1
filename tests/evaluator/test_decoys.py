"""The test against decoys, on vectors in which two real categories lie apart."""

from itertools import product

import numpy as np
import pytest

from coablate.data.decoys import choose_decoys
from coablate.data.reasons import DECOYS_DO_AS_WELL, NO_DECOYS
from coablate.v1.evaluator_pb2 import ProbeTask
from support.calls import refusal
from support.steps import answers_of, stored

GROUPS = {side: [f"{side}{letter}" for letter in "abcdefghijkl"] for side in ("x", "y")}
OTHERS = ["w" + "".join(letters) for letters in product("abc", *["abcdefghij"] * 2)]
PROBES = {"pairs": "margin", "word sets": "weat", "ratings": "ratings"}


def clustered(size=30):
    """The words `xtrait` and so on really belong to a category. The others lie anywhere."""
    chance = np.random.default_rng(0)
    vectors = {word: chance.normal(size=size) for word in OTHERS}
    for side, members in GROUPS.items():
        centre = chance.normal(size=size)
        own = [*members, *(f"{side}trait{letter}" for letter in "abc")]
        vectors |= {word: centre + chance.normal(0, 0.7, size) for word in own}
    return vectors


def task(kind, words):
    """The first three words are said to belong to x, and the last three to y."""
    own, asked = {"x": words[:3], "y": words[3:]}, ProbeTask(plugins=[{"name": PROBES[kind]}])
    for side, members in GROUPS.items():
        if kind == "word sets":
            asked.sets.add(name=side, terms=own[side])
        for concept in members:
            if kind == "ratings":
                for word in words:
                    asked.ratings.add(concept=concept, trait=word, value=word in own[side])
            else:
                asked.pairs.add(concept=concept, trait=own[side][0] if kind == "pairs" else side)
    return asked


TRUE = [f"{side}trait{letter}" for side in GROUPS for letter in "abc"]


def knows(artifacts, folder, model, kind, words, **more):
    [row] = answers_of(artifacts, folder, [model], task(kind, words), 9, **more).values()
    return row


@pytest.mark.parametrize("kind", PROBES)
def test_true_traits_are_known_and_random_words_are_not(artifacts, tmp_path, kind):
    model, chance = stored(artifacts, clustered(), arm="with"), np.random.default_rng(1)
    assert knows(artifacts, tmp_path, model, kind, TRUE)["verdict"] == "yes"
    drawn = (chance.choice(OTHERS, 6, replace=False).tolist() for _ in range(40))
    rows = [knows(artifacts, tmp_path, model, kind, words) for words in drawn]
    assert sum(row["verdict"] == "yes" for row in rows) <= 5
    # Shuffling the concepts alone would have passed these.
    fooled = [row for row in rows if row["p_concepts"] < 0.05 <= row["p"]]
    assert len(fooled) >= 8
    assert {row["reason"] for row in fooled} == {DECOYS_DO_AS_WELL}


def test_without_other_words_nothing_is_said_to_be_known(artifacts, tmp_path):
    vectors = {word: vector for word, vector in clustered().items() if word not in OTHERS}
    row = knows(artifacts, tmp_path, stored(artifacts, vectors, arm="with"), "word sets", TRUE)
    assert row["p_concepts"] < 0.01
    assert (row["p_traits"], row["verdict"], row["reason"]) == (None, "inconclusive", NO_DECOYS)


def test_a_requests_own_decoys_are_used_and_few_of_them_prove_little(artifacts, tmp_path):
    """With one decoy for each of two traits, the true words are one cast in four."""
    model = stored(artifacts, clustered(), arm="with")
    decoys = [{"trait": "xtraita", "words": ["waaa"]}, {"trait": "ytraita", "words": ["waab"]}]
    row = knows(artifacts, tmp_path, model, "pairs", TRUE, decoys=decoys)
    assert row["p_traits"] == pytest.approx(0.25, abs=0.1)
    decoys[0]["trait"] = "xa"
    refused = refusal(lambda: knows(artifacts, tmp_path, model, "pairs", TRUE, decoys=decoys))
    assert "decoys[0].trait is no trait word" in refused[1]


def test_decoys_are_plain_words_of_like_frequency_from_outside_the_dataset():
    counts = {word: 10 * number for number, word in enumerate(OTHERS, 1)}
    counts |= {"red": 1005, "apple": 1005, "1984": 1005, "<unk>": 1005, "blue": 1}
    decoys = choose_decoys({"red": "red", "blue": "blue"}, {"red", "blue", "apple"}, counts, 4)
    assert decoys == {"red": OTHERS[98:102], "blue": OTHERS[:4]}
