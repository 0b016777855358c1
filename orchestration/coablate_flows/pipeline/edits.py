"""Prepares a study's edits: finds the sentences that each removes, or reads those it inserts."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.views import read_view
from coablate.errors import CoablateError
from coablate.store.artifacts import file_digest
from coablate.v1.jobs_pb2 import Artifact
from coablate.v1.text_pb2 import PairSet
from coablate.v1.trainer_pb2 import TrainingShard
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.inputs.edits.base import EditedCorpus, EditedDataset, PreparedEdit
from coablate_flows.pipeline.runner import Runner
from coablate_flows.pipeline.stages.parse import check_parser_loads
from coablate_flows.pipeline.stages.terms import Terms, analyze
from coablate_flows.study.plan import CorpusPlan

# Takes a text through the stages that the corpus goes through, up to the scan.
Prepare = Callable[[str, Source], Sequence[TrainingShard]]


def check_edits(runner: Runner, corpus: CorpusPlan) -> None:
    """What only a service can tell, which must not wait until the corpus has been split."""
    for name, edit in corpus.edits.items():
        try:
            if edit.needs_parser(runner, corpus.source, corpus.parser):
                check_parser_loads(runner, corpus.language, corpus.source.parser(corpus.parser))
        except CoablateError as error:
            raise error.about(f"{corpus.name}/{name}") from None


def prepare_edits(
    runner: Runner,
    for_searches: Runner,
    corpus: CorpusPlan,
    read: Artifact,
    shards: Sequence[str],
    terms: Mapping[str, Terms],
    prepare: Prepare,
) -> dict[str, PreparedEdit]:
    """`shards` are the corpus's sentences."""
    prepared = {}
    for name, edit in corpus.edits.items():
        subject = f"{corpus.name}/{name}"
        own = for_searches if edit.searches else runner
        where = corpus.name, corpus.source, shards, subject, read, corpus.parser
        pipeline = _Pipeline(runner, corpus, name, terms, prepare)
        try:
            made = edit.prepare(EditedCorpus(own, *where, corpus.splits, corpus.replaces), pipeline)
        except CoablateError as error:
            raise (error if str(error).startswith(subject) else error.about(subject)) from None
        files = [{"name": file.name, "sha256": file_digest(file)} for file in edit.files]
        prepared[name] = made._replace(files=files)
    return prepared


@dataclass(frozen=True)
class _Pipeline:
    """The `Pipeline` that one edit of a corpus gets."""

    runner: Runner
    corpus: CorpusPlan
    edit: str
    terms: Mapping[str, Terms]
    prepare: Prepare

    @property
    def datasets(self) -> list[EditedDataset]:
        rules = self.corpus.rules
        return [
            EditedDataset(d.name, d.loaded, self.terms[d.name].words, self.edit in rules[d.name])
            for d in self.corpus.datasets
        ]

    def as_trained(self, text: Source) -> pa.Table:
        artifacts, rows = self.runner.artifacts, []
        for shard in self.prepare(f"{self.corpus.name}/{self.edit}", text):
            view = read_view(artifacts, shard, self.corpus.view)
            words = np.split(np.array(view.words, object)[view.codes], view.offsets[1:-1])
            by_id = dict(zip(view.ids.tolist(), words, strict=True))
            table = artifacts.read_table(shard.sentences, tables.SENTENCES, "id", "text", "tokens")
            rows += [(own, len(tokens), list(by_id[n])) for n, own, tokens in tables.to_rows(table)]
        return tables.from_rows(tables.INSERTED, (row for row in rows if row[-1]))

    def every_term(self) -> PairSet:
        found = PairSet()
        for loaded in (dataset.loaded for dataset in self.corpus.datasets):
            pairs = loaded.pairs + loaded.asked + loaded.synonyms
            found.MergeFrom(analyze(self.runner, pairs, self.corpus.language, loaded))
        return found


def added_words(
    corpus: CorpusPlan, edits: Mapping[str, PreparedEdit], dataset: str
) -> list[Set[str]]:
    """For each rule and edit of a dataset, the words that it adds to the vocabulary."""
    names = corpus.rules.get(dataset, ())
    distinct = {frozenset(edits[name].words if name in edits else ()) for name in names}
    return sorted(distinct, key=len) or [frozenset()]
