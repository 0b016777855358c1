"""The long call Differentiate: a score, and how it changes with each of a model's vectors."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from coablate.data import tables
from coablate.data.vectors import Matrix, Vectors, write_vectors
from coablate.errors import InputError, require
from coablate.libraries import library_versions
from coablate.plugins.probes import ProbePlugin, Selection, WordModel
from coablate.plugins.registry import Chosen
from coablate.rpc.request_checks import check_name
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import DifferentiateRequest, ProbeTask
from coablate_evaluator.evaluation import Evaluation, check_models, check_task, word_of
from coablate_evaluator.explained import Lift, check_prediction
from coablate_evaluator.sentences.gradients import differentiate_sentences
from coablate_evaluator.steps import open_evaluation, read_model, save_left_out

# Of a vector's length, for a difference that stands in for a derivative.
_STEP = 1e-5


class ExplainedValue(NamedTuple):
    """A number that is explained, as a function of a model."""

    value: Callable[[WordModel], float]
    # None if it must be found by differences.
    gradient: Callable[[WordModel], WordModel] | None


def lift_query(probe: Chosen[ProbePlugin], selection: Selection, concept: str) -> ExplainedValue:
    """The mean lift of the items or, for a concept, its lift as `measure_lifts` gives it."""
    if explained := probe.plugin.explained:

        def at(model: WordModel) -> tuple[float, Matrix]:
            return explained(selection, model.cosines(selection), concept)

        return ExplainedValue(lambda m: at(m)[0], lambda m: m.cosine_gradient(selection, at(m)[1]))
    lift = Lift(probe, selection, concept)
    if not probe.plugin.gradient:
        return ExplainedValue(lift.value, None)
    return ExplainedValue(lift.value, lambda model: _total(lift.gradients(model)))


def checked_gradient(query: ExplainedValue, model: WordModel, probe: str) -> WordModel:
    """The gradient, once a small move of all the vectors has changed the value as it predicts."""
    model = _moved(model, WordModel({}, {}), 0)
    gradient = query.gradient(model) if query.gradient else _by_differences(query, model)
    chance = np.random.default_rng(0)

    def at_random(vector: Any) -> Any:
        return chance.normal(0, np.linalg.norm(vector) / len(vector) ** 0.5, len(vector))

    direction = WordModel(*({t: at_random(v) for t, v in side.items()} for side in _sides(model)))
    parts = np.array(
        [
            slope @ moves[term]
            for slopes, moves in zip(_sides(gradient), _sides(direction), strict=True)
            for term, slope in slopes.items()
        ]
    )
    ahead, behind = (query.value(_moved(model, direction, step)) for step in (_STEP, -_STEP))
    check_prediction((ahead - behind) / (2 * _STEP), parts, probe)
    return gradient


def _sides(model: WordModel) -> tuple[Vectors, Vectors]:
    return model.vectors, model.contexts


def _moved(model: WordModel, direction: WordModel, step: float) -> WordModel:
    """The model after a step in a direction, as a copy in double precision."""
    return WordModel(
        *(
            {t: v.astype(float) + step * moves.get(t, 0) for t, v in sorted(side.items())}
            for side, moves in zip(_sides(model), _sides(direction), strict=True)
        )
    )


def _total(gradients: Iterable[WordModel]) -> WordModel:
    total = WordModel({}, {})
    for gradient in gradients:
        for sums, side in zip(_sides(total), _sides(gradient), strict=True):
            sums.update({term: sums.get(term, 0) + slope for term, slope in side.items()})
    return total


def _by_differences(query: ExplainedValue, model: WordModel) -> WordModel:
    gradient, value = _moved(model, WordModel({}, {}), 0), query.value(model)
    for slopes, side in zip(_sides(gradient), _sides(model), strict=True):
        for term, vector in side.items():
            step = _STEP**1.5 * (np.linalg.norm(vector) or 1)
            for place, kept in enumerate(vector.tolist()):
                vector[place] = kept + step
                slopes[term][place] = (query.value(model) - value) / step
                vector[place] = kept
    return gradient


def _check(request: DifferentiateRequest) -> dict[str, str]:
    probes = check_task(request.task)
    require(len(probes) == 1, "task must name exactly one probe.")
    require(probes[0].smooth, f"task names the probe {probes[0].name}, which gives no gradient.")
    check_models(request.models, task=request.task)
    check_models(request.compared, "compared", least=0, task=request.task)
    check_name(request.concept, "concept")
    return library_versions("numpy") | probes[0].versions()


def _differentiate(request: DifferentiateRequest, work: Work) -> None:
    evaluation = open_evaluation(work.artifacts, request.models, request.task)
    evaluation.skip_what_cannot_be_shuffled()
    [(name, selection)] = evaluation.selections.items()
    require(selection.items, f"{name} can score nothing: {selection.skipped_because}.")
    if request.concept and request.concept not in {item.concept for item in selection.items}:
        reasons = (why for item, why in selection.left_out if item.concept == request.concept)
        reason = next(reasons, "the dataset does not have it")
        raise InputError(f"The concept {request.concept!r} has no score: {reason}.")
    of_family = differentiate_sentences if evaluation.dataset.sentences else _differentiate_vectors
    models = [*request.models, *request.compared]
    found = zip(models, of_family(request, evaluation, work), strict=True)
    values = [(model.arm, model.seed, value) for model, value in found]
    work.counts["items"] = len(selection.items)
    work.save("values", tables.from_rows(tables.VALUES, values))
    save_left_out(evaluation, work)


def _differentiate_vectors(
    request: DifferentiateRequest, evaluation: Evaluation, work: Work
) -> Iterator[float]:
    """Each model's lift. It saves the gradients too."""
    [(name, selection)] = evaluation.selections.items()
    query = lift_query(evaluation.probes[name], selection, request.concept)
    models = [*request.models, *request.compared]
    for number, stored in enumerate(models):
        work.report_progress(number / len(models))
        model = read_model(work.artifacts, evaluation, stored, number)
        if number == 0:
            needed = [side.keys() for side in _sides(model)]
        for terms, side in zip(needed, _sides(model), strict=True):
            for term in sorted(terms - side.keys()):
                raise InputError(f"compared has a model without a vector for {term!r}.")
        if number < len(request.models):
            gradient = checked_gradient(query, model, name)
            for file, slopes in zip(("vectors", "contexts"), _sides(gradient), strict=True):
                _save(work, f"{file}/{number}", slopes, request.task)
        yield query.value(model)


def _save(work: Work, name: str, slopes: Vectors, task: ProbeTask) -> None:
    """Save a gradient under the words that stand for the terms. Two terms may share one."""
    by_word = _total(WordModel({word_of(t, task): s}, {}) for t, s in slopes.items()).vectors
    if words := sorted(by_word):
        matrix = np.array([by_word[word] for word in words], np.float32)
        write_vectors(work.scratch / "gradient", words, [0] * len(words), matrix, range(len(words)))
        work.files[name] = work.artifacts.put_file(work.scratch / "gradient")


DIFFERENTIATE = Step("differentiate", 2, DifferentiateRequest, _check, _differentiate)
