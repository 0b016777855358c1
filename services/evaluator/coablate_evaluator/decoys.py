"""The decoys of a request for lifts: which there are, and the models with what those need."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from coablate.data import tables
from coablate.data.arms import BLIND, WITH, without_step
from coablate.data.decoys import MAX_DECOYS, Decoys, choose_decoys, decoy_words
from coablate.data.minimal_pairs import filled
from coablate.data.vectors import read_vectors
from coablate.errors import require
from coablate.plugins import SentenceModel
from coablate.plugins.probes import ProbedModel, WordModel
from coablate.rpc.request_checks import check_count, check_name, numbered
from coablate.store.artifacts import Artifacts
from coablate.v1.evaluator_pb2 import MeasureLiftsRequest, Model
from coablate_evaluator.datasets import TaskDataset
from coablate_evaluator.evaluation import Evaluation, word_of

# The placebo's lift is only ever set against the blind arm's.
TESTED_ARMS = (WITH, BLIND)


def check_decoys(request: MeasureLiftsRequest) -> None:
    traits = TaskDataset.of(request.task).trait_terms
    for name, decoys in numbered(request.decoys, "decoys", MAX_DECOYS):
        require(decoys.trait in traits, f"{name}.trait is no trait word of the task.")
        check_count(decoys.words, f"{name}.words", MAX_DECOYS)
        for word in decoys.words:
            check_name(word, f"{name}.words")
    total = sum(len(decoys.words) for decoys in request.decoys)
    require(total <= MAX_DECOYS, f"decoys has over {MAX_DECOYS:,} words.")


def _candidates(artifacts: Artifacts, request: MeasureLiftsRequest, dataset: TaskDataset) -> Decoys:
    """Each trait word's possible decoys: the request's, or else by the first model's counts."""
    terms = dataset.concept_terms | dataset.trait_terms
    taken = terms | {word_of(term, request.task) for term in terms}
    if request.decoys or dataset.sentences:
        return {decoys.trait: sorted(set(decoys.words) - taken) for decoys in request.decoys}
    first = min((model for model in request.models if model.arm == WITH), key=lambda m: m.seed)
    counts = artifacts.read_table(first.vectors, tables.VECTORS, "word", "count")
    traits = {term: word_of(term, request.task) for term in dataset.trait_terms}
    return choose_decoys(traits, taken, dict(tables.to_rows(counts)))


def load_decoys(
    artifacts: Artifacts,
    request: MeasureLiftsRequest,
    evaluation: Evaluation,
    models: Sequence[tuple[Model, ProbedModel]],
) -> tuple[Decoys, dict[str, list[ProbedModel]]]:
    """By trait word, the decoys that every tested model can score, and by arm those models."""
    candidates = _candidates(artifacts, request, evaluation.dataset)
    usable = decoy_words(candidates)
    by_arm: dict[str, list[ProbedModel]] = {}
    for stored, model in models:
        if without_step(stored.arm)[0] not in TESTED_ARMS:
            continue
        if isinstance(model, WordModel):
            model, usable = _with_vectors(artifacts, stored, model, usable)
        else:
            usable = {word for word in usable if _is_scored(word, model, evaluation.dataset)}
        by_arm.setdefault(stored.arm, []).append(model)
    decoys = {trait: [w for w in words if w in usable] for trait, words in candidates.items()}
    return decoys, by_arm


def _with_vectors(
    artifacts: Artifacts, stored: Model, model: WordModel, words: set[str]
) -> tuple[WordModel, set[str]]:
    """The model with these words' vectors too, and those of the words that it has."""
    vectors = read_vectors(artifacts, stored.vectors, words)
    contexts = read_vectors(artifacts, stored.contexts, words) if model.contexts else {}
    found = vectors.keys() & contexts.keys() if model.contexts else set(vectors)
    return replace(
        model, vectors=model.vectors | vectors, contexts=model.contexts | contexts
    ), found


def _is_scored(word: str, model: SentenceModel, dataset: TaskDataset) -> bool:
    concepts = (dataset.spellings.get(term, term) for term in dataset.concept_terms)
    sentences = (filled(*frame, word) for frame in product(dataset.templates, concepts))
    scores = map(model.log_probabilities.get, sentences)
    return all(score is not None and math.isfinite(score) for score in scores)
