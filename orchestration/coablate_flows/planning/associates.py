"""An estimate of each trait's blind associates, from a quick count of an excerpt."""

from collections import Counter
from collections.abc import Mapping, Set

from coablate.data.association import Cooccurrences, forms_of, mere_concepts
from coablate.plugins.routes import MAX_ASSOCIATES
from coablate.v1.text_pb2 import PairSet
from coablate_flows.pipeline.stages.blind_associates import BlindAssociates, by_trait
from coablate_flows.planning.census import term_forms, words_of
from coablate_flows.planning.excerpt import Excerpt


class _Tally:
    """One dataset's counts. It sees only the terms of one word."""

    def __init__(self, dataset: PairSet) -> None:
        self._concepts = {form for term in mere_concepts(dataset) for form in term_forms(term)}
        traits = {pair.trait.text: pair.trait for pair in dataset.pairs}
        self._traits = {form: text for text, term in traits.items() for form in term_forms(term)}
        self._barred = forms_of(*traits.values(), *(pair.concept for pair in dataset.pairs))
        self._counts = Cooccurrences()
        # The words of the sentences with a concept, which are far fewer than the others.
        self._passed_over: Counter[str] = Counter()

    def add(self, words: set[str]) -> None:
        if not self._concepts.isdisjoint(words):
            self._passed_over.update(words)
            return
        self._counts.total += 1
        for trait in {self._traits[word] for word in self._traits.keys() & words}:
            self._counts.with_trait[trait] += 1
            self._counts.together[trait].update(words)

    def strongest(
        self, with_word: Counter[str], stop_words: Set[str], scale: float
    ) -> list[tuple[str, str, int, float]]:
        """Both the count and the ratio grow with the text, so both are scaled."""
        self._counts.with_word = with_word - self._passed_over
        barred = self._barred | stop_words
        return [
            (trait, word, round(both * scale), ratio * scale)
            for trait in sorted(self._counts.with_trait)
            for _, word, both, ratio in self._counts.strongest(trait, barred, MAX_ASSOCIATES)
        ]


def estimate_associates(
    datasets: Mapping[str, PairSet], stop_words: Set[str], excerpt: Excerpt, reserve: float
) -> BlindAssociates:
    tallies = {name: _Tally(pairs) for name, pairs in datasets.items()}
    with_word: Counter[str] = Counter()
    for sentence in excerpt.sentences():
        words = set(words_of(sentence))
        with_word.update(words)
        for tally in tallies.values():
            tally.add(words)
    scale = (1 - reserve) / excerpt.share
    return {
        name: by_trait(tally.strongest(with_word, stop_words, scale))
        for name, tally in tallies.items()
    }
