"""Tagging on demand: its speed beside the full spaCy pipeline, and the matches that it finds.

Usage: python -m benchmarks.text NEW_FOLDER
"""

import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from benchmarks.common import example, print_table, spread
from coablate.data import tables
from coablate.data.pair_index import PairIndex
from coablate.data.pairs import Pair
from coablate.nlp.languages import get_language
from coablate.nlp.models import find_spacy_model
from coablate.rpc.embedded import open_services
from coablate.settings import load_settings
from coablate.store.artifacts import Artifacts
from coablate.store.steps import Step, Work
from coablate.v1 import lemmatizer_pb2 as messages
from coablate.v1.text_pb2 import VIEW_TOKENS, PairSet
from coablate_filter.layers import with_lemmas
from coablate_filter.targets.scan import Scan
from coablate_flows.inputs.corpora.shards import Source, text_shards
from coablate_flows.inputs.datasets.pair_files import read_pairs
from coablate_flows.pipeline.runner import Runner, on_threads
from coablate_flows.pipeline.stages import terms as pairs
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_lemmatizer.steps import LEMMATIZE, SPLIT, TAG

_SHARDS = 8
# The full pipeline is slow, so it gets only the last few.
_TIMED_SHARDS = 3


def _inputs(language: str) -> tuple[list[str], dict[str, list[PairSet]]]:
    """Text shards and pairs. As true pairs are rare, `crossed` gives each concept every trait."""
    study, settings = example(f"mcrae-{language}"), load_settings()
    [corpus] = study.corpora.values()
    files = sorted(corpus.path[0].glob("*.bz2"))[:40]
    true = [read_pairs(dataset.path) for dataset in study.datasets.values()]
    crossed = [[Pair(*p) for p in product(*map(set, zip(*each, strict=True)))] for each in true]
    with open_services(settings) as client:
        runner = Runner(settings, client, partial(on_threads, 1))
        read = read_corpus(runner, language, Source.find(corpus.model_copy(update={"path": files})))
        return text_shards(read)[:_SHARDS], {
            kind: [pairs.analyze(runner, each, language) for each in datasets]
            for kind, datasets in [("true", true), ("crossed", crossed)]
        }


def measure(language: str) -> list[str]:
    import spacy

    # Loaded first, so that it has spaCy's own settings.
    full = spacy.load(find_spacy_model(get_language(language)))
    threadpool_limits(1)
    shards, datasets = _inputs(language)
    artifacts = Artifacts.from_settings(load_settings())

    def run(step: Step[Any], request: Any) -> Work:
        work = Work(artifacts, load_settings().scratch(), lambda share: None)
        step.run(request, work)
        return work

    def tag(sentences: str, kind: str) -> list[str]:
        layers: list[str] = []
        for dataset in datasets[kind]:
            request = messages.TagCandidatesRequest(
                sentences=sentences, language=language, dataset=dataset, known=layers
            )
            layers.append(run(TAG, request).files["lemmas"])
        return layers

    def matches(sentences: str, lemmas: str, dataset: PairSet) -> set[tuple[int, str, str]]:
        table = artifacts.read_table(sentences, tables.SENTENCES)
        tagged = with_lemmas(artifacts, table, lemmas, untagged_too=False)
        return {hit[:3] for hit in Scan(tagged, PairIndex(dataset)).hits({}, VIEW_TOKENS)}

    speeds, counts = [], Counter[tuple[str, str]]()
    for number, text in enumerate(shards):
        started = time.process_time()
        split = run(SPLIT, messages.SplitShardRequest(text=text, language=language))
        sentences = split.files["sentences"]
        layers = {"true": tag(sentences, "true")}
        ours = time.process_time() - started
        if number >= len(shards) - _TIMED_SHARDS:
            started = time.process_time()
            for _ in full.pipe(artifacts.read_table(text, tables.TEXT)["text"].to_pylist()):
                pass
            thousands = split.counts["tokens"] / 1000
            speeds.append((thousands / (time.process_time() - started), thousands / ours))
        layers["crossed"] = tag(sentences, "crossed")
        everything = run(LEMMATIZE, messages.LemmatizeShardRequest(text=text, language=language))
        for kind in datasets:
            for dataset, lemmas in zip(datasets[kind], layers[kind], strict=True):
                wanted = matches(everything.files["sentences"], everything.files["lemmas"], dataset)
                found = matches(sentences, lemmas, dataset)
                counts[kind, "wanted"] += len(wanted)
                counts[kind, "found"] += len(wanted & found)
                counts[kind, "extra"] += len(found - wanted)
    return [
        language,
        *(spread(each, ".1f") for each in zip(*speeds, strict=True)),
        spread((ours / theirs for theirs, ours in speeds), ".1f"),
        *(f"{counts[kind, 'found']:,} of {counts[kind, 'wanted']:,}" for kind in datasets),
        str(sum(counts[kind, "extra"] for kind in datasets)),
    ]


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    os.environ["COABLATE_HOME"] = str(folder)
    with ProcessPoolExecutor(2, get_context("spawn"), max_tasks_per_child=1) as pool:
        rows = list(pool.map(measure, ["en", "es"]))
    header = ["language", "full pipeline", "on demand", "ratio", "true pairs", "crossed", "extra"]
    print_table("Thousands of tokens a CPU second, and the matches found", header, rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
