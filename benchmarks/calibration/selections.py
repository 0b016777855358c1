"""The verdict `effect` of `placebo-without`, for text that is selected at random."""

import json
import math
import random
import shutil
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import pyarrow.json

from benchmarks.calibration.trials import SEEDS, WEAT, Trial, corpus_of
from benchmarks.common import ROOT, Bench
from coablate.data import tables
from coablate.data.outputs import csv_text
from coablate_flows.outputs.arm_folder import read_manifest
from coablate_flows.outputs.outcome import Outcome
from coablate_flows.pipeline.export import export_whole_corpus
from coablate_flows.pipeline.round_trip import export_arms, import_scores, matched_files

_FILES = 4
_DRAWS_TOGETHER = 10
_LISTED_SHARE = 0.02
_DOCUMENTS = {"a tenth of the documents": 1 / 10, "a third of the documents": 1 / 3}
_CAREERS = {
    "sets": str(WEAT),
    "targets": ["career", "family"],
    "attributes": ["male_terms", "female_terms"],
    "language": "en",
}
_PARADIGMS = {
    "determiners": "determiner_noun_agreement_1",
    "quantifiers": "existential_there_quantifiers_1",
}


def _studies(bench: Bench, draws: range) -> Iterator[tuple[str, dict[str, Any]]]:
    """What is drawn, and the keys of a study that has an edit for each of some draws."""
    keys = {"corpora": corpus_of(_FILES), "seeds": SEEDS, "arms": ["with", "without", "placebo"]}
    study = bench.plan(keys | {"datasets": {"careers": _CAREERS}, "rules": "sentence"}).study
    export_whole_corpus(bench.runner(), study, None, whole := bench.folder / "all.jsonl", True)
    sentences = [json.loads(line) for line in whole.read_text().splitlines()]
    documents = sorted({row["document"] for row in sentences})
    counts = Counter(word for row in sentences for word in row["text"].split() if word.isalpha())
    frequent = [word for word, _ in counts.most_common(1000)[100:]]

    def edit(drawn: str, draw: int) -> dict[str, Any]:
        chance, path = random.Random(f"{drawn} {draw}"), bench.folder / f"{drawn} {draw}.json"
        if drawn == "a list":
            listed = chance.sample(sentences, int(_LISTED_SHARE * len(sentences)))
            path.write_text("\n".join(map(json.dumps, listed)))
            return {"sentences": str(path)}
        if drawn == "a pattern":
            path.write_text(json.dumps({"regex": rf"\b({'|'.join(chance.sample(frequent, 3))})\b"}))
            return {"pattern": str(path)}
        return {
            "where": {"document": [d for d in documents if chance.random() < _DOCUMENTS[drawn]]}
        }

    for drawn in ("a list", "a pattern", *_DOCUMENTS):
        # The reserve cannot replace so many documents.
        places = {"replacement": "none"} if drawn in _DOCUMENTS else {}
        for start in range(0, len(draws), _DRAWS_TOGETHER):
            print(f"{drawn}, from draw {draws[start]}", file=sys.stderr)
            edits = {f"draw-{n}": edit(drawn, n) for n in draws[start : start + _DRAWS_TOGETHER]}
            yield drawn, keys | places | {"edits": edits}


def _trials(bench: Bench, drawn: str, outcome: Outcome, probes: Sequence[str]) -> Iterator[Trial]:
    assert outcome.effects
    for row in bench.artifacts.read_table(
        outcome.effects.files["effects"], tables.EFFECTS
    ).to_pylist():
        cell, contrast, _ = outcome.plan.comparisons[row["comparison"]]
        if contrast == "placebo-without" and row["probe"] in probes:
            yield Trial(drawn, cell.dataset, row["probe"], contrast, row["p"] < 0.05, row["p"])


def on_vectors(bench: Bench, draws: range) -> Iterator[Trial]:
    for drawn, keys in _studies(bench, draws):
        outcome = bench.run(keys | {"datasets": {"careers": _CAREERS}, "probes": "margin"})
        yield from _trials(bench, drawn, outcome, ["margin", "weat", "lean"])


def on_bigrams(bench: Bench, draws: range) -> Iterator[Trial]:
    datasets = {
        name: {"minimal_pairs": str(ROOT / f"data/blimp/{file}.jsonl"), "language": "en"}
        for name, file in _PARADIGMS.items()
    }
    for drawn, keys in _studies(bench, draws):
        plan, arms = bench.plan(keys | {"datasets": datasets}), bench.folder / "arms"
        shutil.rmtree(arms, ignore_errors=True)
        export_arms(plan, bench.runner(), arms, "jsonl")
        manifest = read_manifest(arms)
        for arm in manifest["arms"]:
            _count_bigrams(*(arms / arm[key] for key in ("text", "to_score", "scores")))
        outcome = import_scores(plan, bench.runner(), manifest, matched_files(arms, manifest))
        yield from _trials(bench, drawn, outcome, ["preference_gap", "preference"])


def _count_bigrams(text: Path, to_score: Path, scores: Path) -> None:
    """A trainer of one's own: bigrams, smoothed towards the words' frequencies."""

    def words_of(sentences: Sequence[str]) -> list[str]:
        return (
            f"<s> {' <s> '.join(sentences)}".lower().replace(".", " .").replace(",", " ,").split()
        )

    training, asked = (pyarrow.json.read_json(p)["text"].to_pylist() for p in (text, to_score))
    words = words_of(list(filter(None, training)))
    wanted = set(pairwise(words_of(asked)))
    singles, doubles = Counter(words), Counter(filter(wanted.__contains__, pairwise(words)))

    def score(first: str, second: str) -> float:
        alone = (singles[second] + 1) / (len(words) + len(singles))
        return math.log((doubles[first, second] + 50 * alone) / (singles[first] + 50))

    rows = [(each, sum(score(*pair) for pair in pairwise(words_of([each])))) for each in asked]
    scores.write_text(csv_text(["text", "log_probability"], rows))
