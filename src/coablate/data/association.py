"""How strongly words go with a trait, by Dunning's log-likelihood ratio over sentences."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Set

from coablate.data.pairings import is_one_word
from coablate.data.spellings import spellings_of
from coablate.v1.text_pb2 import PairSet, Term


def log_likelihood_ratio(both: int, first: int, second: int, total: int) -> float:
    """G squared, from the sentences that hold both words, each word, and anything."""
    cells = [
        (both, first, second),
        (first - both, first, total - second),
        (second - both, total - first, second),
        (total - first - second + both, total - first, total - second),
    ]
    return 2 * sum(seen * math.log(seen * total / (a * b)) for seen, a, b in cells if seen)


class Cooccurrences:
    """Counts of sentences: in all, with each word, with each trait, and with both."""

    def __init__(self) -> None:
        self.total = 0
        self.with_word: Counter[str] = Counter()
        self.with_trait: Counter[str] = Counter()
        self.together: dict[str, Counter[str]] = defaultdict(Counter)

    def strongest(
        self, trait: str, barred: Set[str], most: int
    ) -> list[tuple[str, str, int, float]]:
        """Rows of `tables.ASSOCIATES`, for words that meet the trait more often than by chance."""
        with_trait, with_word, total = self.with_trait[trait], self.with_word, self.total
        scored = [
            (trait, word, both, log_likelihood_ratio(both, with_trait, with_word[word], total))
            for word, both in self.together[trait].items()
            if word.isalpha() and word not in barred
            if both * total > with_trait * with_word[word]
        ]
        return sorted(scored, key=lambda row: (-row[3], row[1]))[:most]


def forms_of(*terms: Term) -> set[str]:
    """Every form of every word of these terms."""
    tokens = [
        token for term in terms for spelling in spellings_of(term) for token in spelling.tokens
    ]
    return {form for t in tokens for form in (*t.keys, *t.inflections, *t.ambiguous_plurals)}


def mere_concepts(dataset: PairSet) -> Iterator[Term]:
    """The concepts that are no form of a trait, as `orange` and `door` may be."""
    traits = {pair.trait.text: pair.trait for pair in dataset.pairs}.values()
    for concept in {pair.concept.text: pair.concept for pair in dataset.pairs}.values():
        if not any(is_one_word(concept, trait) for trait in traits):
            yield concept
