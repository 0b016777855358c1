"""Reads the gradients of the scores that Explain is asked about."""

import math

import numpy as np

from coablate.data import tables
from coablate.data.vectors import stream_vectors
from coablate.errors import InputError, require
from coablate.plugins import SentenceModel
from coablate.plugins.engines import Model
from coablate.rpc.request_checks import check_optional_digest
from coablate.store.artifacts import Artifacts, check_digest
from coablate.v1.trainer_pb2 import ScoreGradient


def check_score(score: ScoreGradient, prefix: str, is_language_model: bool) -> None:
    """`prefix` is the start of its fields' names in a message."""
    if is_language_model:
        require(
            score.sentences and not (score.vectors or score.contexts),
            "A language model's scores must each have sentences, and no vectors or contexts.",
        )
        check_digest(score.sentences, f"{prefix}sentences")
        return
    check_digest(score.vectors, f"{prefix}vectors")
    check_optional_digest(score.contexts, f"{prefix}contexts")
    require(not score.sentences, f"{prefix}sentences is for a language model.")


def read_sentence_gradient(
    artifacts: Artifacts, prefix: str, score: ScoreGradient
) -> SentenceModel:
    rows = list(tables.to_rows(artifacts.read_table(score.sentences, tables.SENTENCE_GRADIENT)))
    require(
        rows and len({text for text, _, _ in rows if text and text.strip()}) == len(rows),
        f"{prefix}sentences must have rows, each with a text of its own.",
    )
    for text, of_sentence, of_words in rows:
        weights = [of_sentence, *(of_words or [])]
        require(
            all(weight is not None and math.isfinite(weight) for weight in weights)
            and (of_words is None or len(of_words) == len(text.split())),
            f"{prefix}sentences must have a finite weight for {text[:80]!r}, and for all of its "
            "words or none.",
        )
    return SentenceModel(
        {text: of_sentence for text, of_sentence, _ in rows},
        surprisals={text: np.array(of_words) for text, _, of_words in rows if of_words},
    )


def read_vector_gradient(
    artifacts: Artifacts, prefix: str, score: ScoreGradient, known: set[str], dimensions: int | None
) -> Model:
    digests = {"vectors": score.vectors, "contexts": score.contexts}
    sides = {name: dict(stream_vectors(artifacts, d)) if d else {} for name, d in digests.items()}
    require(sides["vectors"], f"{prefix}vectors holds no vector.")
    words = sorted({word for side in sides.values() for word in side})
    zeros = np.zeros(dimensions or len(next(iter(sides["vectors"].values()))), np.float32)
    for name, side in sides.items():
        for word in sorted(side.keys() - known):
            raise InputError(
                f"{prefix}{name} has the word {word[:80]!r}, which the model does not."
            )
        require(
            all(len(row) == len(zeros) and np.isfinite(row).all() for row in side.values()),
            f"{prefix}{name} must hold {len(zeros):,} finite numbers for each word, as the model "
            "does.",
        )
    vectors, contexts = (np.array([side.get(w, zeros) for w in words]) for side in sides.values())
    return Model(words, vectors, contexts)
