"""Selects the paper's subsets of a dataset, and writes them."""

from collections import Counter
from collections.abc import Sequence

from coablate.data.outputs import csv_text
from coablate.data.pairs import Pair, traits_by_concept
from coablate_flows.inputs.datasets.pair_files import PairEntry


def class_sizes(entries: Sequence[PairEntry]) -> Counter[str]:
    return Counter(trait for _, trait in sorted({entry.pair for entry in entries}))


def without_small_classes(entries: Sequence[PairEntry], min_concepts: int) -> list[PairEntry]:
    sizes = class_sizes(entries)
    return [entry for entry in entries if sizes[entry.pair.trait] >= min_concepts]


def single_label(entries: Sequence[PairEntry], min_concepts: int) -> list[PairEntry]:
    """Keep the concepts with one trait. `bat_(animal)` and `bat_(baseball)` are one concept."""
    traits = traits_by_concept(entry.pair for entry in entries)
    single = [entry for entry in entries if len(traits[entry.pair.concept]) == 1]
    return without_small_classes(single, min_concepts)


def describe(entries: Sequence[PairEntry]) -> str:
    sizes = class_sizes(entries)
    concepts = len({entry.pair.concept for entry in entries})
    listed = ", ".join(f"{trait} {size:,}" for trait, size in sizes.most_common(20))
    more = ", ..." if len(sizes) > 20 else ""
    return f"{concepts:,} concepts, {len(sizes):,} traits ({listed}{more})"


def dataset_text(entries: Sequence[PairEntry]) -> str:
    """The entries as CSV. A label is cut to its trait, unless it lists synonyms."""
    rows = (
        (entry.pair.concept, entry.label if entry.synonyms else entry.pair.trait)
        for entry in entries
    )
    return csv_text(Pair._fields, dict.fromkeys(rows))
