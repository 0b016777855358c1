"""The steps of a ladder, on pairs whose concepts or whose trait words are drawn at random.

Several draws share their models, whose ladder is that of all their concepts and traits together. No
route knows which trait is whose, so each draw's tests hold as they would with a ladder of its own.
"""

import random
from collections.abc import Iterator, Sequence

from benchmarks.calibration.datasets import (
    Dataset,
    at_random,
    real_datasets,
    train_together,
    usable_words,
)
from benchmarks.calibration.trials import Trial
from benchmarks.common import Bench
from coablate.data.arms import without_step
from coablate.v1.evaluator_pb2 import MeasureLiftsRequest

_FILES = 6
_ROUTES = ["direct", "associates", "peers"]
_PROBES = ["margin", "rank", "association"]
_RANDOM_CONCEPTS, _DRAWS_TOGETHER = 200, 20


def random_ladders(bench: Bench, draws: range) -> Iterator[Trial]:
    _, counts = train_together(bench, ["war", "city", "king"], ["old", "new"], _FILES, arms="with")
    real, *_ = real_datasets(counts)
    words = [word for word in usable_words(counts) if word not in {*real.concepts, *real.traits}]
    pool = random.Random(f"ladder {draws[0]}").sample(words, _RANDOM_CONCEPTS)
    drawn = [real.renamed(at_random(real.concepts, pool, draw), {}) for draw in draws]
    yield from _try_together(bench, "concepts", drawn)
    drawn = [real.renamed({}, at_random(real.traits, words, draw)) for draw in draws]
    for start in range(0, len(drawn), _DRAWS_TOGETHER):
        yield from _try_together(bench, "trait words", drawn[start : start + _DRAWS_TOGETHER])


def _try_together(bench: Bench, drawn: str, datasets: Sequence[Dataset]) -> Iterator[Trial]:
    concepts = sorted({word for dataset in datasets for word in dataset.concepts})
    traits = sorted({word for dataset in datasets for word in dataset.traits})
    models, _ = train_together(bench, concepts, traits, _FILES, routes=_ROUTES)
    for dataset in datasets:
        request = MeasureLiftsRequest(models=models, task=dataset.task(_PROBES), shuffles=99)
        for row in bench.answers(request):
            question, step = without_step(row["question"])
            if question != "share":
                label, is_found = f"pairs, up to {step or _ROUTES[0]}", row["verdict"] == "yes"
                yield Trial(drawn, label, row["probe"], question, is_found, row["p"])
