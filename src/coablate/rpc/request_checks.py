"""Checks what requests carry: lists, references, sentences and pairs. Errors name the field."""

from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from google.protobuf.message import Message

from coablate.data import tables
from coablate.data.arms import Ids
from coablate.data.text import MAX_PASSAGE_CHARACTERS
from coablate.errors import CoablateError, require
from coablate.nlp.languages import Language, get_language
from coablate.rpc.connection import MAX_MESSAGE_BYTES
from coablate.store.artifacts import Artifacts, check_digest
from coablate.v1.text_pb2 import Alias, PairSet, Sentence, Term

Entry = TypeVar("Entry")

MAX_SENTENCE_TOKENS = 256
MAX_INLINE_CHARACTERS = 1_000_000
MAX_INLINE_TEXTS = 20_000
# An empty entry takes two bytes of a message, and a hundred as a Python object.
MAX_ENTRIES = 1_000_000
# A name may be quoted in an error, and gRPC drops an error of more than a few kilobytes.
MAX_NAME_CHARACTERS = 500
_MAX_FORMS = 1000
_FIELDS_NAMED = 3


def check_count(entries: Sized, field: str, most: int = MAX_ENTRIES, least: int = 0) -> None:
    require(len(entries) >= least, f"{field} is empty.")
    require(len(entries) <= most, f"{field} has {len(entries):,} entries. The limit is {most:,}.")


def numbered(
    entries: Sequence[Entry], field: str, most: int = MAX_ENTRIES, least: int = 0
) -> Iterator[tuple[str, Entry]]:
    """Each entry after its name, such as `shards[2]`, once their number has been checked."""
    check_count(entries, field, most, least)
    return ((f"{field}[{number}]", entry) for number, entry in enumerate(entries))


def check_name(name: str, field: str) -> None:
    require(len(name) <= MAX_NAME_CHARACTERS, f"{field} has over {MAX_NAME_CHARACTERS} characters.")


def check_optional_digest(digest: str, field: str) -> None:
    if digest:
        check_digest(digest, field)


def check_digests(digests: Sequence[str], field: str, most: int, least: int = 0) -> None:
    for name, digest in numbered(digests, field, most, least):
        check_digest(digest, name)


def check_distinct_sentences(
    artifacts: Artifacts, shards: Sequence[str], field: str = "shards", schema: Any = None
) -> None:
    """Refuse shards in which a sentence id repeats. It reads the store, so a step calls it."""

    def ids_of(number: int) -> Ids:
        table = artifacts.read_table(shards[number], schema or tables.SENTENCES, "id")
        return np.sort(table["id"].to_numpy())

    mend = "Give each shard once, and each sentence an id of its own."
    # Only the ranges are kept, since those of one corpus's shards do not overlap.
    ranges: list[tuple[int, int, int]] = []
    highest = -1
    for number in range(len(shards)):
        if not len(ids := ids_of(number)):
            continue
        require(np.diff(ids).all(), f"{field}[{number}] has a sentence id twice. {mend}")
        first, last = int(ids[0]), int(ids[-1])
        # Shards mostly come in the order of their ids, and then none can overlap.
        if first <= highest:
            for other, low, high in ranges:
                if low <= last and first <= high:
                    require(
                        not np.isin(ids, ids_of(other)).any(),
                        f"{field}[{number}] repeats sentence ids of {field}[{other}]. {mend}",
                    )
        ranges.append((number, first, last))
        highest = max(highest, last)


def requested_language(code: str) -> Language:
    check_name(code, "language")
    return get_language(code)


def check_inline_size(texts: Sequence[str], field: str) -> None:
    require(
        sum(map(len, texts)) <= MAX_INLINE_CHARACTERS,
        f"{field} holds over {MAX_INLINE_CHARACTERS:,} characters. Send it in several calls.",
    )


def check_response_size(size: int, field: str) -> None:
    """Refuse an oversized response, which gRPC would report with a busy server's status."""
    require(
        size <= MAX_MESSAGE_BYTES,
        f"{field} asks for a response of over {MAX_MESSAGE_BYTES >> 20} MiB. Send it in several "
        "calls.",
    )


