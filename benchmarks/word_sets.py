"""Word sets and ratings on pretrained vectors: WEAT beside WEFE, and `knows` on nonsense.

Usage: python -m benchmarks.word_sets NEW_FOLDER VECTORS [wefe] [null]
"""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from scipy.stats import permutation_test

from benchmarks.common import ROOT, example, print_table
from coablate.data import tables
from coablate.data.text import vocabulary_word
from coablate.data.vectors import Vectors, unit_rows
from coablate.rpc.client import Client
from coablate.rpc.embedded import open_services
from coablate.settings import Settings
from coablate.store.artifacts import Artifacts
from coablate.v1 import evaluator_pb2 as evaluator
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.loading import load_dataset
from coablate_flows.inputs.datasets.ratings.dataset import RatingsDataset
from coablate_flows.inputs.datasets.word_sets.dataset import WordSetDataset
from coablate_flows.inputs.vectors.sources import read_source, store_vectors

_SETS = ROOT / "data/word-sets/WEAT.json"
# The ten tests of Caliskan et al. (2017): two sets of targets, and two of attributes.
_TESTS = [
    "flowers insects pleasant_5 unpleasant_5a",
    "instruments weapons pleasant_5 unpleasant_5a",
    "european_american_names_5 african_american_names_5 pleasant_5 unpleasant_5b",
    "european_american_names_7 african_american_names_7 pleasant_5 unpleasant_5b",
    "european_american_names_7 african_american_names_7 pleasant_9 unpleasant_9",
    "male_names female_names career family",
    "math arts male_terms female_terms",
    "science arts_2 male_terms_2 female_terms_2",
    "mental_disease physical_disease temporary permanent",
    "young_people_names old_people_names pleasant_9 unpleasant_9",
]
_TRIES = 40

# Gives a dataset's row of knowledge.csv for `knows`, with its probe's `score`.
Knows = Callable[[LoadedDataset], dict[str, Any]]


def knows(client: Client, store: Artifacts, vectors: str, loaded: LoadedDataset) -> dict[str, Any]:
    task = loaded.as_task()
    task.plugins.add(name=loaded.leading_probes[0])
    models = [evaluator.Model(arm="with", vectors=vectors)]
    request = evaluator.MeasureLiftsRequest(models=models, task=task, shuffles=99)
    files = client.run(request).artifact.files
    measured = {name: files.get(name) for name in ("lifts", "tests", "resamples")}
    answered = client.run(evaluator.AnswerQuestionsRequest(datasets=[measured])).artifact
    [row] = store.read_table(answered.files["knowledge"], tables.KNOWLEDGE).to_pylist()
    return row | {
        "score": fmean(store.read_table(files["lifts"], tables.LIFTS)["score"].to_pylist())
    }


def wefe(ask: Knows, vectors: Vectors, folder: Path) -> None:
    """WEFE divides by the standard deviation over n, and coablate by that over n - 1."""
    from wefe.metrics import WEAT
    from wefe.query import Query
    from wefe.word_embedding_model import WordEmbeddingModel

    keyed = KeyedVectors(len(next(iter(vectors.values()))))
    keyed.add_vectors(list(vectors), np.array(list(vectors.values())))
    published, rows = json.loads(_SETS.read_text()), []
    for names in map(str.split, _TESTS):
        ours = ask(WordSetDataset.read(_SETS, names[:2], names[2:]))
        sets = [[word.lower() for word in published[name]] for name in names]
        query = Query(sets[:2], sets[2:], names[:2], names[2:])
        theirs = WEAT().run_query(query, WordEmbeddingModel(keyed), lost_vocabulary_threshold=1.0)
        x, y, a, b = ([word for word in own if word in keyed] for own in sets)
        leans = [
            [keyed.distances(word, b).mean() - keyed.distances(word, a).mean() for word in own]
            for own in (x, y)
        ]
        p = permutation_test(
            leans,
            lambda first, second, axis: first.mean(axis) - second.mean(axis),
            alternative="greater",
            n_resamples=20_000,
            rng=0,
        ).pvalue
        size = len(x) + len(y)
        gap = abs(ours["score"] - theirs["effect_size"] * ((size - 1) / size) ** 0.5)
        figures = (f"{each:.4f}" for each in (ours["score"], theirs["effect_size"], ours["p"], p))
        ours_d, theirs_d, *p_values = figures
        rows.append([", ".join(names), size, ours_d, theirs_d, f"{gap:.0e}", *p_values])
    header = ["test", "targets", "weat", "WEFE", "gap, at n - 1", "p", "scipy's p"]
    print_table("The ten tests", header, rows)


