"""Associates: the further words that a concept must not meet, under second-order removal."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from operator import itemgetter

from coablate.data import tables
from coablate.rpc.pair_sets import by_digest
from coablate.v1.filter_pb2 import AssociateRequest
from coablate.v1.lemmatizer_pb2 import ListStopWordsRequest, ListStopWordsResponse
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.interventions.base import Associate
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.split import SplitCorpus, split_corpora
from coablate_flows.pipeline.stages.terms import Terms, analyze_datasets
from coablate_flows.results.rows import LISTED
from coablate_flows.study.method import EVERY_TRAIT
from coablate_flows.study.plan import CorpusPlan, Plan


def stop_words(runner: Runner, language: str) -> list[str]:
    request = ListStopWordsRequest(language=language)
    return list(runner.client.call(request, ListStopWordsResponse).words)


def _sizes(corpus: CorpusPlan) -> list[int]:
    return [size for size in corpus.second_order.orders if isinstance(size, int) and size]


def _steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> Iterator[Steps]:
    if _sizes(corpus):
        yield Steps("associate", len(corpus.datasets), Scale.CORPUS, joins_corpora=False)


@stage(split_corpora, steps=_steps)
def find_associates(walk: Walk) -> dict[str, dict[str, list[Associate]]]:
    """By corpus and dataset, those for every value of `second_order`."""
    return {
        name: _associates(walk.runner, corpus, walk[split_corpora][name], walk[analyze_datasets])
        for name, corpus in walk.plan.corpora.items()
    }


def _associates(
    runner: Runner, corpus: CorpusPlan, split: SplitCorpus, terms: Mapping[str, Terms]
) -> dict[str, list[Associate]]:
    associates: dict[str, list[Associate]] = {dataset.name: [] for dataset in corpus.datasets}
    if sizes := _sizes(corpus):
        excluded = stop_words(runner, corpus.language)
        requests = {
            (corpus.name, name): AssociateRequest(
                shards=split.sentences,
                parts=split.parts,
                split=corpus.first_split,
                dataset=by_digest(runner.artifacts, terms[name].pairs),
                excluded=excluded,
                words=max(sizes),
            )
            for name in associates
            if terms[name].pairs.pairs
        }
        for (_, name), found in runner.run_stage("associate", requests).items():
            table = runner.artifacts.read_table(found.files["associates"], tables.ASSOCIATES)
            by_trait = [list(rows) for _, rows in groupby(tables.to_rows(table), itemgetter(0))]
            associates[name] += [
                Associate(size, *row) for size in sizes for rows in by_trait for row in rows[:size]
            ]
    listed = corpus.second_order.listed
    for name in associates:
        associates[name] += [
            Associate(LISTED, trait, word)
            for trait in sorted({pair.trait.text for pair in terms[name].pairs.pairs})
            for word in sorted({*listed.get(trait, ()), *listed.get(EVERY_TRAIT, ())})
        ]
    return associates
