"""A file of word sets, of ratings or of a suite, as `dataset show` and `dataset check` see it."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from coablate.data.pairs import Pair
from coablate.errors import InputError
from coablate_flows.inputs.datasets.pair_files import PairEntry, PairFile
from coablate_flows.inputs.datasets.pairs import PairDataset
from coablate_flows.inputs.datasets.ratings.dataset import RatingsDataset
from coablate_flows.inputs.datasets.ratings.files import RATING_COLUMNS, RatingsKeys, read_ratings
from coablate_flows.inputs.datasets.sentences.suites import SuiteDataset
from coablate_flows.inputs.datasets.word_sets.files import read_word_sets
from coablate_flows.inputs.record_files import open_unpacked

_BYTES_TO_RECOGNISE = 100_000


class _Term(PairEntry):
    """An entry that is one term, and has no label to be read."""

    @property
    def pair(self) -> Pair:
        return Pair(self.sense, self.sense)


class DatasetContents(NamedTuple):
    header: Sequence[str]
    rows: list[Sequence[object]]
    # Each term with its first line.
    lines: Mapping[str, int]
    summary: str
    notices: Sequence[str] = ()
    # Its terms are the words of sentences, which may be forms of one word, and have no aliases.
    is_of_sentences: bool = False

    def entries(self) -> list[PairEntry]:
        return [_Term(line, term, term) for term, line in self.lines.items()]

    def terms_as_dataset(self) -> PairDataset:
        first = min(self.lines)
        return PairDataset(pairs=[Pair(term, first) for term in self.lines], digest="")


def _sets(path: Path, encoding: str, keys: RatingsKeys) -> DatasetContents:
    sets = read_word_sets(path, encoding).values()
    lines = {word: line for word_set in reversed(sets) for word, line in word_set.words.items()}
    rows: list[Sequence[object]] = [
        (word_set.name, word) for word_set in sets for word in word_set.words
    ]
    return DatasetContents(
        ("set", "word"), rows, lines, f"{len(sets):,} sets, {len(lines):,} words"
    )


def _ratings(path: Path, encoding: str, keys: RatingsKeys) -> DatasetContents:
    read = read_ratings(path, keys, encoding)
    dataset = RatingsDataset.of(read, path, keys, encoding, None)
    lines: dict[str, int] = {}
    words = {concept: dataset.concept_words(concept) for concept in dataset.ratings}
    for (concept, trait), line in read.lines.items():
        for term in (*words[concept], trait):
            if line < lines.get(term, line + 1):
                lines[term] = line
    traits = {trait for _, trait in read.means}
    return DatasetContents(
        ("concept", "trait", "rating", "n"),
        [(*pair, mean, read.counts[pair]) for pair, mean in read.means.items()],
        lines,
        f"{len(dataset.ratings):,} concepts, {len(traits):,} traits, "
        f"{sum(read.counts.values()):,} ratings",
        dataset.notices,
    )


def _suite(path: Path, encoding: str, keys: RatingsKeys) -> DatasetContents:
    """Its terms are its words, each with the number of its first item in place of a line."""
    dataset = SuiteDataset.read(path, encoding)
    rows: list[Sequence[object]] = []
    lines: dict[str, int] = {}
    for item, condition, text, regions, _ in dataset.labelled_sentences():
        rows += [(item, condition, *numbered) for numbered in enumerate(regions, 1)]
        for word in re.findall(r"\w+(?:['-]\w+)*", text.lower()):
            lines.setdefault(word, item)
    suite = dataset.suite
    summary = f"{len(suite.items):,} items in {len(suite.conditions)} conditions"
    header = ("item", "condition", "region", "content")
    return DatasetContents(header, rows, lines, summary, dataset.notices, is_of_sentences=True)


def is_suite(path: Path) -> bool:
    """Whether a file begins as JSON does, and has a key that only a suite has."""
    with open_unpacked(path) as content:
        # A wide encoding has zeros between the letters.
        start = content.read(_BYTES_TO_RECOGNISE).replace(b"\0", b"")
    return b"{" in start[:1000] and b'"region_number"' in start


READERS: dict[str, Callable[[Path, str, RatingsKeys], DatasetContents]] = {
    "sets": _sets,
    "ratings": _ratings,
    "suite": _suite,
}


def as_any_kind(path: Path, encoding: str, as_pairs: InputError) -> DatasetContents:
    """A file that has no pairs, as the first of these kinds that it can be read as."""
    with suppress(InputError):
        return _sets(path, encoding, RatingsKeys())
    try:
        return _ratings(path, encoding, RatingsKeys())
    except InputError as as_ratings:
        raise InputError(
            f"{as_pairs} For word sets, add `--kind sets`. It cannot be read as ratings either: "
            f"{as_ratings}"
        ) from None


def may_be_ratings(file: PairFile) -> bool:
    return any(name in RATING_COLUMNS for cells in file.sheet.others.values() for name in cells)
