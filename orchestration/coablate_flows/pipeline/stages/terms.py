"""Terms: the forms by which a dataset's terms are matched, and the words that stand for them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from coablate.data.pairs import Pair
from coablate.data.text import vocabulary_word
from coablate.nlp.words import word_form
from coablate.v1.lemmatizer_pb2 import AnalyzePairsRequest, AnalyzePairsResponse
from coablate.v1.text_pb2 import VIEW_LEMMAS, VIEW_RAW, PairSet, TermPair, View
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.names.name import Names, name_notices
from coablate_flows.inputs.datasets.pairs import messages, searchable
from coablate_flows.pipeline.runner import Runner
from coablate_flows.study.plan import DatasetPlan

_EXAMPLES = 10


class Terms(NamedTuple):
    pairs: PairSet
    # The word whose vector stands for each term.
    words: dict[str, str]


def analyze_dataset(runner: Runner, dataset: DatasetPlan, view: View.ValueType) -> Terms:
    loaded = dataset.loaded
    for notice in dataset.notices:
        runner.notify(dataset.name, notice)
    announce(runner, dataset.name, loaded)
    scored = loaded.pairs + loaded.asked
    spelt = str if view == VIEW_RAW else word_form
    words = {term: vocabulary_word(spelt(term)) for pair in scored for term in pair}
    for pair in analyze(runner, scored, dataset.language).pairs if view == VIEW_LEMMAS else ():
        for term in (pair.concept, pair.trait):
            if len(term.tokens) == 1:
                words[term.text] = term.tokens[0].lemma
    words |= {term: name.word for term, name in loaded.names.items() if term in words}
    for notice in loaded.check_words(dataset.name, words):
        runner.notify(dataset.name, notice)
    return Terms(analyze(runner, loaded.pairs, dataset.language, loaded.names), words)


def announce(runner: Runner, name: str, dataset: LoadedDataset) -> None:
    """Say where the pairs that are searched for differ from those in the file."""
    for concept, trait in dataset.pairs:
        if concept == trait:
            runner.notify(name, f"{concept!r} is its own trait, so that pair is left out")
    if words := ", ".join(sorted({word for _, word in dataset.synonyms})):
        runner.notify(name, f"these words of the traits' labels count as their synonyms: {words}")
    terms = dataset.terms | {word for _, word in dataset.synonyms}
    for notice in name_notices(own for term, own in dataset.names.items() if term in terms):
        runner.notify(name, notice.brief(_EXAMPLES))


def analyze(
    runner: Runner, pairs: Iterable[Pair], language: str, names: Names | None = None
) -> PairSet:
    """The pairs that can be searched for. `names` are those of their dataset."""
    return PairSet(pairs=analyze_all(runner, searchable(pairs), language, names or {}))


def analyze_all(
    runner: Runner, pairs: Collection[Pair], language: str, names: Names
) -> list[TermPair]:
    if not pairs:
        return []
    named = sorted(names.keys() & {term for pair in pairs for term in pair})
    request = AnalyzePairsRequest(
        pairs=messages(pairs), language=language, names=[names[term].message() for term in named]
    )
    return list(runner.client.call(request, AnalyzePairsResponse).pairs)
