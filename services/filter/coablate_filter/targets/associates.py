"""Ranks the words that share sentences with a trait, by Dunning's log-likelihood ratio."""

from collections.abc import Iterable, Sequence, Set

import numpy as np
import pyarrow as pa

from coablate.data.association import Cooccurrences, forms_of, mere_concepts
from coablate.data.pair_index import PairIndex
from coablate.v1.text_pb2 import PairSet, TermPair
from coablate_filter.targets.scan import Parts, Scan


def find_associates(
    shards: Iterable[tuple[pa.Table, Parts | None]],
    pairs: Sequence[TermPair],
    excluded: Set[str],
    most: int,
    apart_from_concepts: bool = False,
) -> list[tuple[str, str, int, float]]:
    """The words that share more sentences with each trait than chance would give them."""
    traits = {pair.trait.text: pair.trait for pair in pairs}
    dataset = PairSet(pairs=pairs)
    index = PairIndex(dataset)
    wanted, unwanted = set(map(index.number_of, traits.values())), set()
    barred = excluded | forms_of(*(pair.concept for pair in pairs))
    if apart_from_concepts:
        unwanted = set(map(index.number_of, mere_concepts(dataset)))
        barred |= forms_of(*traits.values())
    counts = Cooccurrences()
    for sentences, parts in shards:
        _count(Scan(sentences, index, parts=parts), wanted, unwanted, counts)
    return [
        row
        for name, trait in sorted(traits.items())
        for row in counts.strongest(name, barred | forms_of(trait), most)
    ]


def _count(scan: Scan, traits: Set[int], unwanted: Set[int], counts: Cooccurrences) -> None:
    """Count a shard's sentences, but for those that mention an unwanted term."""
    numbers: dict[str, int] = {}
    lowered = [numbers.setdefault(word, len(numbers)) for word in scan.forms.words]
    words, codes = list(numbers), np.array(lowered, np.int64)[scan.forms.codes]
    lengths = np.diff(scan.forms.offsets)
    is_counted = np.ones(len(lengths), bool)
    is_counted[list(scan.mentioned(unwanted))] = False
    rows = np.repeat(np.arange(len(lengths)), lengths)
    distinct = np.unique((rows << 32 | codes)[is_counted[rows]])
    with_word = np.bincount(distinct & 0xFFFFFFFF, minlength=len(words))
    counts.with_word.update(dict(zip(words, with_word.tolist(), strict=True)))
    counts.total += int(is_counted.sum())
    for row, held in scan.mentioned(traits).items():
        if is_counted[row]:
            in_sentence = {words[code] for code in codes[slice(*scan.forms.offsets[row : row + 2])]}
            counts.with_trait.update(held)
            for name in held:
                counts.together[name].update(in_sentence)
