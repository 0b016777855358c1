"""Whether the reliable sentences of `explain` repeat, and whether its first ones are telling.

Usage: python -m benchmarks.evidence FOLDER [simulated] [wikipedia] [childes]

The sentences to be read are written to FOLDER. evidence_labels.csv has a label for each, by its
checksum. They are model-labelled.
"""

import csv
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import ROOT, WIKIPEDIA, Bench, example, open_bench, print_table
from coablate_flows.outputs.explanation.files import write_explanation
from coablate_flows.pipeline.explanation import explain, make_explainer, walk_for
from coablate_flows.pipeline.explanation.ranking import find_influences, rank
from coablate_flows.pipeline.explanation.reliability import find_reliable
from coablate_flows.report.explanation.findings import Findings
from coablate_flows.results.explanation import read_explanation
from coablate_flows.study.file import load_study
from coablate_flows.study.inputs import Inputs
from coablate_flows.study.inquiry import Inquiry, Query, inquire, narrowed
from coablate_flows.study.plan import resolve
from coablate_flows.study.plugins import Catalogue, Plugins

_SEEDS, _READ, _OF_A_CONCEPT = 3, 40, 5
# The whole dataset and so many of its concepts are explained under fresh seeds too.
_REPEATED_CONCEPTS = 2
_DRAWS, _SENTENCES, _STRONGEST = 50, 10_000, 100
_LABELS = Path(__file__).with_name("evidence_labels.csv")


def _simulate(draw: int, seeds: int, real: float, correlation: float, luck: str) -> tuple[Any, Any]:
    """The true means, and the seeds' influences. A sentence's scale varies over 3,000-fold."""
    chance, shape = np.random.default_rng(draw), (seeds, _SENTENCES)
    noise = chance.standard_t(2, shape) if luck == "heavy tails" else chance.normal(size=shape)
    if luck == "skewed":
        noise = (np.exp(noise) - np.exp(0.5)) / np.sqrt(np.e * (np.e - 1))
    if luck == "half shared":
        shared = chance.normal(size=(seeds, 5)) @ chance.normal(size=(5, _SENTENCES))
        noise = (noise + shared / 5**0.5) / 2**0.5
    means = chance.normal(0, (correlation / (1 - correlation)) ** 0.5, _SENTENCES)
    means[chance.random(_SENTENCES) >= real] = 0
    scales = np.exp(chance.normal(0, 2, _SENTENCES))
    return means * scales, (means + noise) * scales


def simulated() -> None:
    rows = []
    for real, correlation, luck in [
        *((0, 0, luck) for luck in ("normal", "heavy tails", "half shared", "skewed")),
        *((0.3, 0.9, luck) for luck in ("normal", "heavy tails")),
        *((1, correlation, "normal") for correlation in (0.25, 0.5, 0.7)),
    ]:
        row: list[object] = [f"{real:.0%}", correlation, luck]
        for seeds in (3, 5):
            rates = []
            for draw in range(_DRAWS):
                means, by_seed = _simulate(draw, seeds, real, correlation, luck)
                is_reliable, mean = find_reliable(by_seed), by_seed.mean(axis=0)
                false = (np.sign(mean) != np.sign(means))[is_reliable].sum()
                strongest = is_reliable[np.argsort(-np.abs(mean))[:_STRONGEST]]
                rates.append([false / max(is_reliable.sum(), 1), strongest.mean()])
            row += [f"{rate:.0%}" for rate in np.mean(rates, axis=0)]
        rows.append(row)
    header = ["real", "their correlation", "luck"]
    header += [f"{n} seeds: {what}" for n in (3, 5) for what in ("false", "of the strongest 100")]
    print_table(f"{_DRAWS} draws of {_SENTENCES:,} sentences", header, rows)


def _inquiry(bench: Bench, name: str, seeds: int) -> Inquiry:
    corpora: dict[str, dict[str, Any]] = {
        "wikipedia": {"path": list(map(str, sorted((WIKIPEDIA / "AA").iterdir())[:16]))},
        "childes": {"path": str(ROOT / "data/childes"), "speakers": "adults"},
    }
    dataset = {"wikipedia": "components", "childes": "colour"}[name]
    keys = {
        "corpora": {name: corpora[name] | {"language": "en"}},
        "datasets": {
            dataset: {"path": str(example("mcrae-en").datasets[dataset].path), "language": "en"}
        },
        "seeds": seeds,
    }
    (file := bench.folder / "study.yaml").write_text(json.dumps(keys))
    query = Query(verify=name == "wikipedia")
    study = narrowed(load_study(file), query)
    plan = resolve(study, Inputs.load(study), Plugins.of(study, Catalogue(bench.client)))
    return inquire(plan, query)


