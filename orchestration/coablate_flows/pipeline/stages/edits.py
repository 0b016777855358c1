"""Edits: each finds the sentences that it removes, or makes those that it brings."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from coablate.data import tables
from coablate.data.views import read_view
from coablate.errors import CoablateError
from coablate.store.artifacts import file_digest
from coablate.v1.text_pb2 import PairSet
from coablate_flows.design.steps import Extent, Steps
from coablate_flows.inputs.corpora.source import Source
from coablate_flows.interventions.edit import EditedCorpus, EditedDataset, PreparedEdit
from coablate_flows.pipeline.graph import Walk, stage
from coablate_flows.pipeline.new_texts import as_read, with_treebank_tokens
from coablate_flows.pipeline.stages.read import read_corpora, read_corpus
from coablate_flows.pipeline.stages.scan import scan
from coablate_flows.pipeline.stages.split import SplitCorpus, split_corpora, split_for
from coablate_flows.pipeline.stages.targets import list_targets
from coablate_flows.pipeline.stages.terms import analyze, analyze_datasets
from coablate_flows.study.plan import CorpusPlan, Plan

_AS_TRAINED = tables.INSERTED.append(tables.SENTENCES.field("document"))


def _steps(plan: Plan, corpus: CorpusPlan, extent: Extent) -> list[Steps]:
    kinds: dict[str, Steps] = {}
    counts: Counter[str] = Counter()
    for name, edit in corpus.edits.items():
        parses = name in extent.parsing_edits and not corpus.source.is_annotated
        for steps in edit.steps(extent.shards, parses):
            kinds[steps.name] = steps
            counts[steps.name] += steps.count
    return [replace(kinds[name], count=counts[name]) for name in sorted(kinds)]


@stage(list_targets, steps=_steps)
def prepare_edits(walk: Walk) -> dict[str, dict[str, PreparedEdit]]:
    """By corpus and edit."""
    return {
        corpus.name: {name: _prepare(walk, corpus, name) for name in corpus.edits}
        for corpus in walk.plan.corpora.values()
    }


def _prepare(walk: Walk, corpus: CorpusPlan, name: str) -> PreparedEdit:
    edit, subject = corpus.edits[name], f"{corpus.name}/{name}"
    edited = EditedCorpus(
        walk.runner if edit.searches else walk.for_small_steps,
        corpus.name,
        corpus.source,
        walk[split_corpora][corpus.name].sentences,
        subject,
        walk[read_corpora][corpus.name],
        corpus.parser,
        corpus.splits,
        corpus.replaces,
    )
    try:
        prepared = edit.prepare(edited, _Pipeline(walk, corpus, name))
    except CoablateError as error:
        raise (error if str(error).startswith(subject) else error.about(subject)) from None
    files = [{"name": file.name, "sha256": file_digest(file)} for file in edit.files]
    return prepared._replace(files=files)


@dataclass(frozen=True)
class _Pipeline:
    """The `Pipeline` that one edit of a corpus gets."""

    walk: Walk
    corpus: CorpusPlan
    edit: str

    @property
    def datasets(self) -> list[EditedDataset]:
        terms, compared_by = self.walk[analyze_datasets], self.corpus.compared_by
        return [
            EditedDataset(d.name, d.loaded, terms[d.name].words, self.edit in compared_by(d.name))
            for d in self.corpus.datasets
        ]

    def as_trained(self, text: Source) -> pa.Table:
        runner, name = self.walk.for_small_steps, f"{self.corpus.name}/{self.edit}"
        return self._words(
            split_for(runner, self.corpus, name, text, read_corpus(runner, name, text))
        )

    def rewritten(self, texts: Mapping[int, str]) -> pa.Table:
        runner, corpus = self.walk.for_small_steps, self.corpus
        name = f"{corpus.name}/{self.edit}"
        if corpus.source.is_annotated:
            treebank = replace(self.walk[split_corpora][corpus.name], name=name)
            split = with_treebank_tokens(runner.artifacts, treebank, texts)
        else:
            split = split_for(runner, corpus, name, corpus.source, as_read(runner.artifacts, texts))
        lengths: Counter[int] = Counter()
        words: dict[int, list[str]] = defaultdict(list)
        for _, length, words_of_piece, document in tables.to_rows(self._words(split)):
            lengths[int(document)] += length
            words[int(document)] += words_of_piece
        rows = ((id_, text, lengths[id_], words[id_]) for id_, text in texts.items())
        return tables.from_rows(tables.REWRITTEN, rows)

    def _words(self, split: SplitCorpus) -> pa.Table:
        plan, runner, corpus, rows = self.walk.plan, self.walk.for_small_steps, self.corpus, []
        scanned = scan(runner, split, self.walk[list_targets][corpus.name], plan.setup.view)
        for shard in scanned.as_trained(plan).training_shards:
            view = read_view(runner.artifacts, shard, plan.setup.view)
            words = np.split(np.array(view.words, object)[view.codes], view.offsets[1:-1])
            by_id = dict(zip(view.ids.tolist(), words, strict=True))
            table = runner.artifacts.read_table(
                shard.sentences, tables.SENTENCES, "id", "text", "tokens", "document"
            )
            rows += [
                (sentence, len(tokens), list(by_id[id_]), document)
                for id_, sentence, tokens, document in tables.to_rows(table)
                if len(by_id[id_])
            ]
        return tables.from_rows(_AS_TRAINED, rows)

    def every_term(self) -> PairSet:
        found = PairSet()
        for loaded in (dataset.loaded for dataset in self.corpus.datasets):
            pairs = loaded.pairs + loaded.asked + loaded.synonyms
            found.MergeFrom(analyze(self.walk.runner, pairs, self.corpus.language, loaded))
        return found


def added_words(
    corpus: CorpusPlan, edits: Mapping[str, PreparedEdit], dataset: str
) -> list[Set[str]]:
    """For each rule and edit of a dataset, the words that it adds to the vocabulary."""
    names = corpus.compared_by(dataset)
    distinct = {frozenset(edits[name].words) if name in edits else frozenset() for name in names}
    return sorted(distinct, key=len) or [frozenset()]
