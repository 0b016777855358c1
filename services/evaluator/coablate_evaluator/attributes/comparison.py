"""Scores several models on the same triples, with each system fitted anew on each."""

from collections.abc import Iterator, Set
from statistics import fmean
from typing import Any

import numpy as np

from coablate.data import tables, triples
from coablate.data.text import vocabulary_word
from coablate.data.triples import ABOUT_PAPER_SYSTEMS, PAPER_SYSTEMS, TripleSet, get_split, terms_of
from coablate.data.vectors import read_vectors, read_vocabulary
from coablate.errors import require
from coablate.libraries import library_versions
from coablate.rpc.request_checks import check_count, numbered
from coablate.store.artifacts import Artifacts, check_digest
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import (
    FOLDS_PLAIN,
    EvaluateTriplesRequest,
    SelectedItems,
    SelectTriplesRequest,
    SystemTraining,
)
from coablate_evaluator.attributes.features import by_term
from coablate_evaluator.attributes.fitting import can_learn, fit
from coablate_evaluator.attributes.scoring import score
from coablate_evaluator.attributes.systems import check_training, paper_system
from coablate_evaluator.evaluation import check_models

_MAX_SYSTEMS = 100
_SHUFFLES = 5
_UNKNOWN = "a word is under min_count in an arm's text"
_TOO_FEW = "too few triples have vectors"

_Request = EvaluateTriplesRequest | SelectTriplesRequest


def check_systems_and_test(request: _Request) -> None:
    for field, system in numbered(request.systems, "systems", _MAX_SYSTEMS, least=1):
        require(system.system in PAPER_SYSTEMS, f"{field}.system must be {ABOUT_PAPER_SYSTEMS}.")
        check_training(system, field)
    check_count(request.words, "words")
    check_digest(request.test, "test")


def _check(request: EvaluateTriplesRequest) -> dict[str, str]:
    check_models(request.models)
    check_systems_and_test(request)
    return library_versions("scikit-learn")


def _with_shuffled_attributes(test: TripleSet) -> Iterator[list[triples.Triple]]:
    for seed in range(_SHUFFLES):
        order = np.random.default_rng(seed).permutation(len(test.triples))
        yield [
            triple._replace(attribute=test.triples[other].attribute)
            for triple, other in zip(test.triples, order, strict=True)
        ]


class TripleSelection:
    """The test triples whose words all have vectors, and the systems that can be scored on them."""

    def __init__(self, artifacts: Artifacts, request: _Request, vocabulary: Set[str]) -> None:
        words = dict(request.words)

        def covered(split: TripleSet) -> list[bool]:
            return [
                all((words.get(term) or vocabulary_word(term)) in vocabulary for term in triple)
                for triple in split.triples
            ]

        whole = get_split(artifacts, request.test)
        require(whole.labels, "test must have labels.")
        self.test = whole.where(covered(whole))
        self.absent = whole.where(not is_covered for is_covered in covered(whole))
        # Each with the triples that it can learn from.
        self.systems: list[tuple[SystemTraining, TripleSet]] = []
        self.skipped: list[str] = []
        has_both_answers = len(set(self.test.labels or ())) == 2
        for system in request.systems:
            training = get_split(artifacts, *system.triples)
            training = training.where(covered(training))
            if has_both_answers and (system.system == "cosine" or can_learn(training)):
                self.systems.append((system, training))
            else:
                self.skipped.append(system.system)

    def describe(self) -> list[SelectedItems]:
        scored = {triple.first for triple in self.test.triples}
        left_out = {
            triple.first: _UNKNOWN for triple in self.absent.triples if triple.first not in scored
        }
        size, skipped = len(self.test.triples), dict.fromkeys(scored, _TOO_FEW) | left_out
        return [
            SelectedItems(
                name=system.system, n_items=size, concepts=sorted(scored), left_out=left_out
            )
            for system, _ in self.systems
        ] + [
            SelectedItems(name=name, skipped_because=_TOO_FEW, left_out=skipped)
            for name in self.skipped
        ]


def _evaluate(request: EvaluateTriplesRequest, work: Work) -> None:
    artifacts, words = work.artifacts, dict(request.words)
    shared = read_vocabulary(artifacts, request.models[0].vectors)
    for model in request.models[1:]:
        shared &= read_vocabulary(artifacts, model.vectors)
    selection = TripleSelection(artifacts, request, shared)
    test, absent, systems = selection.test, selection.absent.triples, selection.systems
    if absent:
        whole = len(absent) + len(test.triples)
        work.notices.append(
            f"{len(absent):,} of the {whole:,} test triples are left out: {_UNKNOWN}"
        )
    work.notices += [f"{name} is skipped: {_TOO_FEW}" for name in selection.skipped]
    left_out = [
        (system.system, a, d, _UNKNOWN, b) for system in request.systems for a, b, d in absent
    ]

    terms = terms_of(
        t for split in (test, *(training for _, training in systems)) for t in split[0]
    )
    wanted = {words.get(term) or vocabulary_word(term) for term in terms}
    labels = test.labels or []
    scores: list[tuple[Any, ...]] = []
    items: list[tuple[Any, ...]] = []
    for done, model in enumerate(request.models, 1):
        vectors = by_term(read_vectors(artifacts, model.vectors, wanted), terms, words)
        for system, training in systems:
            fitted = fit(
                paper_system(system.system, vectors), training, system.folds == FOLDS_PLAIN
            )
            answers = fitted.answer(test.triples)
            shuffled = (score(labels, fitted.answer(t)).f1 for t in _with_shuffled_attributes(test))
            label = (model.arm, model.seed, system.system)
            baselines = {"shuffled": fmean(shuffled)}
            scores.append((*label, score(labels, answers).f1, len(answers), baselines))
            items += [
                (*label, first, attribute, right, float(answer == right), second)
                for (first, second, attribute), right, answer in zip(
                    test.triples, labels, answers, strict=True
                )
            ]
        work.report_progress(done / len(request.models))
    work.save("scores", tables.from_rows(tables.SCORES, scores))
    work.save("items", tables.from_rows(triples.TRIPLE_ITEMS, items))
    work.save("left_out", tables.from_rows(triples.TRIPLES_LEFT_OUT, left_out))


EVALUATE_TRIPLES = Step("evaluate_triples", 1, EvaluateTriplesRequest, _check, _evaluate)
