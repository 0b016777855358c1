"""The long call Explain: every sentence's influence on some scores of the model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import EMPTY
from coablate.data.attribution import MAX_SCORES
from coablate.errors import SetupError, require
from coablate.plugins import SentenceModel
from coablate.plugins.engines import EnginePlugin, Influence, Model, Training
from coablate.plugins.registry import Chosen
from coablate.rpc.request_checks import check_optional_digest, numbered
from coablate.store.steps import Step, Work
from coablate.v1.trainer_pb2 import ExplainRequest, ScoreGradient
from coablate_trainer.arm_text import EncodedArmText
from coablate_trainer.score_gradients import (
    check_score,
    read_sentence_gradient,
    read_vector_gradient,
)
from coablate_trainer.steps import (
    check_corpus,
    check_last_share,
    choose_engine,
    new_training,
    offers_of,
    open_arm,
    trains_on_gpu,
)

_MARKED_SENTENCES = 20_000


def _scores(request: ExplainRequest) -> dict[str, ScoreGradient]:
    """The request's scores, each under the start of its fields' names in a message."""
    if not request.scores:
        return {"": ScoreGradient(vectors=request.vectors, contexts=request.contexts)}
    require(
        not (request.vectors or request.contexts),
        "scores stands in place of vectors and contexts. Leave those out.",
    )
    return {f"{name}.": score for name, score in numbered(request.scores, "scores", MAX_SCORES)}


def _check(request: ExplainRequest) -> dict[str, str]:
    check_corpus(request.corpus)
    check_optional_digest(request.overlay, "overlay")
    engine = choose_engine(request.embedding)
    require(
        "influence" in offers_of(engine),
        f"embedding names the engine {engine.plugin.name}, which cannot differentiate its training "
        "with these settings.",
    )
    is_language_model = "sentences" in offers_of(engine)
    for prefix, score in _scores(request).items():
        check_score(score, prefix, is_language_model)
    check_last_share(request.last_share, "last_share")
    require(is_language_model or not request.last_share, "last_share is for a language model.")
    return engine.plugin.versions()


def _influences(engine: Chosen[EnginePlugin], job: Training, gradients: Sequence[Any]) -> Any:
    """What the engine gives for the gradients. It is still to be checked."""
    if engine.plugin.influences:
        return engine.call(engine.plugin.influences, job, gradients)
    assert engine.plugin.influence

    def for_one_score(number: int) -> Training:
        (scratch := job.scratch / str(number)).mkdir()
        return replace(
            job,
            report_progress=lambda share: job.report_progress((number + share) / len(gradients)),
            scratch=scratch,
            key=f"{job.key}-{number}",
        )

    return [
        engine.call(engine.plugin.influence, for_one_score(number), gradient)
        for number, gradient in enumerate(gradients)
    ]


def _explain(request: ExplainRequest, work: Work) -> None:
    engine = choose_engine(request.embedding)
    with open_arm(work.artifacts, request.corpus, request.overlay) as text:
        job, scores = new_training(request, text, work), _scores(request).items()
        gradients: Sequence[Model | SentenceModel]
        if "sentences" in offers_of(engine):
            words, job = text.vocabulary(), replace(job, last_share=request.last_share or 1)
            gradients = [read_sentence_gradient(work.artifacts, *named) for named in scores]
        else:
            words = text.vocabulary(request.embedding.min_count)
            shape = set(words), getattr(engine.options, "dimensions", None)
            gradients = [read_vector_gradient(work.artifacts, *named, *shape) for named in scores]
        found = _influences(engine, job, gradients)
        if not (
            isinstance(found, list | tuple)
            and len(found) == len(gradients)
            and all(_fits(influence, text.sentences, len(words)) for influence in found)
        ):
            raise SetupError(
                f"The engine {engine.plugin.name} must return an Influence for each score, with a "
                "number for each sentence and each word. Mend its function."
            )
        for number, influence in enumerate(found):
            _save(work, f"/{number}" if request.scores else "", influence, text, words)


def _fits(found: object, sentences: int, words: int) -> bool:
    if not isinstance(found, Influence):
        return False
    return (len(found.by_sentence), len(found.by_word)) == (sentences, words)


def _save(
    work: Work, suffix: str, found: Influence, text: EncodedArmText, words: list[str]
) -> None:
    require(
        np.isfinite(found.by_sentence).all(),
        "the influences are not finite, so the training is unstable. Lower its learning rate.",
    )
    ids, counts = text.ids(), text.counts[: len(words)]
    slots = np.argsort(ids)
    slots = slots[ids[slots] != EMPTY]
    by_sentence = pa.table([ids[slots], found.by_sentence[slots]], schema=tables.INFLUENCES)
    work.save(f"sentences{suffix}", by_sentence)
    by_word = pa.table([words, counts, found.by_word], schema=tables.WORD_INFLUENCES)
    work.save(f"words{suffix}", by_word)
    largest = slots[np.argsort(-np.abs(found.by_sentence[slots]))[:_MARKED_SENTENCES]]
    marks = [
        (int(ids[slot]), words[word], float(part))
        for slot in np.sort(largest)
        for word, part in zip(found.marked_words[slot], found.marked_parts[slot], strict=True)
        if part
    ]
    work.save(f"marks{suffix}", tables.from_rows(tables.MARKS, marks))
    work.counts["sentences"] = len(slots)


EXPLAIN = Step("explain", 1, ExplainRequest, _check, _explain, wants_gpu=trains_on_gpu)
