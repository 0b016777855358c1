"""The long call Explain: every sentence's influence on a score of the model."""

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.arms import EMPTY
from coablate.data.vectors import stream_vectors
from coablate.errors import InputError, SetupError, require
from coablate.plugins.engines import Influence, Model
from coablate.rpc.request_checks import check_optional_digest
from coablate.store.artifacts import Artifacts, check_digest
from coablate.store.steps import Step, Work
from coablate.v1.trainer_pb2 import ExplainRequest
from coablate_trainer.steps import check_corpus, choose_engine, new_training, open_arm

_MARKED_SENTENCES = 20_000


def _check(request: ExplainRequest) -> dict[str, str]:
    check_corpus(request.corpus)
    check_optional_digest(request.overlay, "overlay")
    check_digest(request.vectors, "vectors")
    check_optional_digest(request.contexts, "contexts")
    engine = choose_engine(request.embedding)
    require(
        "influence" in engine.plugin.facts(engine.options)["offers"],
        f"embedding names the engine {engine.plugin.name}, which cannot differentiate its training "
        "with these settings.",
    )
    return engine.plugin.versions()


def _read_gradient(
    artifacts: Artifacts, request: ExplainRequest, known: list[str], dimensions: int | None
) -> Model:
    digests = {"vectors": request.vectors, "contexts": request.contexts}
    sides = {name: dict(stream_vectors(artifacts, d)) if d else {} for name, d in digests.items()}
    require(sides["vectors"], "vectors holds no vector.")
    words = sorted({word for side in sides.values() for word in side})
    zeros = np.zeros(dimensions or len(next(iter(sides["vectors"].values()))), np.float32)
    for name, side in sides.items():
        for word in sorted(side.keys() - set(known)):
            raise InputError(f"{name} has the word {word[:80]!r}, which the model does not.")
        require(
            all(len(row) == len(zeros) and np.isfinite(row).all() for row in side.values()),
            f"{name} must hold {len(zeros):,} finite numbers for each word, as the model does.",
        )
    vectors, contexts = (np.array([side.get(w, zeros) for w in words]) for side in sides.values())
    return Model(words, vectors, contexts)


def _explain(request: ExplainRequest, work: Work) -> None:
    engine = choose_engine(request.embedding)
    assert engine.plugin.influence
    with open_arm(work.artifacts, request.corpus, request.overlay) as text:
        words = text.vocabulary(request.embedding.min_count)
        dimensions = getattr(engine.options, "dimensions", None)
        gradient = _read_gradient(work.artifacts, request, words, dimensions)
        found = engine.call(engine.plugin.influence, new_training(request, text, work), gradient)
        ids, counts = text.ids(), text.counts[: len(words)]
    if not (
        isinstance(found, Influence)
        and (len(found.by_sentence), len(found.by_word)) == (len(ids), len(words))
    ):
        raise SetupError(
            f"The engine {engine.plugin.name} must return an Influence, with a number for each "
            "sentence and each word. Mend its function."
        )
    require(
        np.isfinite(found.by_sentence).all(),
        "the influences are not finite, so the training is unstable. Lower `embedding.alpha`.",
    )
    slots = np.argsort(ids)
    slots = slots[ids[slots] != EMPTY]
    work.save(
        "sentences", pa.table([ids[slots], found.by_sentence[slots]], tables.INFLUENCES.names)
    )
    work.save("words", pa.table([words, counts, found.by_word], schema=tables.WORD_INFLUENCES))
    largest = slots[np.argsort(-np.abs(found.by_sentence[slots]))[:_MARKED_SENTENCES]]
    marks = [
        (int(ids[slot]), words[word], float(part))
        for slot in np.sort(largest)
        for word, part in zip(found.marked_words[slot], found.marked_parts[slot], strict=True)
        if part
    ]
    work.save("marks", tables.from_rows(tables.MARKS, marks))
    work.counts["sentences"] = len(slots)


EXPLAIN = Step("explain", 1, ExplainRequest, _check, _explain)
