"""The changes in accuracy of examples/language-models/wikipedia.yaml, beside Patil et al.'s (2024).

Usage: python -m benchmarks.published_filters RESULTS
"""

import sys
from pathlib import Path

import pandas as pd

from benchmarks.common import ROOT, print_table
from coablate import api

# By the study's edit, their filter.
_FILTERS = {"there": "quantifier-existential-there", "superlatives": "quantifier-superlative"}


def _with_range(changes: pd.Series) -> str:
    return f"{changes.mean():+.3f} ({changes.min():+.3f} to {changes.max():+.3f})"


def main(folder: Path) -> None:
    published = pd.read_csv(ROOT / "data/rearing-results/filtered-corpus-training.csv.gz")
    theirs = published.query("arch == 'transformer'").groupby(["corpus", "blimp_benchmark"])
    scores, rows = api.load(folder).frame("results").query("probe == 'preference'"), []
    for (edit, dataset), found in scores.groupby(["rule", "dataset"], sort=False):
        paradigm = dataset.rpartition("/")[2]
        ours = found.pivot_table("score", "seed", "arm")
        other = theirs.get_group((_FILTERS[edit], paradigm))
        rows.append(
            [
                edit,
                paradigm,
                f"{ours['with'].mean():.3f}",
                _with_range(ours["without"] - ours["with"]),
                f"{other.full_all_seed_avg_acc.mean():.3f}",
                _with_range(other.blimp_delta_same_seed),
            ]
        )
    header = ["edit", "paradigm", "accuracy", "change", "their accuracy", "their change"]
    print_table("Means over the seeds, with their ranges", header, sorted(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