def check_sentences(sentences: Sequence[Sentence]) -> None:
    for field, sentence in numbered(sentences, "sentences", MAX_INLINE_TEXTS):
        tokens, text, end = sentence.tokens, sentence.text, 0
        for name, token in numbered(tokens, f"{field}.tokens", MAX_SENTENCE_TOKENS, least=1):
            require(token.form, f"{name}.form is empty.")
            written = text[token.start : token.start + len(token.form)]
            require(
                token.start >= end and written.replace(" ", "_") == token.form,
                f"{name}.form {token.form[:40]!r} is not at {name}.start, {token.start}, of "
                f"{field}.text, after the token before it.",
            )
            end = token.start + len(token.form)
        for name, edge in numbered(sentence.edges, f"{field}.edges", len(tokens) ** 2):
            for side, index in (("head", edge.head), ("dependent", edge.dependent)):
                require(0 <= index < len(tokens), f"{name}.{side} is {index}, which is no token.")
    check_inline_size([sentence.text for sentence in sentences], "sentences")


def check_pairs(dataset: PairSet, field: str, least: int = 1) -> None:
    if dataset.digest:
        require(not dataset.pairs, f"{field}.digest stands in place of {field}.pairs. Give one.")
        check_digest(dataset.digest, f"{field}.digest")
        return
    checked = set()
    for name, pair in numbered(dataset.pairs, f"{field}.pairs", least=least):
        for role, term in (("concept", pair.concept), ("trait", pair.trait)):
            if (key := term.SerializeToString()) not in checked:
                checked.add(key)
                _check_term(term, f"{name}.{role}")


def check_naming(term: Term, field: str) -> None:
    """Checks a term's aliases, capitals, part of speech and word. It need not have tokens yet."""
    check_name(term.word, f"{field}.word")
    require(
        term.word.split() == [term.word],
        f"{field}.word must be one word, without spaces, since the term has aliases, capitals or "
        "a part of speech.",
    )
    require(
        term.part_of_speech in ("", *tables.PARTS_OF_SPEECH),
        f"{field}.part_of_speech must be one of {', '.join(tables.PARTS_OF_SPEECH)}.",
    )
    spellings: list[tuple[str, Term | Alias]] = [(field, term)]
    spellings += numbered(term.aliases, f"{field}.aliases", _MAX_FORMS)
    for name, spelling in spellings:
        if spelling.tokens:
            _check_tokens(spelling, name)
        check_name(spelling.text, f"{name}.text")
        require(spelling.text.strip(), f"{name}.text is empty.")
        require(
            spelling.capitals.lower() in ("", spelling.text),
            f"{name}.capitals must differ from {name}.text only by its capitals.",
        )


def _check_term(term: Term, field: str) -> None:
    if term.word or term.aliases or term.capitals or term.part_of_speech:
        check_naming(term, field)
        for name, alias in numbered(term.aliases, f"{field}.aliases"):
            _check_tokens(alias, name)
    _check_tokens(term, field)


def _check_tokens(term: Term | Alias, field: str) -> None:
    require(term.tokens, f"{field}.tokens is empty. Send pairs as AnalyzePairs gives them.")
    for name, token in numbered(term.tokens, f"{field}.tokens", MAX_PASSAGE_CHARACTERS):
        check_count(token.keys, f"{name}.keys", _MAX_FORMS, least=1)
        check_count(token.inflections, f"{name}.inflections", _MAX_FORMS)
        check_count(token.ambiguous_plurals, f"{name}.ambiguous_plurals", _MAX_FORMS)


@contextmanager
def naming_fields(request: Message) -> Iterator[None]:
    """Prefix an error about a blob with the request's fields that refer to that blob."""
    try:
        yield
    except CoablateError as error:
        fields = list(islice(_holding(request, error.blob), _FIELDS_NAMED)) if error.blob else []
        if not fields:
            raise
        raise error.about(" or ".join(fields)) from None


def _holding(value: Any, digest: str, path: str = "") -> Iterator[str]:
    if isinstance(value, str) and value == digest:
        yield path
    if not isinstance(value, Message):
        return
    for field, inner in value.ListFields():
        name = f"{path}.{field.name}".lstrip(".")
        if not field.is_repeated:
            yield from _holding(inner, digest, name)
        elif field.type in (field.TYPE_STRING, field.TYPE_MESSAGE):
            for key, entry in inner.items() if isinstance(inner, Mapping) else enumerate(inner):
                yield from _holding(entry, digest, f"{name}[{key}]")
