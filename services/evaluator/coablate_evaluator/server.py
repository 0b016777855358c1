from collections.abc import Iterator, Sequence

import grpc
import numpy as np

from coablate.errors import require
from coablate.jobs import JobRunner
from coablate.languages import get_language
from coablate.v1 import evaluator_pb2 as messages
from coablate.v1 import evaluator_pb2_grpc as stubs
from coablate.v1.trainer_pb2 import WordVector
from coablate.vectors import Vectors
from coablate_evaluator.evaluation import Evaluation, check_task
from coablate_evaluator.nouns import list_nouns
from coablate_evaluator.steps import EFFECTS, EVALUATE, LIST_NOUNS


class Evaluator(stubs.EvaluatorServiceServicer):
    def __init__(self, jobs: JobRunner) -> None:
        self._jobs = jobs

    def ListNouns(
        self, request: messages.ListNounsRequest, context: grpc.ServicerContext
    ) -> Iterator[messages.ListNounsResponse]:
        for update in self._jobs.stream(LIST_NOUNS, request):
            yield messages.ListNounsResponse(update=update)

    def Evaluate(
        self, request: messages.EvaluateRequest, context: grpc.ServicerContext
    ) -> Iterator[messages.EvaluateResponse]:
        for update in self._jobs.stream(EVALUATE, request):
            yield messages.EvaluateResponse(update=update)

    def EstimateEffects(
        self, request: messages.EstimateEffectsRequest, context: grpc.ServicerContext
    ) -> Iterator[messages.EstimateEffectsResponse]:
        for update in self._jobs.stream(EFFECTS, request):
            yield messages.EstimateEffectsResponse(update=update)

    def ProbeVectors(
        self, request: messages.ProbeVectorsRequest, context: grpc.ServicerContext
    ) -> messages.ProbeVectorsResponse:
        check_task(request.task)
        vectors = _by_word(request.vectors, "vectors")
        contexts = _by_word(request.contexts, "contexts")
        lengths = set(map(len, [*vectors.values(), *contexts.values()]))
        require(vectors and len(lengths) == 1 and 0 not in lengths, "vectors must have one length.")
        nouns: frozenset[str] = frozenset()
        if messages.PROBE_BINARY in request.task.probes:
            nouns = list_nouns(get_language(request.language))
        evaluation = Evaluation(request.task, set(vectors), set(contexts), nouns)
        response = messages.ProbeVectorsResponse(notices=evaluation.notices())
        for probe, result in evaluation.score(vectors, contexts).items():
            response.scores.add(
                probe=probe,
                score=result.score,
                n_items=len(result.per_item),
                baselines=result.baselines,
            )
        return response


def _by_word(entries: Sequence[WordVector], field: str) -> Vectors:
    vectors = {each.word: np.array(each.values, np.float32) for each in entries}
    require(len(vectors) == len(entries), f"{field} has a word twice.")
    finite = all(np.isfinite(vector).all() for vector in vectors.values())
    require(finite, f"{field} must be finite numbers.")
    return vectors


def register(server: grpc.Server, jobs: JobRunner) -> None:
    stubs.add_EvaluatorServiceServicer_to_server(Evaluator(jobs), server)