def _read_the_page(findings: Findings, to_be_read: Path) -> None:
    """Sets the first sentences of the page against the top of the whole dataset's ranking."""
    lists = {
        "the whole dataset's strongest": findings.lists.rows()[:_READ],
        "the page's first": [
            row for part in findings.lists.parts(_OF_A_CONCEPT) for row in part.sentences
        ][:_READ],
    }
    with _LABELS.open() as file:
        labels = {(row["part"], row["checksum"]): row["label"] for row in csv.DictReader(file)}
    with to_be_read.open("w") as file:
        columns = ["part", "checksum", "reliable", "text"]
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(row for rows in lists.values() for row in rows)
    kinds, table = ["direct", "indirect", "neither", "unlabelled"], []
    for title, rows in lists.items():
        found = Counter(labels.get((row["part"], row["checksum"]), "unlabelled") for row in rows)
        reliable = sum(row["reliable"] for row in rows)
        table.append([title, len(rows), reliable, *(found[kind] for kind in kinds)])
    print_table(
        f"{findings.design.corpus}: what is read", ["list", "sentences", "reliable", *kinds], table
    )


def _differences(by_seed: Any) -> Iterator[Any]:
    """Influences that are pure luck, with the quirks of real ones: one seed minus another."""
    for others in permutations(range(_SEEDS, 2 * _SEEDS)):
        for signs in [(1, 1, 1), (-1, 1, 1), (1, -1, 1), (1, 1, -1)]:
            yield (by_seed[:_SEEDS] - by_seed[list(others)]) * np.array(signs)[:, None]


def _agreement(by_seed: Any) -> list[str]:
    first, fresh = by_seed[:_SEEDS].mean(axis=0), by_seed[_SEEDS:].mean(axis=0)
    is_reliable, keeps_sign = find_reliable(by_seed[:_SEEDS]), np.sign(first) == np.sign(fresh)
    strongest = np.argsort(-np.abs(first))[:1000]
    tops = (set(np.argsort(-mean)[:_READ]) for mean in (first, fresh))
    nulls = [find_reliable(luck).any() for luck in _differences(by_seed)]

    def kept(places: Any) -> str:
        return f"{keeps_sign[places].mean():.0%} of {len(places):,}" if len(places) else "none"

    return [
        f"{np.corrcoef(first, fresh)[0, 1]:.2f}",
        str(len(set.intersection(*tops))),
        kept(np.flatnonzero(is_reliable)),
        kept(strongest[is_reliable[strongest]]),
        kept(strongest[~is_reliable[strongest]]),
        f"{sum(nulls)} of {len(nulls)}",
    ]


def on_real_text(bench: Bench, name: str) -> None:
    runner = bench.runner()
    explained = explain(_inquiry(bench, name, _SEEDS), runner)
    (folder := bench.folder / name).mkdir(exist_ok=True)
    write_explanation(folder, explained, bench.settings.scratch())
    findings = Findings(read_explanation(folder))
    _read_the_page(findings, folder.with_suffix(".csv"))
    if findings.folder.control:
        for table in (findings.proof.table(), findings.proof.control_table()):
            print_table(table.caption, table.header, table.rows)
    repeated = [explained.asked, *explained.parts[:_REPEATED_CONCEPTS]]
    explainer = walk_for(_inquiry(bench, name, 2 * _SEEDS), runner)[make_explainer]
    scores = [listing.score for listing in repeated]
    fresh = find_influences(explainer, scores, explainer.inquiry.seeds[_SEEDS:])
    rows = []
    for listing in repeated:
        by_seed = rank(explainer, [*listing.influences, *fresh[listing.score]]).by_seed
        rows.append([listing.score.part or "the dataset", *_agreement(by_seed)])
    header = ["lift of", "correlation", f"shared of the top {_READ}", "reliable: keep their sign"]
    header += ["of the strongest 1,000: reliable", "not reliable", "nulls with any reliable"]
    print_table(f"{name}: seeds 1 to 3 against seeds 4 to 6", header, rows)


def main(folder: Path, parts: Sequence[str]) -> None:
    if "simulated" in parts:
        simulated()
    with open_bench(folder) as bench:
        for name in ("wikipedia", "childes"):
            if name in parts:
                on_real_text(bench, name)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:] or ["simulated", "wikipedia", "childes"])
