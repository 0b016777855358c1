"""The three questions, on datasets whose concepts or whose trait words are drawn at random.

Several draws share their models: the blind arm loses every meeting of any of their concepts with
any of their traits.
"""

import json
import math
import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from benchmarks.calibration.trials import SEEDS, WEAT, Trial, corpus_of
from benchmarks.common import Bench, example
from coablate.data import tables
from coablate.data.decoys import DECOYS_FOR_A_TEMPLATE, choose_decoys, decoy_words
from coablate.data.minimal_pairs import filled
from coablate.data.vectors import read_vectors
from coablate.v1 import evaluator_pb2 as evaluator
from coablate_flows.inputs.datasets.loading import load_dataset

_FILES = 20
_TEMPLATE = "The {concept} is {trait}."
_RANDOM_CONCEPTS, _MOST_CONCEPTS = 300, 100
# Random trait words are drawn among those with such counts, and so many draws share their models.
_LEAST_COUNT, _MOST_COUNT, _DRAWS_TOGETHER = 20, 500, 10


class Dataset(NamedTuple):
    """By kind, `cells` has a concept's trait, its set, or its rating of a trait."""

    kind: str
    cells: list[tuple[str, str, float]]
    sets: dict[str, list[str]]

    @property
    def concepts(self) -> list[str]:
        return sorted({concept for concept, *_ in self.cells})

    @property
    def traits(self) -> list[str]:
        return sorted({w for _, trait, _ in self.cells for w in self.sets.get(trait, [trait])})

    def renamed(self, concepts: Mapping[str, str], traits: Mapping[str, str]) -> "Dataset":
        cells = [(concepts.get(c, c), traits.get(t, t), value) for c, t, value in self.cells]
        sets = {name: [traits.get(w, w) for w in words] for name, words in self.sets.items()}
        return Dataset(self.kind, cells, sets)

    def task(self, probes: Sequence[str]) -> evaluator.ProbeTask:
        task = evaluator.ProbeTask(plugins=[{"name": name} for name in probes], seed=33)
        for concept, trait, value in self.cells:
            if self.kind == "ratings":
                task.ratings.add(concept=concept, trait=trait, value=value)
            else:
                task.pairs.add(concept=concept, trait=trait)
        for name, words in self.sets.items():
            task.sets.add(name=name, terms=words)
        return task


def real_datasets(counts: Mapping[str, int]) -> list[Dataset]:
    """McRae's materials, instruments and weapons, and the colours of objects, in known words."""
    known = {word for word, count in counts.items() if count >= 10 and word.isalpha()}
    materials = load_dataset(example("mcrae-en").datasets["materials"]).pairs
    lists = json.loads(WEAT.read_text())
    sides = {"instruments": "pleasant_5", "weapons": "unpleasant_5a"}
    sets = {name: sorted(known.intersection(lists[name]))[:8] for name in sides.values()}
    objects = load_dataset(example("ratings").datasets["objects"])
    rated = sorted(known & {concept for concept, _ in objects.pairs} - {"orange"})[:_MOST_CONCEPTS]
    return [
        Dataset("pairs", [(c, t, 1) for c, t in materials if {c, t} <= known], {}),
        Dataset(
            "word sets", [(w, sides[n], 1) for n in sides for w in lists[n] if w in known], sets
        ),
        Dataset("ratings", [(c, *r) for c in rated for r in objects.ratings_of(c).items()], {}),
    ]


def usable_words(counts: Mapping[str, int]) -> list[str]:
    return sorted(w for w, n in counts.items() if _LEAST_COUNT <= n <= _MOST_COUNT and w.isalpha())


def random_datasets(bench: Bench, draws: range) -> Iterator[Trial]:
    _, counts = train_together(bench, ["war", "city", "king"], ["old", "new"])
    usable = usable_words(counts)
    for real in real_datasets(counts):
        words = [word for word in usable if word not in {*real.concepts, *real.traits}]
        pool = random.Random(f"{real.kind} {draws[0]}").sample(words, _RANDOM_CONCEPTS)
        drawn = [real.renamed(at_random(real.concepts, pool, draw), {}) for draw in draws]
        yield from _try_together(bench, "concepts", drawn, counts)
        drawn = [real.renamed({}, at_random(real.traits, words, draw)) for draw in draws]
        for start in range(0, len(drawn), _DRAWS_TOGETHER):
            together = drawn[start : start + _DRAWS_TOGETHER]
            yield from _try_together(bench, "trait words", together, counts)


def at_random(words: Sequence[str], pool: Sequence[str], draw: int) -> dict[str, str]:
    return dict(zip(words, random.Random(draw).sample(pool, len(words)), strict=True))


