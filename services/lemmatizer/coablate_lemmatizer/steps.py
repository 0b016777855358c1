"""The lemmatizer's steps, which split, lemmatise or tag a stored shard."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, TypeVar

import numpy as np

from coablate.data import tables
from coablate.data.passages import Passage, read_passages
from coablate.data.views import lemmas_fit
from coablate.errors import require
from coablate.nlp.languages import get_language
from coablate.nlp.models import spacy_versions
from coablate.rpc.request_checks import check_digests, check_pairs, requested_language
from coablate.store.artifacts import check_digest
from coablate.store.steps import Step, Work
from coablate.v1.lemmatizer_pb2 import (
    LemmatizeShardRequest,
    SplitShardRequest,
    TagCandidatesRequest,
)
from coablate_lemmatizer.annotate import annotating
from coablate_lemmatizer.candidates import candidate_rows
from coablate_lemmatizer.split import SplitSentence, split

Found = TypeVar("Found")

_MAX_KNOWN = 10_000


def _check_text(request: LemmatizeShardRequest | SplitShardRequest) -> dict[str, str]:
    check_digest(request.text, "text")
    return spacy_versions(requested_language(request.language))


def _batch_by_batch(
    work: Work,
    passages: list[Passage],
    find: Callable[[Sequence[str], set[int]], list[list[Found]]],
) -> Iterator[tuple[int, str, Found]]:
    """Apply `find` to a shard's batches, and give each sentence's id, document and result."""
    done = 0
    for _, rows in groupby(passages, key=lambda row: row.batch):
        batch = list(rows)
        whole = {index for index, row in enumerate(batch) if row.is_sentence}
        for row, found in zip(batch, find([row.text for row in batch], whole), strict=True):
            for index, each in enumerate(found):
                yield tables.sentence_id(row.number, index), row.document, each
        done += len(batch)
        work.report_progress(done / len(passages))


def _save_sentences(work: Work, sentences: list[tuple[int, str, SplitSentence]]) -> None:
    rows = [(id_, document, s.text, s.tokens, s.starts) for id_, document, s in sentences]
    work.counts.update(
        sentences=len(rows),
        tokens=sum(len(sentence.tokens) for *_, sentence in sentences),
        long_sentence_cuts=sum(sentence.was_cut for *_, sentence in sentences),
    )
    work.save("sentences", tables.from_rows(tables.SENTENCES, rows))


def _split(request: SplitShardRequest, work: Work) -> None:
    find = partial(split, get_language(request.language))
    _save_sentences(
        work, list(_batch_by_batch(work, read_passages(work.artifacts, request.text), find))
    )


def _lemmatize(request: LemmatizeShardRequest, work: Work) -> None:
    passages = read_passages(work.artifacts, request.text)
    with annotating(get_language(request.language)) as annotator:
        found = list(_batch_by_batch(work, passages, annotator.annotate))
    _save_sentences(work, [(id_, document, each) for id_, document, (each, _) in found])
    rows = [(id_, lemmas) for id_, _, (_, lemmas) in found]
    work.save("lemmas", tables.from_rows(tables.LEMMAS, rows))


def _check_tag(request: TagCandidatesRequest) -> dict[str, str]:
    check_digest(request.sentences, "sentences")
    check_pairs(request.dataset, "dataset")
    check_digests(request.known, "known", _MAX_KNOWN)
    return spacy_versions(requested_language(request.language))


def _tag(request: TagCandidatesRequest, work: Work) -> None:
    shard = work.artifacts.read_table(request.sentences, tables.SENTENCES)
    known: dict[int, list[str]] = {}
    for digest in () if request.parts_of_speech else request.known:
        earlier = work.artifacts.read_table(digest, tables.LEMMAS)
        # They are no part of the key, so another shard's would be served to every later caller.
        tagged = shard.filter(np.isin(shard["id"].to_numpy(), earlier["id"].to_numpy()))
        require(lemmas_fit(tagged, earlier), f"Blob {digest} holds another shard's lemmas.", digest)
        known.update(tables.to_rows(earlier))
    ids = shard["id"].to_pylist()

    def neighbours(row: int, rows: range) -> str:
        own = tables.passage_of(ids[row])
        near = [n for n in rows if 0 <= n < len(ids) and tables.passage_of(ids[n]) == own]
        return " ".join(shard["text"][n].as_py() for n in near)

    found: list[tuple[Any, ...]] = []
    with annotating(get_language(request.language)) as annotator:
        rows = candidate_rows(annotator, shard, request.dataset, request.parts_of_speech)
        for row in rows:
            if ids[row] not in known:
                known[ids[row]] = annotator.tag_in_context(
                    shard["text"][row].as_py(),
                    shard["tokens"][row].as_py(),
                    shard["starts"][row].as_py(),
                    before=neighbours(row, range(row - 3, row)),
                    after=neighbours(row, range(row + 1, row + 4)),
                    parts=request.parts_of_speech,
                )
                work.counts["tagged"] += 1
            found.append((ids[row], known[ids[row]]))
            work.report_progress(len(found) / len(rows))
    work.counts["candidates"] = len(found)
    file, schema = ("parts", tables.PARTS) if request.parts_of_speech else ("lemmas", tables.LEMMAS)
    work.save(file, tables.from_rows(schema, found))


SPLIT = Step("split", 2, SplitShardRequest, _check_text, _split)
LEMMATIZE = Step("lemmatize", 2, LemmatizeShardRequest, _check_text, _lemmatize)
TAG = Step("tag", 2, TagCandidatesRequest, _check_tag, _tag, hints=("known",))
