"""CPU time and peak memory of reading datasets and lists, at one size and at ten times it.

Usage: python -m benchmarks.tables NEW_FOLDER
"""

import gzip
import json
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from string import ascii_lowercase

from benchmarks.common import print_table
from coablate_flows.inputs.datasets.pairs import PairDataset
from coablate_flows.inputs.datasets.ratings.dataset import RatingsDataset
from coablate_flows.inputs.datasets.ratings.files import RatingsKeys
from coablate_flows.inputs.datasets.sentences.minimal_pairs import MinimalPairsDataset
from coablate_flows.inputs.edits.sentence_lists import read_sentence_list
from coablate_flows.inputs.score_files import read_scores

_WORDS = ["".join(letters) + "z" for letters in product(ascii_lowercase, repeat=3)]


def _word(number: int, among: int = len(_WORDS)) -> str:
    return _WORDS[number % among]


def _sentence(number: int) -> str:
    return f"the dog number {number} barks at the {_word(number)} ."


# By kind: its usual number of rows, its header, a row by its number, and its reader.
_KINDS = {
    "pairs, true and false": (
        10_000,
        "concept,feature,label\n",
        lambda n: f"{_word(n // 20)},is {_word(n, 499)},{n % 2}\n",
        PairDataset.read,
    ),
    "ratings, a rater a row": (
        100_000,
        "concept,trait,rating\n",
        lambda n: f"{_word(n // 100)},{_word(n, 10)},{n % 7}\n",
        lambda path: RatingsDataset.read(path, RatingsKeys()),
    ),
    "minimal pairs, as Zorro": (
        2000,
        "",
        lambda n: f"a {_sentence(n)}\n{_sentence(n)}\n",
        MinimalPairsDataset.read,
    ),
    "a list of sentences, gzip": (
        50_000,
        "",
        lambda n: json.dumps({"id": n, "text": _sentence(n)}) + "\n",
        read_sentence_list,
    ),
    "scores": (
        20_000,
        "text,log_probability\n",
        lambda n: f"{_sentence(n)},-{n + 1}\n",
        lambda path: read_scores([path], set(map(_sentence, range(2000)))),
    ),
}


def _measure(kind: str, path: Path) -> tuple[float, float]:
    """CPU seconds, and the megabytes above those of the imports."""
    start, before = time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    _KINDS[kind][-1](path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, (peak - before) / 1000


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    rows = []
    # A process for each task, so that peak memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for kind, (usual, header, row, _) in _KINDS.items():
            runs = []
            for count in (usual, 10 * usual):
                opener = gzip.open if "gzip" in kind else open
                with opener(path := folder / f"{len(rows)}-{count}", "wt") as file:
                    file.write(header)
                    file.writelines(map(row, range(count)))
                runs.append(pool.submit(_measure, kind, path).result())
            seconds, megabytes = zip(*runs, strict=True)
            rows.append(
                [
                    kind,
                    f"{usual:,}",
                    "{:.2f} and {:.2f}".format(*seconds),
                    f"{seconds[1] / seconds[0]:.1f}",
                    "{:.0f} and {:.0f}".format(*megabytes),
                ]
            )
    header = ["file", "rows", "CPU seconds", "time for 10 times the rows", "further MB"]
    print_table("Reading tables", header, rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
