"""The verdict `effect` of corpora.csv, for two random halves of one corpus's documents."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.calibration.selections import CAREERS, small_corpus, small_paradigms
from benchmarks.calibration.trials import SEEDS, Trial, corpus_of
from benchmarks.common import Bench
from coablate_flows.outputs.tables.study.base import StudyTables
from coablate_flows.pipeline.graph import Walk
from coablate_flows.pipeline.stages.draw import document_sizes, draw_documents, draw_from
from coablate_flows.pipeline.stages.read import read_corpora
from coablate_flows.pipeline.study import outcome

_FILES, _WORDS_OF_FILES, _WORDS_OF_SMALL = 4, 160_000, 25_000
# A draw takes 18 trainings, which are therefore smaller than by default.
_TRAINING = {"dimensions": 32, "epochs": 8}


def halves_on_vectors(bench: Bench, draws: range) -> Iterator[Trial]:
    [corpus] = corpus_of(_FILES).values()
    keys = {"datasets": {"careers": CAREERS}, "probes": "margin", "embedding": _TRAINING}
    for draw in draws:
        yield from _compare(bench, corpus | {"words": _WORDS_OF_FILES}, keys, draw)


def halves_on_ngrams(bench: Bench, draws: range) -> Iterator[Trial]:
    """Its paradigm's sentences share a frame, and so share the luck of the documents."""
    [corpus], paradigm = small_corpus(bench).values(), small_paradigms(bench)["quantifiers"]
    keys = {"datasets": {"quantifiers": paradigm}, "embedding": {"engine": "ngram"}}
    for draw in draws:
        yield from _compare(bench, corpus | {"words": _WORDS_OF_SMALL}, keys, draw)


def _compare(
    bench: Bench, corpus: dict[str, Any], keys: dict[str, Any], draw: int
) -> Iterator[Trial]:
    """Each seed draws about half of a half.

    With `where`, each half would have to be split into sentences anew. So both corpora are the
    whole, and the other half's documents are made too long to be drawn.
    """
    print(f"two halves, draw {draw}", file=sys.stderr)
    plan = bench.plan(keys | {"corpora": {"one": corpus, "other": corpus}, "seeds": SEEDS})
    walk, wanted = Walk(plan, bench.runner()), corpus["words"]
    sizes = document_sizes(walk.runner, "one", walk[read_corpora]["one"])
    is_first = np.random.default_rng(draw).permutation(len(sizes.words)) % 2 == 0
    halves = {}
    for name, is_in_half in {"one": is_first, "other": ~is_first}.items():
        half = sizes._replace(words=np.where(is_in_half, sizes.words, wanted + 1))
        halves[name] = draw_from(walk.runner, name, half, wanted, plan.corpora[name].splits)
    walk.give(draw_documents, halves)
    for row in StudyTables(walk[outcome])["corpora"]:
        label = "two halves", row["dataset"], row["probe"], row["question"]
        yield Trial(*label, row["verdict"] == "effect", row["p"])
