from itertools import groupby

from coablate import tables
from coablate.artifacts import check_digest
from coablate.languages import get_language
from coablate.models import spacy_versions
from coablate.steps import Step, Work
from coablate.v1.lemmatizer_pb2 import LemmatizeShardRequest
from coablate_lemmatizer.annotate import load_annotator


def _check(request: LemmatizeShardRequest) -> dict[str, str]:
    check_digest(request.text, "text")
    return spacy_versions(get_language(request.language))


def _lemmatize(request: LemmatizeShardRequest, work: Work) -> None:
    passages = work.artifacts.read_table(request.text, tables.TEXT).to_pylist()
    annotator = load_annotator(get_language(request.language))
    sentences, lemmas, done = [], [], 0
    for _, rows in groupby(passages, key=lambda row: row["batch"]):
        batch = list(rows)
        annotated = annotator.annotate([row["text"] for row in batch])
        for row, found in zip(batch, annotated, strict=True):
            for index, sentence in enumerate(found):
                id_ = tables.sentence_id(row["passage"], index)
                sentences.append(
                    (id_, row["document"], sentence.text, sentence.tokens, sentence.starts)
                )
                lemmas.append((id_, sentence.lemmas))
                work.counts.update(
                    sentences=1,
                    tokens=len(sentence.tokens),
                    long_sentence_cuts=int(sentence.was_cut),
                )
        done += len(batch)
        work.report_progress(done / len(passages))
    work.save("sentences", tables.from_rows(tables.SENTENCES, sentences))
    work.save("lemmas", tables.from_rows(tables.LEMMAS, lemmas))


LEMMATIZE = Step("lemmatize", 1, LemmatizeShardRequest, _check, _lemmatize)
