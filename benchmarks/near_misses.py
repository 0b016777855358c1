"""The second audit on real text: the McRae datasets' removals and near misses. Nothing is trained.

Usage: python -m benchmarks.near_misses FOLDER [LANGUAGE [FILES]]

FILES limits the corpus to its first so many files. The matches and the samples of near misses are
written to the folder, as JSON lines.
"""

import json
import os
import sys
from collections import Counter
from pathlib import Path

from benchmarks.common import example, print_table
from coablate.data import tables
from coablate.settings import load_settings
from coablate.v1.filter_pb2 import AblateRequest, MatchRequest, Rule
from coablate.v1.text_pb2 import VIEW_TOKENS, Split
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.datasets.pair_files import read_pairs
from coablate_flows.pipeline.runner import open_runner
from coablate_flows.pipeline.stages.read import read_corpus
from coablate_flows.pipeline.stages.scan import search
from coablate_flows.pipeline.stages.split import split_corpus
from coablate_flows.pipeline.stages.targets import Target
from coablate_flows.pipeline.stages.terms import analyze

_RULE = Rule(kind="RULE_KIND_SENTENCE")


def measure(language: str, folder: Path, files: int | None) -> None:
    study = example(f"mcrae-{language}")
    [(name, corpus)] = study.corpora.items()
    corpus = corpus.model_copy(update={"path": sorted(corpus.path[0].glob("*.bz2"))[:files]})
    with open_runner(load_settings(), "near misses") as runner:
        read = read_corpus(runner, name, Source.find(corpus))
        targets = {
            (label, 0): Target(label, analyze(runner, read_pairs(dataset.path), language), None)
            for label, dataset in study.datasets.items()
        }
        split = split_corpus(runner, name, language, read, False)
        scanned = search(runner, split, targets, VIEW_TOKENS)
        shards = {key: scanned.shards(key, False) for key in targets}
        matches = runner.run_stage(
            "match", {key: MatchRequest(shards=shards[key], rule=_RULE) for key in targets}
        )
        requests = {
            key: AblateRequest(
                shards=shards[key],
                rule=_RULE,
                dataset=target.pairs,
                split=Split(seed=study.split_seed, reserve=study.reserve),
                view=VIEW_TOKENS,
                dose=1,
                replacement="REPLACEMENT_RANDOM",
            )
            for key, target in targets.items()
        }
        removals = runner.run_stage("ablate", requests)
    for file, schema, results in [
        ("matches", tables.MATCHES, matches),
        ("near_misses", tables.NEAR_MISSES, removals),
    ]:
        lines = (
            json.dumps({"dataset": label} | row, ensure_ascii=False) + "\n"
            for (label, _), result in results.items()
            for row in runner.artifacts.read_table(result.files[file], schema).to_pylist()
        )
        (folder / f"{file}-{language}.jsonl").write_text("".join(lines), "utf-8")
    counts = [Counter(dict(removal.counts)) for removal in removals.values()]
    reasons = sorted({key for each in counts for key in each if key.startswith("near_misses")})
    rows = [[key, *(each[key] for each in counts)] for key in ("matched", "removed", *reasons)]
    rows.append(["CPU seconds", *(f"{each.cpu_seconds:.1f}" for each in removals.values())])
    print_table(f"Sentences of {name}", ["count", *study.datasets], rows)


if __name__ == "__main__":
    os.environ["COABLATE_HOME"] = sys.argv[1]
    for language in sys.argv[2:3] or ["en", "es"]:
        measure(language, Path(sys.argv[1]), int(sys.argv[3]) if sys.argv[3:] else None)
