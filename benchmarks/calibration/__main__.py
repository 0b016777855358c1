"""Prints the calibration table.

Usage: python -m benchmarks.calibration FOLDER [PART ...] [FIRST_DRAW [DRAWS]]

The parts are `datasets`, `ladder` and `paradigms`, which ask what a model knows, and random
selections of text for `vectors`, `ngram` and `transformer`. `halves` and `halves-ngram` compare two
random halves of a corpus. Another first draw, such as 40, gives new draws. It resumes in the same
folder.
"""

import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from benchmarks.calibration.datasets import random_datasets
from benchmarks.calibration.halves import halves_on_ngrams, halves_on_vectors
from benchmarks.calibration.ladder import random_ladders
from benchmarks.calibration.paradigms import random_paradigms
from benchmarks.calibration.selections import on_ngrams, on_transformers, on_vectors
from benchmarks.calibration.trials import DRAWS, Trial
from benchmarks.common import open_bench, print_table

_PARTS = {
    "datasets": random_datasets,
    "ladder": random_ladders,
    "paradigms": random_paradigms,
    "vectors": on_vectors,
    "ngram": on_ngrams,
    "transformer": on_transformers,
    "halves": halves_on_vectors,
    "halves-ngram": halves_on_ngrams,
}


def print_trials(trials: Iterable[Trial]) -> None:
    cells: dict[tuple[str, ...], dict[str, Counter[str]]] = {}
    for trial in trials:
        row = cells.setdefault((trial.drawn, trial.dataset, trial.probe), {})
        counts = row.setdefault(trial.question, Counter())
        counts.update(draws=1, said=int(trial.is_found), p=int(trial.p < 0.05))
    questions = list(dict.fromkeys(question for row in cells.values() for question in row))
    rows = [
        [
            *label,
            *("{said} ({p}) of {draws}".format_map(row[q]) if q in row else "" for q in questions),
        ]
        for label, row in cells.items()
    ]
    title = "Draws that say `yes` or `effect`, and in brackets those with p under 0.05"
    print_table(title, ["drawn at random", "dataset", "probe", *questions], rows)


def main(folder: Path, arguments: list[str]) -> None:
    numbers = [int(argument) for argument in arguments if argument.isdecimal()]
    first = numbers[0] if numbers else 0
    draws = numbers[1] if len(numbers) > 1 else DRAWS
    named = [name for name in _PARTS if name in arguments] or list(_PARTS)
    with open_bench(folder) as bench:
        for name in named:
            print_trials(_PARTS[name](bench, range(first, first + draws)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:])
