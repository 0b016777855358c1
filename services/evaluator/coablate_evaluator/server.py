"""The evaluator's short calls, and the steps behind its long ones."""

import threading
from collections.abc import Sequence

import grpc
import numpy as np

from coablate.data import tables
from coablate.data.triples import Triple, TripleSet
from coablate.data.vectors import Vectors
from coablate.errors import require
from coablate.plugins.probes import PROBES
from coablate.plugins.registry import enum_name
from coablate.rpc.cancellation import stop_if_cancelled
from coablate.rpc.request_checks import (
    MAX_ENTRIES,
    check_count,
    check_name,
    check_response_size,
    naming_fields,
    numbered,
    requested_language,
)
from coablate.rpc.service import Service
from coablate.store.artifacts import Artifacts
from coablate.v1 import evaluator_pb2 as messages
from coablate.v1.trainer_pb2 import WordVector
from coablate_evaluator.answers import ANSWER_QUESTIONS
from coablate_evaluator.attributes.comparison import (
    EVALUATE_TRIPLES,
    TripleSelection,
    check_systems_and_test,
)
from coablate_evaluator.attributes.fitting import fit
from coablate_evaluator.attributes.steps import ASK_LANGUAGE_MODEL, DISCRIMINATE, load_readings
from coablate_evaluator.attributes.systems import (
    check_folds,
    check_system,
    open_system,
    system_words,
)
from coablate_evaluator.differences import JUDGE_DIFFERENCES, MEASURE_DIFFERENCE
from coablate_evaluator.evaluation import Evaluation, check_nouns, check_task
from coablate_evaluator.gradients import DIFFERENTIATE
from coablate_evaluator.knowledge import MEASURE_LIFTS
from coablate_evaluator.learning import MEASURE_LEARNING
from coablate_evaluator.nearest import FIND_NEAREST
from coablate_evaluator.probes.nouns import list_nouns
from coablate_evaluator.sentences.steps import SCORE_SENTENCES
from coablate_evaluator.steps import EFFECTS, EVALUATE, LIST_NOUNS

# A short call runs in the server itself. Its long twin has none of these limits.
# A classifier's memory grows with the square of its pairs or training triples.
_MAX_PAIRS = 2000
_MAX_TRAINING = 5000
_MAX_TRIPLES = 25_000
_MAX_FEATURES = 10_000_000
_MAX_LENGTH = 100_000
_MAX_VALUE = 10**9
_ENUM_VALUES = {enum_name(name): messages.Probe.ValueType(n) for name, n in messages.Probe.items()}


