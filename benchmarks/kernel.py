"""The kernel beside the first release's, gensim and fastText: one epoch of `wikipedia-en/AA`.

Usage: python -m benchmarks.kernel FOLDER [speed] [pool] [limit]

`pool` trains with the usual pool of negatives, with a large one, and with gensim, which has none.
"""

import os
import sys
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path

from benchmarks.common import WIKIPEDIA, print_table, spread, study_keys
from benchmarks.engines import ONE_REMOVAL, prepare
from benchmarks.limit import limit
from benchmarks.training import Job, train
from coablate.v1.trainer_pb2 import ARCHITECTURE_CBOW, ARCHITECTURE_SKIPGRAM
from coablate_flows.study.keys import Study


def speed(job: Job, words: int) -> None:
    engines = ["paired", "first release", "gensim", *["fastText"] * bool(find_spec("fasttext"))]
    # The kernels are compiled once for an installation, and here by a training on very few words.
    few = deepcopy(job.embedding)
    few.min_count = words // 100
    for engine in engines[:2]:
        train(job._replace(engine=engine, embedding=few, is_scored=False))
    done = {engine: train(job._replace(engine=engine)) for engine in engines}
    ours = done["paired"]
    rows = [
        [
            "thousands of words a CPU second",
            *(f"{words / t.cpu_seconds / 1e3:,.0f}" for t in done.values()),
        ],
        [
            "time, as a multiple",
            *(f"{t.cpu_seconds / ours.cpu_seconds:.2f}" for t in done.values()),
        ],
        ["the same bits", *("yes" if t.checksum == ours.checksum else "no" for t in done.values())],
        *([test, *(f"{t.quality[test]:.3f}" for t in done.values())] for test in ours.quality),
    ]
    print_table("CBOW with 300 dimensions", ["", *engines], rows)


def pool(job: Job, words: int) -> None:
    tests, rows = ["WordSim-353", "SimLex-999", "analogies"], []
    for name, architecture in {
        "CBOW": ARCHITECTURE_CBOW,
        "skip-gram": ARCHITECTURE_SKIPGRAM,
    }.items():
        job.embedding.architecture = architecture
        for engine in ("paired", "large pool", "gensim"):
            done = [train(job._replace(engine=engine, seed=seed)) for seed in (1, 2, 3)]
            speeds = spread((words / each.cpu_seconds / 1e3 for each in done), ",.0f")
            scores = (spread((each.quality[test] for each in done), ".3f") for test in tests)
            rows.append([name, engine, speeds, *scores])
            print(*rows[-1], sep=" | ", file=sys.stderr)
    print_table("One epoch", ["model", "engine", "thousands of words a CPU second", *tests], rows)


def main(folder: Path, *parts: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("COABLATE_HOME", str(folder / "home"))
    keys = study_keys([WIKIPEDIA / "AA"], ["colour"], embedding={"epochs": 1}, **ONE_REMOVAL)
    corpus, _, words, embedding = prepare(Study.model_validate(keys), folder)
    for part in parts or ("speed", "pool", "limit"):
        job = Job("paired", "with", 1, deepcopy(embedding), corpus, "", folder)
        {"speed": speed, "pool": pool, "limit": limit}[part](job, words)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), *sys.argv[2:])
