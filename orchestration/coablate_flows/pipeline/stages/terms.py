"""Terms: the forms by which a dataset's terms are matched, and the words that stand for them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from coablate.data.listing import first_few
from coablate.data.pairings import is_one_word
from coablate.data.pairs import Pair
from coablate.data.text import vocabulary_word
from coablate.nlp.words import word_form
from coablate.v1.lemmatizer_pb2 import AnalyzePairsRequest, AnalyzePairsResponse
from coablate.v1.text_pb2 import VIEW_LEMMAS, VIEW_RAW, PairSet, Term, TermPair, TermToken, View
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.names.name import Names, name_notices
from coablate_flows.inputs.datasets.pairs import messages, searchable
from coablate_flows.inputs.listings import Listing
from coablate_flows.interventions.base import Search
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.study.dataset_plan import DatasetPlan

_EXAMPLES, _NAMED = 10, 3


class Terms(NamedTuple):
    pairs: PairSet
    # The word whose vector stands for each term.
    words: dict[str, str]


@stage()
def analyze_datasets(walk: Walk) -> dict[str, Terms]:
    datasets, view = walk.plan.datasets, walk.plan.setup.view
    notify_of_datasets(walk.runner, datasets.values())
    return {name: analyze_dataset(walk.runner, datasets[name], view) for name in datasets}


def notify_of_datasets(runner: Runner, datasets: Iterable[DatasetPlan]) -> None:
    """A notice that many datasets have, as a folder's paradigms may, is given once."""
    names_by_notice = defaultdict(list)
    for dataset in datasets:
        for notice in dataset.notices:
            names_by_notice[notice].append(dataset.name)
    for notice, names in names_by_notice.items():
        for subject in names if len(names) <= _NAMED else [first_few(names, 1)]:
            runner.notify(subject, notice)


def analyze_dataset(runner: Runner, dataset: DatasetPlan, view: View.ValueType) -> Terms:
    loaded = dataset.loaded
    announce(runner, dataset.name, loaded)
    scored = loaded.pairs + loaded.asked
    if view == VIEW_RAW:
        capitals = loaded.raw_spellings
        words = {term: vocabulary_word(capitals.get(term, term)) for term in loaded.terms}
    else:
        words = {term: vocabulary_word(word_form(term)) for term in loaded.terms}
    if view == VIEW_LEMMAS:
        for pair in analyze(runner, scored, dataset.language).pairs:
            for term in (pair.concept, pair.trait):
                if len(term.tokens) == 1:
                    words[term.text] = term.tokens[0].lemma
    words |= {term: name.word for term, name in loaded.names.items() if term in words}
    for notice in loaded.check_words(dataset.name, words):
        runner.notify(dataset.name, notice)
    return Terms(analyze(runner, loaded.pairs, dataset.language, loaded), words)


def announce(runner: Runner, name: str, dataset: LoadedDataset) -> None:
    """Say where the pairs that are searched for differ from those in the file."""
    if alike := [repr(concept) for concept, trait in dataset.pairs if concept == trait]:
        notice = f"{alike[0]} is its own trait, so that pair is left out"
        if alike[1:]:
            notice = Listing(f"{notice}. So are the pairs of these", alike[1:]).brief(_EXAMPLES)
        runner.notify(name, notice)
    if words := ", ".join(sorted({word for _, word in dataset.synonyms})):
        runner.notify(name, f"these words of the traits' labels count as their synonyms: {words}")
    terms = dataset.terms | {word for _, word in dataset.synonyms}
    for notice in name_notices(named for term, named in dataset.names.items() if term in terms):
        runner.notify(name, notice.brief(_EXAMPLES))


def analyze(
    runner: Runner, pairs: Iterable[Pair], language: str, dataset: LoadedDataset | None = None
) -> PairSet:
    """The pairs that can be searched for, with the names and spellings of their dataset."""
    analyzed = analyze_all(runner, searchable(pairs), language, dataset.names if dataset else {})
    if dataset:
        add_spellings(runner, analyzed, language, dataset)
    return PairSet(pairs=[pair for pair in analyzed if not is_one_word(pair.concept, pair.trait)])


def analyze_search(
    runner: Runner, search: Search, language: str, dataset: LoadedDataset
) -> PairSet:
    if not search.is_crossed:
        return analyze(runner, search.pairs, language, dataset)
    # The filter itself keeps a word from meeting its own forms.
    analyzed = analyze_all(runner, search.pairs, language, dataset.names)
    add_spellings(runner, analyzed, language, dataset)
    return PairSet(pairs=analyzed, crossed=True)


def add_spellings(
    runner: Runner, analyzed: Sequence[TermPair], language: str, dataset: LoadedDataset
) -> None:
    """Give each term the forms of its other spellings. Like a plural, they keep their vectors."""
    terms = {term.text for pair in analyzed for term in (pair.concept, pair.trait)}
    others = sorted({other for term in terms for other in dataset.spellings.get(term, ())})
    as_both = analyze_all(runner, [Pair(other, other) for other in others], language, {})
    for role in Pair._fields:
        forms = {getattr(pair, role).text: getattr(pair, role).tokens for pair in as_both}
        for term in (getattr(pair, role) for pair in analyzed):
            for other in dataset.spellings.get(term.text, ()):
                _add_forms(term, forms[other])


def _add_forms(term: Term, tokens: Sequence[TermToken]) -> None:
    if len(tokens) != len(term.tokens):
        return
    for token, other in zip(term.tokens, tokens, strict=True):
        token.keys[:] = sorted({*token.keys, *other.keys})
        token.inflections[:] = sorted({*token.inflections, *other.inflections} - {*token.keys})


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
