"""The default training beside the paper's: its quality, its lift and its time.

Usage: python -m benchmarks.recipe FOLDER [FILES]...

FILES is how many of the 300 files of wikipedia-en a corpus has. Each has about 160,000 words.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from gensim.models import KeyedVectors

from benchmarks.common import ROOT, WIKIPEDIA, Bench, open_bench, print_table
from benchmarks.training import similarity_and_analogies
from coablate.data import tables
from coablate.data.vectors import stream_vectors
from coablate_flows.outputs.outcome import Outcome
from coablate_flows.outputs.tables.study.base import StudyTables
from coablate_flows.study.protocols import PAPER_TRAINING

_TRAININGS = {"the paper's": PAPER_TRAINING, "default": {}}
_DATASETS = sorted((ROOT / "data/traits/single-label-trait-datasets").glob("en-*/*.csv"))
# The 97.5th percentile of the normal distribution.
_HALF_WIDTH = 1.96


def _figures(bench: Bench, outcome: Outcome) -> Iterator[Any]:
    [trained] = (step.artifact for step in outcome.log.stages["train"].steps.values())
    [learnt] = outcome.learning.values()
    words, rows = zip(*stream_vectors(bench.artifacts, trained.files["vectors"]), strict=True)
    vectors = KeyedVectors(len(rows[0]))
    vectors.add_vectors(list(words), list(rows))
    answers = StudyTables(outcome)["knowledge"]
    # With one seed and so many concepts, the interval is very nearly the normal one.
    z = [row["estimate"] * _HALF_WIDTH / (row["ci_high"] - row["estimate"]) for row in answers]
    [(_, *learning)] = tables.to_rows(
        bench.artifacts.read_table(learnt.files["learning"], tables.LEARNING)
    )
    yield from (f"{each:.2f}" for each in (*similarity_and_analogies(vectors).values(), *learning))
    yield f"{fmean(z):.2f}"
    yield f"{trained.cpu_seconds:.0f}"


def main(folder: Path, sizes: list[int]) -> None:
    files, rows = sorted(WIKIPEDIA.glob("*/*")), []
    datasets = {f"{p.parent.name} {p.stem}": {"path": str(p), "language": "en"} for p in _DATASETS}
    with open_bench(folder) as bench:
        for size in sizes:
            corpora = {"wikipedia": {"path": list(map(str, files[:size])), "language": "en"}}
            keys = {"corpora": corpora, "datasets": datasets, "arms": "with", "seeds": 1}
            for name, embedding in _TRAININGS.items():
                outcome = bench.run(keys | {"probes": "margin", "embedding": embedding})
                words = outcome.reads["wikipedia"].counts["words"]
                rows.append([f"{words / 1e6:.0f}M", name, *_figures(bench, outcome)])
    measures = ["WordSim-353", "SimLex-999", "analogies", "nearer", "crowding", "z", "CPU s"]
    print_table("One seed of each", ["words", "training", *measures], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), list(map(int, sys.argv[2:])) or [6, 31, 300])