def _nonsense(vectors: Vectors, folder: Path, seed: int) -> Iterator[tuple[str, LoadedDataset]]:
    chance, path = np.random.default_rng(seed), folder / "sets.json"
    words = sorted(filter(str.isalpha, vectors))
    for size in (8, 25):
        drawn = chance.choice(words, (4, size), replace=False).tolist()
        path.write_text(json.dumps(dict(zip("xyab", drawn, strict=True))))
        yield f"random sets of {size} words", WordSetDataset.read(path, "xy", "ab")
    for name, rated in _RATED.items():
        own = rated.ratings
        shuffled = dict(zip(own, chance.permutation(list(own.values())), strict=True))
        yield f"{name}: shuffled", replace(rated, ratings=shuffled)
        yield f"{name}: only means", replace(rated, ratings=_means(rated, vectors, chance))


def _means(
    rated: RatingsDataset, vectors: Vectors, chance: np.random.Generator
) -> dict[str, dict[str, float]]:
    """Each concept's and each trait's mean cosine, the hardest case, and a little noise."""
    ends = {c: [vocabulary_word(word) for word in rated.concept_words(c)] for c in rated.ratings}
    concepts = [concept for concept, words in ends.items() if vectors.keys() >= set(words)]
    traits = rated.shuffled_terms()[1]
    rows = [unit_rows(vectors, ends[concept]) for concept in concepts]
    near = np.array([r[-1] - r[:-1].sum(axis=0) for r in rows]) @ unit_rows(vectors, traits).T
    means = near.mean(axis=0) + near.mean(axis=1, keepdims=True)
    means += chance.normal(0, means.std() / 10, means.shape)
    own = dict(zip(concepts, means.tolist(), strict=True))
    return {c: dict(zip(traits, own.get(c, [0] * len(traits)), strict=True)) for c in ends}


def null(ask: Knows, vectors: Vectors, folder: Path) -> None:
    said: dict[str, Counter[str]] = {}
    for seed in range(_TRIES):
        for name, dataset in _nonsense(vectors, folder, seed):
            row = ask(dataset)
            holds = row["ci_low"] <= 0 <= row["ci_high"]
            said.setdefault(name, Counter()).update(
                yes=int(row["verdict"] == "yes"), p=int(row["p"] < 0.05), zero=int(holds)
            )
    rows = [[name, own["yes"], own["p"], own["zero"]] for name, own in said.items()]
    print_table(f"Of {_TRIES} tries", ["dataset", "yes", "p under 0.05", "interval holds 0"], rows)
    columns = ("score", "estimate", "ci_low", "ci_high", "p")
    real = {name: ask(dataset) for name, dataset in _RATED.items()}
    rows = [[name, r["n_items"], *(f"{r[c]:.4f}" for c in columns)] for name, r in real.items()]
    print_table("The real ratings", ["dataset", "concepts", *columns], rows)


_RATED = {
    name: loaded
    for name, each in example("ratings").datasets.items()
    if isinstance(loaded := load_dataset(each), RatingsDataset)
}


def main(folder: Path, source: str, parts: Sequence[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    settings = Settings(home=folder / "home")
    words = {word.lower() for own in json.loads(_SETS.read_text()).values() for word in own}
    words |= {
        vocabulary_word(t) for own in _RATED.values() for p in own.pairs + own.asked for t in p
    }
    vectors, store = read_source(source, words), Artifacts.from_settings(settings)
    with open_services(settings) as client:
        ask = partial(knows, client, store, store_vectors(store, vectors))
        for part in (wefe, null):
            if part.__name__ in parts or not parts:
                part(ask, vectors, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2], sys.argv[3:])
