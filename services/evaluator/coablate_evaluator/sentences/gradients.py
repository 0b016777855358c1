"""A language model's score, as weights on its sentences' log-probabilities and surprisals."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from coablate.data import tables
from coablate.errors import require
from coablate.plugins import SentenceModel
from coablate.store.steps import Work
from coablate.v1.evaluator_pb2 import DifferentiateRequest
from coablate_evaluator.evaluation import Evaluation
from coablate_evaluator.explained import Lift, MeanScore, check_prediction
from coablate_evaluator.sentences.steps import sentence_reader

# In nats or bits, for a difference that stands in for a derivative.
_STEP = 1e-7


def differentiate_sentences(
    request: DifferentiateRequest, evaluation: Evaluation, work: Work
) -> Iterator[float]:
    """Each model's score. It saves the gradients too."""
    [(name, selection)], dataset = evaluation.selections.items(), evaluation.dataset
    probe, read = evaluation.probes[name], sentence_reader(work.artifacts, dataset.sentences)
    require(dataset.has_traits or not request.concept, "concept is for a dataset with traits.")
    score: Lift | MeanScore = MeanScore(probe, selection)
    if dataset.has_traits:
        score = Lift(probe, selection, request.concept)
    models = [*request.models, *request.compared]
    for number, stored in enumerate(models):
        work.report_progress(number / len(models))
        model = read(stored, number)
        if number < len(request.models):
            logs, bits = _checked_gradient(score, model, name)
            rows = [(text, logs.get(text, 0), bits.get(text)) for text in sorted({*logs, *bits})]
            work.save(f"sentences/{number}", tables.from_rows(tables.SENTENCE_GRADIENT, rows))
        yield score.value(model)


def _checked_gradient(
    score: Lift | MeanScore, model: SentenceModel, probe: str
) -> list[dict[str, Any]]:
    """Its two sides, once a small move of both has changed the value as it predicts."""
    sides: list[dict[str, Any]] = [{}, {}]
    for part in score.gradients(model):
        for sums, side in zip(sides, (part.log_probabilities, part.surprisals), strict=True):
            sums.update({text: sums.get(text, 0) + slope for text, slope in side.items()})
    chance = np.random.default_rng(0)
    of_logs: dict[str, Any] = {text: chance.normal() for text in model.log_probabilities}
    of_bits = {text: chance.normal(size=len(slopes)) for text, slopes in sides[1].items()}

    def value(step: float) -> float:
        logs = {
            t: log + step * of_logs[t]
            for t, log in model.log_probabilities.items()
            if log is not None
        }
        bits = {text: model.by_word(text) + step * move for text, move in of_bits.items()}
        surprisals = {**model.surprisals, **bits} if bits else model.surprisals
        return score.value(replace(model, log_probabilities=logs, surprisals=surprisals))

    parts = [
        np.dot(slope, moves[text])
        for side, moves in zip(sides, (of_logs, of_bits), strict=True)
        for text, slope in side.items()
    ]
    check_prediction((value(_STEP) - value(-_STEP)) / (2 * _STEP), np.array(parts), probe)
    return sides
