"""What the parts of the calibration share."""

import json
from typing import Any, NamedTuple

from benchmarks.common import ROOT, WIKIPEDIA, Bench
from coablate_flows.pipeline.export import export_whole_corpus

DRAWS = 40
SEEDS = 3
WEAT = ROOT / "data/word-sets/WEAT.json"


class Trial(NamedTuple):
    """One draw's answer to one question. It is judged alone, with no correction for others."""

    drawn: str
    dataset: str
    probe: str
    question: str
    is_found: bool
    p: float


def corpus_of(files: int) -> dict[str, Any]:
    """The key `corpora`, for the first files of AA. Each has about 160,000 words."""
    paths = sorted((WIKIPEDIA / "AA").iterdir())[:files]
    return {"wikipedia": {"path": list(map(str, paths)), "language": "en"}}


def sentences_of(bench: Bench, corpora: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of `export corpus`."""
    datasets = {
        "any": {
            "minimal_pairs": str(ROOT / "data/blimp/determiner_noun_agreement_1.jsonl"),
            "language": "en",
        }
    }
    keys = {"corpora": corpora, "datasets": datasets, "embedding": {"engine": "ngram"}}
    study, path = bench.plan(keys).study, bench.folder / "all.jsonl"
    export_whole_corpus(bench.runner(), study, None, path, True)
    return [json.loads(line) for line in path.read_text().splitlines()]
