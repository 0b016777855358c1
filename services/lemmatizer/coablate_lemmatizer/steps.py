from collections.abc import Iterator
from itertools import groupby
from typing import Any

from coablate import tables
from coablate.artifacts import check_digest
from coablate.languages import Language, get_language
from coablate.models import spacy_versions
from coablate.steps import Step, Work
from coablate.v1.lemmatizer_pb2 import LemmatizeShardRequest
from coablate_lemmatizer.annotate import AnnotatedSentence, annotating


def _check(request: LemmatizeShardRequest) -> dict[str, str]:
    check_digest(request.text, "text")
    return spacy_versions(get_language(request.language))


def _annotate(
    passages: list[dict[str, Any]], language: Language, work: Work
) -> Iterator[tuple[dict[str, Any], list[AnnotatedSentence]]]:
    done = 0
    with annotating(language) as annotator:
        for _, rows in groupby(passages, key=lambda row: row["batch"]):
            batch = list(rows)
            yield from zip(batch, annotator.annotate([row["text"] for row in batch]), strict=True)
            done += len(batch)
            work.report_progress(done / len(passages))


def _lemmatize(request: LemmatizeShardRequest, work: Work) -> None:
    passages = work.artifacts.read_table(request.text, tables.TEXT).to_pylist()
    sentences, lemmas = [], []
    for row, found in _annotate(passages, get_language(request.language), work):
        for index, sentence in enumerate(found):
            id_ = tables.sentence_id(row["passage"], index)
            sentences.append(
                (id_, row["document"], sentence.text, sentence.tokens, sentence.starts)
            )
            lemmas.append((id_, sentence.lemmas))
            work.counts["tokens"] += len(sentence.tokens)
            work.counts["long_sentence_cuts"] += sentence.was_cut
    work.counts["sentences"] = len(sentences)
    work.save("sentences", tables.from_rows(tables.SENTENCES, sentences))
    work.save("lemmas", tables.from_rows(tables.LEMMAS, lemmas))


LEMMATIZE = Step("lemmatize", 1, LemmatizeShardRequest, _check, _lemmatize)
