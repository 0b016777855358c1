"""Runs the evaluator's steps in the test's own process, on vectors that the test makes."""

from itertools import product
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np
import pytest

from coablate.data import tables
from coablate.data.vectors import write_vectors
from coablate.store.steps import Work
from coablate.v1.evaluator_pb2 import AnswerQuestionsRequest, MeasureLiftsRequest, Model
from coablate_evaluator.answers import ANSWER_QUESTIONS
from coablate_evaluator.evaluation import Evaluation
from coablate_evaluator.gradients import checked_gradient, lift_query
from coablate_evaluator.knowledge import MEASURE_LIFTS


def with_decoys(vectors):
    """The vectors, and those of 300 random words that can stand in for the traits."""
    size, chance = len(next(iter(vectors.values()))), np.random.default_rng(99)
    words = ("decoy" + "".join(letters) for letters in product("abc", *["abcdefghij"] * 2))
    return vectors | {word: chance.normal(size=size) for word in words}


def stored(artifacts, vectors, counts=None, **model):
    words, matrix = list(vectors), np.array(list(vectors.values()), np.float32)
    counts = [(counts or {}).get(word, 10) for word in words]
    with NamedTemporaryFile() as file:
        write_vectors(Path(file.name), words, counts, matrix, range(len(words)))
        return Model(vectors=artifacts.put_file(Path(file.name)), **model)


def run_step(step, request, artifacts, folder):
    step.check(request)
    step.run(request, work := Work(artifacts, folder, lambda share: None))
    return work


def answers_of(artifacts, folder, models, task, shuffles=99, **more):
    """By probe and question."""
    request = MeasureLiftsRequest(models=models, task=task, shuffles=shuffles, **more)
    files = run_step(MEASURE_LIFTS, request, artifacts, folder).files
    measured = {name: files.get(name) for name in ("lifts", "tests", "resamples")}
    request = AnswerQuestionsRequest(datasets=[measured])
    files = run_step(ANSWER_QUESTIONS, request, artifacts, folder).files
    rows = artifacts.read_table(files["knowledge"], tables.KNOWLEDGE).to_pylist()
    return {(row["probe"], row["question"]): row for row in rows}


def assert_gradient_of(formula, task, vectors, concept):
    """Against the formula's finite differences, along a random move of each word in turn."""
    vectors = {word: vector.astype(float) for word, vector in vectors.items()}
    evaluation = Evaluation(task, set(vectors), set(), set())
    [(name, selection)], model = evaluation.selections.items(), evaluation.by_term(vectors, {})
    query = lift_query(evaluation.probes[name], selection, concept)
    assert query.value(model) == pytest.approx(formula(vectors))
    gradient, chance = checked_gradient(query, model, name).vectors, np.random.default_rng(0)
    for word, vector in vectors.items():
        move = chance.normal(0, 1e-5, len(vector))
        ahead, behind = (formula(vectors | {word: vector + sign * move}) for sign in (1, -1))
        assert gradient[word] @ move == pytest.approx((ahead - behind) / 2, rel=1e-4, abs=1e-13)
