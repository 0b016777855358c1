from collections.abc import Iterator

import grpc
import numpy as np

from coablate.errors import require
from coablate.jobs import JobRunner
from coablate.languages import get_language
from coablate.v1 import evaluator_pb2 as messages
from coablate.v1 import evaluator_pb2_grpc as stubs
from coablate_evaluator.evaluation import Evaluation, check_task
from coablate_evaluator.nouns import list_nouns
from coablate_evaluator.steps import EVALUATE, LIST_NOUNS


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

    def ProbeVectors(
        self, request: messages.ProbeVectorsRequest, context: grpc.ServicerContext
    ) -> messages.ProbeVectorsResponse:
        check_task(request.task)
        vectors = {each.word: np.array(each.values, np.float32) for each in request.vectors}
        require(len(vectors) == len(request.vectors), "vectors has a word twice.")
        lengths = set(map(len, vectors.values()))
        require(len(lengths) == 1 and 0 not in lengths, "vectors must all have one length.")
        require(np.isfinite(list(vectors.values())).all(), "vectors must be finite numbers.")
        nouns: frozenset[str] = frozenset()
        if messages.PROBE_BINARY in request.task.probes:
            nouns = list_nouns(get_language(request.language))
        evaluation = Evaluation(request.task, set(vectors), nouns)
        response = messages.ProbeVectorsResponse(notices=evaluation.notices())
        for probe, result in evaluation.score(vectors).items():
            response.scores.add(
                probe=probe,
                score=result.score,
                n_items=len(result.per_item),
                baselines=result.baselines,
            )
        return response


def register(server: grpc.Server, jobs: JobRunner) -> None:
    stubs.add_EvaluatorServiceServicer_to_server(Evaluator(jobs), server)
