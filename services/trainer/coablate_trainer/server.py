"""The trainer's short calls, and the steps behind its long ones."""

from collections import Counter

import grpc

from coablate.data.vectors import find_vectors
from coablate.plugins.engines import ENGINES
from coablate.rpc.request_checks import check_count, check_response_size, naming_fields
from coablate.rpc.service import Service
from coablate.store.artifacts import check_digest
from coablate.v1 import trainer_pb2 as messages
from coablate_trainer.explain import EXPLAIN
from coablate_trainer.steps import ENCODE, INDEX, RESPLIT, TRAIN


class Trainer(Service):
    steps = (INDEX, ENCODE, RESPLIT, TRAIN, EXPLAIN)
    plugins = ENGINES

    def GetVectors(
        self, request: messages.GetVectorsRequest, context: grpc.ServicerContext
    ) -> messages.GetVectorsResponse:
        check_digest(request.vectors, "vectors")
        check_count(request.words, "words")
        asked, found, size = Counter(request.words), {}, 0
        with naming_fields(request):
            for word, vector in find_vectors(self.artifacts, request.vectors, asked.keys()):
                # Counted as they are found, so that a whole model is never held.
                size += asked[word] * vector.nbytes
                check_response_size(size, "words")
                found[word] = vector.copy()
        response = messages.GetVectorsResponse()
        for word in request.words:
            if word in found:
                response.vectors.add(word=word, values=found[word].tolist())
            else:
                response.missing.append(word)
        check_response_size(response.ByteSize(), "words")
        return response