def train_together(
    bench: Bench, concepts: Sequence[str], traits: Sequence[str], files: int = _FILES, **more: Any
) -> tuple[list[evaluator.Model], dict[str, int]]:
    """The models of all arms under default settings, and the first seed's counts."""
    size = max(len(concepts), len(traits))
    rows = [f"{concepts[n % len(concepts)]},{traits[n % len(traits)]}" for n in range(size)]
    (path := bench.folder / "together.csv").write_text("\n".join(["concept,trait", *rows]))
    datasets = {"together": {"path": str(path), "language": "en"}}
    keys = {"seeds": SEEDS, "probes": "margin", "keep_vectors": "all", **more}
    outcome = bench.run({"corpora": corpus_of(files), "datasets": datasets, **keys})
    labelled = {(ref.condition.label, ref.seed): model for ref, model in outcome.models.items()}
    models = [
        evaluator.Model(arm=arm, seed=seed, vectors=model.vectors, contexts=model.contexts)
        for (arm, seed), model in labelled.items()
    ]
    for step, made in outcome.made.items():
        if made.by_seed:
            removed = f"{made.first.counts['removed']:,} sentences, shortfall {made.shortfall:.0%}"
            print(f"up to {step.route}: {removed}", file=sys.stderr)
    [encoded] = outcome.log.stages["encode"].steps.values()
    counts = bench.artifacts.read_table(encoded.artifact.files["vocabulary"], tables.VOCABULARY)
    return models, {word: count for word, count in tables.to_rows(counts) if count >= 5}


def _try_together(
    bench: Bench, drawn: str, datasets: Sequence[Dataset], counts: Mapping[str, int]
) -> Iterator[Trial]:
    print(f"{datasets[0].kind}: {len(datasets)} draws of the {drawn}", file=sys.stderr)
    concepts = sorted({word for each in datasets for word in each.concepts})
    models, _ = train_together(
        bench, concepts, sorted({word for each in datasets for word in each.traits})
    )
    with ThreadPoolExecutor(bench.settings.workers) as threads:
        for trials in threads.map(partial(_try, bench, drawn, models, counts), datasets):
            yield from trials


def _try(
    bench: Bench,
    drawn: str,
    models: Sequence[evaluator.Model],
    counts: Mapping[str, int],
    dataset: Dataset,
) -> list[Trial]:
    probes = {
        "pairs": ["margin", "rank", "association"],
        "word sets": ["weat", "margin"],
        "ratings": ["ratings"],
    }[dataset.kind]
    # It never reads a trait's word, so other trait words are the same dataset to it.
    if (dataset.kind, drawn) == ("pairs", "concepts"):
        probes.append("multiclass")
    task = dataset.task(probes)
    requests = {dataset.kind: evaluator.MeasureLiftsRequest(models=models, task=task, shuffles=99)}
    if dataset.kind == "pairs":
        requests["templates"] = _as_templates(bench, models, counts, dataset)
    return [
        Trial(drawn, kind, row["probe"], row["question"], row["verdict"] == "yes", row["p"])
        for kind, request in requests.items()
        for row in bench.answers(request)
        if row["question"] != "share"
    ]


def _as_templates(
    bench: Bench, models: Sequence[evaluator.Model], counts: Mapping[str, int], dataset: Dataset
) -> evaluator.MeasureLiftsRequest:
    """word2vec stands in for a language model, with its own prediction of the trait's word."""
    concepts, traits = dataset.concepts, dataset.traits
    own = {trait: trait for trait in traits}
    decoys = choose_decoys(own, {*concepts, *traits}, counts, DECOYS_FOR_A_TEMPLATE)
    request = evaluator.MeasureLiftsRequest(
        task=dataset.task(["preference_gap", "preference"]),
        shuffles=99,
        decoys=[{"trait": trait, "words": words} for trait, words in decoys.items()],
    )
    request.task.templates.append(_TEMPLATE)
    words = sorted({*traits, *decoy_words(decoys)})
    for model in models:
        inputs = read_vectors(bench.artifacts, model.vectors, set(concepts))
        outputs = read_vectors(bench.artifacts, model.contexts, set(words))
        rows = []
        for concept, word in product(concepts, words):
            is_known = concept in inputs and word in outputs
            fit = float(inputs[concept] @ outputs[word]) if is_known else 0
            rows.append((filled(_TEMPLATE, concept, word), fit + math.log(counts[word]), None))
        scores = bench.artifacts.put_table(tables.from_rows(tables.SENTENCE_SCORES, rows))
        request.models.add(arm=model.arm, seed=model.seed, sentences=scores)
    return request
