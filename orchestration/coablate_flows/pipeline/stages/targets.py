"""Targets: the pairs to look for, with the further words of second-order removal."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import groupby, product
from operator import itemgetter
from typing import NamedTuple

from coablate.data import tables
from coablate.data.arms import BLIND
from coablate.data.pairs import Pair
from coablate.rpc.pair_sets import by_digest
from coablate.v1.filter_pb2 import AssociateRequest
from coablate.v1.lemmatizer_pb2 import (
    ListStopWordsRequest,
    ListStopWordsResponse,
)
from coablate.v1.text_pb2 import PairSet
from coablate_flows.inputs.datasets.kinds import LoadedDataset
from coablate_flows.inputs.datasets.pairs import searchable
from coablate_flows.outputs.outcome import Associate
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.terms import (
    Terms,
    add_spellings,
    analyze,
    analyze_all,
)
from coablate_flows.study.cells import ANY_TRAIT
from coablate_flows.study.keys import EVERY_TRAIT, LISTED
from coablate_flows.study.plan import CorpusPlan

# A dataset's name, and a value of `second_order` or another purpose of the search.
TargetKey = tuple[str, int | str]


class Target(NamedTuple):
    """Pairs to look for, and the parser for the sentences that hold one, if they need it."""

    name: str
    pairs: PairSet
    parser: str | None


def find_associates(
    runner: Runner,
    corpus: CorpusPlan,
    shards: list[str],
    parts: list[str],
    terms: Mapping[str, Terms],
) -> dict[str, list[Associate]]:
    """By dataset, the further words for every value of `second_order`."""
    associates: dict[str, list[Associate]] = {each.name: [] for each in corpus.datasets}
    orders, listed = corpus.second_order
    paired = [name for name in associates if terms[name].pairs.pairs]
    if sizes := [size for size in orders if isinstance(size, int) and size]:
        request = ListStopWordsRequest(language=corpus.language)
        stop_words = runner.client.call(request, ListStopWordsResponse).words
        requests = {
            (corpus.name, name): AssociateRequest(
                shards=shards,
                parts=parts,
                split=corpus.first_split,
                dataset=by_digest(runner.artifacts, terms[name].pairs),
                excluded=stop_words,
                words=max(sizes),
            )
            for name in paired
        }
        for (_, name), found in runner.run_stage("associate", requests).items():
            table = runner.artifacts.read_table(found.files["associates"], tables.ASSOCIATES)
            by_trait = [list(rows) for _, rows in groupby(tables.to_rows(table), itemgetter(0))]
            associates[name] += [
                Associate(size, *row) for size in sizes for rows in by_trait for row in rows[:size]
            ]
    for name, own in associates.items():
        own += [
            Associate(LISTED, trait, word)
            for trait in sorted({pair.trait.text for pair in terms[name].pairs.pairs})
            for word in sorted({*listed.get(trait, ()), *listed.get(EVERY_TRAIT, ())})
        ]
    return associates


def list_targets(
    runner: Runner, corpus: CorpusPlan, associates: Mapping[str, list[Associate]]
) -> dict[TargetKey, Target]:
    targets: dict[TargetKey, Target] = {}
    for dataset, order in product(corpus.datasets, corpus.second_order.orders):
        name, loaded = dataset.name, dataset.loaded
        words_of = defaultdict(list)
        for each in (each for each in associates[name] if each.second_order == order):
            words_of[each.trait].append(each.word)
        further = [
            Pair(concept, loaded.term_for(word))
            for concept, trait in loaded.pairs
            for word in words_of[trait]
            if concept != trait
        ]
        targets[name, order] = Target(
            f"{name}/second order {order}" if order else name,
            analyze(runner, loaded.pairs + loaded.synonyms + further, corpus.language, loaded),
            corpus.parser if name in corpus.parsed else None,
        )
    for dataset in corpus.datasets:
        name, loaded = dataset.name, dataset.loaded
        if BLIND in dataset.question_arms and (terms := loaded.shuffled_terms()):
            crossed = _every_concept_with_every_trait(runner, *terms, corpus.language, loaded)
            targets[name, ANY_TRAIT] = Target(f"{name}/{ANY_TRAIT}", crossed, None)
        # The scan joins only its targets' names and terms of several words. Without these, what
        # is removed would decide which items with such a term can be scored.
        scored = loaded.asked if any(key[0] == name for key in targets) else loaded.pairs
        joined = (
            p for p in scored if not "".join(p).isalpha() or any(t in loaded.names for t in p)
        )
        if compound := searchable(joined):
            pairs = analyze(runner, compound, corpus.language, loaded)
            targets[name, "joined"] = Target(f"{name}/joined terms", pairs, None)
    return targets


def _every_concept_with_every_trait(
    runner: Runner, concepts: list[str], traits: list[str], language: str, dataset: LoadedDataset
) -> PairSet:
    """Nothing here may depend on which trait is whose. A word does not meet its own forms."""
    covering = [Pair(c, traits[0]) for c in concepts] + [Pair(concepts[0], t) for t in traits]
    analyzed = analyze_all(runner, covering, language, dataset.names)
    add_spellings(runner, analyzed, language, dataset)
    return PairSet(pairs=analyzed, crossed=True)
