"""The parser's short calls, and the steps behind its long ones."""

import threading

import grpc

from coablate.rpc.request_checks import check_sentences
from coablate.rpc.service import Service
from coablate.v1 import parser_pb2 as messages
from coablate.v1.text_pb2 import Edge
from coablate_parser.backends import load_backend
from coablate_parser.patterns.steps import ANALYZE, MATCH_PATTERN, check_pattern
from coablate_parser.steps import PARSE


class Parser(Service):
    steps = (PARSE, ANALYZE, MATCH_PATTERN)
    # The back ends are cached for the whole process.
    _backend_lock = threading.Lock()

    def Parse(
        self, request: messages.ParseRequest, context: grpc.ServicerContext
    ) -> messages.ParseResponse:
        check_sentences(request.sentences)
        response = messages.ParseResponse()
        with self._backend_lock:
            backend = load_backend(request.backend, request.language)
            for sentence in request.sentences:
                # A deadline does not stop a handler, and other calls wait for the back end.
                if not context.is_active():
                    break
                tokens = sentence.tokens
                edges = backend.parse(
                    sentence.text, [t.form for t in tokens], [t.start for t in tokens]
                )
                response.sentences.add(
                    text=sentence.text,
                    tokens=tokens,
                    edges=[Edge(**edge._asdict()) for edge in edges],
                )
        return response

    def CheckPattern(
        self, request: messages.CheckPatternRequest, context: grpc.ServicerContext
    ) -> messages.CheckPatternResponse:
        with self._backend_lock:
            return check_pattern(request)
