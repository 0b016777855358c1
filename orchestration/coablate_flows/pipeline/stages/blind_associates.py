"""Blind associates: the words that go with each trait where no concept is near, for the routes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from coablate.data import tables
from coablate.plugins.routes import MAX_ASSOCIATES, Partner
from coablate.rpc.pair_sets import by_digest
from coablate.v1.filter_pb2 import AssociateRequest
from coablate.v1.text_pb2 import PairSet
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.interventions.base import Surroundings
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.associates import stop_words
from coablate_flows.pipeline.stages.split import split_corpora
from coablate_flows.pipeline.stages.terms import analyze_search
from coablate_flows.study.plan import CorpusPlan, Plan

STEP = "route_words"
# By dataset and trait.
BlindAssociates = dict[str, dict[str, list[Partner]]]


def _datasets_in_need(plan: Plan, corpus: CorpusPlan) -> set[str]:
    return {
        treatment.dataset
        for treatment in corpus.treatments
        if plan.interventions[treatment.group].needs_blind_associates(treatment)
    }


def _steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> Iterator[Steps]:
    yield Steps(STEP, len(_datasets_in_need(plan, corpus)), Scale.CORPUS, joins_corpora=False)


def terms_in_need(runner: Runner, plan: Plan, corpus: CorpusPlan) -> dict[str, PairSet]:
    """By each dataset whose associates are needed, its concepts crossed with its traits."""
    needed, found = _datasets_in_need(plan, corpus), {}
    for treatment in corpus.treatments:
        if treatment.dataset in needed and treatment.answers_questions:
            loaded = plan.datasets[treatment.dataset].loaded
            intervention = plan.interventions[treatment.group]
            search = intervention.search(treatment, loaded, Surroundings(corpus.language))
            found[treatment.dataset] = analyze_search(runner, search, corpus.language, loaded)
    return found


def by_trait(rows: Iterable[Sequence[Any]]) -> dict[str, list[Partner]]:
    """From rows of `tables.ASSOCIATES`."""
    found = defaultdict(list)
    for trait, word, sentences, ratio in rows:
        found[trait].append(Partner(word, trait, sentences, ratio))
    return dict(found)


@stage(split_corpora, steps=_steps)
def find_blind_associates(walk: Walk) -> dict[str, BlindAssociates]:
    """By corpus. All seeds share them. They are counted in the first split's main part."""
    runner, found = walk.runner, dict[str, BlindAssociates]()
    for name, corpus in walk.plan.corpora.items():
        split = walk[split_corpora][name]
        requests = {
            (name, dataset): AssociateRequest(
                shards=split.sentences,
                parts=split.parts,
                split=corpus.first_split,
                dataset=by_digest(runner.artifacts, pairs),
                excluded=stop_words(runner, corpus.language),
                words=MAX_ASSOCIATES,
                apart_from_concepts=True,
            )
            for dataset, pairs in terms_in_need(runner, walk.plan, corpus).items()
        }
        found[name] = {}
        for (_, dataset), done in runner.run_stage(STEP, requests).items():
            table = runner.artifacts.read_table(done.files["associates"], tables.ASSOCIATES)
            found[name][dataset] = by_trait(tables.to_rows(table))
    return found
