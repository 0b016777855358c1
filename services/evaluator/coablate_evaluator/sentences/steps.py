"""The long call that scores sentences, and the reading of its result."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.model_formats import format_of, scores_file
from coablate.data.vectors import Matrix
from coablate.data.word_scores import read_word_scores
from coablate.errors import require
from coablate.libraries import library_versions
from coablate.nlp.language_models import find_language_model
from coablate.plugins import SentenceModel
from coablate.rpc.folders import check_files, write_files
from coablate.rpc.request_checks import numbered
from coablate.store.artifacts import Artifacts, check_digest, digest_of_files
from coablate.store.steps import Step, Work
from coablate.v1.evaluator_pb2 import Model, ScoreSentencesRequest
from coablate_evaluator.sentences.scorers import SCORERS
from coablate_evaluator.sentences.unigram import unigram_model


def _check(request: ScoreSentencesRequest) -> dict[str, str]:
    require(
        bool(request.files) != bool(request.installed),
        "files or installed must be set, and not both.",
    )
    check_files(request.files, "files")
    check_digest(request.sentences, "sentences")
    for name, digest in numbered(request.further_sentences, "further_sentences"):
        check_digest(digest, name)
    versions = library_versions(*format_of(request.files).libraries)
    if request.installed:
        files = sorted(find_language_model(request.installed).glob("[!.]*.*"))
        versions[request.installed] = digest_of_files(files)
    return versions


def _score(request: ScoreSentencesRequest, work: Work) -> None:
    parts = []
    named = [
        ("sentences", request.sentences),
        *numbered(request.further_sentences, "further_sentences"),
    ]
    for name, digest in named:
        parts.append(work.artifacts.read_table(digest, tables.TEXTS)["text"].to_pylist())
        require(parts[-1] and all(parts[-1]), f"{name} must have rows, each with a text.")
    folder = find_language_model(request.installed) if request.installed else work.scratch
    write_files(work.artifacts, request.files, folder)
    scorer = SCORERS[format_of(request.files)](folder, request.installed or "The model in files")
    total = sum(map(len, parts))
    for number, texts in enumerate(parts):
        rows = []
        for row in scorer.score(texts, not request.no_start_token):
            rows.append(row)
            work.report_progress((work.counts["sentences"] + len(rows)) / total)
        work.counts.update(sentences=len(rows), tokens=sum(row[2] for row in rows))
        work.save(scores_file(number), tables.from_rows(tables.WORD_SCORES, rows))


def sentence_reader(
    artifacts: Artifacts, sentences: Sequence[str]
) -> Callable[[Model, int], SentenceModel]:
    """A function that reads a model's scores of these sentences. It takes the model's index too."""

    @cache
    def unigram(*digests: str) -> SentenceModel:
        counts = [artifacts.read_table(digest, tables.VOCABULARY) for digest in digests]
        return unigram_model(pa.concat_tables(counts), sentences)

    def read(model: Model, index: int) -> SentenceModel:
        table = read_word_scores(artifacts, model.sentences)
        scores = dict(tables.to_rows(table.select(["text", "log_probability"])))
        for text in sentences:
            if (score := scores.get(text)) is not None and math.isfinite(score):
                continue
            shown = repr(text[:80])
            require(text in scores, f"models[{index}].sentences has no score for {shown}.")
            require(scores[text] is not None, f"{shown} is too long for the model. Shorten it.")
            require(math.isfinite(scores[text]), f"The model's score of {shown} is not finite.")
        surprisals = _StoredSurprisals(table, index)
        of_corpus = unigram(model.word_counts) if model.word_counts else None
        if model.pretraining_counts:
            of_both = unigram(model.word_counts, model.pretraining_counts)
            return SentenceModel(scores, of_both, surprisals, corpus_unigram=of_corpus)
        return SentenceModel(scores, of_corpus, surprisals)

    return read


class _StoredSurprisals(Mapping[str, Matrix]):
    """A table's surprisals by sentence. Most probes read none, so they are unpacked on demand."""

    def __init__(self, table: pa.Table, index: int) -> None:
        self._table, self._index = table, index

    @cached_property
    def _by_text(self) -> dict[str, Matrix]:
        by_text = {}
        for text, listed in tables.to_rows(self._table.select(["text", "surprisals"]).drop_null()):
            by_text[text] = surprisals = np.array(listed, np.float64)
            require(
                surprisals.shape == (len(text.split()),) and np.isfinite(surprisals).all(),
                f"models[{self._index}].sentences must have a finite surprisal for each word of "
                f"{text[:80]!r}.",
            )
        return by_text

    def __getitem__(self, text: str) -> Matrix:
        return self._by_text[text]

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_text)

    def __len__(self) -> int:
        return len(self._by_text)


SCORE_SENTENCES = Step("score_sentences", 3, ScoreSentencesRequest, _check, _score)
