"""Ranks the words that share sentences with a trait, by Dunning's log-likelihood ratio."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set

import numpy as np
import pyarrow as pa

from coablate.data.pair_index import PairIndex
from coablate.data.spellings import spellings_of
from coablate.v1.text_pb2 import PairSet, Term, TermPair
from coablate_filter.targets.scan import Parts, Scan


def log_likelihood_ratio(both: int, first: int, second: int, total: int) -> float:
    """G squared, from the sentences that hold both words, each word, and anything."""
    cells = [
        (both, first, second),
        (first - both, first, total - second),
        (second - both, total - first, second),
        (total - first - second + both, total - first, total - second),
    ]
    return 2 * sum(seen * math.log(seen * total / (a * b)) for seen, a, b in cells if seen)


def find_associates(
    shards: Iterable[tuple[pa.Table, Parts | None]],
    pairs: Sequence[TermPair],
    excluded: Set[str],
    most: int,
) -> list[tuple[str, str, int, float]]:
    """The words that share more sentences with each trait than chance would give them."""
    traits = {pair.trait.text: pair.trait for pair in pairs}
    index = PairIndex(PairSet(pairs=pairs))
    wanted = set(map(index.number_of, traits.values()))
    total, with_word, with_trait = 0, Counter[str](), Counter[str]()
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for sentences, parts in shards:
        scan = Scan(sentences, index, parts=parts)
        numbers: dict[str, int] = {}
        lowered = [numbers.setdefault(word, len(numbers)) for word in scan.forms.words]
        words, codes = list(numbers), np.array(lowered, np.int64)[scan.forms.codes]
        rows = np.repeat(np.arange(len(sentences)), np.diff(scan.forms.offsets))
        counts = np.bincount(np.unique(rows << 32 | codes) & 0xFFFFFFFF, minlength=len(words))
        with_word.update(dict(zip(words, counts.tolist(), strict=True)))
        total += len(sentences)
        for row, held in scan.mentioned(wanted).items():
            in_sentence = {words[code] for code in codes[slice(*scan.forms.offsets[row : row + 2])]}
            with_trait.update(held)
            for name in held:
                together[name].update(in_sentence)
    barred = excluded | _forms(pair.concept for pair in pairs)
    associates = []
    for name, trait in sorted(traits.items()):
        own_forms = _forms([trait])
        scored = [
            (name, word, both, log_likelihood_ratio(both, with_trait[name], with_word[word], total))
            for word, both in together[name].items()
            if word.isalpha() and word not in barred and word not in own_forms
            if both * total > with_trait[name] * with_word[word]
        ]
        associates += sorted(scored, key=lambda row: (-row[3], row[1]))[:most]
    return associates


def _forms(terms: Iterable[Term]) -> set[str]:
    tokens = [
        token for term in terms for spelling in spellings_of(term) for token in spelling.tokens
    ]
    return {form for t in tokens for form in (*t.keys, *t.inflections, *t.ambiguous_plurals)}
