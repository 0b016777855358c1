"""The lemmatizer's steps, which split, lemmatise or tag a stored shard."""

from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from coablate.data import tables
from coablate.data.passages import Passage, read_passages
from coablate.data.views import lemmas_fit
from coablate.errors import require
from coablate.nlp.languages import get_language
from coablate.nlp.models import spacy_versions
from coablate.rpc.pair_sets import pair_index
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
from coablate_lemmatizer.split import split

_BATCHES_AT_ONCE = 128
_MAX_KNOWN = 10_000


def _check_text(request: LemmatizeShardRequest | SplitShardRequest) -> dict[str, str]:
    check_digest(request.text, "text")
    return spacy_versions(requested_language(request.language))


def _batches(passages: list[Passage]) -> list[list[Passage]]:
    return [list(rows) for _, rows in groupby(passages, key=lambda row: row.batch)]


def _save_sentences(work: Work, sentences: pa.Table, cuts: int) -> None:
    tokens = len(pc.list_flatten(sentences["starts"]))
    work.counts.update(sentences=len(sentences), tokens=tokens, long_sentence_cuts=cuts)
    work.save("sentences", sentences)


def _split(request: SplitShardRequest, work: Work) -> None:
    passages = read_passages(work.artifacts, request.text)
    batches, found = _batches(passages), [tables.SENTENCES.empty_table()]
    cuts = 0
    # A shard may be set to any size, and spaCy's tokens take far more memory than its text.
    for done in range(0, len(batches), _BATCHES_AT_ONCE):
        work.report_progress(done / len(batches))
        some = batches[done : done + _BATCHES_AT_ONCE]
        rows = [row for batch in some for row in batch]
        whole = {number for number, row in enumerate(rows) if row.is_sentence}
        texts = [[row.text for row in batch] for batch in some]
        table = split(get_language(request.language), texts, whole)
        row_of = table["passage"].to_numpy()
        ids = tables.sentence_id(
            np.array([r.number for r in rows])[row_of], table["index"].to_numpy()
        )
        documents = pa.array([row.document for row in rows], pa.string()).take(row_of)
        columns = [ids, documents, *table.select(["text", "tokens", "starts"]).columns]
        found.append(pa.table(columns, schema=tables.SENTENCES))
        cuts += int(table["was_cut"].to_numpy().sum())
    _save_sentences(work, pa.concat_tables(found).combine_chunks(), cuts)


def _lemmatize(request: LemmatizeShardRequest, work: Work) -> None:
    batches = _batches(read_passages(work.artifacts, request.text))
    sentences, lemmas, cuts = [], [], 0
    with annotating(get_language(request.language)) as annotator:
        for done, batch in enumerate(batches):
            work.report_progress(done / len(batches))
            whole = {index for index, row in enumerate(batch) if row.is_sentence}
            annotated = annotator.annotate([row.text for row in batch], whole)
            for row, found in zip(batch, annotated, strict=True):
                for index, (sentence, its_lemmas) in enumerate(found):
                    id_ = tables.sentence_id(row.number, index)
                    sentences.append(
                        (id_, row.document, sentence.text, sentence.tokens, sentence.starts)
                    )
                    lemmas.append((id_, its_lemmas))
                    cuts += sentence.was_cut
    _save_sentences(work, tables.from_rows(tables.SENTENCES, sentences), cuts)
    work.save("lemmas", tables.from_rows(tables.LEMMAS, lemmas))


def _check_tag(request: TagCandidatesRequest) -> dict[str, str]:
    check_digest(request.sentences, "sentences")
    check_pairs(request.dataset, "dataset")
    check_digests(request.known, "known", _MAX_KNOWN)
    return spacy_versions(requested_language(request.language))


def _tag(request: TagCandidatesRequest, work: Work) -> None:
    shard = work.artifacts.read_table(request.sentences, tables.SENTENCES)
    known: dict[int, list[str]] = {}
    # The earlier tables hold lemmas, which say nothing of parts of speech.
    reusable = [] if request.parts_of_speech else list(request.known)
    for digest in reusable:
        earlier = work.artifacts.read_table(digest, tables.LEMMAS)
        # They are no part of the key, so another shard's would be served to every later caller.
        tagged = shard.filter(np.isin(shard["id"].to_numpy(), earlier["id"].to_numpy()))
        require(lemmas_fit(tagged, earlier), f"Blob {digest} holds another shard's lemmas.", digest)
        known.update(tables.to_rows(earlier))
    ids = shard["id"].to_pylist()

    def neighbours(row: int, rows: range) -> str:
        passage = tables.passage_of(ids[row])
        near = [n for n in rows if 0 <= n < len(ids) and tables.passage_of(ids[n]) == passage]
        return " ".join(shard["text"][n].as_py() for n in near)

    found: list[tuple[Any, ...]] = []
    index = pair_index(work.artifacts, request.dataset)
    with annotating(get_language(request.language)) as annotator:
        rows = candidate_rows(annotator, shard, index, request.parts_of_speech)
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