class Evaluator(Service):
    steps = (
        LIST_NOUNS,
        SCORE_SENTENCES,
        EVALUATE,
        DIFFERENTIATE,
        EFFECTS,
        MEASURE_LIFTS,
        FIND_NEAREST,
        MEASURE_LEARNING,
        ANSWER_QUESTIONS,
        MEASURE_DIFFERENCE,
        JUDGE_DIFFERENCES,
        EVALUATE_TRIPLES,
        DISCRIMINATE,
        ASK_LANGUAGE_MODEL,
    )
    plugins = PROBES

    def __init__(self, artifacts: Artifacts) -> None:
        super().__init__(artifacts)
        # Calls of a kind take turns. Side by side they would be no quicker, and health checks
        # would queue behind them all for the interpreter.
        self._probing = threading.Lock()
        self._judging = threading.Lock()
        self._selecting = threading.Lock()

    def SelectItems(
        self, request: messages.SelectItemsRequest, context: grpc.ServicerContext
    ) -> messages.SelectItemsResponse:
        check_nouns(request.nouns, check_task(request.task))
        check_count(request.vocabulary, "vocabulary")
        with self._selecting, naming_fields(request):
            nouns = self.artifacts.read_optional(request.nouns, tables.WORDS)["word"].to_pylist()
            words = set(request.vocabulary)
            evaluation = Evaluation(request.task, words, words, set(nouns))
        if request.for_lifts:
            evaluation.skip_what_cannot_be_shuffled()
        response = messages.SelectItemsResponse(selections=evaluation.describe())
        check_response_size(response.ByteSize(), "task")
        return response

    def SelectTriples(
        self, request: messages.SelectTriplesRequest, context: grpc.ServicerContext
    ) -> messages.SelectTriplesResponse:
        check_systems_and_test(request)
        check_count(request.vocabulary, "vocabulary")
        with self._selecting, naming_fields(request):
            selection = TripleSelection(self.artifacts, request, set(request.vocabulary))
        response = messages.SelectTriplesResponse(selections=selection.describe())
        check_response_size(response.ByteSize(), "systems")
        return response

    def ListSystemWords(
        self, request: messages.ListSystemWordsRequest, context: grpc.ServicerContext
    ) -> messages.ListSystemWordsResponse:
        check_system(request.system, "system")
        words = system_words(request.system, _split(request.triples, "triples").triples)
        response = messages.ListSystemWordsResponse(words=sorted(words))
        check_response_size(response.ByteSize(), "triples")
        return response

    def JudgeTriples(
        self, request: messages.JudgeTriplesRequest, context: grpc.ServicerContext
    ) -> messages.JudgeTriplesResponse:
        check_system(request.system, "system")
        check_folds(request.folds, "folds")
        asked = _split(request.triples, "triples", _MAX_TRIPLES)
        has_classifier = request.system not in ("cosine", "two-step")
        most = _MAX_TRAINING if has_classifier else _MAX_TRIPLES
        training = _split(request.training, "training", most)
        vectors = _by_word(request.vectors, "vectors")
        require(
            (len(asked.triples) + len(training.triples)) * _length(vectors) <= _MAX_FEATURES,
            f"triples and training, times the length of vectors, are over {_MAX_FEATURES:,}. "
            "Send fewer, or call Discriminate.",
        )
        with naming_fields(request):
            readings = load_readings(self.artifacts, request.system, request.readings)
        with (
            self._judging,
            open_system(request.system, vectors, training, asked.triples, readings) as system,
        ):
            fitted = fit(system, training, request.folds == messages.FOLDS_PLAIN)
            judgements = fitted.judge(asked.triples)
        response = messages.JudgeTriplesResponse(settings=fitted.rule.settings)
        for answer, score, unknown, evidence in judgements:
            response.judgements.add(
                answer=answer,
                score=score,
                unknown=unknown,
                evidence=[messages.Evidence(name=n, first=a, second=b) for n, a, b in evidence],
            )
        check_response_size(response.ByteSize(), "triples")
        return response

    def ProbeVectors(
        self, request: messages.ProbeVectorsRequest, context: grpc.ServicerContext
    ) -> messages.ProbeVectorsResponse:
        probes = check_task(request.task, _MAX_PAIRS)
        require(
            not any("sentences" in probe.needs for probe in probes),
            "task is for a language model. Call ScoreSentences and Evaluate.",
        )
        vectors = _by_word(request.vectors, "vectors", min(probe.max_value for probe in probes))
        contexts = _by_word(request.contexts, "contexts")
        length = _length(vectors)
        require(
            all(len(vector) == length for vector in contexts.values()),
            "contexts must have the length of vectors.",
        )
        if request.language:
            requested_language(request.language)
        nouns: frozenset[str] = frozenset()
        if any("nouns" in probe.needs for probe in probes):
            nouns = list_nouns(requested_language(request.language))
        with self._probing:
            stop_if_cancelled()
            evaluation = Evaluation(request.task, set(vectors), set(contexts), nouns)
            scores = evaluation.score(vectors, contexts)
        response = messages.ProbeVectorsResponse(notices=evaluation.notices())
        for name, result in scores.items():
            response.scores.add(
                probe=_ENUM_VALUES.get(name),
                name=name,
                score=result.score,
                n_items=len(result.per_item),
                baselines=result.baselines,
            )
        return response


def _split(entries: Sequence[messages.Triple], field: str, most: int = MAX_ENTRIES) -> TripleSet:
    triples = []
    for name, entry in numbered(entries, field, most):
        triples.append(Triple(entry.first, entry.second, entry.attribute))
        for role, term in zip(Triple._fields, triples[-1], strict=True):
            require(term, f"{name}.{role} is empty.")
            check_name(term, f"{name}.{role}")
    labelled = all(entry.HasField("label") for entry in entries)
    return TripleSet(triples, [entry.label for entry in entries] if labelled else None)


def _by_word(entries: Sequence[WordVector], field: str, most: int = _MAX_VALUE) -> Vectors:
    vectors: Vectors = {}
    for name, entry in numbered(entries, field):
        require(entry.word not in vectors, f"{name}.word is in {field} twice.")
        check_count(entry.values, f"{name}.values", _MAX_LENGTH, least=1)
        vectors[entry.word] = np.array(entry.values, np.float32)
        require(
            np.abs(vectors[entry.word]).max() <= most,
            f"{name}.values must be numbers from -{most:,} to {most:,}.",
        )
    return vectors


def _length(vectors: Vectors) -> int:
    lengths = set(map(len, vectors.values()))
    require(len(lengths) == 1, "vectors must have entries, all of one length.")
    return lengths.pop()
