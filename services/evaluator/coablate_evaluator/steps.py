from typing import Any

from coablate import tables
from coablate.artifacts import check_digest
from coablate.errors import require
from coablate.languages import get_language
from coablate.models import library_versions
from coablate.steps import Step, Work
from coablate.text import vocabulary_word
from coablate.v1.evaluator_pb2 import PROBE_BINARY, EvaluateRequest, ListNounsRequest
from coablate.vectors import read_vectors, read_vocabulary
from coablate.wordnet import wordnet_versions
from coablate_evaluator.evaluation import Evaluation, check_task, probe_name
from coablate_evaluator.nouns import list_nouns


def _check_nouns(request: ListNounsRequest) -> dict[str, str]:
    return wordnet_versions(get_language(request.language))


def _list_nouns(request: ListNounsRequest, work: Work) -> None:
    nouns = sorted(list_nouns(get_language(request.language)))
    work.counts["nouns"] = len(nouns)
    work.save("nouns", tables.from_rows(tables.WORDS, [(noun,) for noun in nouns]))


def _check_evaluate(request: EvaluateRequest) -> dict[str, str]:
    check_task(request.task)
    require(request.models, "models is empty.")
    for number, model in enumerate(request.models):
        check_digest(model.vectors, f"models[{number}].vectors")
    if PROBE_BINARY in request.task.probes:
        check_digest(request.nouns, "nouns")
    return library_versions("scikit-learn")


def _shared_vocabulary(request: EvaluateRequest, work: Work) -> set[str]:
    concepts = {vocabulary_word(pair.concept) for pair in request.task.pairs}
    shared: set[str] | None = None
    has_a_concept = False
    for model in request.models:
        vocabulary = read_vocabulary(work.artifacts, model.vectors)
        has_a_concept |= not concepts.isdisjoint(vocabulary)
        shared = vocabulary if shared is None else shared & vocabulary
    require(
        has_a_concept,
        "no concept is in the vocabulary. Use a larger corpus, or lower `embedding.min_count`.",
    )
    return shared or set()


def _evaluate(request: EvaluateRequest, work: Work) -> None:
    nouns = set()
    if request.nouns:
        nouns = set(work.artifacts.read_table(request.nouns, tables.WORDS)["word"].to_pylist())
    evaluation = Evaluation(request.task, _shared_vocabulary(request, work), nouns)
    scores: list[tuple[Any, ...]] = []
    items: list[tuple[Any, ...]] = []
    for done, model in enumerate(request.models, 1):
        vectors = read_vectors(work.artifacts, model.vectors, evaluation.words())
        for probe, result in evaluation.score(vectors).items():
            label = (model.arm, model.seed, probe_name(probe))
            scores.append((*label, result.score, len(result.per_item), result.baselines))
            scored = zip(evaluation.selections[probe].items, result.per_item, strict=True)
            items += [(*label, *item, score) for item, score in scored]
        work.report_progress(done / len(request.models))
    left_out = [
        (probe_name(probe), item.concept, item.trait, reason)
        for probe, selection in evaluation.selections.items()
        for item, reason in selection.left_out
    ]
    work.notices += evaluation.notices()
    work.save("scores", tables.from_rows(tables.SCORES, scores))
    work.save("items", tables.from_rows(tables.ITEMS, items))
    work.save("left_out", tables.from_rows(tables.LEFT_OUT, left_out))


LIST_NOUNS = Step("list_nouns", 1, ListNounsRequest, _check_nouns, _list_nouns)
EVALUATE = Step("evaluate", 1, EvaluateRequest, _check_evaluate, _evaluate)
