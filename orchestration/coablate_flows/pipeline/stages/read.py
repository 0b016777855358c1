"""Read: a corpus's files become text shards. No service may read users' files, so it runs here."""

from functools import partial

from coablate.v1.jobs_pb2 import Artifact
from coablate_flows.design.steps import Extent, Scale, Steps
from coablate_flows.inputs.corpora.shards import write_shards
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.runner import Runner
from coablate_flows.study.plan import CorpusPlan, Plan


def _steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> list[Steps]:
    return [Steps("read", 1, Scale.FILES, joins_corpora=False)]


@stage(steps=_steps)
def read_corpora(walk: Walk) -> dict[str, Artifact]:
    """All are read first, to meet a bad file early."""
    corpora = walk.plan.corpora.values()
    return {corpus.name: read_corpus(walk.runner, corpus.name, corpus.source) for corpus in corpora}


def read_corpus(runner: Runner, name: str, source: Source) -> Artifact:
    shard_words = runner.settings.shard_words
    step = partial(write_shards, source, shard_words, workers=runner.settings.workers)
    read = runner.run_here("read", name, source.recipe(shard_words), step)
    if copies := len(source.digests) - len({file["sha256"] for file in source.digests}):
        runner.notify(name, f"{copies} of the files are copies of others, and are all read")
    for notice in read.notices:
        runner.notify(name, notice, may_bias=True)
    return read
