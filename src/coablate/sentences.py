"""Checks sentences and pairs as requests carry them."""

from collections.abc import Sequence

from coablate.errors import require
from coablate.v1.text_pb2 import PairSet, Sentence

MAX_SENTENCE_TOKENS = 256
MAX_INLINE_CHARACTERS = 1_000_000


def check_inline_size(texts: Sequence[str], field: str) -> None:
    require(
        sum(map(len, texts)) <= MAX_INLINE_CHARACTERS,
        f"{field} holds over {MAX_INLINE_CHARACTERS:,} characters. Send it in several calls.",
    )


def check_sentences(sentences: Sequence[Sentence]) -> None:
    check_inline_size([sentence.text for sentence in sentences], "sentences")
    for number, sentence in enumerate(sentences):
        field, tokens = f"sentences[{number}]", sentence.tokens
        require(
            0 < len(tokens) <= MAX_SENTENCE_TOKENS,
            f"{field}.tokens must have 1 to {MAX_SENTENCE_TOKENS} entries, as Lemmatize gives.",
        )
        end = 0
        for token in tokens:
            written = sentence.text[token.start : token.start + len(token.form)]
            require(
                token.start >= end and token.form and written.replace(" ", "_") == token.form,
                f"{field}.tokens: {token.form!r} does not start at {token.start} in the text.",
            )
            end = token.start + len(token.form)
        for edge in sentence.edges:
            require(
                0 <= edge.head < len(tokens) and 0 <= edge.dependent < len(tokens),
                f"{field}.edges: {edge.head} to {edge.dependent} is not between two tokens.",
            )


def check_pairs(dataset: PairSet, field: str) -> None:
    terms = [term for pair in dataset.pairs for term in (pair.concept, pair.trait)]
    require(
        terms and all(term.tokens and all(t.keys for t in term.tokens) for term in terms),
        f"{field} must have pairs as the lemmatizer's AnalyzePairs gives them.",
    )
