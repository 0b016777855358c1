"""The probes that must read the relation, and the one that does not."""

import random
from collections import Counter

import numpy as np
import pytest

from coablate.data.pairs import Pair
from coablate.plugins.probes import Item
from coablate.v1 import evaluator_pb2 as evaluator
from coablate.v1.trainer_pb2 import WordVector
from coablate_evaluator.evaluation import Evaluation
from coablate_evaluator.probes.swapped import plan_swaps
from coablate_flows.inputs.datasets.pair_files import read_pairs
from support.calls import probe_task


def probe(client, pairs, vectors, contexts=()):
    def entries(by_word):
        return [WordVector(word=word, values=by_word[word]) for word in by_word]

    request = evaluator.ProbeVectorsRequest(
        vectors=entries(vectors),
        contexts=entries(contexts),
        task=probe_task(pairs),
        language="en",
    )
    scores = client.call(request, evaluator.ProbeVectorsResponse).scores
    return {score.name: score for score in scores}


def test_margin_rank_and_association_worked_by_hand(client):
    vectors = {"red": [2, 0, 0], "green": [0, 1, 0], "blue": [0, 0, 1]}
    vectors |= {"cherry": [4, 3, 0], "frog": [4, 3, 0]}
    contexts = {"red": [0, 0, 1], "green": [0, 5, 0], "blue": [1, 0, 0]}
    pairs = [Pair("cherry", "red"), Pair("frog", "green"), Pair("unseen", "blue")]
    scores = probe(client, pairs, vectors, contexts)
    # Both concepts have the cosines 0.8, 0.6 and 0; with the output vectors, 0, 0.6 and 0.8.
    assert {name: score.score for name, score in scores.items()} == pytest.approx(
        {"margin": (0.5 + 0.2) / 2, "rank": (1 + 0.5) / 2, "association": (-0.7 + 0.2) / 2}
    )
    # They are the same vector, so swapping their traits changes nothing.
    assert scores["rank"].baselines["shuffled"] == pytest.approx(0.75)


def test_shuffled_traits_lower_every_probe_but_binary_on_glove(client, data, glove):
    path = "traits/single-label-trait-datasets/en-mcrae-single/component-attributes.csv"
    pairs = read_pairs(data / path)
    concepts, traits = zip(*pairs, strict=True)
    true = probe(client, pairs, glove)
    shuffles = [
        probe(
            client, list(map(Pair, concepts, random.Random(n).sample(traits, len(traits)))), glove
        )
        for n in range(4)
    ]
    shuffled = {name: np.mean([each[name].score for each in shuffles]) for name in true}
    for name, fall in {"margin": 0.1, "rank": 0.2, "swapped": 0.2}.items():
        assert true[name].score - shuffled[name] > fall
        assert true[name].baselines["shuffled"] == pytest.approx(shuffled[name], abs=fall / 3)
    assert true["binary"].score == pytest.approx(shuffled["binary"], abs=0.04)
    assert shuffled["binary"] > 0.75


def test_swaps_cross_traits_and_give_a_large_class_its_turns():
    sizes = {"metal": 12, "wood": 3, "glass": 3}
    items = [Item(f"{trait}{n}", trait) for trait, size in sizes.items() for n in range(size)]
    plans = plan_swaps(items, seed=33, repeats=2)
    for swaps in plans:
        assert all(items[first].trait != items[second].trait for first, second in swaps)
        assert len({index for swap in swaps for index in swap}) == 12
    turns = Counter(index for swaps in plans for swap in swaps for index in swap)
    assert [turns[index] for index in range(18)] == [1] * 12 + [2] * 6


def test_a_concepts_own_plural_is_not_its_rival():
    """`door` has a cosine of 0.6 with its trait, 0 with `wheels`, and 0.8 with `doors`."""
    pairs = [Pair("door", "hinges"), Pair("car", "doors"), Pair("cart", "wheels")]
    hinges, doors, wheels = np.eye(3)
    vectors = {"hinges": hinges, "doors": doors, "wheels": wheels, "car": doors, "cart": wheels}
    vectors["door"] = 0.6 * hinges + 0.8 * doors
    task = probe_task(pairs, ["margin", "rank"])
    task.language = "en"
    evaluation = Evaluation(task, set(vectors), set(), set())
    door = [item.concept for item in evaluation.selections["margin"].items].index("door")
    scores = evaluation.score(vectors, {})
    assert [scores[name].per_item[door] for name in ("margin", "rank")] == pytest.approx([0.6, 1])
