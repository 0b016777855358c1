"""The lemmatizer's gRPC service."""

from itertools import starmap

import grpc

from coablate.data.spellings import spellings_of
from coablate.data.text import MAX_PASSAGE_CHARACTERS, cut_passages, normalize
from coablate.errors import InputError, require
from coablate.rpc.request_checks import (
    MAX_INLINE_TEXTS,
    check_count,
    check_inline_size,
    check_naming,
    numbered,
    requested_language,
)
from coablate.rpc.service import Service
from coablate.v1 import lemmatizer_pb2 as messages
from coablate.v1.text_pb2 import Pair, Sentence, Token
from coablate_lemmatizer.annotate import annotating
from coablate_lemmatizer.sentences import SplitSentence
from coablate_lemmatizer.steps import LEMMATIZE, SPLIT, TAG
from coablate_lemmatizer.terms import pair_analyzer

_MAX_MARKS = 1000
_MAX_NAMES = 100_000


class Lemmatizer(Service):
    steps = (SPLIT, LEMMATIZE, TAG)

    def Lemmatize(
        self, request: messages.LemmatizeRequest, context: grpc.ServicerContext
    ) -> messages.LemmatizeResponse:
        texts = numbered(request.texts, "texts", MAX_INLINE_TEXTS)
        check_inline_size(request.texts, "texts")
        for field, text in texts:
            _check_words(text, field)
        response = messages.LemmatizeResponse()
        with annotating(requested_language(request.language)) as annotator:
            for text in request.texts:
                sentences = response.texts.add().sentences
                for passage in cut_passages(normalize(text)):
                    # A deadline does not stop a handler, and other calls wait for the annotator.
                    if not context.is_active():
                        return response
                    found = list(starmap(_message, annotator.annotate([passage])[0]))
                    if request.parts_of_speech:
                        [tagged] = annotator.annotate([passage], parts=True)
                        for sentence, (_, parts) in zip(found, tagged, strict=True):
                            for token, part in zip(sentence.tokens, parts, strict=True):
                                token.part_of_speech = part
                    sentences.extend(found)
        return response

    def AnalyzePairs(
        self, request: messages.AnalyzePairsRequest, context: grpc.ServicerContext
    ) -> messages.AnalyzePairsResponse:
        check_count(request.pairs, "pairs")
        check_inline_size([pair.concept + pair.trait for pair in request.pairs], "pairs")
        for field, pair in numbered(request.pairs, "pairs"):
            _check_words(f"{pair.concept} {pair.trait}", field)
        pairs = [
            Pair(concept=normalize(pair.concept.lower()), trait=normalize(pair.trait.lower()))
            for pair in request.pairs
        ]
        for field, pair in numbered(pairs, "pairs"):
            for role, term in (("concept", pair.concept), ("trait", pair.trait)):
                require(
                    0 < len(term) <= MAX_PASSAGE_CHARACTERS,
                    f"{field}.{role} must have 1 to {MAX_PASSAGE_CHARACTERS:,} characters.",
                )
        for field, name in numbered(request.names, "names", _MAX_NAMES):
            check_naming(name, field)
        spellings = [spelling.text for name in request.names for spelling in spellings_of(name)]
        check_inline_size(spellings, "names")
        with annotating(requested_language(request.language)) as annotator:
            analyze = pair_analyzer(annotator, request.names)
            return messages.AnalyzePairsResponse(pairs=map(analyze, pairs))

    def ListStopWords(
        self, request: messages.ListStopWordsRequest, context: grpc.ServicerContext
    ) -> messages.ListStopWordsResponse:
        with annotating(requested_language(request.language)) as annotator:
            return messages.ListStopWordsResponse(words=sorted(annotator.nlp.Defaults.stop_words))


def _check_words(text: str, field: str) -> None:
    """Refuse a word with so many marks that tokenising it, in quadratic time, would stall."""
    for word in text.split():
        if len(word) > _MAX_MARKS and len(word) - sum(map(str.isalnum, word)) > _MAX_MARKS:
            raise InputError(
                f"{field} has over {_MAX_MARKS:,} punctuation marks or accents between two spaces."
            )


def _message(sentence: SplitSentence, lemmas: list[str]) -> Sentence:
    columns = zip(sentence.tokens, lemmas, sentence.starts, strict=True)
    tokens = [Token(form=form, lemma=lemma, start=start) for form, lemma, start in columns]
    return Sentence(text=sentence.text, tokens=tokens)
